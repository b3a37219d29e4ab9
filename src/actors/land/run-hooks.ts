import type { landEffects } from '../../../machines/land.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { hasAgent } from '../../core/settings/settings.ts';
import { hasCommitHooks, messageRefusal, runCommitHooks } from '../../workspace/git/hooks.ts';
import { placeForHooks } from '../../workspace/guests.ts';
import { keepWrites, warnOfDenials } from '../shared/commands/admit.ts';
import { warnOfBlocked } from '../shared/commands/execute.ts';
import type { Actor, CommandScope } from '../shared/scope.ts';
import { commitMessages, gitOf } from './commit-message.ts';

export const runHooks: Actor<typeof landEffects.runHooks, CommandScope> = async (scope, key, step) => {
  const { store, settings, workspaces } = scope;
  const { signal } = step;
  if (!hasCommitHooks(gitOf(scope))) return { kind: 'accepted', hasWritten: false };
  const workspaceScope = await workspaces.enter(scope, key, signal);
  const { workspace } = workspaceScope;
  workspace.undo();
  const place = await placeForHooks(workspace, signal);
  const parent = store.attempts.get(key).testedHead;
  const paths = changeSetOf(store.edits.of(key)).map(({ path }) => path);
  const commit = { parent, paths, messages: commitMessages(scope, key) };
  const options = { timeoutMs: settings.testTimeout * 1000, signal };
  const [{ runs, refusal, message, staged }, changes] = await workspace.watch(
    () => runCommitHooks(place, commit, options),
    signal,
  );
  const isAboutFiles = refusal?.hook === 'pre-commit';
  const mended = isAboutFiles ? changes.flatMap(({ path, before }) => (before === null ? [] : path)) : [];
  const command = refusal?.hook ?? runs[0]?.hook ?? '';
  const writes = keepWrites(
    workspaceScope,
    key,
    { changes, writer: 'hook', claims: ['.'], staged: [...staged, ...mended] },
    step,
  );
  warnOfBlocked(
    scope,
    runs.flatMap(({ blocked = [] }) => blocked),
    step,
  );
  warnOfDenials(workspaceScope, command, writes, step);
  workspace.undo();
  step.record(() => {
    for (const { hook, ...run } of runs) store.testRuns.add(key, { runBy: 'hook', command: hook, ...run });
    store.attempts.note(key, { message });
  });
  const hasWritten = writes.kept.length > 0;
  if (!refusal) return { kind: 'accepted', hasWritten };
  if (isAboutFiles) return { kind: 'refused', detail: refusal.hook, hasWritten };
  const roles = store.messages.allOf(key).map(({ by }) => by);
  const hasAuthor = roles.includes('author') && !store.attempts.get(key).isDelegated && !hasAgent(settings);
  return {
    kind: 'messageRefused',
    reason: { code: 'COMMIT_MESSAGE_REFUSED', message: messageRefusal(refusal) },
    canReword: hasAuthor && !roles.includes('committer') && settings.commitSubject === undefined,
    hasWritten,
  };
};
