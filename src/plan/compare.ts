import type { PlanTask } from './plan.ts';

const words = (text: string): string =>
  text
    .replace(/\[[ xX~-]\]/g, '')
    .replace(/\s+/g, ' ')
    .trim();

/** What a task asks for. Its place in the plan, its ticks and its line breaks are no part of that. */
export const wordingOf = (task: PlanTask): string => `${words(task.title)}\n${words(task.body)}`;

function repeated(texts: readonly string[]): string[] {
  const seen = new Set<string>();
  return texts.filter((text) => seen.size === seen.add(text).size);
}

function includesWords(text: string, part: string): boolean {
  const wordsOf = (some: string): string[] => some.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return wordsOf(part).every((word) => wordsOf(text).includes(word));
}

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
  const sharedBodies = new Set([before, after].flatMap((tasks) => repeated(tasks.map((task) => words(task.body)))));
  matchBy((task) => (sharedBodies.has(words(task.body)) ? '' : words(task.body)));
  // Mere likeness is not enough: "Add GET /users" must not pass its record on to "Add DELETE /users".
  matchBy(
    (task) => task.id,
    (old, task) => includesWords(old.title, task.title) || includesWords(task.title, old.title),
  );
  return matches;
}
