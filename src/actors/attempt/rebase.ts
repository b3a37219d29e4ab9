// How an attempt's change meets what has landed since it began.

import type { attemptEffects } from '../../../machines/attempt-setup.ts';
import type { AttemptKey } from '../../../machines/shared/keys.ts';
import { claimsNoChange } from '../../core/conversation/report.ts';
import { isGreen } from '../../core/gate/check-result.ts';
import { isLockFile, isManifest, setupsFor } from '../../core/gate/setups.ts';
import type { FileChange } from '../../core/patch/change-set.ts';
import { changeSetOf, digestOfState, type FileHistory, reversed } from '../../core/patch/change-set.ts';
import { type FileState, isSameState } from '../../core/patch/operations.ts';
import { isApproved } from '../../core/plan/plan.ts';
import { fateOf } from '../../core/rules/writes.ts';
import { list } from '../../core/text/wording.ts';
import type { Store } from '../../persistence/run/store.ts';
import { currentUserChanges } from '../../workspace/checkout.ts';
import { readState, readText } from '../../workspace/files/files.ts';
import { merged } from '../../workspace/files/merge.ts';
import { existingFolder } from '../../workspace/files/places.ts';
import { ignoredAmong } from '../../workspace/git/status.ts';
import { gatesInPlace } from '../../workspace/in-place.ts';
import { execute } from '../commands/execute.ts';
import { gateOf } from '../commands/list.ts';
import { factsAbout } from '../commands/written.ts';
import { headCommitOf, knownIn } from '../shared/baseline.ts';
import { digestOfTested, digestOfUserChanges, offBranch, userChangesReason } from '../shared/ownership.ts';
import type { Actor, CommandScope } from '../shared/scope.ts';
import { startMerge } from './merge.ts';

/**
 * Takes the new files that git ignores out of an attempt's change, so that no test passes by what the commit lacks. One
 * that the task lists is wanted all the same, unless nothing else has changed. This is stored at once, and does nothing the second time.
 */
async function dropIgnoredFiles(scope: CommandScope, key: AttemptKey, signal: AbortSignal): Promise<void> {
  const { store, settings, workspaces } = scope;
  const { spec } = store.tasks.get(key.task);
  const listed = isApproved(spec) ? spec.files : [];
  const changes = changeSetOf(store.edits.ownOf(key));
  const added = changes.filter(({ before }) => !before);
  const git = added.length > 0 && settings.commit ? (await workspaces.enter(scope, key, signal)).git : undefined;
  const all = git
    ? await ignoredAmong(
        git,
        added.map(({ path }) => path),
        signal,
      )
    : [];
  const ignored = all.length === changes.length ? all : all.filter((path) => !listed.includes(path));
  if (ignored.length === 0) return;
  store.journal.commit(() => {
    for (const edit of added.filter(({ path }) => ignored.includes(path)))
      store.edits.add(key, { ...edit, after: null });
    store.journal.log({
      type: 'warning',
      message: `Git ignores ${list(ignored)}, so that is neither tested nor kept.`,
    });
  });
}

/** Whose commits have come since the attempt began. With `paths`, only those that changed one of them. */
function landedSince(store: Store, key: AttemptKey, paths?: readonly string[]): string {
  const numbers = store.attempts
    .passedSince(store.attempts.get(key).startedAtMs)
    .filter((other) => !paths || store.edits.pathsOf(other).some((path) => paths.includes(path)))
    .map(({ task }) => String(store.tasks.get(task).number));
  return numbers.length > 0 ? `task ${list(numbers)}` : 'a commit of yours';
}

/** What changes come to, one after another, on the checkout's files as they are now; and where they conflict. */
export async function rebased(
  { root, git, tester }: Pick<CommandScope, 'root' | 'git' | 'tester'>,
  changes: readonly FileChange[],
): Promise<{ files: FileHistory[]; conflicts: string[] }> {
  const head = await headCommitOf({ git });
  const files = new Map<string, { before: FileState; after: FileState }>();
  const conflicts: string[] = [];
  for (const change of changes) {
    const known = files.get(change.path);
    const state = known ? known.after : readState(root, change.path);
    const after = state === 'other' ? undefined : await merged(tester.runner, change, state);
    if (state === 'other' || after === undefined) conflicts.push(change.path);
    else files.set(change.path, { before: known ? known.before : state, after });
  }
  const histories = [...files].map(([path, { before, after }]) => ({
    path,
    before,
    after,
    head,
    folder: before ? '' : existingFolder(root, path),
    versions: [before, after].map(digestOfState),
  }));
  return { files: changeSetOf(histories), conflicts };
}

const isSameChange = (a: FileChange, b: FileChange | undefined): boolean =>
  a.path === b?.path && isSameState(a.before, b.before) && isSameState(a.after, b.after);

