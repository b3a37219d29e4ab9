import type { Decision } from '../../../machines/shared/vocabulary.ts';
import { changeSetOf, type Edit, reversed } from '../../core/patch/change-set.ts';
import type { FileChange } from '../../core/patch/render.ts';
import { list } from '../../core/text/wording.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Attempt } from '../../persistence/run/tables/attempts.ts';
import type { Checkout } from '../../workspace/checkout.ts';
import { userChangesIn } from '../../workspace/checkout.ts';
import { statusOf } from '../../workspace/git/status.ts';
import { rebased } from '../attempt/rebase.ts';
import type { CommandScope } from '../shared/scope.ts';

/** The attempts whose work a rewind takes back, newest first. */
export const rewoundBy = (store: Store, task: number): Attempt[] => store.attempts.keptFrom(task);

/** The attempt whose work an accept with changes commits. */
export const acceptedBy = (store: Store, task: number): Attempt | undefined =>
  store.attempts.of(task).findLast(({ outcome, purpose }) => outcome === 'failed' && purpose === 'task');

function changesOf(store: Store, { task, kind }: Decision): FileChange[] {
  const changeSet = (attempt: Attempt): FileChange[] => changeSetOf(store.edits.of(attempt));
  if (kind === 'rewind') return rewoundBy(store, task).flatMap(changeSet).map(reversed);
  const last = acceptedBy(store, task);
  return last ? changeSet(last) : [];
}

/** The edits that a rewind, or an accept with changes, would make; or why they would clash with the user's own work. */
export async function editsFor(
  checkout: Checkout & Pick<CommandScope, 'tester'>,
  decision: Decision,
): Promise<{ edits: Edit[] } | { clash: string }> {
  const { store, git } = checkout;
  const { files, conflicts } = await rebased(checkout, changesOf(store, decision));
  if (conflicts.length > 0) return { clash: `${conflicts[0]} has been changed since, in the same place.` };
  const paths = files.map(({ path }) => path);
  const dirty = git && paths.length > 0 ? [...userChangesIn(checkout, await statusOf(git, paths))] : [];
  return dirty.length > 0
    ? { clash: `you have uncommitted changes in ${list(dirty)}. Commit or stash them first.` }
    : { edits: files };
}
