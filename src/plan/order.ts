import { type PlanTask, planError } from './plan.ts';

/** The order in which tasks run: the plan's own, except that a task's dependencies are brought ahead of it. */
export function runOrder(tasks: readonly PlanTask[]): PlanTask[] {
  const placed = new Set<PlanTask>();
  for (const root of tasks) {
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