/** Gives the attempt the workspace in which it is to be tested, and stores its edits as they are for that. */
const rebase: Actor<typeof attemptEffects.rebase, CommandScope> = async (scope, key, step) => {
  const { store, workspaces } = scope;
  const reason = await offBranch(scope);
  if (reason) return { kind: 'blocked', reason };
  await dropIgnoredFiles(scope, key, step.signal);
  const edits = store.edits.of(key);
  const own = changeSetOf(edits);
  const { files, conflicts } = await rebased(scope, own);
  const workspaceScope = await workspaces.isolate(scope, key, files, 'none', step.signal);
  const { head } = workspaceScope.workspace.base;

  const { userChanges } = workspaceScope;
  const theirs = own.map(({ path }) => path).filter((path) => userChanges.has(path));
  if (theirs.length > 0) return { kind: 'userChangesInTheWay', reason: userChangesReason(store, key, theirs) };
  // Set-up writes a lock file anew, for the manifests as they have been merged.
  const lost = conflicts.filter((path) => !(isLockFile(path) && own.some((one) => isManifest(one.path))));
  if (lost.length > 0)
    return { kind: 'conflict', detail: `${landedSince(store, key, lost)} has changed the same part of ${list(lost)}` };

  const isAsProposed = files.length === edits.length && files.every((file, index) => isSameChange(file, edits[index]));
  // Beside other jobs, set-up has so far run only in the workspace.
  const movesIn = gatesInPlace(scope) && scope.settings.jobs > 1;
  const testedWork = digestOfUserChanges(workspaceScope);
  step.record(() => {
    if (!isAsProposed) store.edits.supersede(key, files);
    if (movesIn || conflicts.length > 0) store.gates.clear(key);
    store.attempts.note(key, { testedHead: head, testedWork });
  });
  const { testedChange, report } = store.attempts.get(key);
  // A merge needs its commit even if it keeps every file as it was.
  if (files.length > 0 || store.tasks.get(key.task).spec.merges)
    return { kind: testedChange && testedChange === digestOfTested(workspaceScope, key) ? 'asTested' : 'changed' };
  // An attempt whose patches came to nothing has seen something to change, unless it says otherwise.
  const hasTried = store.messages.hasCalled(key, 'apply_patch') && !claimsNoChange(report);
  return { kind: hasTried ? 'patchesRejected' : 'unchanged' };
};

/** If anything is in the way, the attempt starts with nothing, and is shown the earlier diff as after any failure. */
const inheritChanges: Actor<typeof attemptEffects.inheritChanges, CommandScope> = async (scope, key, step) => {
  const { store, workspaces } = scope;
  const last = { ...key, attempt: key.attempt - 1 };
  if (store.tasks.get(key.task).spec.merges) return startMerge(scope, key, step);
  // In place, another job's gate may have its files in the checkout.
  const [{ files, conflicts }, userChanges] = await workspaces.serially(() =>
    Promise.all([rebased(scope, changeSetOf(store.edits.of(last))), currentUserChanges(scope, step.signal)]),
  );
  if (conflicts.length > 0 || files.some(({ path }) => userChanges.has(path))) return { kind: 'incomplete' };
  for (const edit of files) step.record(() => store.edits.add(key, edit));
  step.record(() => store.regenerations.handOver(last, key));
  return { kind: 'incomplete' };
};

/**
 * Runs the gate's commands on the tree that the attempt will probably be judged on. Nothing is stored. The gate takes a
 * result only if its files turn out the same to the byte, and otherwise runs as if there were none.
 */
const speculate: Actor<typeof attemptEffects.speculate, CommandScope> = async (scope, { ahead, ...key }, step) => {
  const { root, store, settings, workspaces } = scope;
  if (gatesInPlace(scope) || settings.serialTests) return;
  const open = store.attempts.open();
  const line = [...ahead.flatMap((task) => open.filter((other) => other.task === task)), key];
  const changes = line.flatMap((attempt) => changeSetOf(store.edits.of(attempt)));
  const paths = changes.map(({ path }) => path);
  if (setupsFor(paths, settings.setup, (path) => readText(root, path) ?? '').length > 0) return;
  const { files, conflicts } = await rebased(scope, changes);
  if (conflicts.length > 0) return;

  const workspaceScope = await workspaces.isolate(scope, key, files, 'none', step.signal);
  if (paths.some((path) => workspaceScope.userChanges.has(path))) return;
  if (line.length > 1) workspaces.noteSpeculation(key);
  for (const { command, role } of gateOf(workspaceScope, key.task)) {
    const ran = await execute(
      workspaceScope,
      key,
      { kind: 'test', command, files, asksIfPristine: role === 'suite' },
      step,
    );
    if (factsAbout(workspaceScope, ran.changes, { own: paths }).some((write) => fateOf(write, 'test') !== 'artifact'))
      return;
    workspaces.noteResult(key, command, { ...ran, changes: [] });
    if (ran.exitCode !== 0) return;
  }
};

/** Runs the command that the gate failed on once more, on the attempt's work as it was proposed. */
const testAlone: Actor<typeof attemptEffects.testAlone, CommandScope> = async (scope, key, step) => {
  const { store, workspaces } = scope;
  const { startedAtMs } = store.attempts.get(key);
  const [command, landed] = [store.gates.lastTried(key), store.attempts.passedSince(startedAtMs)];
  if (!command || landed.length === 0 || gatesInPlace(scope)) return { kind: 'failsAlone' };
  // Of several states of one file, the last holds.
  const files = [
    ...landed.toReversed().flatMap((other) => store.edits.of(other).map(reversed)),
    ...store.edits.asProposed(key),
  ];
  const workspaceScope = await workspaces.isolate(scope, key, files, 'lastUse', step.signal);
  const ran = await execute(workspaceScope, key, { kind: 'test', command, files }, step);
  if (!isGreen(ran, knownIn(scope, key))) return { kind: 'failsAlone' };
  return { kind: 'passesAlone', detail: `it passes alone, but not together with ${landedSince(store, key)}` };
};

export const rebaseActors = { rebase, inheritChanges, speculate, testAlone };
