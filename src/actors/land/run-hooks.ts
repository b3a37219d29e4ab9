import type { landEffects } from '../../../machines/land.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { hasAgent } from '../../core/settings/settings.ts';
import { hasCommitHooks, messageRefusal, runCommitHooks } from '../../workspace/git/hooks.ts';
import type { Change } from '../../workspace/workspace.ts';
import { warnOfBlocked } from '../shared/commands/execute.ts';
import { noteInFlight } from '../shared/commands/in-flight.ts';
import { keepWrites, warnOfDenials } from '../shared/commands/keep.ts';
import { isModifiedExternally } from '../shared/ownership.ts';
import type { Actor, CommandScope } from '../shared/scope.ts';
import { commitMessages, gitOf } from './commit-message.ts';

export const runHooks: Actor<typeof landEffects.runHooks, CommandScope> = async (scope, key, step) => {
  const { store, settings, workspaces } = scope;
  const { signal } = step;
  if (!hasCommitHooks(gitOf(scope))) return { kind: 'accepted', hasWritten: false };
  const workspaceScope = await workspaces.enter(scope, key, signal);
  const { workspace } = workspaceScope;
  const { isInPlace } = workspace;
  const parent = store.attempts.get(key).testedHead;
  // No hook is to touch a file that the user has changed. Preparing the commit finds that too, and says so.
  if (isInPlace && (await isModifiedExternally(scope, key, parent))) return { kind: 'accepted', hasWritten: false };

  workspace.undo();
  const place = await workspace.forHooks(signal);
  const paths = changeSetOf(store.edits.of(key)).map(({ path }) => path);
  const commit = { parent, paths, messages: commitMessages(scope, key) };
  const options = { timeoutMs: settings.testTimeout * 1000, signal, isPatient: isInPlace };
  noteInFlight(workspaceScope, key, false);
  const [{ runs, refusal, message, staged }, changes] = await workspace.watch(
    () => runCommitHooks(place, commit, options),
    signal,
  );
  const isAboutFiles = refusal?.hook === 'pre-commit';
  // As with git, what a hook stages is committed. What it mends before it fails, a person would stage.
  const takes = ({ path, before }: Change): boolean =>
    !isInPlace && (staged.includes(path) || (isAboutFiles && before !== null));
  const command = refusal?.hook ?? runs[0]?.hook ?? '';
  const writes = keepWrites(workspaceScope, key, { command, changes, claims: ['.'], takes }, step);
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
