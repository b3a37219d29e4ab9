import type { AttemptKey, Reason } from '../../machines/vocabulary.ts';
import { historiesOf } from '../patch/change-set.ts';
import type { Store } from '../persistence/store.ts';
import { list } from '../text/wording.ts';
import { bringTo, holds, readState } from '../workspace/files.ts';
import { committedSince, positionOf } from '../workspace/git/status.ts';
import type { Checkout } from './scope.ts';

/** Whether any file of the attempt is no longer as the attempt left it, in the project or in a commit up to `head`. */
export async function isDisturbed(
  { root, store, git }: Checkout,
  key: AttemptKey,
  head: string | null,
): Promise<boolean> {
  const histories = historiesOf(store.edits.of(key));
  if (histories.some(({ path, after }) => !holds(readState(root, path), after))) return true;
  return git !== undefined && (await committedSince(git, histories, head)).length > 0;
}

/** Brings an attempt's files to one side of it, and gives those that it left alone as somebody else's. */
export async function restore(
  { root, store, git }: Checkout,
  key: AttemptKey,
  side: 'before' | 'after',
): Promise<string[]> {
  const histories = historiesOf(store.edits.of(key));
  if (histories.length === 0 || store.attempts.get(key).isApart) return [];
  const committed = git ? await committedSince(git, histories, (await positionOf(git)).head) : [];
  return [
    ...committed,
    ...bringTo(
      side,
      root,
      histories.filter(({ path }) => !committed.includes(path)),
    ),
  ];
}

export const usersChangesIn = (store: Store, { task }: AttemptKey, paths: readonly string[]): Reason => ({
  code: 'USER_CHANGES',
  message: `Task ${store.tasks.get(task).number} needs to edit ${list(paths)}, where you have uncommitted changes. Commit them, or put them aside with "git stash push --include-untracked -- FILE".`,
});
