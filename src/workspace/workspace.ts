import { join, relative } from 'node:path';
import type { FileHistory } from '../core/patch/change-set.ts';
import type { FileState } from '../core/patch/operations.ts';
import { isUsualLitter } from '../core/rules/litter.ts';
import type { Tester, TestResult } from './exec/tester.ts';
import { listFiles } from './files/listing.ts';
import { statAt } from './files/places.ts';
import { type Git, GitError, topOf } from './git/git.ts';
import type { HookPlace } from './git/hooks.ts';
import { statusOf } from './git/status.ts';

/** The checkout as a workspace last saw it. Paths are relative to the project, and cover the whole repository. */
export type Base = { head: string | null; tracked: ReadonlySet<string>; uncommitted: ReadonlySet<string> };

/** A file that a command has written. `before` is `other` if its earlier bytes are not to be had. */
export type Change = { path: string; before: FileState | 'other' };

/** `worker` is null for this machine. `wasPristine` is about the workspace just before. */
export type Ran = TestResult & { command: string; worker: string | null; changes: Change[]; wasPristine: boolean };

/** What becomes of the ignored files that commands have written: all are kept, the last user's go, or all go. With `bare`, so does the user's uncommitted work. */
export type Cleaning = 'none' | 'lastUse' | 'all' | 'bare';

/** Where an attempt's files are, and its commands run. It holds nothing that the store and the checkout do not. */
export type Workspace = {
  /** The project's folder in it. */
  readonly root: string;
  readonly isInPlace: boolean;
  /** The project's repository, with these files for its work tree. */
  readonly git: Git | undefined;
  readonly tester: Tester;
  readonly base: Base;

  /** Makes it the checkout as that is now, with `files` on top. */
  reset(files: readonly FileHistory[], cleaning: Cleaning, signal: AbortSignal): Promise<void>;
  /** Has `files` on top of the same base. Gives those that it left alone, as somebody else has changed them. */
  write(files: readonly FileHistory[]): string[];
  /** Does `work`, and gives the files that changed meanwhile, except new ones that git ignores. */
  watch<Result>(work: () => Promise<Result>, signal: AbortSignal): Promise<[Result, Change[]]>;
  /** Takes back what commands have written, at these paths or to the base's files. In place nothing is: it may be the user's. */
  undo(paths?: readonly string[]): void;
  /** Makes files look newer than all others, as any may in a fresh clone. */
  touch(paths: readonly string[]): void;
  /** Whether it holds nothing but a copy of the checkout, and the files on top. */
  isPristine(signal: AbortSignal): Promise<boolean>;
  /** Readies it for the commit hooks. Its repository is put at `head`, or else at the base. */
  forHooks(signal: AbortSignal, head?: string): Promise<HookPlace>;
};

/** From the project to the top of its repository. */
export const wayUp = (git: Git): string => relative(git.runner.root, topOf(git)) || '.';

/** Outside git, every file counts as tracked, and none as uncommitted. */
export async function baseOf(root: string, git: Git | undefined, signal: AbortSignal): Promise<Base> {
  if (!git) return { head: null, tracked: new Set(await listFiles(root, undefined)), uncommitted: new Set() };
  const { head, tracked, uncommitted } = await statusOf(git, [wayUp(git)], signal);
  return {
    head,
    tracked,
    uncommitted: new Set([...uncommitted].filter((path) => tracked.has(path) || !isUsualLitter(path))),
  };
}

/** The files of the base, and any others that git does not ignore and that are no usual litter. */
export async function filesIn(
  { root, git, base }: Pick<Workspace, 'root' | 'git' | 'base'>,
  signal: AbortSignal,
): Promise<Set<string>> {
  const script = 'git ls-files -z --cached --others --exclude-standard --exclude=node_modules/ -- "$1"';
  const listed = git ? await git.entries(script, { args: [wayUp(git)], signal }) : await listFiles(root, undefined);
  const paths = [...base.tracked, ...base.uncommitted, ...listed.filter((path) => !isUsualLitter(path))];
  return new Set(paths.map((path) => path.replace(/\/$/, '')));
}

/** A file as it was in the base, if git has that. */
export async function committedState(
  git: Git | undefined,
  { head, tracked, uncommitted }: Base,
  path: string,
  signal: AbortSignal,
): Promise<FileState | 'other'> {
  if (!git || uncommitted.has(path) || !tracked.has(path)) return 'other';
  const script = 'git ls-tree "$1" -- "$2" | cut -c1-6; git cat-file --filters "$1:./$2"';
  try {
    const output = await git.bytes(script, { args: [head ?? '', path], signal });
    const [kind, bytes] = [output.toString('latin1', 0, 6), output.subarray(7)];
    const mode = (statAt(join(git.runner.root, path))?.mode ?? 0o644) & 0o666;
    return kind.startsWith('100') ? { bytes, mode: kind === '100755' ? mode | ((mode & 0o444) >> 2) : mode } : 'other';
  } catch (error) {
    if (error instanceof GitError) return 'other';
    throw error;
  }
}
