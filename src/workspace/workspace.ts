import fs from 'node:fs';
import { join, posix, resolve } from 'node:path';
import type { FileVersion } from '../core/patch/change-set.ts';
import type { FileState } from '../core/patch/operations.ts';
import { type Base, baseOf, committedState, filesIn } from './checkout.ts';
import { Checkpoint } from './copy/checkpoint.ts';
import { assertUndeleted } from './copy/homes.ts';
import { JobFolder } from './copy/job-folder.ts';
import { justAfterNowMs, type Mirror } from './copy/mirror.ts';
import { type Copy, linkPathDependencies, type Origin, testerFor } from './copy/origin.ts';
import { pace } from './copy/pace.ts';
import { hasRegenerated } from './copy/regeneration-log.ts';
import { NEVER_COPIED, stampOf } from './copy/tree.ts';
import type { Tester, TestResult } from './exec/tester.ts';
import { isSameFile, readState } from './files/files.ts';
import { entriesOf } from './files/listing.ts';
import { CLOCK_SLACK_MS, foldersAbove, isInstalled, statAt } from './files/places.ts';
import { holdsSecrets } from './files/secrets-files.ts';
import { type Git, nulEnded } from './git/git.ts';
import { Repository } from './git/repository.ts';
import { positionOf } from './git/status.ts';

/** A file that a command has written. `before` is `other` if its earlier bytes are not to be had. */
export type Change = { path: string; before: FileState | 'other' };

/** `worker` is null for this machine. `wasPristine` is about the workspace just before. */
export type Ran = TestResult & { command: string; worker: string | null; changes: Change[]; wasPristine: boolean };

/** What becomes of the ignored files that commands have written: all are kept, the last user's go, or all go. With `bare`, so does the user's uncommitted work. */
export type Cleaning = 'none' | 'lastUse' | 'all' | 'bare';

/**
 * A copy of the checkout, outside the project, with an attempt's files on top. It holds nothing that the store and the
 * checkout do not. In the full sandbox it is mounted at the project's own path.
 */
export class Workspace {
  /** The project's folder in it. */
  readonly root: string;
  /** The project's repository, with these files for its work tree. */
  readonly git: Git | undefined;
  tester: Tester;
  base: Base = { head: null, tracked: new Set(), uncommitted: new Set(), leftOut: new Set() };
  /** Grows whenever what it is meant to hold changes. */
  version = 0;

  readonly origin: Origin;
  readonly #job: number;
  readonly #folder: JobFolder;
  readonly #scratch: string;
  readonly #top: string;
  readonly #prefix: string;
  readonly #mirror: Mirror;
  readonly #checkpoint: Checkpoint;
  readonly #repository: Repository | undefined;
  /** The files on top of the base. */
  #files = new Map<string, FileState>();
  /** The other files that commands have written, with the stamps that they were last seen with. */
  readonly #written = new Map<string, string>();
  /** What is to become of the ignored files that commands have written since the checkpoint. */
  #since: 'nothing' | 'rollBack' | 'save' = 'nothing';
  #isCutOff = false;
  /** The secrets files that git does not track, from the top. */
  #secretsFiles: string[] | undefined;

