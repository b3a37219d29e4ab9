import type { decisionEffects } from '../../../machines/decision.ts';
import type { Decision } from '../../../machines/shared/vocabulary.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { sizeOf } from '../../core/patch/render.ts';
import { oneLine } from '../../core/text/printable.ts';
import { count } from '../../core/text/wording.ts';
import type { Store } from '../../persistence/run/store.ts';
import { questionOf } from '../../persistence/run/tables/attempts.ts';
import { type Actor, type CommandScope, inAttempt } from '../shared/scope.ts';
import { rewoundBy } from './changes.ts';

/** Gives a task all of its attempts again, and a new hearing before the judge. */
export function startAfresh(store: Store, task: number, { hint, by }: Partial<Pick<Decision, 'hint' | 'by'>>): void {
  store.tasks.grantAttempts(task, hint);
  store.rulings.forgetPrecedents(task);
  const question = questionOf(store.attempts.of(task).at(-1));
  if (hint && by !== 'agent') store.hints.add(task, { text: hint, question });
}

/** Each sets the statuses, and says what it has done to the task. */
const HANDLERS: Record<Decision['kind'], (store: Store, decision: Decision) => string> = {
  retry(store, { task, hint, by }) {
    const { tasks, attempts, baselines } = store;
    startAfresh(store, task, { hint, by });
    tasks.setStatus(task, 'pending');
    if (by === 'git') {
      for (const attempt of attempts.of(task).filter(({ outcome }) => outcome === 'passed'))
        attempts.note(attempt, { outcome: 'rewound', cause: 'dropped from the branch' });
      baselines.forgive(task);
      return 'is to be done again, as its commit and its change are no longer on the branch';
    }
    return `gets fresh attempts${hint ? ', with your hint' : ''}`;
  },
  skip({ tasks }, { task }) {
    tasks.setStatus(task, 'skipped');
    return 'is skipped';
  },
  accept({ tasks, baselines }, { task, withChanges }) {
    if (tasks.get(task).status === 'completed') return 'is completed already';
    baselines.forgive(task);
    const note = `accepted by a person${withChanges ? ", with its last attempt's changes" : ''}`;
    tasks.setStatus(task, 'completed', { note });
    return `is ${note}`;
  },
  rewind(store, { task, hint, by }) {
    const { tasks, attempts } = store;
    for (const attempt of rewoundBy(store, task)) attempts.note(attempt, { outcome: 'rewound', cause: 'rewound' });
    const later = tasks.workedOnAfter(task);
    for (const key of [task, ...later]) {
      store.baselines.forgive(key);
      startAfresh(store, key, key === task ? { hint, by } : {});
      tasks.setStatus(key, 'pending');
    }
    return `is taken back${later.length > 0 ? `, with ${count(later.length, 'later task')}` : ''}`;
  },
};

export const recordDecision: Actor<
  typeof decisionEffects.recordDecision,
  Pick<CommandScope, 'store' | 'workspaces'>
> = ({ store, workspaces }, { decision, attempt }, step) => {
  if (attempt !== null) workspaces.release({ task: decision.task, attempt }, true);
  const { number, title } = store.tasks.get(decision.task);
  step.record(() => {
    const key = attempt === null ? undefined : { task: decision.task, attempt };
    const commit = key ? store.attempts.get(key).commitId : null;
    const result = HANDLERS[decision.kind](store, decision);
    if (key) {
      const summary = decision.kind === 'rewind' ? 'Rewound by a person' : 'Accepted by a person';
      const size = sizeOf(changeSetOf(store.edits.of(key)));
      store.attempts.note(key, { outcome: 'passed', summary, size, endedAtMs: Date.now() });
      store.journal.log({ type: 'attempt.ended', ...inAttempt(store, key), outcome: 'passed', summary, commit });
    }
    const message = `Task ${number} (${oneLine(title, 60)}) ${result}${commit ? `, in commit ${commit.slice(0, 7)}` : ''}.`;
    store.journal.log({
      type: 'decision',
      id: decision.id,
      kind: decision.kind,
      task: number,
      isRefused: false,
      message,
    });
  });
};

export const refusalOf = (store: Store, { kind, task }: Decision, why: string): string =>
  `Cannot ${kind} task ${store.tasks.get(task).number}: ${why}`;

export const refuseDecision: Actor<typeof decisionEffects.refuseDecision> = (
  { store },
  { decision, attempt, why },
  step,
) => {
  const { id, kind, task } = decision;
  const message = refusalOf(store, decision, why);
  step.record(() => {
    if (attempt !== null)
      store.attempts.note(
        { task, attempt },
        { outcome: 'abandoned', summary: message, commitId: null, endedAtMs: Date.now() },
      );
    store.journal.log({ type: 'decision', id, kind, task: store.tasks.get(task).number, isRefused: true, message });
  });
};
