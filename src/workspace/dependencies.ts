import { constants } from 'node:fs';
import fs from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { isWithin } from '../rules/paths.ts';
import { look } from './places.ts';

export const INSTALLED = new Set(['node_modules', 'vendor', 'bower_components', '.yarn', 'Pods', 'deps']);
const MAX_COPIED_BYTES = 8 * 1024 * 1024;
/** Scripts and editable installs hold the absolute path of the sources that they were installed for. */
const NAMES_THE_PROJECT = /\/\.?bin\/[^/]+$|\.(pth|egg-link)$|\/__editable__[^/]*\.py$/;
/** Tools rewrite their own records in place, which would reach the project through a hard link. */
const IS_WRITTEN_IN_PLACE =
  /\/node_modules\/\.(?!bin\/|pnpm\/|store\/|bun\/)|\/\.yarn\/[^/]+$|\/vendor\/(composer\/|[^/]+$)/;
const MAX_SCRIPT_BYTES = 256 * 1024;

/** With `copiesAll`, nothing that is written at `to` can reach `from`. */
type Move = { from: string; to: string; copiesAll?: boolean };

export const isEnginesOwn = (path: string): boolean => /(^|\/)\.agentic(\/|$)/.test(path);

export const isInstalled = (path: string): boolean =>
  INSTALLED.has(basename(path)) || path.endsWith('/.husky/_') || look(join(path, 'pyvenv.cfg')) !== undefined;

export const copy = (source: string, target: string): Promise<void> =>
  fs.copyFile(source, target, constants.COPYFILE_FICLONE);

async function shareFile(source: string, target: string, { from, to, copiesAll }: Move): Promise<void> {
  const stats = NAMES_THE_PROJECT.test(source) ? await fs.stat(source) : undefined;
  const text = stats && stats.size <= MAX_SCRIPT_BYTES ? await fs.readFile(source, 'utf8') : '';
  if (IS_WRITTEN_IN_PLACE.test(source)) return copy(source, target);
  if (!text.includes(from) || text.includes('\0'))
    return copiesAll ? copy(source, target) : fs.link(source, target).catch(() => copy(source, target));
  const moved = text.split(from).reduce((whole, rest) => whole + (/^[\w.-]/.test(rest) ? from : to) + rest);
  return fs.writeFile(target, moved, { mode: stats?.mode });
}

/** A link to a workspace's package is kept as it is written, and so leads to the worktree's own sources. */
export async function shareLink(source: string, target: string, { from, to }: Move): Promise<void> {
  const written = await fs.readlink(source);
  const place = written.startsWith('/') ? written : join(dirname(source), written);
  await fs.symlink(
    !isWithin(place, from) ? place : place === written ? to + place.slice(from.length) : written,
    target,
  );
}

/** Passes over whatever goes or cannot be read: the project's own tools may be at work in there. */
async function shareFolder(source: string, target: string, move: Move): Promise<void> {
  await fs.mkdir(target, { recursive: true });
  const entries = await fs.readdir(source, { withFileTypes: true });
  const shares = entries.map(async (entry) => {
    const share = entry.isDirectory() ? shareFolder : entry.isSymbolicLink() ? shareLink : shareFile;
    if (entry.name !== '.cache' && (entry.isFile() || share !== shareFile))
      await share(join(source, entry.name), join(target, entry.name), move);
  });
  await Promise.allSettled(shares);
}

/**
 * Gives a worktree what git ignores in the repository at `from`. Installed dependencies are shared through hard links, and
 * single files such as `.env` are copied. Other folders are built from the sources, and would be the wrong ones.
 */
export async function shareIgnored(entries: readonly string[], move: Move): Promise<void> {
  for (const entry of entries) {
    const [source, target] = [join(move.from, entry).replace(/\/$/, ''), join(move.to, entry).replace(/\/$/, '')];
    const stats = look(source);
    if (!stats || look(target) || isEnginesOwn(entry)) continue;
    await fs.mkdir(dirname(target), { recursive: true });
    if (stats.isSymbolicLink()) await shareLink(source, target, move);
    else if (stats.isDirectory() && isInstalled(source)) await shareFolder(source, target, move);
    else if (stats.isFile() && stats.size <= MAX_COPIED_BYTES) await copy(source, target).catch(() => {});
  }
}
