import type { taskEffects } from '../../../machines/task-setup.ts';
import { type Actor, inAttempt } from '../scope.ts';
import { headOf } from '../standing.ts';

export const openAttempt: Actor<typeof taskEffects.openAttempt> = async (
  scope,
  { task, isApart, isDelegated },
  step,
) => {
  const { store } = scope;
  const base = isApart ? await headOf(scope) : null;
  const key = store.attempts.nextKey(task);
  step.record(() => {
    store.attempts.add(key, 'task');
    store.attempts.note(key, {
      base,
      isApart: isApart || isDelegated ? 1 : 0,
      isDelegated: isDelegated ? 1 : 0,
      hint: store.tasks.get(task).hint,
    });
    store.tasks.count(task, { attempts: 1 });
    store.tasks.setStatus(task, 'in progress');
    store.journal.log({ type: 'attempt.started', ...inAttempt(store, key) });
  });
  return { attempt: key.attempt, isDelegated };
};
