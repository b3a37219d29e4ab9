import { isGlob, isNamedBy, isWithin } from '../rules/paths.ts';
import { type Dialect, type PlanTask, planError } from './plan.ts';

/** The order in which tasks run: by priority and then the plan's own, except that a task's dependencies are brought ahead of it. */
export function runOrder(tasks: readonly PlanTask[]): PlanTask[] {
  const placed = new Set<PlanTask>();
  const priorityOf = ({ priority }: PlanTask): number => priority ?? Number.MAX_SAFE_INTEGER;
  for (const root of tasks.toSorted((a, b) => priorityOf(a) - priorityOf(b))) {
    // A path of our own in place of recursion, as a chain may be as long as the plan.
    const path = [root];
    const onPath = new Set(path);
    for (let task = path.at(-1); task; task = path.at(-1)) {
      const needed = task.dependsOn?.map((number) => tasks[number - 1]).find((other) => other && !placed.has(other));
      if (!needed) {
        placed.add(task);
        onPath.delete(task);
        path.pop();
      } else if (onPath.has(needed)) {
        const cycle = [...path.slice(path.indexOf(needed)), needed].map(({ id }) => id);
        throw planError(needed.line, `the tasks' dependencies form a cycle: ${cycle.slice(0, 20).join(' → ')}.`);
      } else {
        path.push(needed);
        onPath.add(needed);
      }
    }
  }
  return [...placed];
}

/** More `[P]` tasks in a row than this make several batches, since each task of one follows all of the one before. */
const MAX_BATCH = 100;

/** How a task stands, as far as others are concerned. One that is `aside` waits for a person, or was not chosen. */
export type Availability = 'open' | 'running' | 'failed' | 'aside' | 'settled';

/**
 * Gives each task the tasks that it follows by its place alone: the one before it, or all of a row of `[P]` tasks. Such
 * a row stays within one phase. A task that lists its dependencies follows nothing, except in spec-kit, where they only add.
 */
export function withOrder(tasks: readonly PlanTask[], dialect: Dialect): PlanTask[] {
  const follows = new Map<PlanTask, number[]>();
  let [earlier, batch]: [PlanTask[], PlanTask[]] = [[], []];
  for (const task of runOrder(tasks)) {
    const last = batch.at(-1);
    const joins = task.isParallel && last?.isParallel && last.groups.at(-1)?.title === task.groups.at(-1)?.title;
    if (joins && batch.length < MAX_BATCH) batch.push(task);
    else [earlier, batch] = [batch, [task]];
    follows.set(task, task.dependsOn && dialect !== 'spec-kit' ? [] : earlier.map(({ number }) => number));
  }
  return tasks.map((task) => ({ ...task, follows: follows.get(task) ?? [] }));
}

const folderOf = (glob: string): string => glob.replace(/[^/]*[*?{].*/, '').replace(/\/$/, '');

function mayShare(one: string, other: string): boolean {
  if (!isGlob(one))
    return isNamedBy([one], isGlob(other) ? folderOf(other) : other.replace(/\/$/, '')) || isNamedBy([other], one);
  if (!isGlob(other)) return mayShare(other, one);
  const [a, b] = [folderOf(one), folderOf(other)];
  return a === '' || b === '' || isWithin(a, b) || isWithin(b, a);
}

/** A task that names no file overlaps with none. If it turns out to, its conflict is retried. */
const overlap = (a: PlanTask, b: PlanTask): boolean =>
  a.files.some((one) => b.files.some((other) => mayShare(one, other)));

/** Which task comes next, where several could. Nothing but the plan and how its tasks stand has a bearing on that. */
export class Schedule {
  readonly #order: PlanTask[];
  /** By number: the length of the longest chain that begins with the task. */
  readonly #chains = new Map<number, number>();

  constructor(tasks: readonly PlanTask[]) {
    this.#order = runOrder(tasks);
    for (const { number, follows, dependsOn } of this.#order.toReversed())
      for (const before of [...follows, ...(dependsOn ?? [])])
        this.#chains.set(before, Math.max(this.#chainOf(before), this.#chainOf(number) + 1));
  }

  /** The open tasks that nothing stands before. One job takes them in the plan's order, and several the longest chain first. */
  ready(availabilityOf: (number: number) => Availability, jobs: number): PlanTask[] {
    const behind = new Set<number>();
    const ready = this.#order.filter(({ number, follows, dependsOn }) => {
      const stand = availabilityOf(number);
      // Order passes through a task that is not run: what follows it still follows whatever it does.
      const isInLine = follows.every((before) => behind.has(before));
      const isMet = (dependsOn ?? []).every((needed) => availabilityOf(needed) === 'settled');
      const waitsForPerson = stand === 'open' && !isMet && (dependsOn ?? []).every((needed) => behind.has(needed));
      if (isInLine && (stand === 'settled' || stand === 'aside' || waitsForPerson)) behind.add(number);
      return stand === 'open' && isInLine && isMet;
    });
    return jobs === 1 ? ready : ready.sort((a, b) => this.#chainOf(b.number) - this.#chainOf(a.number));
  }

  /** The rounds in which the tasks would run, if each took as long as the others. */
  rounds(jobs: number, most: number): number[][] {
    const settled = new Set(this.#order.flatMap(({ number, done, isDropped }) => (done || isDropped ? [number] : [])));
    if (jobs === 1) return this.#order.flatMap(({ number }) => (settled.has(number) ? [] : [[number]]));
    const rounds: number[][] = [];
    while (rounds.length < most) {
      const round: PlanTask[] = [];
      for (const task of this.ready((number) => (settled.has(number) ? 'settled' : 'open'), jobs))
        if (round.length < jobs && mayJoin(task, round)) round.push(task);
      if (round.length === 0) break;
      for (const { number } of round) settled.add(number);
      rounds.push(round.map(({ number }) => number));
    }
    return rounds;
  }

  #chainOf(number: number): number {
    return this.#chains.get(number) ?? 1;
  }
}

/** A task that only verifies works in the project itself, and so begins only when no other is running. */
export const mayJoin = (task: PlanTask, running: readonly PlanTask[]): boolean =>
  running.every((other) => task.kind !== 'verify' && task.kind !== 'merge' && !overlap(task, other));
