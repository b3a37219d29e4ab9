import { setTimeout as sleep } from 'node:timers/promises';
import type { subAgentEffects } from '../../../machines/sub-agent-setup.ts';
import type { workersEffects } from '../../../machines/workers.ts';
import { awakeTimer } from '../../workspace/exec/awake.ts';
import { type Actor, inAttempt } from './scope.ts';

/** A timer stands still while a laptop sleeps, so the clock is looked at again this often. */
const LONGEST_SLEEP_MS = 5000;

export async function sleepUntil(deadlineMs: number, signal: AbortSignal): Promise<void> {
  while (Date.now() < deadlineMs)
    await sleep(Math.min(deadlineMs - Date.now(), LONGEST_SLEEP_MS), undefined, { signal });
}

export const untilAborted = (signal: AbortSignal): Promise<never> =>
  new Promise((_, reject) => (signal.aborted ? reject(signal.reason) : signal.addEventListener('abort', reject)));

/** The wait and its cause go into the log at once, and again in each process that resumes it. */
const waitOut: Actor<typeof subAgentEffects.waitOut> = ({ store }, { deadlineMs, message, ...key }, step) => {
  const { journal } = store;
  journal.commit(() => journal.log({ type: 'model.waiting', ...inAttempt(store, key), untilMs: deadlineMs, message }));
  return sleepUntil(deadlineMs, step.signal);
};

const waitAwake: Actor<typeof workersEffects.waitAwake> = (_, { waitMs }, { signal }) =>
  new Promise((resolve, reject) => {
    const timer = awakeTimer(resolve, waitMs);
    signal.addEventListener('abort', () => {
      timer.clear();
      reject(signal.reason);
    });
  });

export const waitActors = { waitOut, waitAwake };
