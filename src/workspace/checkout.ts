import type { Store } from '../persistence/run/store.ts';
import { readState } from './files/files.ts';
import type { Git } from './git/git.ts';
import type { Base } from './workspace.ts';

/** The store and the project's files: enough to put an attempt's changes right, with no model. */
export type Checkout = { root: string; store: Store; git: Git | undefined };

/** The uncommitted files that no attempt has put there. */
export function userChangesIn({ root, store }: Checkout, { uncommitted }: Pick<Base, 'uncommitted'>): Set<string> {
  if (uncommitted.size === 0) return new Set();
  const lying = store.attempts.open().filter(({ isInPlace, commitId }) => isInPlace || commitId !== null);
  const runs = new Set(lying.flatMap((attempt) => store.edits.pathsOf(attempt)));
  const isUsers = (path: string): boolean => !runs.has(path) && !store.edits.hasKept(path, () => readState(root, path));
  return new Set([...uncommitted].filter(isUsers));
}
