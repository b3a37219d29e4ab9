import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { digestOfState, type Edit, type FileHistory } from '../../core/patch/change-set.ts';
import { type FileState, isSameState } from '../../core/patch/operations.ts';
import { plainText } from '../../core/text/encoding.ts';
import { foldersAbove, placeInProject, statAt, statByName } from './places.ts';

/** The largest file that is read or patched. */
export const MAX_FILE_BYTES = 8 * 1024 * 1024;

/** A file's state. Anything that is not an ordinary file of a size that we handle is `other`. */
export function readState(root: string, path: string): FileState | 'other' {
  const stats = statByName(join(root, path));
  if (placeInProject(root, path) !== path) return 'other';
  if (!stats || stats.isDirectory()) return null;
  if (!stats.isFile() || stats.size > MAX_FILE_BYTES) return 'other';
  return { bytes: fs.readFileSync(join(root, path)), mode: stats.mode & 0o777 };
}

/** The text of a file, through any links. Gives nothing for what is missing, unreadable, binary or too large. */
export function readText(root: string, path: string): string | undefined {
  try {
    const stats = fs.statSync(resolve(root, path));
    return stats.isFile() && stats.size <= MAX_FILE_BYTES ? plainText(fs.readFileSync(resolve(root, path))) : undefined;
  } catch {
    return undefined;
  }
}

/** Modes are left out here, since some file systems do not keep them. */
export const holds = (state: FileState | 'other', version: FileState): boolean =>
  state !== 'other' && (state && version ? state.bytes.equals(version.bytes) : state === version);

/** Unlike `holds`, this minds whether the file is a program. */
export const isSameFile = (a: FileState | 'other', b: FileState | 'other'): boolean =>
  a !== 'other' && b !== 'other' && isSameState(a, b);

export function syncFolder(path: string): void {
  const descriptor = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** The name is always the same, so that a repeated step clears away what a crash left. */
const draftOf = (root: string, path: string): string => join(root, dirname(path), '.agentic-flow-draft');

/** Replaces a file atomically and durably. */
export function writeFile(root: string, path: string, { bytes, mode }: NonNullable<FileState>): void {
  const [target, draft] = [join(root, path), draftOf(root, path)];
  const owner = statAt(target);
  const firstNewFolder = fs.mkdirSync(dirname(target), { recursive: true });
  if (statAt(draft)) fs.unlinkSync(draft);
  const descriptor = fs.openSync(draft, 'wx', mode);
  try {
    fs.writeFileSync(descriptor, bytes);
    if (owner && process.getuid?.() === 0) fs.fchownSync(descriptor, owner.uid, owner.gid);
    fs.fchmodSync(descriptor, mode);
    fs.fsyncSync(descriptor);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  } finally {
    fs.closeSync(descriptor);
  }
  fs.renameSync(draft, target);
  const changedFolders = [...foldersAbove(path), ''].slice(0, firstNewFolder ? undefined : 1);
  for (const folder of changedFolders) syncFolder(join(root, folder));
}

function remove(root: string, { path, folder: floor }: Edit): void {
  if (statByName(join(root, path))?.isFile()) fs.unlinkSync(join(root, path));
  for (const folder of [...foldersAbove(path), '']) {
    const place = join(root, folder);
    if (!statAt(place)?.isDirectory()) continue;
    if (folder.length <= floor.length || fs.readdirSync(place).length > 0) {
      syncFolder(place);
      return;
    }
    fs.rmdirSync(place);
  }
}

/** An empty file is what a power cut may leave of any version. */
export const isOurs = (state: FileState | 'other', { versions }: FileHistory): state is FileState =>
  state !== 'other' && (state?.bytes.length === 0 || versions.includes(digestOfState(state)));

const isBlocked = (root: string, path: string): boolean =>
  // What is there, but is no file of this name, is a folder or a file in another case.
  (statAt(join(root, path)) !== undefined && !statByName(join(root, path))?.isFile()) ||
  foldersAbove(path).some((folder) => statAt(join(root, folder))?.isDirectory() === false);

/**
 * Brings files to one side of their history, atomically and durably, from wherever in that history they are. This one
 * operation lands a change, rolls an attempt back, and mends what a power cut left empty or old, and it may be
 * repeated at will. A file in any other state holds somebody else's work: it is left alone, and its path is returned.
 */
export function bringTo(side: 'before' | 'after', root: string, histories: readonly FileHistory[]): string[] {
  const kept: string[] = [];
  const removalsFirst = histories.toSorted((a, b) => Number(a[side] !== null) - Number(b[side] !== null));
  for (const history of removalsFirst) {
    const { path, [side]: wanted } = history;
    const state = readState(root, path);
    if (state !== 'other' && statAt(draftOf(root, path))) fs.unlinkSync(draftOf(root, path));
    if (!isOurs(state, history) || (wanted && isBlocked(root, path))) kept.push(path);
    else if (!wanted) remove(root, history);
    else if (!isSameState(state, wanted)) writeFile(root, path, wanted);
  }
  return kept;
}

const PROGRAM_MAGIC = ['7f454c46', 'cffaedfe', 'cafebabe'];

/** Whether a file is a compiled program, for Linux or macOS. */
export function isProgram(root: string, path: string): boolean {
  const stats = statAt(join(root, path));
  if (!stats?.isFile() || (stats.mode & 0o500) !== 0o500) return false;
  const [descriptor, head] = [fs.openSync(join(root, path), 'r'), Buffer.alloc(4)];
  fs.readSync(descriptor, head);
  fs.closeSync(descriptor);
  return PROGRAM_MAGIC.includes(head.toString('hex'));
}
