import { type DecodedText, decode, encode } from '../text/encoding.ts';
import { asNewFile, type Hunk, oldSideOf, PatchError } from './hunk.ts';
import { type Bearing, locate } from './locate.ts';

const wordsIn = (text: string): Set<string> => new Set(text.split(' '));

/** A placeholder points at code that is not there with one of these words, */
const POINTERS = wordsIn('rest remainder remaining existing unchanged same previous original omitted other before');
/** and says little else. */
const FILLERS = wordsIn(
  'the of this is are as and remain remains stay stays keep kept goes go here for brevity code file function functions ' +
    'class method methods module implementation logic content contents test tests lines imports above below etc no changes',
);

const COMMENT_START = /^(\/\/|#|\/\*|\*|--|;|%|<!--|\{\/\*|\(\*|"""|''')/;
const COMMENT_AFTER_CODE = /\s(\/\/|#|\/\*)\s.*$/;
/** Three dots on their own, unlike those of `...rest`. */
const ELLIPSIS_AT_AN_END = /^\W*(\.{3}|…)(\s|$)|\s(\.{3}|…)\W*$/;

function isPlaceholder(line: string): boolean {
  const comment =
    COMMENT_START.test(line) || /^[[(]?(\.{3}|…)\s/.test(line) ? line : COMMENT_AFTER_CODE.exec(line)?.[0];
  if (comment === undefined) return false;
  const words = comment.toLowerCase().match(/\p{L}+/gu) ?? [];
  const hasEllipsis = ELLIPSIS_AT_AN_END.test(comment);
  if (words.length === 0) return hasEllipsis && comment === line;
  const saysNothingElse = words.every((word) => POINTERS.has(word) || FILLERS.has(word));
  return words.some((word) => POINTERS.has(word)) && (hasEllipsis || (saysNothingElse && comment === line));
}

/** Refuses a hunk that takes code out and leaves a comment such as "... rest of the code" in its place. */
function refusePlaceholder({ lines }: Hunk): void {
  const textsOf = (sign: string): Set<string> =>
    new Set(lines.filter((line) => line.sign === sign).map((line) => line.text.trim()));
  const [removed, added] = [textsOf('-'), textsOf('+')];
  const placeholder = [...added].find((line) => line.length < 200 && !removed.has(line) && isPlaceholder(line));
  const losesCode = [...removed].some((line) => line !== '' && !COMMENT_START.test(line) && !added.has(line));
  if (placeholder === undefined || !losesCode) return;
  throw new PatchError(
    `It replaces real code with the comment "${placeholder}". Keep that code as context, or leave it out of the hunk.`,
  );
}

type Line = { text: string; ending: string };

/** What the hunks do, by the old file's line numbers. Context may be shared between hunks; a change may not. */
type Changes = { removed: Set<number>; inserted: Map<number, string[]>; endsWithNewline?: boolean };

function splitLines(text: string): Line[] {
  const separator = text.includes('\n') || !text.includes('\r') ? '\n' : '\r';
  const pieces = text.split(separator);
  const last = pieces.pop();
  const lines = pieces.map((piece) =>
    piece.endsWith('\r') ? { text: piece.slice(0, -1), ending: '\r\n' } : { text: piece, ending: separator },
  );
  return last ? [...lines, { text: last, ending: '' }] : lines;
}

function collect(changes: Changes, hunk: Hunk, start: number, lineCount: number): void {
  const own = new Map<number, string[]>();
  const overlap = new PatchError('It changes lines that an earlier hunk changes. Merge the two.');
  let index = start;
  for (const { sign, text } of hunk.lines) {
    if (sign === '+') {
      if (!own.has(index)) own.set(index, []);
      own.get(index)?.push(text);
      continue;
    }
    if (sign === '-' && changes.removed.has(index)) throw overlap;
    if (sign === '-') changes.removed.add(index);
    index++;
  }
  for (const [at, texts] of own) {
    if (changes.inserted.has(at)) throw overlap;
    changes.inserted.set(at, texts);
  }
  if (index === lineCount && hunk.oldLacksNewline !== hunk.newLacksNewline) {
    changes.endsWithNewline = hunk.oldLacksNewline;
  }
}

function rebuild(old: readonly Line[], { removed, inserted, endsWithNewline }: Changes): string {
  const endingNear = (index: number): string =>
    old[index - 1]?.ending || old[index]?.ending || old[index - 2]?.ending || '\n';
  const lines: Line[] = [];
  for (let index = 0; index <= old.length; index++) {
    for (const text of inserted.get(index) ?? []) lines.push({ text, ending: endingNear(index) });
    const line = old[index];
    if (line && !removed.has(index)) lines.push({ text: line.text, ending: line.ending || endingNear(index) });
  }
  const last = lines.at(-1);
  if (last && !(endsWithNewline ?? old.at(-1)?.ending !== '')) last.ending = '';
  return lines.map((line) => line.text + line.ending).join('');
}

/** In a file of unknown encoding, only ASCII and the characters that it already holds have known bytes. */
function refuseUnknownBytes(file: DecodedText, hunk: Hunk): void {
  if (file.encoding !== 'latin1') return;
  const added = hunk.lines.filter((line) => line.sign === '+').map((line) => line.text);
  const unknown = [...new Set(added.join(''))].find(
    (character) => character > '\x7f' && !file.text.includes(character),
  );
  if (unknown)
    throw new PatchError(`The file is not UTF-8, so "${unknown}" cannot be written to it. Use ASCII or an escape.`);
}

/**
 * Applies all of the hunks, or throws a PatchError. Every byte that they do not mean to change stays as it is. `starts`
 * are the old file's lines, from 1, at which they were found. `asShown` gives a line as the model saw it, with secrets masked.
 */
export function applyHunks(
  bytes: Buffer,
  given: readonly Hunk[],
  asShown = (line: string) => line,
): { bytes: Buffer; starts: number[] } {
  const file = decode(bytes);
  if (!file) throw new PatchError('This is a binary file, which a diff cannot change.');
  const old = splitLines(file.text);
  const texts = old.map((line) => asShown(line.text).trimEnd());
  const hunks = old.length === 0 ? [asNewFile(given)] : given;
  const changes: Changes = { removed: new Set(), inserted: new Map() };
  let bearing: Bearing = { after: 0, drift: 0 };

  const starts = hunks.map((written, index) => {
    try {
      const { hunk, start } = old.length === 0 ? { hunk: written, start: 0 } : locate(texts, written, bearing);
      refusePlaceholder(hunk);
      refuseUnknownBytes(file, hunk);
      collect(changes, hunk, start, old.length);
      const drift = hunk.claim && oldSideOf(hunk).length > 0 ? start + 1 - hunk.claim.start : bearing.drift;
      bearing = { after: start + 1, drift };
      return start + 1;
    } catch (error) {
      throw error instanceof PatchError
        ? new PatchError(`Hunk ${index + 1} of ${hunks.length}: ${error.message}`)
        : error;
    }
  });
  return { bytes: encode({ ...file, text: rebuild(old, changes) }), starts };
}
