// A merge as an attempt: git's result is its first change, and its commit has a second parent.
import type { attemptEffects } from '../../../machines/attempt-setup.ts';
import type { AttemptKey } from '../../../machines/shared/keys.ts';
import type { Edit } from '../../core/patch/change-set.ts';
import { AS_MERGED } from '../../persistence/run/tables/edits.ts';
import { MAX_FILE_BYTES, readState } from '../../workspace/files/files.ts';
import { existingFolder } from '../../workspace/files/places.ts';
import { mergedState, mergeOf, NO_FILE } from '../../workspace/git/merge.ts';
import { gitOf } from '../land/commit-message.ts';
import { headCommitOf } from '../shared/baseline.ts';
import type { Actor, CommandScope } from '../shared/scope.ts';

const MAX_FILES = 5000;

const isOrdinary = (mode: string): boolean => mode === NO_FILE || mode.startsWith('100');

export const startMerge: Actor<typeof attemptEffects.inheritChanges, CommandScope> = async (scope, key, step) => {
  const { root, store } = scope;
  const [git, head, { spec, hint, attempts }] = [gitOf(scope), await headCommitOf(scope), store.tasks.get(key.task)];
  const merge = await mergeOf(git, head ?? '', spec.merges ?? '', step.signal);
  if (merge.changes.length > MAX_FILES)
    return { kind: 'refused', detail: `the merge changes more than ${MAX_FILES} files, so it is left to you` };

  const edits: Edit[] = [];
  for (const change of merge.changes) {
    const { path, from, to } = change;
    const before = isOrdinary(from) && isOrdinary(to) ? readState(root, path) : 'other';
    const isInReach = before !== 'other' && (before === null) === (from === NO_FILE);
    const after = isInReach ? await mergedState(git, merge, change, step.signal) : null;
    if (!isInReach || (after?.bytes.length ?? 0) > MAX_FILE_BYTES)
      return { kind: 'refused', detail: `${path} is no ordinary file of the project, so this merge is left to you` };
    edits.push({ path, before, after, head, folder: before ? '' : existingFolder(root, path) });
  }
  const asMerged = { ...key, attempt: AS_MERGED };
  step.record(() => {
    store.edits.remove(asMerged);
    for (const edit of edits) store.edits.add(key, edit);
    for (const edit of edits.filter(({ path }) => !merge.conflicts.includes(path))) store.edits.add(asMerged, edit);
  });
  return { kind: merge.conflicts.length === 0 && attempts <= 1 && hint === null ? 'complete' : 'incomplete' };
};

/** What a merge's commit is made of. The files that the attempt has left alone go in just as git has merged them. */
export async function mergeCommitOf(
  scope: CommandScope,
  key: AttemptKey,
  head: string | null,
  signal: AbortSignal,
): Promise<{ merge: { commit: string; tree: string }; paths: string[] } | undefined> {
  const { tasks, attempts, edits } = scope.store;
  const commit = tasks.get(key.task).spec.merges;
  if (!commit || !head || attempts.get(key).purpose === 'rewind') return undefined;
  const { tree, changes } = await mergeOf(gitOf(scope), head, commit, signal);
  const [paths, broughtIn] = [[...changes.map(({ path }) => path), ...edits.pathsOf(key)], edits.broughtIn(key)];
  return { merge: { commit, tree }, paths: [...new Set(paths)].filter((path) => !broughtIn.has(path)) };
}
