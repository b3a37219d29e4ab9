import { progressOf } from '../persistence/progress.ts';
import type { Store } from '../persistence/store.ts';
import { matchTasks, wordingOf } from '../plan/compare.ts';
import { runOrder } from '../plan/order.ts';
import type { Plan, PlanTask } from '../plan/plan.ts';
import { oneLine } from '../text/printable.ts';

const REPORTED_CHANGES = 50;

const nameOf = ({ number, title }: PlanTask): string => `Task ${number} (${oneLine(title, 60)})`;

/**
 * Makes the stored tasks those of `plan`, and says what changed. Finished work stays finished. A failed task whose text
 * has changed gets fresh attempts, and an attempt at a task that has changed or gone is withdrawn.
 */
export function revisePlan(store: Store, plan: Plan, isTicking: boolean): string[] {
  const { tasks, journal } = store;
  const { running } = progressOf(journal);
  const stored = new Map(tasks.all().map((task) => [task.spec, task]));
  const matches = matchTasks([...stored.keys()], plan.tasks);
  const changes: string[] = [];
  const withdraw = (task: number): void => {
    if (running.includes(task)) journal.post({ type: 'WITHDRAW', task });
  };

  const kept = new Set(matches.values());
  for (const [spec, { key }] of stored) {
    if (kept.has(spec)) continue;
    tasks.remove(key);
    withdraw(key);
    changes.push(`"${oneLine(spec.title, 60)}" is no longer in the plan.`);
  }

  let lastOldNumber = 0;
  for (const [rank, spec] of runOrder(plan.tasks).entries()) {
    const old = matches.get(spec);
    const task = old && stored.get(old);
    if (!task) {
      tasks.add(spec, rank);
      changes.push(`${nameOf(spec)} is new.`);
      continue;
    }
    tasks.revise(task.key, spec, rank);
    if (old.number < lastOldNumber && old.number !== spec.number) changes.push(`${nameOf(spec)} has moved.`);
    lastOldNumber = old.number;
    const isFinished = task.status === 'completed' || task.status === 'skipped';
    // After a rewind, a tick may be one of the run's own that it has not taken away yet.
    if (spec.done && !old.done && !isFinished && !(isTicking && store.attempts.isRewound(task.key))) {
      journal.post({ type: 'DECIDE', decision: { task: task.key, kind: 'accept', by: 'file' } });
      changes.push(`${nameOf(spec)} is now ticked.`);
    } else if (old.done && !spec.done && task.status === 'completed' && task.attempts === 0 && task.note === null) {
      journal.post({ type: 'DECIDE', decision: { task: task.key, kind: 'retry', by: 'file' } });
      changes.push(`${nameOf(spec)} is no longer ticked.`);
    } else if (wordingOf(old) !== wordingOf(spec)) {
      if (!isFinished && task.status !== 'pending')
        journal.post({ type: 'DECIDE', decision: { task: task.key, kind: 'retry', by: 'file' } });
      changes.push(`${nameOf(spec)} is reworded${isFinished ? `, and stays ${task.status}` : ''}.`);
    }
  }
  tasks.link();
  const unreported = changes.length - REPORTED_CHANGES;
  return unreported > 0 ? [...changes.slice(0, REPORTED_CHANGES), `There are ${unreported} more changes.`] : changes;
}
