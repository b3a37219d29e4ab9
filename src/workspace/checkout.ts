import type { AttemptKey } from '../../machines/shared/vocabulary.ts';
import type { Store } from '../persistence/run/store.ts';
import type { Base } from './base.ts';
import { baseOf } from './base.ts';
import { bringTo, holds, readState } from './files/files.ts';
import type { Git } from './git/git.ts';
import { committedSince, positionOf } from './git/status.ts';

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
