import { type Dirent, opendirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { CACHE_FOLDERS, isToolFolder } from '../../core/rules/artifacts.ts';
import { plainText } from '../../core/text/encoding.ts';
import type { Git } from '../git/git.ts';
import type { Access } from './access.ts';
import { statAt } from './places.ts';

const MAX_WALKED_FILES = 200_000;
const OUTLINE_ENTRIES = 120;
const OUTLINE_ENTRIES_PER_FOLDER = 60;
/** What a project with no .gitignore would put in one. */
const USUALLY_IGNORED = ['.git', ...CACHE_FOLDERS, '/target'];

type Rules = { folder: string; rules: Ignore };

function walk(root: string, folder: string, inherited: readonly Rules[], found: string[]): string[] {
  const file = join(root, folder, '.gitignore');
  const own = statAt(file)?.isFile() ? [{ folder, rules: ignore().add(plainText(readFileSync(file)) ?? '') }] : [];
  const stack = [...own, ...inherited];
  const isIgnored = (path: string): boolean =>
    stack
      .map((one) => one.rules.test(path.slice(one.folder.length)))
      .find((verdict) => verdict.ignored || verdict.unignored)?.ignored ?? false;

  for (const entry of entriesOf(join(root, folder))) {
    const path = folder + entry.name + (entry.isDirectory() ? '/' : '');
    if (found.length >= MAX_WALKED_FILES || /^\.+$/.test(entry.name) || isIgnored(path)) continue;
    if (entry.isDirectory()) walk(root, path, stack, found);
    else found.push(path);
  }
  return found;
}

export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** The project's files that .gitignore does not leave out, in order. Some may have been deleted or be links. */
export async function listFiles(root: string, git: Git | undefined, signal?: AbortSignal): Promise<string[]> {
  const paths = git
    ? await git.entries('git ls-files -z --cached --others --exclude-standard', { signal })
    : walk(root, '', [{ folder: '', rules: ignore().add(USUALLY_IGNORED) }], []);
  return [...new Set(paths)].sort();
}

/** What may be shown to a model unasked. In a repository, a file that git does not track may be private. */
export async function listTrackedFiles(root: string, git: Git | undefined, signal?: AbortSignal): Promise<string[]> {
  return git ? [...new Set(await git.entries('git ls-files -z', { signal }))].sort() : listFiles(root, git, signal);
}

/** All files below a folder, whether or not git ignores them. */
export function filesBelow(root: string, folder: string, found: string[] = []): string[] {
  for (const entry of entriesOf(join(root, folder))) {
    if (found.length >= MAX_WALKED_FILES || entry.name === '.git') continue;
    if (entry.isDirectory()) filesBelow(root, join(folder, entry.name), found);
    else found.push(join(folder, entry.name));
  }
  return found;
}

/** The names in one folder that a sub-agent may see. Those of folders end in a slash. */
export function listFolder(root: string, folder: string, access: Access): string[] {
  if (folder.split('/')[0] === '..')
    return [...new Set(access.siblingsIn(folder).map((path) => path.slice(folder.length + 1).replace(/\/.*/, '/')))];
  return entriesOf(join(root, folder))
    .filter((entry) => !access.isHidden(join(folder, entry.name)))
    .map((entry) => entry.name + (entry.isDirectory() ? '/' : ''))
    .sort();
}

function firstEntriesOf(folder: string, count: number): Dirent[] {
  const entries: Dirent[] = [];
  try {
    const handle = opendirSync(folder);
    for (let entry = handle.readSync(); entry && entries.length < count; entry = handle.readSync()) entries.push(entry);
    handle.closeSync();
  } catch {
    // A folder that cannot be read has nothing to show.
  }
  return entries;
}

/** The first paths of the project, level by level, at a cost that does not grow with it. A big folder is only named. */
export function outline(root: string, access: Access): string[] {
  const paths: string[] = [];
  const folders = [''];
  for (const folder of folders) {
    const room = folder === '' ? OUTLINE_ENTRIES : Math.min(OUTLINE_ENTRIES - paths.length, OUTLINE_ENTRIES_PER_FOLDER);
    if (room <= 0) break;
    const entries = firstEntriesOf(join(root, folder), room + 1).sort((a, b) => (a.name < b.name ? -1 : 1));
    if (folder !== '' && entries.length > room) continue;
    for (const entry of entries.filter(({ name }) => !access.isHidden(folder + name))) {
      paths.push(folder + entry.name + (entry.isDirectory() ? '/' : ''));
      if (entry.isDirectory() && !isToolFolder(entry.name)) folders.push(`${folder}${entry.name}/`);
    }
  }
  return paths.sort();
}
