import { posix } from 'node:path';
import { decode } from '../text/encoding.ts';
import { applyHunks } from './apply.ts';
import { type Hunk, PatchError } from './hunk.ts';
import { type FileDiff, parseDiff } from './parse.ts';

/** A file's whole state. `null` stands for no file. */
export type FileState = { bytes: Buffer; mode: number } | null;

/** One file's part of a diff. `from` is null if it is created, `to` if it is deleted, and they differ in a rename. */
export type Operation = { from: string | null; to: string | null; mode?: number; hunks: Hunk[] };

const NOTHING = Buffer.alloc(0);

/** The paths that a file's headers name, without git's `a/` and `b/`. The call's own path is spelt as the call does. */
function pathsIn(file: FileDiff, path: string, alias: string): Pick<Operation, 'from' | 'to'> {
  const isPath = (name: string): boolean => [posix.normalize(path), alias].includes(posix.normalize(name));
  const isPrefixed = (file.from?.startsWith('a/') ?? true) && (file.to?.startsWith('b/') ?? true);
  const resolve = (name: string | null | undefined): string | null => {
    if (name === null) return null;
    if (name === undefined || isPath(name)) return path;
    const bare = file.isRename ? name : name.replace(/^[ab]\//, '');
    return isPath(bare) ? path : isPrefixed ? bare : name;
  };
  return { from: resolve(file.from), to: resolve(file.to) };
}

function operationOf(file: FileDiff, path: string, alias: string, isAlone: boolean): Operation {
  const { from, to } = pathsIn(file, path, alias);
  const operation = { from, to, mode: file.mode, hunks: file.hunks };
  if (from === null && to === null) throw new PatchError('Both headers say /dev/null.');
  if (file.isRename || !isAlone) return operation;

  // A header may give only the end of the path, or name one side as a backup.
  const names = new Set([from, to].flatMap((name) => name?.replace(/\.(orig|old|bak|new)$/, '') ?? []));
  const mayBePath = [...names].every((name) => name === path || path.endsWith(`/${name}`));
  const hasTwoSides = from !== null && to !== null && from !== to;
  if (!mayBePath || (hasTwoSides && file.hunks.length === 0)) return operation;
  if (names.size === 1)
    return hasTwoSides || ![from, to].includes(path) ? { ...operation, from: from && path, to: to && path } : operation;
  throw new PatchError(
    `The headers name both ${from} and ${to}. Make them the same, or, for a move, send the rename by itself.`,
  );
}

/** What a call to `apply_patch` asks for, file by file. A header may spell the call's path as `alias` does. */
export function readOperations(path: string, diff: string, alias = path): Operation[] {
  const files = parseDiff(diff);
  if (files.length === 0)
    throw new PatchError('This is not a unified diff: it has no "@@" line and no "+" or "-" lines.');
  const operations = files.map((file) => operationOf(file, path, alias, files.length === 1));
  if (!operations.some(({ from, to }) => from === path || to === path)) {
    const named = operations[0]?.to ?? operations[0]?.from;
    throw new PatchError(`The call is for ${path}, but the diff's header names ${named}. Make them agree.`);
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
  asShown?: (line: string) => string,
): string {
  const source = from === null ? null : (files.get(from) ?? null);
  const target = to === null ? null : (files.get(to) ?? null);
  const onlyAdds =
    hunks.length > 0 && hunks.every(({ lines }) => lines.every(({ sign }) => sign === '+' || sign === '?'));
  if (from !== null && !source && !(from === to && onlyAdds)) {
    throw new PatchError(`${from} does not exist. To create a file, start its diff with "--- /dev/null".`);
  }
  if (from !== to && target && (from !== null || target.bytes.length > 0)) {
    throw new PatchError(`${to} already exists. Read it, and send a diff against its real lines.`);
  }

  const before = source ?? target ?? { bytes: NOTHING, mode: newFileMode };
  const { bytes, starts } =
    hunks.length > 0 ? applyHunks(before.bytes, hunks, asShown) : { bytes: before.bytes, starts: [] };
  if (from !== null) files.set(from, null);
  if (to === null) {
    if (hunks.length === 0 || decode(bytes)?.text.trim() === '') return `Deleted ${from}.`;
    throw new PatchError(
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
