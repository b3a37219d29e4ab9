import fs, { type Stats } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { systemCodeOf } from '../../core/errors.ts';
import { withoutCredentials } from '../../core/rules/secrets.ts';
import { MAX_FILE_BYTES, readText } from '../files/files.ts';
import { foldersAbove, statAt, statByName } from '../files/places.ts';
import { REMOVAL } from './homes.ts';
import { type Move, relocatedLink, relocatedText } from './relocate.ts';

/** A walk lets signals and other jobs in this often. */
const BUSY_MS = 20;

/** How a file stood on each side when it was last copied. A folder has no stamps. */
type Entry = { source: string; copy: string };
const FOLDER: Entry = { source: '', copy: '' };

export const stampOf = (stats: Stats | undefined): string =>
  stats && !stats.isDirectory() ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : '';

/** Files have finer times than the clock, so one that was just written may be later than now. */
export const justAfterNowMs = (): number => Date.now() + 1;

type Options = {
  from: string;
  to: string;
  /** The path at which commands see the copy. */
  seenAt: string;
  leavesOut: (path: string) => boolean;
  /** Whether a file is one that others are built from, and not one that git ignores. */
  isSource: (path: string) => boolean;
};

function namesIn(folder: string): string[] {
  try {
    return fs.readdirSync(folder);
  } catch {
    return [];
  }
}

const childOf = (folder: string, name: string): string => (folder === '' ? name : `${folder}/${name}`);
const split = (path: string): [folder: string, name: string] => {
  const slash = path.lastIndexOf('/');
  return [path.slice(0, Math.max(0, slash)), path.slice(slash + 1)];
};

/** Gives what a walk finds. The walk yields nothing at each file, so that it can be broken off. */
async function collect(walk: Iterable<string | undefined>, signal: AbortSignal, most = Infinity): Promise<string[]> {
  const found: string[] = [];
  let breakAtMs = performance.now() + BUSY_MS;
  for (const path of walk) {
    if (path !== undefined && found.push(path) >= most) break;
    if (performance.now() < breakAtMs) continue;
    await yieldToOthers(undefined, { signal });
    breakAtMs = performance.now() + BUSY_MS;
  }
  return found;
}

/** A copy of a folder that shares no file with it, and that is brought up to date by copying only what differs. */
export class Mirror {
  readonly #options: Options;
  readonly #move: Move;
  readonly #folders = new Map<string, Map<string, Entry>>();
  #isFirstCopy = true;

  constructor(options: Options) {
    this.#options = options;
    this.#move = { from: options.from, to: options.seenAt };
  }

  /** Set until the first copy is whole. */
  get isNew(): boolean {
    return this.#isFirstCopy;
  }

