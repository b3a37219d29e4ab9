import { clip } from '../text/printable.ts';

export const MAX_DIFF_CHARS = 2_000_000;
const MAX_HUNKS = 500;

export type HunkLine = { sign: ' ' | '-' | '+'; text: string };

export type Hunk = {
  /** Where the header says that the old lines start, and how many it counts on each side. Models often get these wrong. */
  claim?: { start: number; oldCount: number; newCount: number };
  /** The text after `@@`, which may name the function that the hunk is in. */
  heading: string;
  lines: HunkLine[];
  /** Last lines with no sign. They are context if the file agrees, and otherwise not part of the diff. */
  trailing: string[];
  hasUnsignedLine: boolean;
  oldLacksNewline: boolean;
  newLacksNewline: boolean;
};

/** `from` is null for a new file and `to` for a deleted one. Both are undefined if the diff has no header. */
export type FileDiff = { from?: string | null; to?: string | null; isRename: boolean; mode?: number; hunks: Hunk[] };

/** Why a diff cannot be applied, in words for the model that wrote it. */
export class Misfit extends Error {}

const HUNK_HEADER = /^@@+(?:\s*-(\d+)(?:,(\d+))?\s+\+\d+(?:,(\d+))?)?(?:[^@]{0,40}@@+)?\s?(.*)$/s;
const ENVELOPE = /^(`{3,}\w*\s*$|\*{3} ?(Begin|End)\b|<\/?(diff|patch|code)>\s*$)/i;
const MODE = /^new (?:file )?mode (\d{6})\s*$/;
const RENAME = /^(?:rename|move) (from|to) (.+)$/;
const FILE_ORDER = /^\*{3} (Add File|Update File|Delete File|Move to): *(.+)$/;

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
  const name = unquote(header.replace(/(\t| +\d{4}-\d\d-\d\d ).*$/, '').trim());
  return /^([ab]\/+|\/)?dev\/null$/.test(name) ? null : name;
}

function openHunk(header: string): Hunk {
  const [, start, oldCount = '1', newCount = '1', heading = ''] = HUNK_HEADER.exec(header) ?? [];
  const claim =
    start === undefined ? undefined : { start: Number(start), oldCount: Number(oldCount), newCount: Number(newCount) };
  const flags = { hasUnsignedLine: false, oldLacksNewline: false, newLacksNewline: false };
  return { claim, heading: heading.trim(), lines: [], trailing: [], ...flags };
}

function addLine(hunk: Hunk, line: string): void {
  const sign = line[0];
  if (sign === '\\' && /^\\ ?No newline/i.test(line)) {
    const last = hunk.lines.at(-1)?.sign;
    hunk.oldLacksNewline ||= last !== '+';
    hunk.newLacksNewline ||= last !== '-';
  } else if (sign === '+' || sign === '-' || (sign === ' ' && line.trim() !== '')) {
    // Lines with no sign that turn out to be in the middle are context that lost its leading space.
    for (const text of hunk.trailing.splice(0)) {
      hunk.lines.push({ sign: ' ', text });
      hunk.hasUnsignedLine ||= text.trim() !== '';
    }
    hunk.lines.push({ sign, text: line.slice(1) });
  } else {
    hunk.trailing.push(line);
  }
}

/** Reads a unified diff as models write them: with or without headers, counts, fences or a `*** Begin Patch` frame. */
export function parseDiff(diff: string): FileDiff[] {
  if (diff.length > MAX_DIFF_CHARS) {
    throw new Misfit(`The diff has ${diff.length} characters, and the limit is ${MAX_DIFF_CHARS}. Send it in parts.`);
  }
  const lines = diff.replace(/^\uFEFF/, '').split(/\r?\n/);
  const files: FileDiff[] = [];
  let hunk: Hunk | undefined;
  let hunkCount = 0;
  let hasNames = false;

  const openFile = (names: Pick<FileDiff, 'from' | 'to'> = {}): FileDiff => {
    const file = { ...names, isRename: false, hunks: [] };
    files.push(file);
    hunk = undefined;
    hasNames = false;
    return file;
  };
  const current = (): FileDiff => files.at(-1) ?? openFile();
  const beginHunk = (header: string): Hunk => {
    if (++hunkCount > MAX_HUNKS) throw new Misfit(`The diff has more than ${MAX_HUNKS} hunks. Send it in parts.`);
    const { hunks } = current();
    hunk = openHunk(header);
    hunks.push(hunk);
    return hunk;
  };
  // Inside a hunk, "--- x" and "+++ y" may as well remove a line "-- x" and add a line "++ y".
  const areNamesAt = (index: number): boolean => {
    const [old = '', next = '', after = ''] = lines.slice(index, index + 3);
    if (!old.startsWith('--- ') || !next.startsWith('+++ ')) return false;
    const [from, to] = [nameIn(old.slice(4)), nameIn(next.slice(4))];
    if (!hunk || from === null || to === null || (from.startsWith('a/') && to.startsWith('b/'))) return true;
    return from === to && after.startsWith('@@');
  };

  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? '';
    const order = FILE_ORDER.exec(line);
    const rename = hunk ? null : RENAME.exec(line);
    const mode = hunk ? null : MODE.exec(line);
    if (line.startsWith('diff --git ')) {
      const [, from, to] = /^diff --git ("?a\/.+?) ("?b\/.+)$/.exec(line) ?? [];
      openFile(from && to ? { from: unquote(from), to: unquote(to.trim()) } : {});
    } else if (order) {
      const [, verb, name = ''] = order;
      const path = name.trim();
      if (verb === 'Move to') Object.assign(current(), { to: path, isRename: true });
      else openFile({ from: verb === 'Add File' ? null : path, to: verb === 'Delete File' ? null : path });
    } else if (areNamesAt(index)) {
      const file = hunk || hasNames ? openFile() : current();
      const names = { from: nameIn(line.slice(4)), to: nameIn(lines[++index]?.slice(4) ?? '') };
      if (!file.isRename) Object.assign(file, names);
      hasNames = true;
    } else if (line.startsWith('@@')) {
      beginHunk(line);
    } else if (rename) {
      Object.assign(current(), { [rename[1] === 'from' ? 'from' : 'to']: nameIn(rename[2] ?? ''), isRename: true });
    } else if (mode) {
      if (!mode[1]?.startsWith('100')) throw new Misfit('Only ordinary files can be patched, not links or submodules.');
      current().mode = Number.parseInt(mode[1].slice(3), 8);
      if (line.startsWith('new file')) current().from = null;
    } else if (hunk) {
      if (!/^\*{3} End of File/i.test(line)) addLine(hunk, line);
    } else if (line.startsWith('deleted file mode')) {
      current().to = null;
    } else if (/^(GIT binary patch|Binary files |copy from )/.test(line)) {
      throw new Misfit(`Binary diffs and copies cannot be applied: "${clip(line, 80)}".`);
    } else if (/^[-+ ]/.test(line) && line.trim() !== '' && !/^(---|\+\+\+) /.test(line)) {
      // Signed lines ahead of the first header are a hunk whose `@@` is missing, unless they are prose above a header.
      const isProse = files.length === 0 && lines.some((_, later) => later > index && areNamesAt(later));
      if (!isProse) addLine(beginHunk('@@'), line);
    }
  }
  for (const file of files) file.hunks = file.hunks.filter((one) => one.lines.length > 0).map(withoutEnvelope);
  return files;
}

/** Whatever follows a closing fence or an end marker is talk about the diff. */
function withoutEnvelope(hunk: Hunk): Hunk {
  const end = hunk.trailing.findIndex((line) => ENVELOPE.test(line));
  return end < 0 ? hunk : { ...hunk, trailing: hunk.trailing.slice(0, end) };
}
