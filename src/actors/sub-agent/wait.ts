import type { subAgentEffects } from '../../../machines/sub-agent-setup.ts';
import { type Actor, inAttempt } from '../shared/scope.ts';
import { sleepUntil } from '../shared/sleep-until.ts';

/** The wait and its cause go into the log at once, and again in each process that resumes it. */
export const waitOut: Actor<typeof subAgentEffects.waitOut> = ({ store }, { deadlineMs, message, ...key }, step) => {
  const { journal } = store;
  journal.commit(() => journal.log({ type: 'model.waiting', ...inAttempt(store, key), untilMs: deadlineMs, message }));
  return sleepUntil(deadlineMs, step.signal);
};
