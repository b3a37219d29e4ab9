// The user's checkout: what git has of it, and which of its files are the user's own work.
import { join, relative } from 'node:path';
import type { AttemptKey } from '../../machines/shared/keys.ts';
import type { FileState } from '../core/patch/operations.ts';
import { isUsualArtifact } from '../core/rules/artifacts.ts';
import type { Store } from '../persistence/run/store.ts';
import { bringTo, holds, readState } from './files/files.ts';
import { listFiles } from './files/listing.ts';
import { statAt } from './files/places.ts';
import { type Git, GitError, topOf } from './git/git.ts';
import { committedSince, positionOf, statusOf } from './git/status.ts';

/** The checkout as a workspace last saw it. Paths are relative to the project, and cover the whole repository. */
export type Base = {
  head: string | null;
  tracked: ReadonlySet<string>;
  uncommitted: ReadonlySet<string>;
  leftOut: ReadonlySet<string>;
};

/** From the project to the top of its repository. */
const wayUp = (git: Git): string => relative(git.runner.root, topOf(git)) || '.';

/** Outside git, every file counts as tracked, and none as uncommitted. */
export async function baseOf(root: string, git: Git | undefined, signal: AbortSignal): Promise<Base> {
  if (!git)
    return {
      head: null,
      tracked: new Set(await listFiles(root, undefined)),
      uncommitted: new Set(),
      leftOut: new Set(),
    };
  const { head, tracked, uncommitted, leftOut } = await statusOf(git, [wayUp(git)], signal);
  return {
    head,
    tracked,
    leftOut,
    uncommitted: new Set([...uncommitted].filter((path) => tracked.has(path) || !isUsualArtifact(path))),
  };
}

/** The files of the base, and any others that git does not ignore and that are no usual artifacts. */
export async function filesIn(
  { root, git, base }: { root: string; git: Git | undefined; base: Base },
  signal: AbortSignal,
): Promise<Set<string>> {
  // Git would overlook a file whose name has only changed its case.
  const script =
    'git -c core.ignoreCase=false ls-files -z --cached --others --exclude-standard --exclude=node_modules/ -- "$1"';
  const listed = git ? await git.entries(script, { args: [wayUp(git)], signal }) : await listFiles(root, undefined);
  const paths = [...base.tracked, ...base.uncommitted, ...listed.filter((path) => !isUsualArtifact(path))];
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

/** The store and the project's files: enough to put an attempt's changes right, with no model. */
export type Checkout = { root: string; store: Store; git: Git | undefined };

/** The uncommitted files that no attempt has put there. */
export function userChangesIn({ root, store }: Checkout, { uncommitted }: Pick<Base, 'uncommitted'>): Set<string> {
  if (uncommitted.size === 0) return new Set();
  const landing = store.attempts.open().filter(({ commitId }) => commitId !== null);
  const runs = new Set(landing.flatMap((attempt) => store.edits.pathsOf(attempt)));
  const isUsers = (path: string): boolean => !runs.has(path) && !store.edits.hasKept(path, () => readState(root, path));
  return new Set([...uncommitted].filter(isUsers));
}

/** The user's uncommitted files as they are now. */
export const currentUserChanges = async (checkout: Checkout, signal: AbortSignal): Promise<Set<string>> =>
  userChangesIn(checkout, await baseOf(checkout.root, checkout.git, signal));

/** The attempt's files that are no longer as it has found them. */
export const modifiedExternally = ({ root, store }: Checkout, key: AttemptKey): string[] =>
  store.edits.of(key).flatMap(({ path, before }) => (holds(readState(root, path), before) ? [] : path));

/**
 * Brings an attempt's files in the checkout to one side of it, and gives those that it left alone as somebody has edited
 * them. One that has been committed since is left too. Once the attempt has a commit on the branch, that is `landed`.
 */
export async function restore(
  { root, store, git }: Checkout,
  key: AttemptKey,
  side: 'before' | 'after',
  landed?: string,
): Promise<string[]> {
  const histories = store.edits.of(key).map((history) => ({ ...history, head: landed ?? history.head }));
  if (histories.length === 0) return [];
  const committed = git ? await committedSince(git, histories, (await positionOf(git)).head) : [];
  const others = histories.filter(({ path }) => !committed.includes(path));
  return bringTo(side, root, others);
}
