import { setTimeout as sleep } from 'node:timers/promises';
import type { subAgentEffects } from '../../../machines/sub-agent-setup.ts';
import type { Step } from '../../persistence/runtime.ts';
import { type Actor, inAttempt } from '../scope.ts';

/** A timer stands still while a laptop sleeps, so the clock is looked at again this often. */
const LONGEST_SLEEP_MS = 5000;

export const announceWait: Actor<typeof subAgentEffects.announceWait> = (
  { store },
  { deadlineMs, message, ...key },
  step,
) => {
  step.record(() =>
    store.journal.log({ type: 'model.waiting', ...inAttempt(store, key), untilMs: deadlineMs, message }),
  );
};

export async function waitUntil(_: unknown, { deadlineMs }: { deadlineMs: number }, { signal }: Step): Promise<void> {
  while (Date.now() < deadlineMs)
    await sleep(Math.min(deadlineMs - Date.now(), LONGEST_SLEEP_MS), undefined, { signal });
}
