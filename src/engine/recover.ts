import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { restore } from '../actors/ownership.ts';
import type { Checkout } from '../actors/scope.ts';
import { historiesOf } from '../patch/change-set.ts';
import type { Layout } from '../persistence/layout.ts';
import { progressOf } from '../persistence/progress.ts';
import type { Attempt } from '../persistence/tables/attempts.ts';
import { holds, readState } from '../workspace/files.ts';
import { clearLandingLocks } from '../workspace/git/commit.ts';
import { removeWorktrees } from '../workspace/git/worktrees.ts';
import { look } from '../workspace/places.ts';
import { awaitRemnants } from '../workspace/process-group.ts';

/**
 * A hook or set-up that was cut off may have rewritten the attempt's files. What was written while it lived is its own and not
 * the user's, so it goes into the files' history, from where they can be brought back to what was tested.
 */
function disownEdits({ root, store }: Checkout, attempt: Attempt, lastAliveMs: number): void {
  store.journal.commit(() => {
    for (const history of historiesOf(store.edits.of(attempt))) {
      const state = readState(root, history.path);
      const writtenMs = look(join(root, history.path))?.mtimeMs ?? Number.POSITIVE_INFINITY;
      if (state === 'other' || holds(state, history.after) || writtenMs > lastAliveMs) continue;
      store.edits.addPassingVersion(attempt, history, state);
    }
  });
}

/** Clears up after an engine that died: waits for its processes to end, and only then removes the locks that they left. */
export async function clearUp(layout: Layout, checkout: Checkout): Promise<void> {
  const { store, git } = checkout;
  const writers = (await awaitRemnants(layout.scratch)).filter(({ kind }) => kind === 'hook' || kind === 'setup');
  const { type } = store.journal.latest();
  if (git && type !== 'run.stopped' && progressOf(store.journal).isLanding)
    clearLandingLocks(git, store.run.get().branch, store.journal.enteredAtMs('landing'));
  if (git && store.attempts.hasWorkedApart()) removeWorktrees(git);
  for (const attempt of store.attempts.open()) {
    if (writers.length > 0 && attempt.commitId === null)
      disownEdits(checkout, attempt, Math.max(...writers.map(({ lastAliveMs }) => lastAliveMs)));
  }
  rmSync(layout.scratch, { recursive: true, force: true });
  mkdirSync(layout.scratch);
}

/** Writes again what an open attempt had written, where that has come back empty or old. */
export async function mendFiles(checkout: Checkout): Promise<void> {
  for (const attempt of checkout.store.attempts.open()) await restore(checkout, attempt, 'after');
}
