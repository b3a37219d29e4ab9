import type { taskEffects } from '../../../machines/task.ts';
import { type Actor, inAttempt } from '../shared/scope.ts';

export const openAttempt: Actor<typeof taskEffects.openAttempt> = ({ store }, { task, isDelegated }, step) => {
  const key = store.attempts.nextKey(task);
  step.record(() => {
    store.attempts.add(key, 'task');
    store.attempts.note(key, { isDelegated: isDelegated ? 1 : 0, hint: store.tasks.get(task).hint });
    store.tasks.count(task, { attempts: 1 });
    store.tasks.setStatus(task, 'in progress');
    store.journal.log({ type: 'attempt.started', ...inAttempt(store, key) });
  });
  return { attempt: key.attempt };
};
