import type { taskEffects } from '../../../machines/task-setup.ts';
import type { Proviso } from '../../../machines/vocabulary.ts';
import { termsOf } from '../gate/terms.ts';
import { type Actor, inAttempt } from '../scope.ts';
import { confirmTasks, headOf, keeping } from '../standing.ts';

export const completeTask: Actor<typeof taskEffects.completeTask> = async (scope, { proviso, ...key }, step) => {
  const { store } = scope;
  scope.workshops.leave(key);
  const { commitId: commit, testedHead, doubt, flaky } = store.attempts.get(key);
  const trials = store.gates.trials(key);
  const origin = {
    head: commit ?? testedHead ?? (await headOf(scope)),
    debtor: store.tasks.get(key.task).spec.expectsFailure
      ? { task: key.task, edits: termsOf(scope, key, trials).edits }
      : undefined,
  };
  const ratcheted = trials.filter(({ role }) => role === 'suite' || role === 'check');
  const kept = ratcheted.flatMap(({ command, trial }) => (trial ? [keeping(scope, command, trial, origin)] : []));
  const waits: Record<Proviso, string> = {
    none: '',
    suite: ratcheted.some(({ role }) => role === 'suite')
      ? 'until the suite is green'
      : 'until the project has a test command',
    person: `until you accept it: ${doubt}`,
  };
  const note = [waits[proviso], flaky && `flaky: ${flaky}`].filter(Boolean).join('; ');
  const summary = `Success${proviso === 'none' ? note && '; ' : ', provisional '}${note}`;
  step.record(() => {
    for (const { write } of kept) write();
    store.gates.clear(key);
    store.attempts.note(key, { outcome: 'passed', summary, endedAtMs: Date.now() });
    store.journal.log({ type: 'attempt.ended', ...inAttempt(store, key), outcome: 'passed', summary, commit });
    store.tasks.setStatus(key.task, proviso === 'none' ? 'completed' : 'provisional', {
      note: note || undefined,
      needsPerson: proviso === 'person',
    });
    if (proviso === 'none') confirmTasks(store);
  });
};
