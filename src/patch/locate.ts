import { clip } from '../text/printable.ts';
import { mostAlike } from '../text/similarity.ts';
import { list } from '../text/wording.ts';
import { type Hunk, Misfit } from './parse.ts';

const QUOTED_LINES = 40;
const COMPARED_LINES = 50_000;
/** A line that occurs more often than this, such as a closing brace, says nothing about where a hunk belongs. */
const COMMON_LINE = 50;

/** Every place where `wanted` occurs, by Knuth, Morris and Pratt, so that a file of equal lines takes no longer. */
function occurrences(lines: readonly string[], wanted: readonly string[]): number[] {
  const fallback = [0];
  const advance = (matched: number, line: string | undefined): number => {
    let length = matched;
    while (length > 0 && line !== wanted[length]) length = fallback[length - 1] ?? 0;
    return line === wanted[length] ? length + 1 : 0;
  };
  for (let index = 1; index < wanted.length; index++) fallback.push(advance(fallback[index - 1] ?? 0, wanted[index]));
  const starts: number[] = [];
  let matched = 0;
  for (let index = 0; index < lines.length; index++) {
    matched = advance(matched, lines[index]);
    if (matched === wanted.length) starts.push(index + 1 - matched);
  }
  return starts;
}

/** Where the file looks most like `wanted`: each line in common votes for the start that it implies. */
function nearestStart(lines: readonly string[], wanted: readonly string[], claimed: number): number {
  const places = new Map(wanted.map((line): [string, number[]] => [line.trim(), []]));
  for (const [index, line] of lines.entries()) places.get(line.trim())?.push(index);
  const votes = new Map<number, number>();
  for (const [offset, line] of wanted.entries()) {
    const found = places.get(line.trim()) ?? [];
    if (line.trim() === '' || found.length > COMMON_LINE) continue;
    for (const index of found) votes.set(index - offset, (votes.get(index - offset) ?? 0) + line.trim().length);
  }
  const [best] = [...votes].sort(([a, x], [b, y]) => y - x || Math.abs(a - claimed) - Math.abs(b - claimed));
  if (best) return best[0];
  const longest = wanted.reduce((most, line) => (line.length > most.length ? line : most), '');
  const alike = mostAlike(longest, lines.slice(0, COMPARED_LINES));
  return alike < 0 ? Math.min(claimed, lines.length - 1) : alike - wanted.indexOf(longest);
}

function describeMiss(lines: readonly string[], wanted: readonly string[], claimed: number): string {
  if (lines.length === 0) return 'The file is empty.';
  const start = nearestStart(lines, wanted, claimed);
  const offset = wanted.findIndex((line, index) => line !== lines[start + index]);
  const [expected, real] = [wanted[offset] ?? '', lines[start + offset]];
  const from = Math.max(0, start - 2, start + offset - QUOTED_LINES / 2);
  const quoted = lines.slice(from, Math.min(start + wanted.length + 2, from + QUOTED_LINES));
  const quote = (line: string): string => JSON.stringify(clip(line, 300));
  return [
    `The hunk expects ${quote(expected)}`,
    real === undefined ? 'where the file has no line.' : `where line ${start + offset + 1} is ${quote(real)}.`,
    `The nearest real lines, from line ${from + 1}:`,
    ...quoted.map((line) => clip(line, 300)),
  ].join('\n');
}

/**
 * A claimed line picks a match only if it is clearly nearer to that one than to any other. The header may be right, or
 * off by as much as the one before it, so both readings are tried and must not disagree.
 */
function byLineNumber(starts: readonly number[], readings: readonly number[]): number | undefined {
  const nearest = (claimed: number): number | undefined => {
    const distance = (start: number): number => Math.abs(start - claimed);
    const [first = 0, second = 0] = starts.toSorted((a, b) => distance(a) - distance(b));
    return distance(first) * 2 <= distance(second) ? first : undefined;
  };
  const exact = readings.filter((claimed) => starts.includes(claimed));
  const picks = new Set(exact.length > 0 ? exact : readings.map(nearest));
  return picks.size === 1 ? [...picks][0] : undefined;
}

/** With no number to go by, a hunk follows the hunk before it, and the one line that its heading names. */
function byOrder(
  lines: readonly string[],
  starts: readonly number[],
  heading: string,
  after: number,
): number | undefined {
  const headings = heading === '' ? [] : lines.flatMap((line, index) => (line.includes(heading) ? [index] : []));
  const [named] = headings;
  if (headings.length === 1 && named !== undefined) return starts.find((start) => start >= Math.max(named, after));
  const later = starts.filter((start) => start >= after);
  return later.length === 1 ? later[0] : undefined;
}

/** What the hunk before showed: where it was found, and by how many lines its header was off. */
export type Bearing = { after: number; drift: number };

/** Finds the line at which a hunk's old side starts. `lines` come without trailing space. */
export function locate(lines: readonly string[], hunk: Hunk, { after, drift }: Bearing): number {
  const wanted = hunk.lines.filter((line) => line.sign !== '+').map((line) => line.text.trimEnd());
  if (wanted.length === 0) {
    if (lines.length === 0) return 0;
    const { claim } = hunk;
    if (claim?.oldCount === 0 && claim.start <= lines.length && drift === 0) return claim.start;
    const isBeforeBlankLine = claim && claim.oldCount <= hunk.trailing.length && lines[claim.start - 1] === '';
    if (isBeforeBlankLine) return claim.start - 1;
    throw new Misfit('It has no context, so nothing shows where it belongs. Add the unchanged lines around it.');
  }

  const claimed = Math.max(0, (hunk.claim?.start ?? 1) - 1 + drift);
  const found = occurrences(lines, wanted);
  if (found.length === 0) throw new Misfit(`It does not match the file.\n${describeMiss(lines, wanted, claimed)}`);

  const tail = hunk.trailing.slice(0, hunk.trailing.findLastIndex((line) => line.trim() !== '') + 1);
  const fitsTail = (start: number): boolean =>
    tail.every((line, index) => line.trimEnd() === lines[start + wanted.length + index]);
  const starts = found.some(fitsTail) ? found.filter(fitsTail) : found;
  const [only] = starts;
  if (starts.length === 1 && only !== undefined) return only;

  const chosen = hunk.claim
    ? byLineNumber(starts, [claimed, claimed - drift])
    : byOrder(lines, starts, hunk.heading, after);
  if (chosen !== undefined) return chosen;
  const places = list(starts.map((start) => `${start + 1}`));
  throw new Misfit(
    `Its lines occur more than once, at lines ${places}. Add context, or put the right line in its header.`,
  );
}
