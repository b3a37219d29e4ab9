import type { TaskProgress } from '../../../engine/queries/summary/summary.ts';

/** Such as "task 217" or "#217", or else a word. */
const TERM = /(?:task\s*#?|#)(\d+(?:\.\d+)*)[.:]?(?!\S)|\S+/g;

const folded = (text: string): string =>
  text
    .normalize('NFKD')
    .toUpperCase()
    .toLowerCase()
    .replace(/[\p{M}`]/gu, '');

/** Whether a task has every term of a search, whatever its case and accents. One that names a task must be its number or id. */
export function matcherOf(
  search: string,
): (task: Pick<TaskProgress, 'number' | 'id' | 'title' | 'sentence'>) => boolean {
  const terms = [...folded(search).matchAll(TERM)];
  if (terms.length === 0) return () => true;
  return ({ number, id, title, sentence }) => {
    const text = folded(`${number} ${id} ${title} ${sentence}`);
    const isNamed = (name: string): boolean =>
      [String(number), id].includes(name) || text.split(/[^#\w]/).includes(`#${name}`);
    return terms.every(([word, name]) => (name === undefined ? text.includes(word) : isNamed(name)));
  };
}
