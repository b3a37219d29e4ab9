import { mkdirSync, rmSync } from 'node:fs';
import { uptime } from 'node:os';
import type { CommandScope } from '../../actors/shared/scope.ts';
import { list } from '../../core/text/wording.ts';
import type { Layout } from '../../persistence/layout.ts';
import { progressOf } from '../../persistence/run/progress.ts';
import type { Checkout } from '../../workspace/checkout.ts';
import { removeHomes } from '../../workspace/copy/homes.ts';
import { awaitOrphans } from '../../workspace/exec/process-group.ts';
import { clearLandingLocks } from '../../workspace/git/commit.ts';
import { returnCheckout } from '../../workspace/in-place.ts';

/** Format 1 called the state `landing`. */
const MOVING_THE_BRANCH = ['movingBranch', 'landing'];

/**
 * Clears up after an engine that died: waits for its processes to end, and only then removes their locks and files. Gives
 * a warning if any must stay.
 */
export async function cleanUp(layout: Layout, checkout: Checkout & Pick<CommandScope, 'tester'>): Promise<string[]> {
  const { store, git, tester } = checkout;
  const writers = (await awaitOrphans(layout.scratch)).filter(({ kind }) => kind !== 'git' && kind !== 'agent');
  await removeHomes(tester.runner, git);
  if (git && store.journal.latest().type !== 'run.stopped' && progressOf(store.journal).holdsGitLocks)
    clearLandingLocks(git, store.run.get().branch, store.journal.enteredAtMs(MOVING_THE_BRANCH));

  // A power cut leaves no time of death, but it came before the machine was started again.
  const endedMs = Math.max(Date.now() - uptime() * 1000, ...writers.map(({ lastAliveMs }) => lastAliveMs));
  const { modified } = await returnCheckout(checkout, endedMs);
  rmSync(layout.scratch, { recursive: true, force: true });
  mkdirSync(layout.scratch);
  const warning = `A task's edits may still be in ${list(modified)}, which you have changed since the run was cut off.`;
  return modified.length > 0 ? [warning] : [];
}
