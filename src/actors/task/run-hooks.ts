import type { taskEffects } from '../../../machines/task.ts';
import { changeSetOf } from '../../patch/change-set.ts';
import { hasCommitHooks, runCommitHooks } from '../../workspace/git/hooks.ts';
import { isDisturbed } from '../ownership.ts';
import type { Actor } from '../scope.ts';
import { commitMessage, gitOf } from './commit-message.ts';

export const runHooks: Actor<typeof taskEffects.runHooks> = async (scope, key, step) => {
  const { store, settings, access } = scope;
  const git = gitOf(scope);
  if (!hasCommitHooks(git)) return { kind: 'accepted' };
  const parent = store.attempts.get(key).testedHead;
  if (await isDisturbed(scope, key, parent)) return { kind: 'disturbed' };

  const commit = { parent, changes: changeSetOf(store.edits.of(key)), message: commitMessage(scope, key) };
  const result = await runCommitHooks(git, commit, { timeoutMs: settings.testTimeout * 1000, signal: step.signal });
  const edits = result.edits.filter(({ path }) => !access.isHidden(path));
  step.record(() => {
    for (const edit of edits) store.edits.add(key, edit);
    for (const { hook, ...run } of result.runs) store.testRuns.add(key, { runBy: 'hook', command: hook, ...run });
    store.attempts.note(key, { message: result.message });
  });
  const refusal = result.runs.find(({ exitCode }) => exitCode !== 0);
  if (refusal) return { kind: 'refused', detail: refusal.hook };
  return { kind: edits.length > 0 || result.hasChangedOtherFiles ? 'changedTree' : 'accepted' };
};
