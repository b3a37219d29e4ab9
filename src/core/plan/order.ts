import { type PlanTask, planError } from './plan.ts';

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
