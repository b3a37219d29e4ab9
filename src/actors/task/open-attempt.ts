import type { taskEffects } from '../../../machines/task.ts';
import { type Actor, type CommandScope, type Delegation, inAttempt } from '../shared/scope.ts';
import { gatesInPlace } from '../shared/trust.ts';

export const openAttempt: Actor<
  typeof taskEffects.openAttempt,
  Pick<CommandScope, 'store' | 'settings'> & Delegation
> = (scope, { task, isAlone, isDelegated }, step) => {
  const { store, agent } = scope;
  const key = store.attempts.nextKey(task);
  // A sub-agent's own test runs must mean something too. Other jobs and outside agents come into the checkout for the gate.
  // A shell never runs in the checkout.
  const isInPlace = isAlone && !agent && scope.settings.commands !== 'any' && gatesInPlace(scope);
  step.record(() => {
    store.attempts.add(key, 'task');
    store.attempts.note(key, {
      isInPlace: isInPlace ? 1 : 0,
      isDelegated: isDelegated ? 1 : 0,
      hint: store.tasks.get(task).hint,
    });
    store.tasks.count(task, { attempts: 1 });
    store.tasks.setStatus(task, 'in progress');
    store.journal.log({ type: 'attempt.started', ...inAttempt(store, key) });
  });
  return { attempt: key.attempt };
};
