import type { taskEffects } from '../../../machines/task-setup.ts';
import type { AttemptKey } from '../../../machines/vocabulary.ts';
import { isLockFile } from '../../gate/setups.ts';
import { isGreen, knownBy } from '../../gate/trial.ts';
import { changeSetOf, type Edit } from '../../patch/change-set.ts';
import { isSameState } from '../../patch/operations.ts';
import { replay } from '../../patch/replay.ts';
import type { Store } from '../../persistence/store.ts';
import { list } from '../../text/wording.ts';
import { readState } from '../../workspace/files.ts';
import { statusOf } from '../../workspace/git/status.ts';
import { standingFolder } from '../../workspace/places.ts';
import { usersChangesIn } from '../ownership.ts';
import type { Actor, Scope } from '../scope.ts';
import { headOf } from '../standing.ts';

/** Whose commits have come since the attempt began. With `paths`, only those that changed one of them. */
function landedSince(store: Store, key: AttemptKey, paths?: readonly string[]): string {
  const numbers = store.attempts
    .passedSince(store.attempts.get(key).startedAtMs)
    .filter((other) => !paths || store.edits.pathsOf(other).some((path) => paths.includes(path)))
    .map(({ task }) => String(store.tasks.get(task).number));
  return numbers.length > 0 ? `task ${list(numbers)}` : 'a commit of yours';
}

/** What an attempt's changes come to on the files as they are now; or else the files that are in the way. */
async function replayed(
  scope: Scope,
  key: AttemptKey,
  signal: AbortSignal,
): Promise<{ edits: Edit[]; clashes: string[]; theirs: string[] }> {
  const { root, store, git, access } = scope;
  const changes = changeSetOf(store.edits.of(key));
  const paths = changes.map(({ path }) => path);
  const status = git && paths.length > 0 ? await statusOf(git, paths, signal) : undefined;
  const head = status?.head ?? (await headOf(scope));
  const theirs = paths.filter((path) => {
    const state = readState(root, path);
    return status?.uncommitted.has(path) === true && (state === 'other' || !store.edits.hasKept(path, state));
  });

  const [edits, clashes]: [Edit[], string[]] = [[], []];
  // Set-up runs again, and writes the lock files for the manifests as they then are. An agent writes its own.
  const isRedone = (path: string): boolean =>
    isLockFile(path) &&
    !store.attempts.get(key).isDelegated &&
    store.testRuns.of(key).some(({ runBy }) => runBy === 'setup');
  for (const change of changes.filter(({ path }) => !isRedone(path))) {
    const { path } = change;
    const before = 'denied' in access.toWrite(path) ? 'other' : readState(root, path);
    const after = before === 'other' ? undefined : replay(change, before);
    const folder = before ? '' : standingFolder(root, path);
    if (before === 'other' || after === undefined) clashes.push(path);
    else if (!isSameState(before, after)) edits.push({ path, before, after, head, folder });
  }
  return { edits, clashes, theirs };
}

/** Whether `edits` are the very change that has passed the gate in a copy. Set-up has to run in the project too, and so has a task that verifies it. */
async function isAsTested(scope: Scope, key: AttemptKey, edits: readonly Edit[]): Promise<boolean> {
  const { store } = scope;
  const { testedHead } = store.attempts.get(key);
  if (store.gates.setups(key).size > 0 || testedHead !== (await headOf(scope))) return false;
  if (edits.length === 0 || store.tasks.get(key.task).spec.kind === 'verify') return false;
  const tested = changeSetOf(store.edits.of(key));
  const isTested = ({ path, after }: Edit): boolean =>
    tested.some((one) => one.path === path && isSameState(one.after, after));
  return edits.length === tested.length && edits.every(isTested);
}

/** Stores the attempt's changes as edits to the project. The next step writes them, there or to a new copy of it. */
export const carryOver: Actor<typeof taskEffects.carryOver> = async (scope, { isForCopy, hasPassed, ...key }, step) => {
  const { store } = scope;
  const { edits, clashes, theirs } = await replayed(scope, key, step.signal);
  if (theirs.length > 0) return { kind: 'blocked', reason: usersChangesIn(store, key, theirs) };
  if (clashes.length > 0)
    return {
      kind: 'conflict',
      detail: `${landedSince(store, key, clashes)} has changed the same part of ${list(clashes)}`,
    };
  const staysApart = isForCopy && edits.length > 0;
  const isTested = hasPassed && (await isAsTested(scope, key, edits));
  if (store.attempts.get(key).isDelegated) scope.workshops.leave(key);
  step.record(() => {
    store.edits.supersede(key, edits);
    if (!isTested) store.gates.clear(key);
    store.attempts.note(key, { isApart: staysApart ? 1 : 0 });
  });
  return { kind: staysApart ? 'carriedToCopy' : isTested ? 'carriedAsTested' : 'carried' };
};

/** If anything is in the way, the attempt starts with nothing, and is shown the earlier diff as after any failure. */
export const inheritChanges: Actor<typeof taskEffects.inheritChanges> = async (scope, key, step) => {
  const { edits, clashes, theirs } = await replayed(scope, { ...key, attempt: key.attempt - 1 }, step.signal);
  if (clashes.length + theirs.length > 0) return;
  for (const edit of edits) step.record(() => scope.store.edits.add(key, edit));
};

/** Runs the command that the gate failed on once more, on the attempt's work as it was made. */
export const testAlone: Actor<typeof taskEffects.testAlone> = async (scope, key, step) => {
  const { store, settings } = scope;
  const { base, testedHead } = store.attempts.get(key);
  const failed = store.gates.lastTried(key);
  if (!failed || base === testedHead) return { kind: 'failsAlone' };
  const site = await scope.workshops.enter(scope, key, 'worktree', step.signal);
  const result = await scope.venue.test(site, key, failed, step.signal);
  if (!isGreen(result, knownBy(settings.knownFailures))) return { kind: 'failsAlone' };
  return { kind: 'passesAlone', detail: `it passes alone, but not together with ${landedSince(store, key)}` };
};
