import { setTimeout as sleep } from 'node:timers/promises';
import type { Waited } from '../../../machines/shared/backoff.ts';
import { PAUSE_REQUESTED } from '../../../machines/shared/pause.ts';
import type { subAgentEffects } from '../../../machines/sub-agent-setup.ts';
import type { workersEffects } from '../../../machines/workers.ts';
import { isPauseAsked } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import { awakeTimer } from '../../workspace/exec/awake.ts';
import { type Actor, inAttempt } from './scope.ts';

/** A timer stands still while a laptop sleeps, so the clock is looked at again this often. */
const LONGEST_SLEEP_MS = 5000;
const PAUSE_POLL_MS = 250;

export async function sleepUntil(deadlineMs: number, signal: AbortSignal): Promise<void> {
  while (Date.now() < deadlineMs)
    await sleep(Math.min(deadlineMs - Date.now(), LONGEST_SLEEP_MS), undefined, { signal });
}

export const untilAborted = (signal: AbortSignal): Promise<never> =>
  new Promise((_, reject) => (signal.aborted ? reject(signal.reason) : signal.addEventListener('abort', reject)));

/** Does a wait, unless a person asks for a pause first. */
async function unlessPaused(
  { journal }: Store,
  { signal }: Step,
  wait: (signal: AbortSignal) => Promise<void>,
): Promise<Waited> {
  const race = new AbortController();
  const unwanted = AbortSignal.any([signal, race.signal]);
  const pause = async (): Promise<Waited> => {
    while (!isPauseAsked(journal)) await sleep(PAUSE_POLL_MS, undefined, { signal: unwanted });
    return { kind: 'blocked', reason: PAUSE_REQUESTED };
  };
  return Promise.race([wait(unwanted).then((): Waited => ({ kind: 'over' })), pause()]).finally(() => race.abort());
}

/** The wait and its cause go into the log at once, and again in each process that resumes it. */
const waitOut: Actor<typeof subAgentEffects.waitOut> = ({ store }, { deadlineMs, message, ...key }, step) => {
  const { journal } = store;
  journal.commit(() => journal.log({ type: 'model.waiting', ...inAttempt(store, key), untilMs: deadlineMs, message }));
  return unlessPaused(store, step, (signal) => sleepUntil(deadlineMs, signal));
};

const sleepAwake = (waitMs: number, signal: AbortSignal): Promise<void> =>
  new Promise((resolve, reject) => {
    const timer = awakeTimer(resolve, waitMs);
    signal.addEventListener('abort', () => {
      timer.clear();
      reject(signal.reason);
    });
  });

const waitAwake: Actor<typeof workersEffects.waitAwake> = ({ store }, { waitMs }, step) =>
  unlessPaused(store, step, (signal) => sleepAwake(waitMs, signal));

export const waitActors = { waitOut, waitAwake };
