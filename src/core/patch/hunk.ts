import { clip } from '../text/printable.ts';

/** Why a diff cannot be applied, in words for the model that wrote it. */
export class PatchError extends Error {}

/** A line that starts with none of the three signs has the sign `?`. */
type HunkLine = { sign: ' ' | '-' | '+' | '?'; text: string };

export type Hunk = {
  /** Where the header says that the old lines start, and how many it counts on each side. Often it is wrong. */
  claim?: { start: number; oldCount: number; newCount: number };
  /** The text after `@@`, which may name the function that the hunk is in. */
  heading: string;
  lines: HunkLine[];
  oldLacksNewline: boolean;
  newLacksNewline: boolean;
};

const END_MARKER = /^(EO[FT]|END\w*|PATCH|Done\W*|`{3,}|\*{3}.*|\\.*)$/;
const SENTENCE = /^\p{Lu}\p{Ll}*('\w+)? [^=;{}]*[.!:]$/u;
/** A rule under the diff, or the start of an e-mail's signature, looks like the removal of a line of dashes. */
const DASHES = /^-{1,2} ?$/;

const isBlank = ({ sign, text }: HunkLine): boolean => (sign === '?' || sign === ' ') && text.trim() === '';

export const oldSideOf = ({ lines }: Hunk): string[] =>
  lines.filter(({ sign }) => sign !== '+').map(({ text }) => text.trimEnd());

/** Lines after the last change that cannot be part of the diff. If they could be code that lost its `+`, they are not. */
function isUnusual(tail: readonly HunkLine[], body: readonly HunkLine[], claim: Hunk['claim']): boolean {
  const texts = tail.map(({ text }) => text.trim()).filter((text) => text !== '');
  if (body.at(-1)?.sign === ' ' || (texts.every((text) => END_MARKER.test(text)) && texts.length < 2)) return true;
  const uncounted = claim && claim.newCount - body.filter(({ sign }) => sign !== '-').length;
  if (uncounted === 0 && texts.length === 1) return true;
  return texts.every((text) => SENTENCE.test(text)) && !(uncounted && uncounted > 0);
}

/**
 * The ways in which a hunk may have been meant, the most literal first. The first whose old side is in the file holds.
 * In each, every line has a sign: one without is context that lost its leading space, or a stray at the end.
 */
export function readingsOf(hunk: Hunk): Hunk[] {
  const { claim, lines } = hunk;
  const end = lines.findLastIndex((line) => line.sign !== '?' && !isBlank(line)) + 1;
  const [body, tail] = [lines.slice(0, end), lines.slice(end)];
  const isInsertion = claim?.oldCount === 0 && body.every((line) => line.sign === '+' || isBlank(line));
  const signed = (some: readonly HunkLine[]): Hunk => ({
    ...hunk,
    lines: some.map((line) =>
      isInsertion && isBlank(line) ? { ...line, sign: '+' } : line.sign === '?' ? { ...line, sign: ' ' } : line,
    ),
  });

  // Blank lines at the end are as often padding as context, so they count only as far as the header counts them.
  const counted = tail.slice(0, Math.max(0, (claim?.oldCount ?? 0) - oldSideOf(signed(body)).length));
  const filled = tail.slice(0, tail.findLastIndex((line) => !isBlank(line)) + 1);
  const last = body.at(-1);
  return [
    ...(counted.length > filled.length ? [signed([...body, ...counted])] : []),
    ...(filled.length > 0 && !isInsertion ? [signed([...body, ...filled])] : []),
    ...(isUnusual(tail, body, claim) ? [signed(body)] : []),
    ...(last?.sign === '-' && DASHES.test(last.text) ? [signed(body.slice(0, -1))] : []),
  ];
}

export function unsignedLine({ lines }: Hunk): PatchError {
  const line = lines.find((one) => one.sign === '?' && !isBlank(one));
  return new PatchError(
    `Its line "${clip(line?.text ?? '', 100)}" has no sign. Start each line with "+", "-" or a space.`,
  );
}

/** A new file has no context, so a blank line among its added lines is one of them, and any other is a mistake. */
export function asNewFile(hunks: readonly Hunk[]): Hunk {
  const lines = hunks.flatMap((hunk) => {
    const reading = readingsOf({
      ...hunk,
      claim: { start: 0, oldCount: 0, newCount: hunk.claim?.newCount ?? Number.NaN },
    }).at(-1);
    if (!reading) throw unsignedLine(hunk);
    if (reading.lines.some(({ sign, text }) => sign !== '+' && text.trim() !== '')) {
      throw new PatchError('The file is new or empty, so every line must start with "+".');
    }
    return reading.lines.filter(({ sign }) => sign !== '-').map(({ text }): HunkLine => ({ sign: '+', text }));
  });
  return { heading: '', lines, oldLacksNewline: false, newLacksNewline: hunks.at(-1)?.newLacksNewline ?? false };
}
