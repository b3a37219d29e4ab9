// The lines in which two texts differ.

import { diffArrays } from 'diff';

/** Finding the shortest diff takes time that grows with the square of its size, so past this a longer one is shown. */
const MAX_MOVED_LINES = 2000;
const CONTEXT_LINES = 3;

export type LineCounts = { added: number; removed: number };

/** `old` and `next` count the lines of each side before this one. */
type Row = { sign: ' ' | '-' | '+'; line: string; old: number; next: number };

/** Each line keeps its end. */
const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** The lines that both sides keep, in order. As in git, a line that only one side has costs the search nothing. */
function keptLines(before: readonly string[], after: readonly string[]): string[] {
  const sharedWith = (own: readonly string[], other: ReadonlySet<string>): string[] =>
    own.filter((line) => other.has(line));
  const [old, next] = [sharedWith(before, new Set(after)), sharedWith(after, new Set(before))];
  const parts = diffArrays(old, next, { maxEditLength: MAX_MOVED_LINES });
  return parts?.flatMap(({ added, removed, value }) => (added || removed ? [] : value)) ?? [];
}

function rowsOf(before: readonly string[], after: readonly string[]): Row[] {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const middle = (lines: readonly string[]): string[] => lines.slice(head, lines.length - tail);

  const rows: Row[] = [];
  let [old, next] = [0, 0];
  const add = (sign: Row['sign']): void => {
    rows.push({ sign, line: (sign === '+' ? after[next] : before[old]) ?? '', old, next });
    if (sign !== '+') old++;
    if (sign !== '-') next++;
  };
  while (old < head) add(' ');
  for (const line of keptLines(middle(before), middle(after))) {
    while (before[old] !== line) add('-');
    while (after[next] !== line) add('+');
    add(' ');
  }
  while (old < before.length - tail) add('-');
  while (next < after.length - tail) add('+');
  while (old < before.length) add(' ');
  return rows;
}

function hunksIn(rows: readonly Row[]): Row[][] {
  const spans: { start: number; end: number }[] = [];
  for (const [index, { sign }] of rows.entries()) {
    if (sign === ' ') continue;
    const [last, start, end] = [spans.at(-1), Math.max(0, index - CONTEXT_LINES), index + 1 + CONTEXT_LINES];
    if (last && start <= last.end) last.end = end;
    else spans.push({ start, end });
  }
  return spans.map(({ start, end }) => rows.slice(start, end));
}

function headerOf(hunk: readonly Row[]): string {
  const range = (side: 'old' | 'next', otherSign: string): string => {
    const length = hunk.filter(({ sign }) => sign !== otherSign).length;
    return `${(hunk[0]?.[side] ?? 0) + Math.sign(length)},${length}`;
  };
  return `@@ -${range('old', '+')} +${range('next', '-')} @@`;
}

/** The hunks of a unified diff, with each line as `show` gives it. */
export function lineDiff(before: string, after: string, show = (line: string) => line): LineCounts & { hunks: string } {
  const rows = rowsOf(linesOf(before), linesOf(after));
  const textOf = ({ sign, line }: Row): string =>
    sign + (line.endsWith('\n') ? show(line.slice(0, -1)) : `${show(line)}\n\\ No newline at end of file`);
  const total = (wanted: string): number => rows.filter(({ sign }) => sign === wanted).length;
  const hunks = hunksIn(rows).flatMap((hunk) => [headerOf(hunk), ...hunk.map(textOf)]);
  return { added: total('+'), removed: total('-'), hunks: hunks.join('\n') };
}
