// A listing of the folder that is to be copied.
import { readdirSync, type Stats } from 'node:fs';
import { join, resolve } from 'node:path';
import { readText } from '../files/files.ts';
import { statAt } from '../files/places.ts';
import { pace, type Walk } from './pace.ts';

const BLOCK_BYTES = 4096;

export const NEVER_COPIED = /^\.git$|(^|\/)\.agentic\/(?!config\.json$)|\/\.git\/modules$/;

/** `bytes` is the room that a copy takes. */
export type Size = { files: number; bytes: number };
/** An entry `isPlain` if `cp` would copy it just as it is listed. */
export type File = Size & { isPlain: boolean; stamp: string };
export type Tree = Size & { isPlain: boolean; source: string; entries: Map<string, File | Tree> };

/** Any write to a file changes this. */
export const stampOf = (stats: Stats | undefined): string =>
  stats && !stats.isDirectory() ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : '';

export const childOf = (folder: string, name: string): string => (folder === '' ? name : `${folder}/${name}`);

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** A submodule's `.git` is a file that names its repository. The copy gets that repository in its place. */
function repositoryIn(folder: string): string | undefined {
  const source = resolve(folder, /^gitdir: (.*)/.exec(readText(folder, '.git') ?? '')?.[1] ?? '.git');
  // A linked worktree's repository is some other checkout's.
  return statAt(join(source, 'commondir')) ? undefined : source;
}

const fileOf = (stats: Stats): File => ({
  files: 1,
  bytes: Math.ceil(stats.size / BLOCK_BYTES) * BLOCK_BYTES,
  isPlain: stats.isFile() || stats.isSymbolicLink(),
  stamp: stampOf(stats),
});

const emptyTree = (source: string): Tree => ({
  files: 0,
  bytes: BLOCK_BYTES,
  isPlain: true,
  source,
  entries: new Map(),
});

function* fill(tree: Tree, folder: string, leavesOut: (path: string) => boolean): Walk {
  for (const name of namesIn(tree.source)) {
    const path = childOf(folder, name);
    const source = name === '.git' ? repositoryIn(tree.source) : `${tree.source}/${name}`;
    const stats = source && !leavesOut(path) ? statAt(source) : undefined;
    tree.isPlain &&= stats !== undefined && name !== '.git';
    if (!source || !stats) continue;
    const entry = stats.isDirectory() ? emptyTree(source) : fileOf(stats);
    if ('entries' in entry) yield* fill(entry, path, leavesOut);
    tree.entries.set(name, entry);
    tree.files += entry.files;
    tree.bytes += entry.bytes;
    tree.isPlain &&= entry.isPlain;
    yield;
  }
}

export async function readTree(top: string, leavesOut: (path: string) => boolean, signal: AbortSignal): Promise<Tree> {
  const tree = emptyTree(top);
  await pace(fill(tree, '', leavesOut), signal);
  return tree;
}
