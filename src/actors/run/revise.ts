// How a run's tasks change while it goes: by an edit to the plan, or by a follow-up.

import { setTimeout as sleep } from 'node:timers/promises';
import type { FollowUp, runEffects, TaskEdit } from '../../../machines/run-context.ts';
import { AgenticFlowError } from '../../core/errors.ts';
import { matchTasks, wordingOf } from '../../core/plan/compare.ts';
import { filesIn } from '../../core/plan/mentions.ts';
import { type Plan, type PlanTask, unplanned, withoutGrants } from '../../core/plan/plan.ts';
import type { ReadingChoice } from '../../core/plan/read.ts';
import { runOrder } from '../../core/plan/schedule.ts';
import { oneLine } from '../../core/text/printable.ts';
import { isDrafted } from '../../persistence/layout.ts';
import { isSettled } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Task } from '../../persistence/run/tables/tasks.ts';
import { absenceOf, type PlanRevision } from '../../workspace/plan-source.ts';
import type { Actor, CommandScope, Scheduling, StoreScope } from '../shared/scope.ts';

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

/**
 * Numbers what stands after the plan's own tasks: the follow-ups in their order, and last any repair. A pull request's
 * come only once the plan is done, and do not wait for one another.
 */
export function placeAfter({ tasks }: Store, planSize: number): void {
  const followUps = tasks.all().filter(({ spec }) => spec.isFollowUp);
  for (const [index, { key, spec }] of [...followUps, tasks.repair() ?? []].flat().entries()) {
    const number = planSize + index + 1;
    const follows = index === 0 ? Array.from({ length: planSize }, (_, earlier) => earlier + 1) : [number - 1];
    tasks.revise(key, { ...spec, number, follows: spec.isFollowUp && !spec.feedback ? follows : [] }, number);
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

/** An editor may be halfway through saving a file that is younger than this. */
const SETTLED_MS = 200;

/** The plan in `bytes`, or why a run that nobody is watching should not take it. */
async function planIn({ store, secrets, run, tester, layout }: CommandScope, bytes: Buffer): Promise<Plan | string> {
  const absence = await absenceOf(run, tester.runner.at(layout));
  if (absence) return `${absence}.`;
  const { readPlan } = await import('../../core/plan/read.ts');
  if (secrets.holdsKey(bytes.toString())) return 'it holds an API key.';
  try {
    const written = readPlan(bytes, keptReading(store));
    const plan = isDrafted(run.source) ? withoutGrants(written) : written;
    const known = store.tasks.all().map(({ spec }) => spec);
    return matchTasks(known, plan.tasks).size > 0 ? plan : "it has none of the run's tasks.";
  } catch (error) {
    if (error instanceof AgenticFlowError) return error.message;
    throw error;
  }
}

const rereadPlan: Actor<typeof runEffects.rereadPlan, CommandScope & Scheduling> = async (scope, _, step) => {
  const { store, source, settings, run } = scope;
  const pendingRevision = source.pendingRevision();
  if (!pendingRevision) return;
  // The run comes back here, as the file is still new to it.
  if (Math.abs(pendingRevision.ageMs) < SETTLED_MS) return sleep(SETTLED_MS, undefined, { signal: step.signal });
  const plan = await planIn(scope, pendingRevision.bytes);
  step.record(() => {
    source.markRead(pendingRevision.bytes);
    if (typeof plan === 'string')
      return store.journal.log({
        type: 'warning',
        message: `${run.source} has changed, but the run goes on as it was: ${plan}`,
      });
    const [firstNew, isSelective] = [store.tasks.nextKey(), store.tasks.isSelective()];
    revisePlan(store, plan, pendingRevision);
    if (isSelective) store.tasks.leaveOutFrom(firstNew);
    if (!settings.test && plan.tests.length > 0) store.run.set({ ...store.run.get(), suite: plan.tests });
    Object.assign(run, store.run.get());
    source.forgetSchedule();
  });
};

const TITLE_CHARS = 100;

/** The task for a run's follow-up number `nth`. */
export function followUpTask({ text, ...origin }: Omit<FollowUp, 'id'>, nth: number, planSize: number): PlanTask {
  const title = oneLine(text.split('\n')[0] ?? '', TITLE_CHARS);
  const body = title === text ? '' : text;
  return unplanned({
    number: planSize + nth,
    id: `followup-${nth}`,
    title,
    body,
    kind: origin.merges ? 'merge' : 'edit',
    files: filesIn(text),
    isFollowUp: true,
    ...origin,
  });
}

const addFollowUp: Actor<typeof runEffects.addFollowUp, StoreScope & Scheduling> = (
  { store, source },
  { id, ...followUp },
  step,
) => {
  const run = store.run.get();
  const planSize = store.tasks.all().length - run.followUps.length;
  const spec = followUpTask(followUp, run.followUps.length + 1, planSize);
  step.record(() => {
    store.tasks.add(spec, spec.number);
    placeAfter(store, planSize);
    store.journal.log({ type: 'task.added', id, task: spec.number, title: spec.title });
    store.run.set({ ...run, followUps: [...run.followUps, followUp], revisedAt: store.journal.latest().seq });
    source.forgetSchedule();
  });
};

export const revisionActors = { rereadPlan, addFollowUp };
