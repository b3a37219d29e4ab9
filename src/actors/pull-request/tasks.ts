// The run's part: feedback becomes tasks, and the run does them.
import type { RunEvent } from '../../../machines/run-context.ts';
import type { Reason } from '../../../machines/shared/vocabulary.ts';
import { isSettled, progressOf, waitsForTasks } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Task } from '../../persistence/run/tables/tasks.ts';
import { untilAborted } from '../shared/waits.ts';
import type { PullRequestActor } from './scope.ts';

const TASKS_OF_A_ROUND = 50;

const OUTAGES: (Reason['code'] | undefined)[] = ['PROVIDER_UNAVAILABLE', 'WORKERS_UNAVAILABLE', 'QUOTA_EXCEEDED'];

export const tasksByFeedback = ({ tasks }: Store): Map<string, Task> =>
  new Map(tasks.all().flatMap((task) => (task.spec.feedback ? [[task.spec.feedback, task]] : [])));

export const isStuck = ({ status }: Task): boolean => status === 'failed' || status === 'waiting';

/** Has the run skip a task that nobody needs any more, whatever its status. */
export const skip = ({ journal }: Store, task: number): void =>
  journal.post<RunEvent>({ type: 'DECIDE', decision: { task, kind: 'skip', by: 'git' } });

/** Feedback waits for the plan's own tasks, and for those that a person has added. A task for a person holds nothing up. */
export const isPlanDone = ({ tasks }: Store): boolean =>
  tasks.all().every(({ spec, status }) => spec.feedback !== undefined || isSettled(status) || status === 'waiting');

export function hasWork(store: Store): boolean {
  const { rest, reason } = progressOf(store.journal);
  if (!isPlanDone(store) || store.pullRequest.feedback().every(({ stage }) => stage === 'read')) return false;
  const mayGoOn = rest === 'paused' && !waitsForTasks(reason) && reason?.code !== 'PAUSE_REQUESTED';
  return store.journal.inbox().length > 0 || rest === undefined || mayGoOn;
}

/** A merge comes first, as the others are to be done on top of it. A CI log is nobody's words, so its task allows nothing. */
export const addTasks: PullRequestActor<'addTasks'> = ({ store }, _, step) => {
  const [all, tasks] = [store.pullRequest.feedback(), tasksByFeedback(store)];
  const due = all
    .filter(({ stage }) => stage === 'read')
    .sort((a, b) => Number(b.kind === 'merge') - Number(a.kind === 'merge'))
    .slice(0, TASKS_OF_A_ROUND);
  const replaced = all
    .filter(({ subject }) => due.some((one) => one.subject === subject))
    .flatMap(({ id }) => tasks.get(id) ?? [])
    .filter(isStuck);
  step.record(() => {
    for (const { key } of replaced) skip(store, key);
    for (const feedback of due) {
      const { id, text, kind } = feedback;
      const origin = {
        feedback: id,
        isUnapproved: kind !== 'comments',
        ...(kind === 'merge' && { merges: feedback.commit }),
      };
      if (!tasks.has(id)) store.journal.post<RunEvent>({ type: 'FOLLOW_UP', followUp: { id, text, ...origin } });
      store.pullRequest.advance(feedback, 'added');
    }
  });
};

export const work: PullRequestActor<'work'> = async ({ store, resume }, _, { signal }) => {
  await resume(signal);
  const { rest, reason } = progressOf(store.journal);
  // Whatever has interrupted the run is about to interrupt this too.
  if (rest === undefined) return untilAborted(signal);
  if (rest === 'completed') return { kind: 'completed' };
  if (rest === 'halted' || waitsForTasks(reason)) return { kind: 'stuck' };
  return {
    kind: OUTAGES.includes(reason?.code) ? 'outage' : 'paused',
    message: `The run has paused. ${reason?.message ?? ''}`,
  };
};
