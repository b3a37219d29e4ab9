import { mkdirSync, rmSync } from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import type { AttemptKey } from '../../../machines/shared/vocabulary.ts';
import { type InFlight, readInFlight } from '../../actors/shared/commands/in-flight.ts';
import { restore } from '../../actors/shared/ownership.ts';
import type { CommandScope } from '../../actors/shared/scope.ts';
import type { Layout } from '../../persistence/layout.ts';
import { progressOf } from '../../persistence/run/progress.ts';
import type { Checkout } from '../../workspace/checkout.ts';
import { removeHomes } from '../../workspace/copy/homes.ts';
import { awaitOrphans } from '../../workspace/exec/process-group.ts';
import { isOurs, readState } from '../../workspace/files/files.ts';
import { CLOCK_SLACK_MS, statAt } from '../../workspace/files/places.ts';
import { clearLandingLocks } from '../../workspace/git/commit.ts';
import { baseOf, committedState } from '../../workspace/workspace.ts';

/** Format 1 called the state `landing`. */
const MOVING_THE_BRANCH = ['movingBranch', 'landing'];

type Lifetime = Pick<InFlight, 'uncommitted' | 'startedMs'> & { endedMs: number };

/**
 * A command that was cut off in place may have written files. What was written while it lived is its own and not the
 * user's, so it goes into the files' history, from where they can be brought back to what is stored.
 */
async function disownWrites(
  { root, store, git }: Checkout,
  key: AttemptKey,
  { uncommitted, startedMs, endedMs }: Lifetime,
): Promise<void> {
  const isItsOwn = (path: string): boolean => {
    const writtenMs = statAt(join(root, path))?.mtimeMs ?? Number.POSITIVE_INFINITY;
    return writtenMs >= startedMs - CLOCK_SLACK_MS && writtenMs <= endedMs;
  };
  const { signal } = new AbortController();
  const base = uncommitted && git && (await baseOf(root, git, signal));
  const known = new Set([...store.edits.pathsOf(key), ...(uncommitted ?? [])]);
  for (const path of base ? [...base.uncommitted].filter((one) => !known.has(one) && isItsOwn(one)) : []) {
    if (!base || store.litter.all().has(path) || path.startsWith('../')) continue;
    const before = base.tracked.has(path)
      ? await committedState(git, { ...base, uncommitted: new Set() }, path, signal)
      : null;
    if (before !== 'other')
      store.journal.commit(() => store.edits.add(key, { path, before, after: before, head: base.head, folder: '' }));
  }
  store.journal.commit(() => {
    for (const file of store.edits.of(key).filter(({ path }) => isItsOwn(path))) {
      const state = readState(root, file.path);
      if (state !== 'other' && !isOurs(state, file)) store.edits.addVersion(key, file.path, state);
    }
  });
}

/** Clears up after an engine that died: waits for its processes to end, and only then removes the locks that they left. */
export async function cleanUp(layout: Layout, checkout: Checkout & Pick<CommandScope, 'tester'>): Promise<void> {
  const { store, git, tester } = checkout;
  const writers = (await awaitOrphans(layout.scratch)).filter(({ kind }) => kind !== 'git' && kind !== 'agent');
  await removeHomes(tester.runner, git);
  if (git && store.journal.latest().type !== 'run.stopped' && progressOf(store.journal).holdsGitLocks)
    clearLandingLocks(git, store.run.get().branch, store.journal.enteredAtMs(MOVING_THE_BRANCH));

  const note = readInFlight(layout);
  // A power cut leaves no time of death, but it came before the machine was started again.
  const endedMs = Math.max(Date.now() - uptime() * 1000, ...writers.map(({ lastAliveMs }) => lastAliveMs));
  for (const attempt of store.attempts.open()) {
    const isUnstored =
      note?.task === attempt.task &&
      note.attempt === attempt.attempt &&
      note.runs === store.testRuns.of(attempt).length;
    if (isUnstored) await disownWrites(checkout, attempt, { ...note, endedMs });
    // Format 1 left no note.
    else if (!note && attempt.isInPlace) await disownWrites(checkout, attempt, { startedMs: 0, endedMs });
  }
  rmSync(layout.scratch, { recursive: true, force: true });
  mkdirSync(layout.scratch);
}

/** Writes again what an attempt in place had written, where that has come back empty or old. */
export async function restoreInPlaceEdits(checkout: Checkout): Promise<void> {
  for (const attempt of checkout.store.attempts.open())
    if (attempt.isInPlace) await restore(checkout, attempt, 'after');
}
