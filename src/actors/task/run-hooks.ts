import type { taskEffects } from '../../../machines/task-setup.ts';
import { changeSetOf } from '../../patch/change-set.ts';
import { list } from '../../text/wording.ts';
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
  const warnings = [
    edits.length > 0 &&
      `${list(edits.map(({ path }) => path))} changed while the commit hooks ran. That is taken as their doing, and is kept in the attempt's diff.`,
    result.otherChanges.length > 0 &&
      `${list(result.otherChanges)} changed while the commit hooks ran. That is left as it is, and is not committed.`,
  ];
  step.record(() => {
    for (const message of warnings) if (message) store.journal.log({ type: 'warning', message });
    for (const edit of edits) store.edits.add(key, edit);
    for (const { hook, ...run } of result.runs) store.testRuns.add(key, { runBy: 'hook', command: hook, ...run });
    store.attempts.note(key, { message: result.message });
  });
  const refusal = result.runs.find(({ exitCode }) => exitCode !== 0);
  if (refusal) return { kind: 'refused', detail: refusal.hook };
  return { kind: edits.length > 0 || result.otherChanges.length > 0 ? 'changedTree' : 'accepted' };
};
