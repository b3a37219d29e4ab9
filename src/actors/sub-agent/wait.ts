import type { subAgentEffects } from '../../../machines/sub-agent-setup.ts';
import type { Step } from '../../persistence/runtime.ts';
import { type Actor, inAttempt } from '../scope.ts';
import { sleepUntil } from '../sleep-until.ts';

export const announceWait: Actor<typeof subAgentEffects.announceWait> = (
  { store },
  { deadlineMs, message, ...key },
  step,
) => {
  step.record(() =>
    store.journal.log({ type: 'model.waiting', ...inAttempt(store, key), untilMs: deadlineMs, message }),
  );
};

export const waitUntil = (_: unknown, { deadlineMs }: { deadlineMs: number }, { signal }: Step): Promise<void> =>
  sleepUntil(deadlineMs, signal);
