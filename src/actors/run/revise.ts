import type { TaskEdit } from '../../../machines/run-context.ts';
import { matchTasks, wordingOf } from '../../core/plan/compare.ts';
import type { Plan, PlanTask } from '../../core/plan/plan.ts';
import type { ReadingChoice } from '../../core/plan/read.ts';
import { runOrder } from '../../core/plan/schedule.ts';
import { oneLine } from '../../core/text/printable.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Task } from '../../persistence/run/tables/tasks.ts';
import { isSettled } from '../../persistence/run/task-status.ts';
import type { PlanRevision } from '../../workspace/plan-source.ts';

const REPORTED_CHANGES = 50;

const nameOf = ({ number, title }: PlanTask): string => `Task ${number} (${oneLine(title, 60)})`;

const stepsIn = ({ body }: PlanTask): number => body.match(/^\s*[-*+] \[.\]/gm)?.length ?? 0;

/** How to read a run's plan again, so that the same parts of it are the tasks. */
export const keptReading = ({ run, tasks }: Store): ReadingChoice => ({
  kept: run.get().overrides.reading,
  titles: tasks.all().map(({ spec }) => spec.title),
});

/** What an edit to a task means for its record, if anything. */
function changeTo(
  store: Store,
  task: Task,
  spec: PlanTask,
  savedAtMs: number,
): { words: string; edit?: TaskEdit['edit'] } | undefined {
  const { status, spec: old } = task;
  const isFinished = isSettled(status);
  if (spec.done && !old.done && !isFinished) {
    // The tick may well be older than the rewind.
    return store.attempts.isRewound(task.key)
      ? { words: 'is ticked, but runs again since it was rewound' }
      : { words: 'is now ticked', edit: 'ticked' };
  }
  if ((status === 'completed' || status === 'provisional') && !spec.done) {
    if (stepsIn(spec) > stepsIn(old)) return { words: 'has new steps, and runs again', edit: 'reworded' };
    if (old.done && task.attempts === 0 && task.note === null)
      return { words: 'is no longer ticked', edit: 'unticked' };
  }
  if (wordingOf(old) === wordingOf(spec)) return undefined;
  const last = store.attempts.of(task.key).at(-1);
  if (isFinished && last?.outcome === 'passed' && savedAtMs < (last.endedAtMs ?? 0))
    return { words: 'was reworded while it ran, and runs again on top of its work', edit: 'reworded' };
  if (isFinished) return { words: `is reworded, and stays ${status}` };
  return { words: 'is reworded', edit: status === 'pending' ? undefined : 'reworded' };
}

/** Numbers what stands after the plan's own tasks: the follow-ups in their order, and last any repair. */
export function placeAfter({ tasks }: Store, planSize: number): void {
  const followUps = tasks.all().filter(({ spec }) => spec.isFollowUp);
  for (const [index, { key, spec }] of [...followUps, tasks.repair() ?? []].flat().entries()) {
    const number = planSize + index + 1;
    const follows = index === 0 ? Array.from({ length: planSize }, (_, earlier) => earlier + 1) : [number - 1];
    tasks.revise(key, { ...spec, number, follows: spec.isFollowUp ? follows : [] }, number);
  }
  tasks.link();
}

/** Makes the stored tasks those of `plan`, and says what changed. The run is told of each edit that bears on a task's status. */
function reviseTasks(store: Store, plan: Plan, savedAtMs: number): string[] {
  const { tasks, journal } = store;
  const stored = new Map(tasks.all().flatMap((task) => (task.spec.isFollowUp ? [] : [[task.spec, task]])));
  const matches = matchTasks([...stored.keys()], plan.tasks);
  const changes: string[] = [];

  const kept = new Set(matches.values());
  for (const [spec, { key }] of stored) {
    if (kept.has(spec)) continue;
    tasks.remove(key);
    journal.post<TaskEdit>({ type: 'TASK_EDITED', task: key, edit: 'removed' });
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
    const change = changeTo(store, task, spec, savedAtMs);
    if (change?.edit) journal.post<TaskEdit>({ type: 'TASK_EDITED', task: task.key, edit: change.edit });
    if (change) changes.push(`${nameOf(spec)} ${change.words}.`);
  }
  placeAfter(store, plan.tasks.length);
  const unreported = changes.length - REPORTED_CHANGES;
  return unreported > 0 ? [...changes.slice(0, REPORTED_CHANGES), `There are ${unreported} more changes.`] : changes;
}

/** Makes `plan` the run's, within the caller's transaction. */
export function revisePlan(store: Store, plan: Plan, { bytes, savedAtMs }: PlanRevision): string[] {
  const { run, journal } = store;
  const changes = reviseTasks(store, plan, savedAtMs);
  const isReworded = run.get().preamble !== plan.preamble;
  if (changes.length === 0 && isReworded) changes.push('The text above the first task is reworded.');
  if (changes.length > 0) journal.log({ type: 'plan.revised', changes });
  const { title, preamble, tests: planTests } = plan;
  const overrides = { ...run.get().overrides, reading: plan.reading };
  run.set({ ...run.get(), overrides, title, preamble, planTests, revisedAt: journal.latest().seq });
  run.setPlanBytes(bytes);
  return changes;
}
