// Taking a run over from the process that had it last, however that ended.

import { mkdirSync, rmSync, statSync } from 'node:fs';
import { runMachine } from '../../../machines/run.ts';
import type { CommandScope } from '../../actors/shared/scope.ts';
import { list } from '../../core/text/wording.ts';
import { damaged } from '../../persistence/damage.ts';
import type { Layout } from '../../persistence/layout.ts';
import { progressOf } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import { assertRestorable } from '../../persistence/runtime/restorable.ts';
import { isAheadOf } from '../../persistence/views/status-file.ts';
import { readStatusText } from '../../persistence/views/views.ts';
import type { Checkout } from '../../workspace/checkout.ts';
import { Homes } from '../../workspace/copy/homes.ts';
import { awaitOrphans } from '../../workspace/exec/orphans.ts';
import { clearLandingLocks } from '../../workspace/git/commit.ts';
import { returnCheckout } from '../../workspace/in-place.ts';
import { lockProject, underLock } from '../project/lock.ts';
import { openRun } from '../project/project.ts';
import { CONTEXTS } from './effects.ts';

/** A larger store is not read from end to end first. Damage in it is met, and dealt with, when the run gets there. */
const CHECKED_BYTES = 4 * 1024 * 1024;

function assertSound(layout: Layout, store: Store): void {
  if (statSync(layout.database).size <= CHECKED_BYTES) {
    const verdict = store.db.get<{ quick_check: string }>('PRAGMA quick_check(1)')?.quick_check;
    if (verdict !== 'ok') throw damaged("it fails SQLite's check");
  }
  if (isAheadOf(store, readStatusText(layout))) throw damaged('it is older than status.md');
  const snapshot = store.journal.snapshot();
  if (snapshot !== undefined) assertRestorable(runMachine, snapshot, CONTEXTS);
}

/** Holds the project, and lends `work` its run, if it has one. */
export function withLockedRun<Result>(
  layout: Layout,
  work: (store: Store | undefined) => Promise<Result>,
  onDamage: (damage: string) => Promise<Result>,
): Promise<Result> {
  const attempt = async (): Promise<Result> => {
    const store = openRun(layout, 'write');
    try {
      if (store) assertSound(layout, store);
      return await work(store);
    } finally {
      store?.db.close();
    }
  };
  return underLock(() => lockProject(layout), attempt, onDamage);
}

/** Format 1 called the state `landing`. */
const MOVING_THE_BRANCH = ['movingBranch', 'landing'];

/**
 * Clears up after an engine that died: waits for its processes to end, and only then removes their locks and files. Gives
 * a warning if any must stay.
 */
export async function cleanUp(layout: Layout, checkout: Checkout & Pick<CommandScope, 'tester'>): Promise<string[]> {
  const { store, git, tester } = checkout;
  const writers = (await awaitOrphans(layout.scratch)).filter(({ kind }) => kind !== 'git' && kind !== 'agent');
  const homes = new Homes(layout.root, tester.runner.env);
  await homes.awaitOrphans();
  if (git) homes.removeWorktreeRecords(git.commonFolder);
  if (git && store.journal.latest().type !== 'run.stopped' && progressOf(store.journal).holdsGitLocks)
    clearLandingLocks(git, store.run.get().branch, store.journal.enteredAtMs(MOVING_THE_BRANCH));

  // A power cut leaves no time of death. What the command wrote is then left alone, as it may as well be the user's.
  const endedMs = Math.max(0, ...writers.map(({ lastAliveMs }) => lastAliveMs));
  const { modified } = await returnCheckout(checkout, endedMs);
  rmSync(layout.scratch, { recursive: true, force: true });
  mkdirSync(layout.scratch);
  const warning = `A task's edits may still be in ${list(modified)}, which you have changed since the run was cut off.`;
  return modified.length > 0 ? [warning] : [];
}