  constructor(origin: Origin, job: number) {
    const { git } = origin;
    [this.origin, this.#job, this.#prefix] = [origin, job, git?.prefix ?? ''];
    const isSource = (path: string): boolean => this.#isSource(this.#inProject(path));
    this.#folder = new JobFolder(origin, job, { leavesOut: this.#leavesOut, isSource });
    const { path: scratch, top, mirror, entry } = this.#folder;
    [this.#scratch, this.#top, this.#mirror] = [scratch, top, mirror];
    this.root = resolve(top, this.#prefix);
    this.#checkpoint = new Checkpoint(mirror, top, join(scratch, 'checkpoint'));
    this.#repository = git && new Repository(git, top, scratch, entry);
    this.git = git?.over(top, scratch, entry);
    this.tester = testerFor(this.origin, this.copy, this.base.tracked);
  }

  /** Makes it the checkout as that is now, with `files` on top. */
  async reset(files: readonly FileVersion[], cleaning: Cleaning, signal: AbortSignal): Promise<void> {
    const { tester, git, plan, top, dependencies } = this.origin;
    assertUndeleted(this.origin.home);
    const [isNew, packages] = [this.#mirror.isNew, dependencies.summarize(top)];
    // The first copy has to know the sources already.
    if (isNew) this.base = await baseOf(tester.runner.root, git, signal);
    await this.#folder.open(packages, signal);
    // Both sides are checked at once.
    if (cleaning !== 'none' && this.#since !== 'nothing') await this.#mirror.hasIntactPackages();
    if (isNew) linkPathDependencies(this.origin, this.copy);
    if (this.#isCutOff) await this.#scan(signal);
    this.undo();
    this.#hold(files);
    const hasCleaned = !isNew && (await this.#clean(cleaning, signal));

    const synced = await this.#mirror.sync(this.#held, (await packages).digest, signal);
    if (isNew) await this.#mirror.seal();
    this.#folder.save();
    await pace(this.#checkpoint.forget(synced), signal);
    if (synced.length > 0) this.#secretsFiles = undefined;
    if (this.#since === 'save')
      await pace(this.#checkpoint.save(await this.#mirror.differences(this.#held, signal)), signal);
    if (cleaning !== 'none') this.#since = 'nothing';
    const copied = synced.map((path) => this.#inProject(path));
    if (copied.some((path) => path !== plan)) this.version++;
    // What was built elsewhere must not pass for newer than the attempt's own sources.
    this.#put(isNew || hasCleaned || copied.some((path) => !this.base.tracked.has(path) && path !== plan));
    const position = git && (await positionOf(git, signal));
    // Read after the copy, and even if nothing was copied: the user may have edited a file that is on top here.
    [this.base] = await Promise.all([
      baseOf(tester.runner.root, git, signal),
      position && this.#repository?.follow({ ...position, leftOut: this.base.leftOut }, signal),
    ]);
    // What has been rolled back is not to be taken for the next command's work.
    if (hasCleaned) await this.#scan(signal);
    if (cleaning === 'bare') await this.#takeFromCommit([...this.base.uncommitted], signal);
    if (isNew || copied.some((path) => /\.py$|\.toml$/.test(path)))
      this.tester = testerFor(this.origin, this.copy, this.base.tracked);
  }

  /** Its files stay on the disk, for the next process. */
  close(): void {
    this.#folder.close();
  }

  /** Has `files` on top of the same base. */
  write(files: readonly FileVersion[]): void {
    assertUndeleted(this.origin.home);
    this.#hold(files);
    this.#put(false);
  }

  /** Does `work`, and gives the files that changed meanwhile, except new ones that git ignores. */
  async watch<Result>(work: () => Promise<Result>, signal: AbortSignal): Promise<[Result, Change[]]> {
    this.#since = 'rollBack';
    this.#isCutOff = true;
    const result = await work().finally(() => this.#mirror.distrust());
    assertUndeleted(this.origin.home);
    const changes: Change[] = [...this.#files].map(([path, before]) => ({ path, before }));
    for (const path of await this.#scan(signal)) changes.push({ path, before: await this.#baseState(path, signal) });
    const isUnspellable = (path: string): boolean => path.includes('\uFFFD') && !statAt(join(this.root, path));
    const isChanged = ({ path, before }: Change): boolean =>
      isUnspellable(path) ||
      statAt(join(this.root, path, '.git')) !== undefined ||
      !isSameFile(before, readState(this.root, path));
    return [result, changes.filter(isChanged)];
  }

  /** Takes back what commands have written, at these paths or to the base's files. */
  undo(paths: readonly string[] = [...this.#written.keys()].filter((path) => this.#isSource(path))): void {
    const undone = paths.filter((one) => this.#written.delete(one));
    for (const path of undone) this.#restore(path);
    this.#put(undone.some((path) => this.#isSource(path)));
  }

  /** Makes files look newer than all others, as any may in a fresh clone. */
  touch(paths: readonly string[]): void {
    const time = justAfterNowMs() / 1000;
    for (const file of paths.map((path) => join(this.root, path)))
      if (statAt(file)?.isFile()) fs.utimesSync(file, time, time);
  }

  /** What commands have written into ignored files is in keeping with the branch, and need not be cleaned away. */
  keepIgnoredFiles(): void {
    if (this.#since === 'rollBack') this.#since = 'save';
  }

  async hasRegeneratedSince(sinceMs: number, signal: AbortSignal): Promise<boolean> {
    const sources = [...this.base.tracked, ...this.base.uncommitted].map((path) => this.#inTop(path));
    const isRecent = (path: string): boolean =>
      (statAt(join(this.#top, path))?.ctimeMs ?? 0) >= sinceMs - CLOCK_SLACK_MS / 5;
    return hasRegenerated(this.#mirror, sources, (await this.#mirror.differences(this.#held, signal)).filter(isRecent));
  }

  /** Whether it holds nothing but a copy of the checkout, and the files on top. */
  async isPristine(signal: AbortSignal): Promise<boolean> {
    return (await this.#mirror.differences(this.#held, signal, 1)).length === 0;
  }

  /** Makes these files as they are in the last commit, until the next reset. */
  async #takeFromCommit(paths: readonly string[], signal: AbortSignal): Promise<void> {
    this.#isCutOff = true;
    const taken = paths.map((path) => path.replace(/\/$/, ''));
    for (const path of taken) {
      const isSubmodule = this.base.tracked.has(path) && statAt(join(this.root, path))?.isDirectory();
      if (!isSubmodule) this.#mirror.remove(this.#inTop(path), () => false);
    }
    const script = `export GIT_INDEX_FILE="$1/index"; git read-tree "$2"
      git checkout-index -z -q --stdin 2>/dev/null || :`;
    const input = nulEnded(paths);
    if (paths.length > 0 && this.base.head)
      await this.git?.text(script, { args: [this.#scratch, this.base.head], input, signal });
    for (const path of taken) this.#written.set(path, stampOf(statAt(join(this.root, path))));
  }

  /** The files copied from the checkout that are named like secrets files, other than those of dependencies. */
  secretsFiles(): string[] {
    const isDependency = (path: string): boolean => foldersAbove(path).some((one) => isInstalled(join(this.root, one)));
    const paths = this.#copiedFiles.map((path) => this.#inProject(path));
    return paths.filter((path) => this.origin.isSecret(path) && !isDependency(path));
  }

  /** Keeps its own git from showing these files as changed, which would print what they held. */
  async hideFromGit(paths: readonly string[], signal: AbortSignal): Promise<void> {
    const tracked = paths.filter((path) => this.base.tracked.has(path)).map((path) => this.#inTop(path));
    if (tracked.length > 0) await this.#repository?.skip(tracked, signal);
  }

  /** Whether a file of the checkout holds secrets that a clone would not have. */
  #withholds(inTop: string): boolean {
    const [{ git, isSecret, tester }, path] = [this.origin, this.#inProject(inTop)];
    if (!isSecret(path) || (git && this.base.tracked.has(path))) return false;
    return holdsSecrets(tester.runner.root, path);
  }

  get copy(): Copy {
    const secretsFiles = (): string[] => {
      this.#secretsFiles ??= this.#copiedFiles.filter((path) => this.#withholds(path));
      return this.#secretsFiles;
    };
    return {
      top: this.#top,
      root: this.root,
      scratch: this.#scratch,
      job: this.#job,
      entry: this.#folder.entry,
      repository: this.#repository,
      secretsFiles,
    };
  }

  get #copiedFiles(): string[] {
    return this.#mirror.manifest.files(this.origin.dependencies.folders);
  }

  readonly #leavesOut = (inTop: string): boolean =>
    NEVER_COPIED.test(inTop) ||
    this.origin.oversized.has(inTop) ||
    (this.origin.tester.sandbox?.lendsSecrets === false && this.#withholds(inTop));

  /** What the mirror is to leave alone. */
  get #held(): Set<string> {
    const onTop = [...this.#files.keys()].map((path) => this.#inTop(path));
    return new Set(this.#repository ? [...onTop, '.git'] : onTop);
  }

  #inTop(path: string): string {
    return posix.join(this.#prefix, path);
  }

  #inProject(path: string): string {
    return this.#prefix === '' ? path : posix.relative(`/${this.#prefix}`, `/${path}`);
  }

  #isSource(path: string): boolean {
    return this.base.tracked.has(path) || this.base.uncommitted.has(path);
  }

  /** Gives whether that has changed anything. */
  async #clean(cleaning: Cleaning, signal: AbortSignal): Promise<boolean> {
    if (cleaning === 'none' || (cleaning === 'lastUse' && this.#since !== 'rollBack')) return false;
    if (cleaning !== 'lastUse') await pace(this.#checkpoint.forget(), signal);
    this.#since = 'rollBack';
    const differences = await this.#mirror.differences(this.#held, signal);
    return (await pace(this.#checkpoint.rollBack(differences), signal)).length > 0;
  }

  #restore(path: string): void {
    if (this.#mirror.originalOf(this.#inTop(path)) === 'changed' && path !== this.origin.plan) this.version++;
    this.#mirror.restore(this.#inTop(path));
  }

  /** Takes `files` for those on top, and gives the base back to any that no longer are. */
  #hold(files: readonly FileVersion[]): void {
    const [earlier, next] = [this.#files, new Map(files.map(({ path, after }) => [path, after]))];
    const meant = (path: string): FileState | 'other' =>
      earlier.has(path) ? (earlier.get(path) ?? null) : this.#written.has(path) ? 'other' : readState(this.root, path);
    let isChanged = [...next].some(([path, state]) => !isSameFile(meant(path), state));
    for (const [path, state] of [...earlier].filter(([one]) => !next.has(one))) {
      this.#mirror.restore(this.#inTop(path), true);
      isChanged ||= !isSameFile(state, readState(this.root, path));
    }
    for (const path of next.keys()) this.#written.delete(path);
    this.#files = next;
    if (isChanged) this.version++;
  }

  #put(isForced: boolean): void {
    const removalsFirst = [...this.#files].sort(([, a], [, b]) => Number(a !== null) - Number(b !== null));
    for (const [path, state] of removalsFirst) {
      const file = join(this.root, path);
      const isFolderOfOthers = state === null && [...this.#files.keys()].some((one) => one.startsWith(`${path}/`));
      if (
        state
          ? !isForced && isSameFile(readState(this.root, path), state)
          : isFolderOfOthers && statAt(file)?.isDirectory()
      )
        continue;
      this.#mirror.remove(this.#inTop(path), (folder) => state !== null || `${folder}/` === this.#prefix);
      if (!state) continue;
      this.#mirror.makeRoomFor(this.#inTop(path));
      fs.writeFileSync(file, state.bytes);
      fs.chmodSync(file, state.mode);
    }
  }

  /** Gives the files that have been written since the last look, other than those on top. */
  async #scan(signal: AbortSignal): Promise<string[]> {
    this.#mirror.makeRoomFor(this.#inTop('any'));
    const engines = entriesOf(join(this.root, '.agentic')).map(({ name }) => `.agentic/${name}`);
    const found = [...(await filesIn(this, signal)), ...engines].filter((path) => {
      if (this.#files.has(path)) return false;
      const isUnusual =
        path.includes('\uFFFD') ||
        (!this.#isSource(path) && !this.#isSource(`${path}/`) && statAt(join(this.root, path, '.git')));
      if (this.#mirror.isIntact(this.#inTop(path)) && !(isUnusual && !this.#isSource(path))) return false;
      const [seen, stamp] = [this.#written.get(path), stampOf(statAt(join(this.root, path)))];
      this.#written.set(path, stamp);
      return seen !== stamp;
    });
    this.#isCutOff = false;
    return [...new Set(found)];
  }

  async #baseState(path: string, signal: AbortSignal): Promise<FileState | 'other'> {
    const { tester, git } = this.origin;
    const original = this.#mirror.originalOf(this.#inTop(path));
    if (original === 'absent') return null;
    return original === 'same' ? readState(tester.runner.root, path) : committedState(git, this.base, path, signal);
  }
}
