// What a change does to each file, as git would count it. All text in it is safe to show.

import { Buffer, isUtf8 } from 'node:buffer';
import { decode, encode } from '../text/encoding.ts';
import { spelledOut } from '../text/printable.ts';
import type { FileChange } from './change-set.ts';
import { type LineCounts, lineDiff } from './line-diff.ts';
import type { FileState } from './operations.ts';
import { type Move, withRenames } from './renames.ts';

export type FileDiff = LineCounts & {
  path: string;
  /** Its path before, if it was renamed. */
  from: string | null;
  kind: 'added' | 'deleted' | 'modified' | 'renamed';
  /** What its lines do not show, such as a new mode. */
  notes: string[];
  hunks: string;
};

/** Lines are compared as bytes, so `text` has a character for each. UTF-16, which git takes for binary, is made UTF-8 first. */
type Side = { text: string; encoding?: string };

function sideOf(state: FileState): Side | undefined {
  if (!state) return { text: '' };
  const decoded = decode(state.bytes);
  if (!decoded) return undefined;
  const bytes = decoded.encoding.startsWith('utf16') ? encode({ ...decoded, encoding: 'utf8' }) : state.bytes;
  return { text: bytes.toString('latin1'), encoding: decoded.encoding };
}

function readable(line: string): string {
  if (/^[\t -~]*$/.test(line)) return line;
  const bytes = Buffer.from(line, 'latin1');
  return spelledOut(isUtf8(bytes) ? bytes.toString() : line);
}

function linesOf({ before, after }: Move): LineCounts & Pick<FileDiff, 'hunks' | 'notes'> {
  const [old, next, none] = [sideOf(before), sideOf(after), { added: 0, removed: 0, hunks: '' }];
  if (before && after?.bytes.equals(before.bytes)) return { ...none, notes: [] };
  if (!old || !next) return { ...none, notes: ['binary file'] };
  // Where every line ends alike, marking each would only bury the change.
  const isCrlf =
    [old, next].some(({ text }) => text.includes('\r\n')) &&
    [old, next].every(({ text }) => !/(?<!\r)\n|\r$/.test(text));
  const isRecoded = before && after && old.encoding !== next.encoding;
  return {
    ...lineDiff(old.text, next.text, (line) => readable(isCrlf ? line.replace(/\r$/, '') : line)),
    notes: [isRecoded ? `encoding ${old.encoding} to ${next.encoding}` : [], isCrlf ? 'line ends CRLF' : []].flat(),
  };
}

function modeNotes({ before, after }: Move): string[] {
  const [old, next] = [before, after].map((state) => state && (state.mode & 0o100 ? '100755' : '100644'));
  if (!old || !next) return [old ? `deleted file mode ${old}` : `new file mode ${next}`];
  return old === next ? [] : [`old mode ${old}`, `new mode ${next}`];
}

function diffOf(move: Move): FileDiff {
  const [path, from, lines] = [spelledOut(move.path), move.from && spelledOut(move.from), linesOf(move)];
  return {
    ...lines,
    path,
    from,
    kind: from ? 'renamed' : !move.before ? 'added' : move.after ? 'modified' : 'deleted',
    notes: [...modeNotes(move), ...(from ? [`rename from ${from}`, `rename to ${path}`] : []), ...lines.notes],
  };
}

export const fileDiffsOf = (changes: readonly FileChange[]): FileDiff[] => withRenames(changes).map(diffOf);
