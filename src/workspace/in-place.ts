import { join } from 'node:path';
import type { FileHistory } from '../core/patch/change-set.ts';
import { isSameState } from '../core/patch/operations.ts';
import { stampOf } from './copy/mirror.ts';
import type { Tester } from './exec/tester.ts';
import { bringTo, holds, readState } from './files/files.ts';
import { statAt } from './files/places.ts';
import type { Git } from './git/git.ts';
import type { HookPlace } from './git/hooks.ts';
import { type Base, baseOf, type Change, committedState, filesIn, type Workspace } from './workspace.ts';

/** The checkout itself. The user may be editing here too, so nothing is overwritten that is not known to be the run's. */
export class InPlaceWorkspace implements Workspace {
  readonly isInPlace = true;
  readonly root: string;
  readonly git: Git | undefined;
  readonly tester: Tester;
  base: Base = { head: null, tracked: new Set(), uncommitted: new Set() };
  #files: readonly FileHistory[] = [];

  constructor(tester: Tester, git: Git | undefined) {
    this.root = tester.runner.root;
    this.git = git;
    this.tester = tester;
  }

  async reset(files: readonly FileHistory[], _: unknown, signal: AbortSignal): Promise<void> {
    this.write(files);
    this.base = await baseOf(this.root, this.git, signal);
  }

  write(files: readonly FileHistory[]): string[] {
    this.#files = files;
    return bringTo('after', this.root, files);
  }

  async watch<Result>(work: () => Promise<Result>, signal: AbortSignal): Promise<[Result, Change[]]> {
    const { root, git } = this;
    const base = await baseOf(root, git, signal);
    this.base = base;
    const stampAt = (path: string): string => stampOf(statAt(join(root, path)));
    const stamps = new Map([...base.tracked, ...base.uncommitted].map((path) => [path, stampAt(path)]));
    const own = new Set(this.#files.map(({ path }) => path));
    const unmodified = this.#files.filter(({ path, after }) => holds(readState(root, path), after));
    const result = await work();

    const changes: Change[] = unmodified.map(({ path, after }) => ({ path, before: after }));
    for (const path of await filesIn(this, signal))
      if (!own.has(path) && stampAt(path) !== (stamps.get(path) ?? ''))
        changes.push({ path, before: stamps.has(path) ? await committedState(git, base, path, signal) : null });
    const isChanged = ({ path, before }: Change): boolean => {
      const now = readState(root, path);
      return before === 'other' || now === 'other' || !isSameState(before, now);
    };
    return [result, changes.filter(isChanged)];
  }

  undo(): void {}

  touch(): void {}

  /** No workspace would be any fresher, so only uncommitted work can speak against it. */
  async isPristine(): Promise<boolean> {
    return true;
  }

  async forHooks(): Promise<HookPlace> {
    if (!this.git) throw new Error('Only a repository has hooks');
    return { git: this.git, ownGit: this.git, folder: this.git.runner.scratch };
  }
}
