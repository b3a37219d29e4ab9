import { lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative } from 'node:path';
import { systemCodeOf } from '../../core/errors.ts';
import { DEPENDENCY_FOLDERS } from '../../core/rules/artifacts.ts';
import { isGlob, isWithin } from '../../core/rules/paths.ts';

/** Under the home folder: where workspaces and worktrees may be kept. */
export const STATE_HOME = '.local/state/agentic-flow';
const MAX_LINKS = 40;
/** A file's times come from a coarser clock than ours. */
export const CLOCK_SLACK_MS = 50;

/** What is at a path, without following a link there. */
export function statAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (['ENOTDIR', 'ENAMETOOLONG', 'ELOOP'].includes(systemCodeOf(error) ?? '')) return undefined;
    throw error;
  }
}

const folded = (name: string): string => name.normalize().toLowerCase();

/** The name in `folder` that is `name`, or that differs from it only in case. */
function spellingIn(folder: string, name: string): string {
  const names = statAt(`${folder}/.`) ? readdirSync(folder) : [];
  const alike = names.filter((one) => folded(one) === folded(name));
  return alike.some((one) => one.normalize() === name.normalize()) ? name : (alike[0] ?? name);
}

/** `path` in the case that its folders and its file have. */
export const realSpelling = (root: string, path: string): string =>
  path.split('/').reduce((above, name) => join(above, spellingIn(join(root, above), name)), '');

/** Like `statAt`, but on a disk that ignores case, as a Mac's does, a file is not taken for one in another case. */
export function statByName(path: string): Stats | undefined {
  const [stats, folder, name] = [statAt(path), dirname(path), basename(path)];
  const other = name === name.toUpperCase() ? name.toLowerCase() : name.toUpperCase();
  const mayBeAnother = stats && other !== name && statAt(join(folder, other));
  return mayBeAnother && spellingIn(folder, name) !== name ? undefined : stats;
}

/**
 * Like `realpath`, but also for a file that does not exist yet, and through a link whose target does not. The way to
 * `from` is taken as it is spelt: that to an overlay has a link which only the kernel can follow.
 */
export function realPath(from: string, path: string): string | undefined {
  const parts = path.split('/').reverse();
  let real = isAbsolute(path) ? '/' : from;
  let links = 0;
  for (let part = parts.pop(); part !== undefined; part = parts.pop()) {
    const next = join(real, part);
    if (isWithin(from, next) || !statAt(next)?.isSymbolicLink()) {
      real = next;
      continue;
    }
    if (++links > MAX_LINKS) return undefined;
    const target = readlinkSync(next);
    parts.push(...target.split('/').reverse());
    if (isAbsolute(target)) real = '/';
  }
  return real;
}

/** Where `path` really leads, relative to the project's real `root`, or nothing if that is outside. The root is `''`. */
export function placeInProject(root: string, path: string): string | undefined {
  try {
    const real = /^~(\/|$)/.test(path) ? undefined : realPath(root, path);
    const place = real === undefined ? '..' : relative(root, real);
    return place === '..' || place.startsWith('../') ? undefined : place;
  } catch (error) {
    if (systemCodeOf(error) === 'EACCES') return undefined;
    throw error;
  }
}

/** The folders between the project and a file, innermost first. */
export function foldersAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === '.' ? [] : [folder, ...foldersAbove(folder)];
}

/** The innermost folder above `path` that is there, and that taking a new file back must therefore leave. */
export const existingFolder = (root: string, path: string): string =>
  foldersAbove(path).find((folder) => statAt(join(root, folder))) ?? '';

/** Whether an entry of a list of files is a glob or a folder, and so may stand for many. */
export const isSetOfFiles = (root: string, entry: string): boolean =>
  isGlob(entry) || entry.endsWith('/') || statAt(join(root, entry))?.isDirectory() === true;

/** Whether a folder holds dependencies. */
export const isInstalled = (path: string): boolean =>
  DEPENDENCY_FOLDERS.includes(basename(path)) ||
  path.endsWith('/.husky/_') ||
  statAt(join(path, 'pyvenv.cfg')) !== undefined;
