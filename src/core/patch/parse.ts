import { clip } from '../text/printable.ts';
import { type Hunk, PatchError } from './hunk.ts';

const MAX_DIFF_CHARS = 2_000_000;
const MAX_HUNKS = 500;
const MAX_FILES = 100;

/** `from` is null for a new file and `to` for a deleted one. Both are undefined if the diff has no header. */
export type FileDiff = { from?: string | null; to?: string | null; isRename: boolean; mode?: number; hunks: Hunk[] };

const HUNK_HEADER = /^@@+(?:\s*-(\d+)(?:,(\d+))?\s+\+\d+(?:,(\d+))?)?(?:[^@]{0,40}@@+)?\s?(.*)$/s;
const DIFF_START = /^(diff --git |--- |@@|\*{3} |(rename|move) from )/;
const FENCE = /^`{3,}\w*\s*$/;
const FRAME_END = /^(\*{3} ?End (Patch|Diff)|<\/(diff|patch)>\s*$)/i;
const MODE = /^new (?:file )?mode (\d{6})\s*$/;
const RENAME = /^(?:rename|move) (from|to) (.+)$/;
const FILE_ORDER = /^\*{3} (Add File|Update File|Delete File|Move to): *(.+)$/;

/** The first file that a patch in OpenAI's form names. */
export const firstPathIn = (patch: string): string | undefined =>
  new RegExp(FILE_ORDER.source, 'm').exec(patch)?.[2]?.trim();

/** Git quotes a name that has unusual characters, and writes its bytes in octal. */
function unquote(name: string): string {
  if (!/^".*"$/.test(name)) return name;
  const bytes = Buffer.from(name.slice(1, -1)).toString('latin1');
  const unescaped = bytes.replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
    code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : code,
  );
  return Buffer.from(unescaped, 'latin1').toString();
}

function nameIn(header: string): string | null {
  const name = unquote(header.replace(/(\t| \d{4}-\d\d-\d\d ).*$/, '').trim());
  return /^([ab]\/+|\/)?dev\/null$/.test(name) ? null : name;
}

/** The lines of the diff itself, without talk, fences or a frame around it. */
function unwrap(lines: readonly string[]): string[] {
  const start = lines.findIndex((line) => DIFF_START.test(line));
  const opening = lines.findIndex((line) => FENCE.test(line));
  const isFenced =
    opening >= 0 && (start < 0 ? !lines.slice(0, opening).some((line) => /^[-+]\S/.test(line)) : opening < start);
  const kept: string[] = [];
  let isInside = !isFenced;
  for (const line of isFenced || start < 0 || /^[-+]\S/.test(lines[0] ?? '') ? lines : lines.slice(start)) {
    if (isFenced && FENCE.test(line)) isInside = !isInside;
    else if (FRAME_END.test(line)) isInside = false;
    // A header brings the diff back, so that no edit is ever passed over as talk.
    else if (isInside || (DIFF_START.test(line) && line.trim() !== '---')) {
      isInside = true;
      if (!/^\*{3} (Begin Patch|End of File)/i.test(line)) kept.push(line);
    }
  }
  const last = kept.findLastIndex((line) => line.trim() !== '');
  return /^[ +]\*{3} End Patch\s*$/.test(kept[last] ?? '') ? kept.slice(0, last) : kept;
}

/** Sorts a diff's lines into files and hunks. */
class Reader {
  readonly files: FileDiff[] = [];
  #hunk: Hunk | undefined;
  #hunkCount = 0;
  #hasNames = false;

  /** Reads the first of `lines`, and says how many it took. The two after it are there to look at. */
  read(lines: readonly string[]): number {
    // Added lines take the line ends of the file. A new file has none, so it keeps theirs.
    const isOfNewFile = this.#hunk !== undefined && this.#file().from === null && lines[0]?.startsWith('+');
    const [line = '', next = '', after = ''] = isOfNewFile ? lines : lines.map((one) => one.replace(/\r$/, ''));
    if (this.#areNames(line, next, after)) {
      const file = this.#hunk || this.#hasNames ? this.#openFile() : this.#file();
      if (!file.isRename) Object.assign(file, { from: nameIn(line.slice(4)), to: nameIn(next.slice(4)) });
      this.#hasNames = true;
      return 2;
    }
    if (line.startsWith('@@')) this.#openHunk(line);
    else if (line.startsWith('diff --git ') || FILE_ORDER.test(line)) this.#readFileHeader(line);
    else if (this.#hunk) this.#readLine(this.#hunk, line);
    else if (/^[-+ ]/.test(line) && line.trim() !== '' && !/^(---|\+\+\+) /.test(line))
      this.#readLine(this.#openHunk('@@'), line);
    else this.#readDetail(line);
    return 1;
  }

  /** Inside a hunk, "--- x" and "+++ y" may as well remove a line "-- x" and add a line "++ y". */
  #areNames(line: string, next: string, after: string): boolean {
    if (!line.startsWith('--- ') || !next.startsWith('+++ ')) return false;
    const [from, to] = [nameIn(line.slice(4)), nameIn(next.slice(4))];
    if (!this.#hunk || from === null || to === null || (from.startsWith('a/') && to.startsWith('b/'))) return true;
    return from === to && after.startsWith('@@');
  }

  #readFileHeader(line: string): void {
    const [, verb, path = ''] = FILE_ORDER.exec(line.trim()) ?? [];
    const [, from, to] = /^diff --git ("?a\/.+?) ("?b\/.+)$/.exec(line.trim()) ?? [];
    if (verb === 'Move to') Object.assign(this.#file(), { to: path, isRename: true });
    else if (verb)
      this.#openFile({ from: verb === 'Add File' ? null : path, to: verb === 'Delete File' ? null : path });
    else this.#openFile(from && to ? { from: unquote(from), to: unquote(to) } : {});
  }

  /** One of git's lines between a file's header and its hunks. */
  #readDetail(line: string): void {
    const [, side, name = ''] = RENAME.exec(line) ?? [];
    const [, mode] = MODE.exec(line) ?? [];
    if (/^(GIT binary patch|Binary files |copy from )/.test(line) || (mode && !mode.startsWith('100'))) {
      throw new PatchError(`Only ordinary files with text can be patched, so "${clip(line, 80)}" cannot be applied.`);
    }
    if (side) Object.assign(this.#file(), { [side]: nameIn(name), isRename: true });
    if (mode) this.#file().mode = Number.parseInt(mode.slice(3), 8);
    if (line.startsWith('new file mode')) this.#file().from = null;
    if (line.startsWith('deleted file mode')) this.#file().to = null;
  }

  #readLine(hunk: Hunk, line: string): void {
    const sign = line[0];
    if (/^\\ ?No newline/i.test(line)) {
      hunk.oldLacksNewline ||= hunk.lines.at(-1)?.sign !== '+';
      hunk.newLacksNewline ||= hunk.lines.at(-1)?.sign !== '-';
    } else if (sign === '+' || sign === '-' || sign === ' ') {
      // A model may copy the byte order mark along with a file's first line. The file keeps its own.
      hunk.lines.push({ sign, text: line.slice(line[1] === '\uFEFF' ? 2 : 1) });
    } else {
      hunk.lines.push({ sign: '?', text: line });
    }
  }

  #file(): FileDiff {
    return this.files.at(-1) ?? this.#openFile();
  }

  #openFile(names: Pick<FileDiff, 'from' | 'to'> = {}): FileDiff {
    const file = { ...names, isRename: false, hunks: [] };
    if (this.files.push(file) > MAX_FILES)
      throw new PatchError(`The diff has more than ${MAX_FILES} files. Send it in parts.`);
    this.#hunk = undefined;
    this.#hasNames = false;
    return file;
  }

  #openHunk(header: string): Hunk {
    if (++this.#hunkCount > MAX_HUNKS)
      throw new PatchError(`The diff has more than ${MAX_HUNKS} hunks. Send it in parts.`);
    const [, start, oldCount = '1', newCount = '1', heading = ''] = HUNK_HEADER.exec(header) ?? [];
    const claim =
      start === undefined
        ? undefined
        : { start: Number(start), oldCount: Number(oldCount), newCount: Number(newCount) };
    const { hunks } = this.#file();
    this.#hunk = { claim, heading: heading.trim(), lines: [], oldLacksNewline: false, newLacksNewline: false };
    hunks.push(this.#hunk);
    return this.#hunk;
  }
}

/** Reads a unified diff as models write them: with or without headers, counts, fences or a `*** Begin Patch` frame. */
export function parseDiff(diff: string): FileDiff[] {
  if (diff.length > MAX_DIFF_CHARS) {
    throw new PatchError(
      `The diff has ${diff.length} characters, and the limit is ${MAX_DIFF_CHARS}. Send it in parts.`,
    );
  }
  const hasOwnCrlf = /^(@@|---|\*{3}).*\r/m.test(diff);
  const lines = unwrap((hasOwnCrlf ? diff.replaceAll('\r\n', '\n') : diff).replace(/^\uFEFF|\n$/g, '').split('\n'));
  const reader = new Reader();
  for (let index = 0; index < lines.length; ) index += reader.read(lines.slice(index, index + 3));
  const isEmpty = (hunk: Hunk): boolean => hunk.lines.every(({ sign, text }) => sign === '?' && text.trim() === '');
  return reader.files.map((file) => ({ ...file, hunks: file.hunks.filter((hunk) => !isEmpty(hunk)) }));
}
