import { clip } from '../text/printable.ts';
import { mostAlike } from '../text/similarity.ts';
import { list } from '../text/wording.ts';
import { type Hunk, oldSideOf, PatchError, readingsOf, unsignedLine } from './hunk.ts';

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

const NAMES: Record<string, string> = {
  ' ': 'a space',
  '\t': 'a tab',
  '\u00a0': 'a no-break space',
  '\u202f': 'a narrow no-break space',
  '\u200b': 'a zero-width space',
  '\u00ad': 'a soft hyphen',
  '\ufeff': 'a byte order mark',
};

/** Names the first characters in which two lines differ, unless both are plain to see. */
function invisibleDifference(expected: string, real: string): string[] {
  const [wanted, found] = [[...expected], [...real]];
  const column = found.findIndex((character, index) => character !== wanted[index]);
  const pair = [found[column] ?? '', wanted[column] ?? ''];
  if (column < 0 || !(/[^ -~]/.test(pair.join('')) || expected.normalize() === real.normalize())) return [];
  const [inFile, inHunk] = pair.map((character) => {
    const code = `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
    return character === '' ? 'nothing' : `${NAMES[character] ?? `"${character}"`} (${code})`;
  });
  return [`At column ${column + 1}, the file has ${inFile} and the hunk has ${inHunk}.`];
}

function describeMiss(lines: readonly string[], wanted: readonly string[], claimed: number): string {
  const start = nearestStart(lines, wanted, claimed);
  const offset = wanted.findIndex((line, index) => line !== lines[start + index]);
  const [expected, real] = [wanted[offset] ?? '', lines[start + offset]];
  const from = Math.max(0, start - 2, start + offset - QUOTED_LINES / 2);
  const quoted = lines.slice(from, Math.min(start + wanted.length + 2, from + QUOTED_LINES));
  const quote = (line: string): string => JSON.stringify(clip(line, 300));
  return [
    `The hunk expects ${quote(expected)}`,
    real === undefined ? 'where the file has no line.' : `where line ${start + offset + 1} is ${quote(real)}.`,
    ...invisibleDifference(expected, real ?? expected),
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

const indentOf = (line: string): number => line.length - line.trimStart().length;

/** With no number to go by, a hunk lies in the block that its heading opens, and after the hunk before it. */
function byOrder(
  lines: readonly string[],
  starts: readonly number[],
  heading: string,
  after: number,
): number | undefined {
  const [named, ...others] =
    heading === '' ? [] : lines.flatMap((line, index) => (line.includes(heading) ? [index] : []));
  let fitting = starts.filter((start) => start >= after);
  if (named !== undefined && others.length === 0) {
    const indent = indentOf(lines[named] ?? '');
    const end = lines.findIndex((line, index) => index > named && line !== '' && indentOf(line) <= indent);
    fitting = fitting.filter((start) => start >= named && (end < 0 || start < end));
  }
  return fitting.length === 1 ? fitting[0] : undefined;
}

/** What the hunk before showed: where it was found, and by how many lines its header was off. */
export type Bearing = { after: number; drift: number };

function choose(lines: readonly string[], hunk: Hunk, starts: readonly number[], { after, drift }: Bearing): number {
  const claimed = (hunk.claim?.start ?? 1) - 1;
  const byClue = (): number | undefined =>
    hunk.claim ? byLineNumber(starts, [claimed, claimed + drift]) : byOrder(lines, starts, hunk.heading, after);
  const chosen = starts.length === 1 ? starts[0] : byClue();
  if (chosen !== undefined) return chosen;
  const places = list(starts.map((start) => `${start + 1}`));
  throw new PatchError(
    `Its lines occur more than once, at lines ${places}. Add context, or put the right line in its header.`,
  );
}

/** Finds how a hunk was meant, and the line at which its old side starts. `lines` come without trailing space. */
export function locate(lines: readonly string[], given: Hunk, bearing: Bearing): { hunk: Hunk; start: number } {
  const { claim } = given;
  const readings = readingsOf(given);
  for (const hunk of readings) {
    const wanted = oldSideOf(hunk);
    const starts = wanted.length === 0 ? [] : occurrences(lines, wanted);
    if (wanted.some((line) => line !== '')) {
      if (starts.length > 0) return { hunk, start: choose(lines, hunk, starts, bearing) };
    } else if (claim && bearing.drift === 0) {
      // With nothing but blank lines to go by, or none at all, the header has to be exactly right.
      if (starts.includes(claim.start - 1)) return { hunk, start: claim.start - 1 };
      if (wanted.length === 0 && claim.oldCount === 0 && claim.start <= lines.length)
        return { hunk, start: claim.start };
    }
  }

  const wanted = oldSideOf(readings.at(-1) ?? given);
  if (readings.length === 0) throw unsignedLine(given);
  if (wanted.every((line) => line === '')) {
    throw new PatchError('It has no context, so nothing shows where it belongs. Add the unchanged lines around it.');
  }
  const hint = given.lines.some(({ sign, text }) => sign === '?' && text.trim() !== '')
    ? `\n${unsignedLine(given).message}`
    : '';
  const claimed = Math.max(0, (claim?.start ?? 1) - 1 + bearing.drift);
  throw new PatchError(`It does not match the file.${hint}\n${describeMiss(lines, wanted, claimed)}`);
}
