import { likenessTo } from '../text/similarity.ts';
import type { PlanTask } from './plan.ts';

const SAME_TASK_LIKENESS = 0.6;

const words = (text: string): string =>
  text
    .replace(/\[[ xX~-]\]/g, '')
    .replace(/\s+/g, ' ')
    .trim();

/** What a task asks for. Its place in the plan, its ticks and its line breaks are no part of that. */
export const wordingOf = (task: PlanTask): string => `${words(task.title)}\n${words(task.body)}`;

/**
 * Pairs each task of an edited plan with the task that it was before, if any. The surest signs are used first, so that
 * an inserted task cannot take over the record of the one that it pushed down.
 */
export function matchTasks(before: readonly PlanTask[], after: readonly PlanTask[]): Map<PlanTask, PlanTask> {
  const matches = new Map<PlanTask, PlanTask>();
  const unmatched = new Set(before);
  const matchBy = (keyOf: (task: PlanTask) => string, accept = (_old: PlanTask, _new: PlanTask) => true): void => {
    const candidates = new Map<string, PlanTask[]>();
    for (const task of unmatched) {
      const key = keyOf(task);
      if (!candidates.has(key)) candidates.set(key, []);
      candidates.get(key)?.push(task);
    }
    candidates.delete('');
    for (const task of after) {
      const queue = matches.has(task) ? undefined : candidates.get(keyOf(task));
      const old = queue?.[0];
      if (!old || !accept(old, task)) continue;
      queue.shift();
      unmatched.delete(old);
      matches.set(task, old);
    }
  };
  matchBy(wordingOf);
  matchBy((task) => words(task.title));
  matchBy((task) => words(task.body));
  matchBy(
    (task) => task.id,
    (old, task) => likenessTo(wordingOf(old))(wordingOf(task)) >= SAME_TASK_LIKENESS,
  );
  return matches;
}
