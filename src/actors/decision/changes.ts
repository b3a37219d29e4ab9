import type { Decision } from '../../../machines/vocabulary.ts';
import { changeSetOf, type Edit } from '../../patch/change-set.ts';
import { type FileState, isSameState } from '../../patch/operations.ts';
import type { FileChange } from '../../patch/render.ts';
import { replay } from '../../patch/replay.ts';
import type { Store } from '../../persistence/store.ts';
import type { Attempt } from '../../persistence/tables/attempts.ts';
import { list } from '../../text/wording.ts';
import { readState } from '../../workspace/files.ts';
import { statusOf } from '../../workspace/git/status.ts';
import type { Checkout } from '../scope.ts';

/** The attempts whose work a rewind takes back, newest first. */
export const rewoundBy = (store: Store, task: number): Attempt[] => store.attempts.keptFrom(task);

function changesOf(store: Store, { task, kind }: Decision): FileChange[] {
  const changeSet = (attempt: Attempt): FileChange[] => changeSetOf(store.edits.of(attempt));
  if (kind === 'rewind')
    return rewoundBy(store, task)
      .flatMap(changeSet)
      .map(({ path, before, after }) => ({ path, before: after, after: before }));
  const last = store.attempts.of(task).findLast(({ outcome, purpose }) => outcome === 'failed' && purpose === 'task');
  return last ? changeSet(last) : [];
}

/** The edits that a rewind, or an accept with changes, would make; or why they would clash with the user's own work. */
export async function editsFor(
  { root, store, git }: Checkout,
  decision: Decision,
): Promise<{ edits: Edit[]; head: string | null } | { clash: string }> {
  const files = new Map<string, { before: FileState; after: FileState }>();
  for (const change of changesOf(store, decision)) {
    const known = files.get(change.path);
    const state = known ? known.after : readState(root, change.path);
    const after = state === 'other' ? undefined : replay(change, state);
    if (state === 'other' || after === undefined)
      return { clash: `${change.path} has been changed since, in the same place.` };
    files.set(change.path, { before: known ? known.before : state, after });
  }
  const changed = [...files].filter(([, { before, after }]) => !isSameState(before, after));
  const status =
    git && changed.length > 0
      ? await statusOf(
          git,
          changed.map(([path]) => path),
        )
      : undefined;
  const isUsers = ([path, { before }]: (typeof changed)[number]): boolean =>
    status?.uncommitted.has(path) === true && !store.edits.hasKept(path, before);
  const dirty = changed.filter(isUsers).map(([path]) => path);
  if (dirty.length > 0) return { clash: `you have uncommitted changes in ${list(dirty)}. Commit or stash them first.` };
  const head = status?.head ?? null;
  return { head, edits: changed.map(([path, states]) => ({ path, ...states, head, folder: '' })) };
}
