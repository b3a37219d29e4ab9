// `stop` holds a lock until the run has let go of its own. Unlike a message, that cannot outlast it and stop a later run.
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { AgenticFlowError } from '../../core/errors.ts';
import type { Layout } from '../../persistence/layout.ts';
import { isLocked, takeLock } from '../../persistence/lock.ts';
import { isPauseAsked, withdrawPause } from '../../persistence/run/progress.ts';
import { hasRun, isRunLive, isWatched, layoutFor, noRun, type ProjectOptions, writeToRun } from './project.ts';

const POLL_MS = 100;
const PATIENCE_MS = 30_000;

export const isStopAsked = (layout: Layout): boolean => isLocked(layout.stopLock);

/** Does `work` with a signal that also aborts when somebody asks the run to stop. */
export async function stoppable<Result>(
  layout: Layout,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const stop = new AbortController();
  const timer = setInterval(() => isStopAsked(layout) && stop.abort(), POLL_MS).unref();
  return work(AbortSignal.any([stop.signal, ...(signal ? [signal] : [])])).finally(() => clearInterval(timer));
}

const isAtWork = (layout: Layout): boolean => isRunLive(layout) || isWatched(layout);

/** Interrupts the live run and the watch on its pull request, as Ctrl-C would, and waits until it has ended. */
export async function stopRun(options: ProjectOptions = {}): Promise<{ next: string | null; message: string }> {
  const layout = layoutFor(options);
  if (!isAtWork(layout) && !hasRun(layout)) throw noRun();
  if (!isAtWork(layout)) return { next: null, message: 'No process is running the plan, so there is nothing to stop.' };
  const wasWatched = isWatched(layout);
  const release = takeLock(layout.stopLock);
  for (const deadlineMs = Date.now() + PATIENCE_MS; isAtWork(layout) && Date.now() < deadlineMs; ) await sleep(POLL_MS);
  if (release) rmSync(layout.stopLock, { force: true });
  release?.();
  if (isAtWork(layout))
    throw new AgenticFlowError(
      'RUN_IS_LIVE',
      `The run has not stopped in ${PATIENCE_MS / 1000} s. Killing its process is as safe.`,
    );
  // The stop takes the place of a pause that was still to come.
  if (hasRun(layout)) writeToRun(layout, ({ journal }) => isPauseAsked(journal) && withdrawPause(journal));
  return {
    next: wasWatched ? 'agentic-flow pr --watch' : 'agentic-flow resume',
    message: `The ${wasWatched ? 'work on the pull request' : 'run'} is stopped. It can go on from the same step.`,
  };
}