  /** Copies what has changed in the original, except at the `held` paths. Gives the paths that it wrote or removed. */
  async sync(held: Pick<ReadonlySet<string>, 'has'>, signal: AbortSignal): Promise<string[]> {
    const changed = await collect(this.#sync('', this.#options.from, held), signal);
    this.#isFirstCopy = false;
    return changed;
  }

  /** The paths that have been written in the copy, or removed from it. */
  differences(held: Pick<ReadonlySet<string>, 'has'>, signal: AbortSignal, most?: number): Promise<string[]> {
    return collect(this.#differences('', held), signal, most);
  }

  isIntact(path: string): boolean {
    return (this.#entryAt(path)?.copy ?? '') === stampOf(statAt(join(this.#options.to, path)));
  }

  /** Whether the file was `absent` when it was to be copied, is still the `same` in the original, or has `changed` there. */
  originalOf(path: string): 'absent' | 'same' | 'changed' {
    const source = this.#entryAt(path)?.source;
    if (!source) return 'absent';
    return source === stampOf(statAt(join(this.#options.from, path))) ? 'same' : 'changed';
  }

  hasFolder(path: string): boolean {
    return this.#entryAt(path) === FOLDER;
  }

  paths(): string[] {
    return [...this.#folders].flatMap(([folder, entries]) =>
      [...entries].flatMap(([name, entry]) => (entry === FOLDER ? [] : childOf(folder, name))),
    );
  }

  /** Makes one path of the copy as it is in the original. A folder is filled by the next `sync`. */
  restore(path: string, isEdit = false): void {
    const { from, to, leavesOut } = this.#options;
    const stats = leavesOut(path) ? undefined : statByName(join(from, path));
    const [folder, name] = split(path);
    if (stats && !stats.isDirectory()) {
      this.makeRoomFor(path);
      this.#copy(path, join(from, path), stats, isEdit);
    } else if (!(stats && statAt(join(to, path))?.isDirectory())) {
      this.#folders.get(folder)?.delete(name);
      this.remove(path, (above) => statAt(join(from, above)) !== undefined);
    }
  }

  /** Sees that all above `path` are real folders, so that nothing is written through a link. */
  makeRoomFor(path: string): void {
    for (const folder of foldersAbove(path).reverse()) this.#makeFolder(folder);
  }

  /** Removes what is at `path` in the copy, and the folders that this empties, up to one that `stays`. */
  remove(path: string, stays: (folder: string) => boolean): void {
    const { to } = this.#options;
    const above = foldersAbove(path);
    if (above.some((folder) => statAt(join(to, folder))?.isDirectory() === false)) return;
    // A name that is not UTF-8 cannot be spelt, but it can be found again.
    for (const name of path.includes('\uFFFD') && statAt(dirname(join(to, path)))
      ? fs.readdirSync(dirname(join(to, path)), 'buffer')
      : [])
      if (String(name) === split(path)[1])
        fs.rmSync(Buffer.concat([Buffer.from(`${dirname(join(to, path))}/`), name]), REMOVAL);
    if (statByName(join(to, path))) fs.rmSync(join(to, path), REMOVAL);
    for (const folder of above) {
      if (stays(folder) || namesIn(join(to, folder)).length > 0) return;
      if (statAt(join(to, folder))) fs.rmdirSync(join(to, folder));
    }
  }

  #entryAt(path: string): Entry | undefined {
    const [folder, name] = split(path);
    return this.#folders.get(folder)?.get(name);
  }

  #entriesOf(folder: string): Map<string, Entry> {
    const entries = this.#folders.get(folder) ?? new Map<string, Entry>();
    this.#folders.set(folder, entries);
    return entries;
  }

  /** Gives whether it had to be made. */
  #makeFolder(path: string): boolean {
    const target = join(this.#options.to, path);
    const there = statAt(target);
    if (there?.isDirectory()) return false;
    if (there) fs.rmSync(target);
    fs.mkdirSync(target, { recursive: true });
    return true;
  }

  /** A submodule's `.git` is a file that names its repository. The copy gets that repository in its place. */
  #sourceOf(folder: string, name: string): string {
    const gitFolder = name === '.git' && /^gitdir: (.*)/.exec(readText(folder, name) ?? '')?.[1];
    return gitFolder ? resolve(folder, gitFolder) : `${folder}/${name}`;
  }

  *#sync(folder: string, source: string, held: Pick<ReadonlySet<string>, 'has'>): Generator<string | undefined> {
    if (this.#makeFolder(folder)) this.#folders.delete(folder);
    const entries = this.#entriesOf(folder);
    const gone = new Set(entries.keys());
    for (const name of namesIn(source)) {
      const [path, original] = [childOf(folder, name), this.#sourceOf(source, name)];
      const stats = this.#options.leavesOut(path) ? undefined : statAt(original);
      // A linked worktree's repository is some other checkout's.
      if (!stats || (name === '.git' && statAt(join(original, 'commondir')))) continue;
      gone.delete(name);
      if (held.has(path)) continue;
      if (stats.isDirectory()) yield* this.#sync(path, original, held);
      if (stats.isDirectory()) entries.set(name, FOLDER);
      else if (entries.get(name)?.source === stampOf(stats)) yield undefined;
      else yield this.#copy(path, original, stats, !this.#isFirstCopy && this.#options.isSource(path));
    }
    for (const path of [...gone].map((name) => childOf(folder, name)).filter((one) => !held.has(one))) {
      entries.delete(split(path)[1]);
      this.remove(path, () => true);
      yield path;
    }
  }

  *#differences(folder: string, held: Pick<ReadonlySet<string>, 'has'>): Generator<string | undefined> {
    const entries = this.#folders.get(folder);
    const names = new Set([...namesIn(join(this.#options.to, folder)), ...(entries?.keys() ?? [])]);
    for (const name of names) {
      const [path, entry] = [childOf(folder, name), entries?.get(name)];
      if (path === '.git' || held.has(path)) continue;
      const stats = statAt(`${this.#options.to}/${path}`);
      const isFolder = entry === FOLDER ? !stats || stats.isDirectory() : !entry && stats?.isDirectory();
      if (isFolder) yield* this.#differences(path, held);
      if (isFolder) yield !entry && namesIn(join(this.#options.to, path)).length === 0 ? path : undefined;
      else yield entry && entry !== FOLDER && entry.copy === stampOf(stats) ? undefined : path;
    }
  }

  /**
   * Build tools go by times, so a copy has its original's. But a source that changes later `isEdit`, and is newer than
   * anything that has been built here. Cleaners go by the time of access, so that is always now.
   */
  #copy(path: string, source: string, stats: Stats, isEdit: boolean): string {
    const { to, isSource } = this.#options;
    const [target, [folder, name]] = [`${to}/${path}`, split(path)];
    const there = statAt(target);
    try {
      const isKept = there && isSource(path) && isAlike(source, stats, target, there) && statByName(target);
      if (there && !isKept) fs.rmSync(target, REMOVAL);
      if (!isKept) this.#write(path, source, stats);
      const timeMs = isKept ? Math.max(stats.mtimeMs, there.mtimeMs) : isEdit ? justAfterNowMs() : stats.mtimeMs;
      if (stats.isFile()) fs.utimesSync(target, new Date(), timeMs / 1000);
    } catch (error) {
      // The project's own tools may be at work in there, and some files may be another user's.
      if (!['ENOENT', 'EACCES'].includes(systemCodeOf(error) ?? '')) throw error;
    }
    this.#entriesOf(folder).set(name, { source: stampOf(stats), copy: stampOf(statAt(target)) });
    return path;
  }

  #write(path: string, source: string, stats: Stats): void {
    const target = `${this.#options.to}/${path}`;
    if (stats.isSymbolicLink()) fs.symlinkSync(relocatedLink(source, this.#move), target);
    if (!stats.isFile()) return;
    const text = path.endsWith('/.git/config')
      ? withoutCredentials(fs.readFileSync(source, 'utf8')).replace(/^\s*worktree *=.*\n/m, '')
      : !this.#options.isSource(path) && relocatedText(source, stats.size, this.#move);
    if (text) fs.writeFileSync(target, text, { mode: stats.mode });
    else fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE);
  }
}

const isAlike = (a: string, ofA: Stats, b: string, ofB: Stats): boolean =>
  ofA.isFile() &&
  ofA.mode === ofB.mode &&
  ofA.size === ofB.size &&
  ofA.size <= MAX_FILE_BYTES &&
  fs.readFileSync(a).equals(fs.readFileSync(b));
