import fs, { type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { systemCodeOf } from '../../core/errors.ts';
import { withoutCredentials } from '../../core/rules/secrets.ts';
import { MAX_FILE_BYTES } from '../files/files.ts';
import { foldersAbove, statAt, statByName } from '../files/places.ts';
import type { Copier, Missing } from './copier.ts';
import type { Dependencies } from './dependencies.ts';
import { REMOVAL } from './homes.ts';
import { Manifest, split } from './manifest.ts';
import { pace, type Walk } from './pace.ts';
import { type Move, relocatedLink, relocatedText } from './relocate.ts';
import { childOf, type File, namesIn, readTree, stampOf, type Tree } from './tree.ts';

/** Files have finer times than the clock, so one that was just written may be later than now. */
export const justAfterNowMs = (): number => Date.now() + 1;

export type MirrorOptions = {
  from: string;
  to: string;
  /** The path at which commands see the copy. */
  seenAt: string;
  copier: Copier;
  dependencies: Dependencies;
  leavesOut: (path: string) => boolean;
  /** Whether a file is one that others are built from, and not one that git ignores. */
  isSource: (path: string) => boolean;
};

/** Paths that are to be left alone. */
type Held = Pick<ReadonlySet<string>, 'has'>;

const OWNERS_RIGHTS = 0o700;

/** A copy of a folder that shares no file with it, and that is brought up to date by copying only what differs. */
export class Mirror {
  manifest = new Manifest();
  /** Set if the copy is an overlay. All that has been written in it is in this folder. */
  upper: string | undefined;
  readonly #options: MirrorOptions;
  readonly #move: Move;
  #isFirstSync = true;
  #verification: Promise<void> | undefined;

  constructor(options: MirrorOptions) {
    this.#options = options;
    this.#move = { from: options.from, to: options.seenAt };
  }

  /** Set until its first `sync` has ended. */
  get isNew(): boolean {
    return this.#isFirstSync;
  }

  /**
   * Copies what has changed in the original, and gives the paths that it wrote or removed. `digest` is that of the
   * original's packages a moment ago.
   */
  async sync(held: ReadonlySet<string>, digest: string | undefined, signal: AbortSignal): Promise<string[]> {
    const [{ from, to, copier, dependencies, leavesOut }, { manifest }] = [this.#options, this];
    const skipsPackages =
      digest !== undefined &&
      digest === manifest.digests.source &&
      [...dependencies.folders].every((folder) => statAt(join(to, folder))?.isDirectory());
    const isSkipped = (path: string): boolean => skipsPackages && dependencies.isPackage(path);
    const left: Held = { has: (path) => held.has(path) || isSkipped(path) };

    const [tree, missing]: [Tree, Missing[]] = [
      await readTree(from, (path) => isSkipped(path) || leavesOut(path), signal),
      [],
    ];
    await pace(this.#findMissing('', tree, left, missing), signal);
    const changed: string[][] = [];
    const onCopied = async (part: Missing): Promise<void> =>
      void changed.push(await pace(this.#update(part, left, true), signal));
    await copier.copy(missing, { to, onCopied, signal });
    changed.push(await pace(this.#sync('', tree, left, false), signal));

    const isWhole = ![...held].some((path) => dependencies.isInPackage(path));
    if (!skipsPackages) manifest.digests = isWhole ? { source: digest } : {};
    this.#isFirstSync = false;
    return changed.flat();
  }

  /** Takes the digest of the copy's packages. They must be as the manifest says, so no command may have run. */
  async seal(): Promise<void> {
    if (this.upper || this.manifest.digests.copy !== undefined) return;
    const { digest } = await this.#options.dependencies.summarize(this.#options.to);
    this.manifest.digests = { ...this.manifest.digests, copy: digest };
    this.#verification = Promise.resolve();
  }

  /** The paths that have been written in the copy, or removed from it. */
  async differences(held: Held, signal: AbortSignal, most?: number): Promise<string[]> {
    const [{ dependencies }, { upper }, skipsPackages] = [this.#options, this, await this.hasIntactPackages()];
    const isUnwritten = (folder: string): boolean =>
      upper ? !statAt(join(upper, folder)) : skipsPackages && dependencies.isPackage(folder);
    return pace(this.#differences('', held, isUnwritten), signal, most);
  }

  /** Whether the packages of the copy are known to be as they were copied. The answer holds until `distrust`. */
  hasIntactPackages(): Promise<boolean> {
    const [{ to, dependencies }, { manifest }] = [this.#options, this];
    if (manifest.digests.copy === undefined) return Promise.resolve(false);
    this.#verification ??= dependencies.summarize(to).then(({ digest }) => {
      // A digest that has changed never comes back.
      if (digest !== manifest.digests.copy) manifest.digests = { source: manifest.digests.source };
    });
    return this.#verification.then(() => manifest.digests.copy !== undefined);
  }

  /** A command has run in the copy. */
  distrust(): void {
    this.#verification = undefined;
  }

  /** Takes back all that has been written in a copy that was kept, and gives whether there was any. */
  async revert(signal: AbortSignal): Promise<boolean> {
    return (await pace(this.restoreEach(await this.differences(new Set(), signal)), signal)).length > 0;
  }

  isIntact(path: string): boolean {
    const entry = this.manifest.at(path);
    return (typeof entry === 'object' ? entry.copy : '') === stampOf(statAt(join(this.#options.to, path)));
  }

  /** Whether the file was `absent` when it was to be copied, is still the `same` in the original, or has `changed` there. */
  originalOf(path: string): 'absent' | 'same' | 'changed' {
    const entry = this.manifest.at(path);
    if (typeof entry !== 'object') return 'absent';
    return entry.source === stampOf(statAt(join(this.#options.from, path))) ? 'same' : 'changed';
  }

  /** Makes one path of the copy as it is in the original. A folder is filled by the next `sync`. */
  restore(path: string, isEdit = false): void {
    const { from, to, dependencies, leavesOut } = this.#options;
    const original = (one: string): Stats | undefined =>
      [one, ...foldersAbove(one)].some(leavesOut) ? undefined : statByName(join(from, one));
    const stats = original(path);
    if (stats && !stats.isDirectory()) {
      this.makeRoomFor(path);
      this.#copy(path, join(from, path), stats, isEdit);
    } else if (!(stats && statAt(join(to, path))?.isDirectory())) {
      if (stats && dependencies.isInPackage(path)) this.manifest.digests = {};
      this.manifest.set(path, undefined);
      this.remove(path, (above) => original(above) !== undefined);
    }
  }

  *restoreEach(paths: readonly string[]): Walk {
    for (const path of paths) {
      this.restore(path);
      yield path;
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

  /** Gives whether it had to be made. One that is there can be written afterwards. */
  #makeFolder(path: string): boolean {
    const target = join(this.#options.to, path);
    const there = statAt(target);
    if (there?.isDirectory()) {
      unlock(target, there);
      return false;
    }
    if (there) fs.rmSync(target);
    fs.mkdirSync(target, { recursive: true });
    return true;
  }

  /** Makes the folders that the copy should have already, and notes what is new in each. */
  *#findMissing(folder: string, { source, entries }: Tree, held: Held, missing: Missing[]): Walk {
    if (this.#makeFolder(folder)) this.manifest.empty(folder);
    const [known, absent]: [ReadonlyMap<string, unknown>, Missing['entries']] = [this.manifest.in(folder), []];
    for (const [name, entry] of entries) {
      const [isFolder, isKnown] = ['entries' in entry, known.has(name)];
      if (isKnown && !isFolder) continue;
      const path = childOf(folder, name);
      if (held.has(path)) continue;
      if (!isKnown && !statAt(`${this.#options.to}/${path}`)) absent.push([name, entry]);
      else if ('entries' in entry) yield* this.#findMissing(path, entry, held, missing);
      yield;
    }
    if (absent.length > 0) missing.push({ folder, source, entries: absent });
  }

  *#sync(folder: string, { source, entries }: Tree, held: Held, isCopied: boolean): Walk {
    for (const name of [...this.manifest.in(folder).keys()].filter((one) => !entries.has(one)))
      if (!held.has(childOf(folder, name))) yield* this.#removeGone(childOf(folder, name));
    yield* this.#update({ folder, source, entries: [...entries] }, held, isCopied);
  }

  /** Entries that the copier has brought are `isCopied`, and need only be noted. */
  *#update({ folder, source, entries }: Missing, held: Held, isCopied: boolean): Walk {
    for (const [name, entry] of entries) {
      const known = this.manifest.in(folder).get(name);
      if ('stamp' in entry && typeof known === 'object' && known.source === entry.stamp) continue;
      const path = childOf(folder, name);
      if (held.has(path)) continue;
      if ('stamp' in entry) {
        yield this.#updateFile(path, `${source}/${name}`, entry, isCopied);
        continue;
      }
      if (known !== 'folder' || isCopied) this.#makeFolder(path);
      this.manifest.set(path, 'folder');
      yield* this.#sync(path, entry, held, isCopied);
    }
    yield;
  }

  /** A large folder goes a part at a time. */
  *#removeGone(path: string): Walk {
    for (const [name, entry] of this.manifest.at(path) === 'folder' ? [...this.manifest.in(path)] : [])
      if (entry === 'folder') yield* this.#removeGone(`${path}/${name}`);
    this.manifest.set(path, undefined);
    this.remove(path, () => true);
    yield path;
  }

  *#differences(folder: string, held: Held, isUnwritten: (folder: string) => boolean): Walk {
    const { to } = this.#options;
    const entries = this.manifest.in(folder);
    for (const name of new Set([...namesIn(join(to, folder)), ...entries.keys()])) {
      const [path, entry] = [childOf(folder, name), entries.get(name)];
      if (held.has(path)) continue;
      const stats = statAt(`${to}/${path}`);
      if (stats?.isDirectory()) unlock(`${to}/${path}`, stats);
      const isFolder = entry === 'folder' ? !stats || stats.isDirectory() : !entry && stats?.isDirectory();
      if (isFolder && !(entry && stats && isUnwritten(path))) yield* this.#differences(path, held, isUnwritten);
      // An empty folder that has come or gone has no file to stand for it.
      if (isFolder)
        yield (entry ? !stats && this.manifest.in(path).size === 0 : namesIn(join(to, path)).length === 0)
          ? path
          : undefined;
      else yield typeof entry === 'object' && entry.copy === stampOf(stats) ? undefined : path;
    }
  }

  /** A file that `isCopied` is taken as it is, unless its copy is to differ from it. */
  #updateFile(path: string, source: string, { stamp }: File, isCopied: boolean): string {
    const isEdit = !this.#isFirstSync && this.#options.isSource(path);
    const there = isCopied && !isEdit ? statAt(`${this.#options.to}/${path}`) : undefined;
    if (there && this.#rewritten(path, `${this.#options.to}/${path}`, source, there) === undefined) {
      this.manifest.set(path, { source: stamp, copy: stampOf(there) });
    } else {
      const stats = statAt(source);
      if (stats && !stats.isDirectory()) this.#copy(path, source, stats, isEdit);
    }
    return path;
  }

  /**
   * Build tools go by times, so a copy has its original's. But a source that changes later `isEdit`, and is newer than
   * anything that has been built here. Cleaners go by the time of access, so that is always now.
   */
  #copy(path: string, source: string, stats: Stats, isEdit: boolean): void {
    const { to, isSource } = this.#options;
    const target = `${to}/${path}`;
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
    this.manifest.set(path, { source: stampOf(stats), copy: stampOf(statAt(target)) });
  }

  #write(path: string, source: string, stats: Stats): void {
    const [target, text] = [`${this.#options.to}/${path}`, this.#rewritten(path, source, source, stats)];
    if (stats.isSymbolicLink()) fs.symlinkSync(text ?? fs.readlinkSync(source), target);
    if (!stats.isFile()) return;
    if (text === undefined) fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE);
    else fs.writeFileSync(target, text, { mode: stats.mode });
  }

  /** What the copy of `source` is to say or lead to, if that differs. `file` is the source, or a plain copy of it. */
  #rewritten(path: string, file: string, source: string, stats: Stats): string | undefined {
    if (stats.isSymbolicLink()) return relocatedLink(fs.readlinkSync(file), source, this.#move);
    if (!stats.isFile()) return undefined;
    if (path.endsWith('/.git/config'))
      return withoutCredentials(fs.readFileSync(file, 'utf8')).replace(/^\s*worktree *=.*\n/m, '');
    return this.#options.isSource(path) ? undefined : relocatedText(file, stats.size, this.#move);
  }
}

/** Some tools leave folders that cannot be written, and so not mended. */
function unlock(folder: string, { mode }: Stats): void {
  if ((mode & OWNERS_RIGHTS) !== OWNERS_RIGHTS) fs.chmodSync(folder, mode | OWNERS_RIGHTS);
}

const isAlike = (a: string, ofA: Stats, b: string, ofB: Stats): boolean =>
  ofA.isFile() &&
  ofA.mode === ofB.mode &&
  ofA.size === ofB.size &&
  ofA.size <= MAX_FILE_BYTES &&
  fs.readFileSync(a).equals(fs.readFileSync(b));
