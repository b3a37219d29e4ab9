import { posix } from 'node:path';
import { decode } from '../text/encoding.ts';
import { applyHunks } from './apply.ts';
import { type FileDiff, type Hunk, Misfit, parseDiff } from './parse.ts';

/** A file's whole state. `null` stands for no file. */
export type FileState = { bytes: Buffer; mode: number } | null;

/** One file's part of a diff. `from` is null if it is created, `to` if it is deleted, and they differ in a rename. */
export type Operation = { from: string | null; to: string | null; mode?: number; hunks: Hunk[] };

const NOTHING = Buffer.alloc(0);

function operationOf(file: FileDiff, path: string, alias: string, isAlone: boolean): Operation {
  const isPrefixed = (file.from?.startsWith('a/') ?? true) && (file.to?.startsWith('b/') ?? true);
  const resolve = (name: string | null | undefined): string | null => {
    if (name === null) return null;
    if (name === undefined) return path;
    const bare = name.replace(/^[ab]\//, '');
    const isPath = (candidate: string): boolean => [posix.normalize(path), alias].includes(posix.normalize(candidate));
    if (isPath(name) || (isPath(bare) && !file.isRename)) return path;
    return isPrefixed && !file.isRename ? bare : name;
  };
  const [from, to] = [resolve(file.from), resolve(file.to)];
  const { mode, hunks } = file;
  if (from === null && to === null) throw new Misfit('Both headers say /dev/null.');
  // A header may give only the end of the path, or name the old side as a backup.
  const isPartOfPath = (name: string | null): boolean =>
    name === null || path.endsWith(`/${name}`) || name.replace(/\.(orig|old|bak|new)$/, '') === path;
  const isOneFile = from === to || from === null || to === null || /\.(orig|old|bak)$/.test(from) || /\.new$/.test(to);
  if (isAlone && !file.isRename && isOneFile && isPartOfPath(from) && isPartOfPath(to)) {
    return { from: from && path, to: to && path, mode, hunks };
  }
  return { from, to, mode, hunks };
}

/** What a call to `apply_patch` asks for, file by file. A header may spell the call's path as `alias` does. */
export function readOperations(path: string, diff: string, alias = path): Operation[] {
  const files = parseDiff(diff);
  if (files.length === 0) throw new Misfit('This is not a unified diff: it has no "@@" line and no "+" or "-" lines.');
  const operations = files.map((file) => operationOf(file, path, alias, files.length === 1));
  if (!operations.some(({ from, to }) => from === path || to === path)) {
    const named = operations[0]?.to ?? operations[0]?.from;
    throw new Misfit(`The call is for ${path}, but the diff's header names ${named}. Make them agree.`);
  }
  return operations;
}

const withExecutable = (mode: number, wanted: number | undefined): number => {
  if (wanted === undefined) return mode;
  return wanted & 0o111 ? mode | ((mode & 0o444) >> 2) : mode & ~0o111;
};

/** Works out one operation on `files`, which must hold the state of each path that it names, and describes it. */
export function applyOperation(
  files: Map<string, FileState>,
  { from, to, mode, hunks }: Operation,
  newFileMode: number,
): string {
  const source = from === null ? null : (files.get(from) ?? null);
  const target = to === null ? null : (files.get(to) ?? null);
  const onlyAdds = hunks.length > 0 && hunks.every(({ lines }) => lines.every((line) => line.sign === '+'));
  if (from !== null && !source && !(from === to && onlyAdds)) {
    throw new Misfit(`${from} does not exist. To create a file, start its diff with "--- /dev/null".`);
  }
  if (from !== to && target && (from !== null || target.bytes.length > 0)) {
    throw new Misfit(`${to} already exists. Read it, and send a diff against its real lines.`);
  }

  const before = source ?? target ?? { bytes: NOTHING, mode: newFileMode };
  const { bytes, starts } = hunks.length > 0 ? applyHunks(before.bytes, hunks) : { bytes: before.bytes, starts: [] };
  if (from !== null) files.set(from, null);
  if (to === null) {
    if (hunks.length === 0 || decode(bytes)?.text.trim() === '') return `Deleted ${from}.`;
    throw new Misfit(
      `The diff deletes ${from}, but lists only some of its lines. To delete it, send the headers alone.`,
    );
  }

  const after = { bytes, mode: withExecutable(before.mode, mode) };
  files.set(to, after);
  if (!source) return `Created ${to}.`;
  if (from !== to) return `Renamed ${from} to ${to}.`;
  if (starts.length === 0) return `Changed the mode of ${to}.`;
  return `Changed ${to} at line${starts.length > 1 ? 's' : ''} ${starts.join(', ')}.`;
}

export const isSameState = (a: FileState, b: FileState): boolean =>
  a === null || b === null ? a === b : a.bytes.equals(b.bytes) && (a.mode & 0o100) === (b.mode & 0o100);
