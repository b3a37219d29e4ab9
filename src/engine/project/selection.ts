import { badUsage } from '../../core/errors/error.ts';
import type { PlanTask } from '../../core/plan/plan.ts';
import { list } from '../../core/text/wording.ts';

type Named = Pick<PlanTask, 'number' | 'id'>;

/** A person names a task by its number or by its id. Where both would fit, the number holds. */
export function findNamed<Task extends Named>(tasks: readonly Task[], name: string): Task | undefined {
  const wanted = name.trim().toLowerCase();
  return (
    tasks.find(({ number }) => /^\d+$/.test(wanted) && number === Number(wanted)) ??
    tasks.find(({ id }) => id.toLowerCase() === wanted)
  );
}

function tasksMeantBy(tasks: readonly PlanTask[], name: string): PlanTask[] {
  const task = findNamed(tasks, name);
  if (task) return [task];
  const [first, last] = name.split(/-|\.\./, 2).map((end) => findNamed(tasks, end));
  if (first && last) return tasks.slice(first.number - 1, last.number);
  const words = (text: string): string =>
    ` ${text
      .toLowerCase()
      .match(/[\p{L}\p{N}]+(\.\d+)*/gu)
      ?.join(' ')} `;
  return tasks.filter(({ groups }) => groups.some(({ title }) => words(title).includes(words(name))));
}

/** The numbers of the tasks that `--only` means: numbers, ids, ranges, and words of a group's heading, with commas between. */
export function select(tasks: readonly PlanTask[], only: string, isFinished: (task: PlanTask) => boolean): Set<number> {
  const chosen = only.split(',').flatMap((name) => {
    const found = tasksMeantBy(tasks, name.trim());
    if (found.length > 0) return found;
    throw badUsage(`--only: the plan has no task or phase "${name.trim()}". "agentic-flow check" lists them.`);
  });
  const numbers = new Set(chosen.map(({ number }) => number));
  for (const task of chosen.filter((one) => !isFinished(one))) {
    const missing = tasks.filter(
      (other) => task.dependsOn?.includes(other.number) && !numbers.has(other.number) && !isFinished(other),
    );
    if (missing.length === 0) continue;
    throw badUsage(
      `--only: task ${task.number} depends on ${list(missing.map(({ number }) => `task ${number}`))}, not done yet. Choose that too.`,
    );
  }
  return numbers;
}
