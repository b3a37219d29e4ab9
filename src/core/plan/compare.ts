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

const MAKING = new Set(['add', 'create', 'write', 'implement', 'make', 'build']);

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** Whether two words differ only as a slip of the keys does: in one letter more or less, or in the order of two. */
function isSlip(one: string, other: string): boolean {
  const [short = '', long = ''] = [one, other].sort((a, b) => a.length - b.length);
  if (short.length < 4 || /\d/.test(short + long)) return false;
  const mended = (index: number): string[] => [
    long.slice(0, index) + long.slice(index + 1),
    long.slice(0, index) + long.charAt(index + 1) + long.charAt(index) + long.slice(index + 2),
  ];
  return [...long].some((_, index) => mended(index).includes(short));
}

/** Whether one title is the other with words added, a slip mended, or another word for "add". */
function isRewording(one: string, other: string): boolean {
  const isSame = (a: string, b: string): boolean => a === b || (MAKING.has(a) && MAKING.has(b)) || isSlip(a, b);
  const includes = (whole: string[], part: string[]): boolean =>
    part.every((word) => whole.some((candidate) => isSame(word, candidate)));
  const [a, b] = [wordsOf(one), wordsOf(other)];
  return includes(a, b) || includes(b, a);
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
  const groupOf = ({ groups }: PlanTask): string => groups.at(-1)?.title.replace(/\d+/g, '') ?? '';
  matchBy((task) => `${groupOf(task)}\n${wordingOf(task)}`);
  matchBy(wordingOf);
  matchBy((task) => words(task.title));
  const sharedBodies = new Set([before, after].flatMap((tasks) => repeated(tasks.map((task) => words(task.body)))));
  matchBy((task) => (sharedBodies.has(words(task.body)) ? '' : words(task.body)));
  // Mere likeness is not enough: "Add GET /users" must not pass its record on to "Add DELETE /users".
  matchBy(
    (task) => task.id,
    (old, task) => isRewording(old.title, task.title),
  );
  return matches;
}
