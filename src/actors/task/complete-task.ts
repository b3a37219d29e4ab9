import type { Proviso } from '../../../machines/shared/vocabulary.ts';
import type { taskEffects } from '../../../machines/task.ts';
import { handoverIn } from '../../core/conversation/report.ts';
import { termsOf } from '../gate/terms.ts';
import { type Actor, inAttempt } from '../shared/scope.ts';
import { confirmTasks, keeping } from '../shared/standing.ts';
import { endsInACommit } from '../suite/confirm.ts';

export const completeTask: Actor<typeof taskEffects.completeTask> = (scope, { proviso, ...key }, step) => {
  const { store } = scope;
  scope.workspaces.release(key, true);
  const { commitId: commit, testedHead, testedWork, doubt, flaky, verdict, report } = store.attempts.get(key);
  const trials = store.gates.trials(key);
  const origin = {
    head: commit ?? testedHead,
    work: testedWork,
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
  const note = [
    waits[proviso],
    flaky && `flaky: ${flaky}`,
    verdict !== 'no findings' && verdict && `its review has ${verdict}`,
  ]
    .filter(Boolean)
    .join('; ');
  const summary = `Success${proviso === 'none' ? note && '; ' : ', provisional '}${note}`;
  // A fix keeps the work of the attempt before it, and so its notes, unless it has its own.
  const before = store.attempts.of(key.task).at(-2);
  const notes =
    [report, before?.setback === 'findings' ? before.report : ''].map(handoverIn).find((some) => some.length > 0) ?? [];
  step.record(() => {
    for (const { write } of kept) write();
    store.gates.clear(key);
    store.attempts.note(key, { outcome: 'passed', summary, endedAtMs: Date.now() });
    store.journal.log({ type: 'attempt.ended', ...inAttempt(store, key), outcome: 'passed', summary, commit });
    store.tasks.setStatus(key.task, proviso === 'none' ? 'completed' : 'provisional', {
      note: note || undefined,
      needsPerson: proviso === 'person',
    });
    for (const line of notes) store.handovers.add(key, line);
    if (notes.length > 0) store.journal.log({ type: 'notes.left', ...inAttempt(store, key), notes });
    if (proviso === 'none') confirmTasks(store);
    if (store.run.get().passesOnlyWith.length > 0) store.run.set({ ...store.run.get(), passesOnlyWith: [] });
  });
  const isFresh = trials.find(({ role }) => role === 'suite')?.isFresh === true;
  return { isConfirmed: proviso === 'none' && isFresh && (testedWork === '' || !endsInACommit(scope)) };
};
