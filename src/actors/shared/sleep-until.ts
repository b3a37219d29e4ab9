import { setTimeout as sleep } from 'node:timers/promises';

/** A timer stands still while a laptop sleeps, so the clock is looked at again this often. */
const LONGEST_SLEEP_MS = 5000;

export async function sleepUntil(deadlineMs: number, signal: AbortSignal): Promise<void> {
  while (Date.now() < deadlineMs)
    await sleep(Math.min(deadlineMs - Date.now(), LONGEST_SLEEP_MS), undefined, { signal });
}

export const untilAborted = (signal: AbortSignal): Promise<never> =>
  new Promise((_, reject) => (signal.aborted ? reject(signal.reason) : signal.addEventListener('abort', reject)));
