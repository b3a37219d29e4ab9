import type { taskEffects } from '../../../machines/task.ts';
import { type Actor, inAttempt } from '../scope.ts';

export const completeTask: Actor<typeof taskEffects.completeTask> = ({ store }, key, step) => {
  const summary = 'Success';
  step.record(() => {
    store.attempts.note(key, { outcome: 'passed', summary, endedAtMs: Date.now() });
    store.journal.log({
      type: 'attempt.ended',
      ...inAttempt(store, key),
      outcome: 'passed',
      summary,
      commit: store.attempts.get(key).commitId,
    });
    store.tasks.setStatus(key.task, 'completed');
  });
};
