import type { Edit } from '../../../core/patch/change-set.ts';
import { PatchError } from '../../../core/patch/hunk.ts';
import { type FileState, isSameState } from '../../../core/patch/operations.ts';
import { MAX_FILE_BYTES, readState } from '../../../workspace/files/files.ts';
import { existingFolder } from '../../../workspace/files/places.ts';
import { ignoredAmong } from '../../../workspace/git/status.ts';
import { maskRefusal, writesMask } from '../../shared/masks.ts';
import { userChangesReason } from '../../shared/ownership.ts';
import { refusal, type ToolAnswer, type ToolContext } from './tool.ts';

/** Whether files that the attempt has not touched yet hold work of the user's. Also gives the new ones that git ignores. */
async function claim({ scope, key, step }: ToolContext, files: Map<string, FileState>): Promise<ToolAnswer | string[]> {
  const { store, git, workspace } = scope;
  if (!git || files.size === 0) return [];
  const { tracked, uncommitted } = workspace.base;
  const userChanges = scope.userChanges;
  const dirty = [...files.keys()].filter((path) => userChanges.has(path));
  if (dirty.length > 0) return { text: '', outcome: { kind: 'blocked', reason: userChangesReason(store, key, dirty) } };
  const unknown = [...files].filter(
    ([path, state]) => !tracked.has(path) && !uncommitted.has(path) && !store.edits.hasKept(path, () => state),
  );
  const [untracked] = unknown.find(([, state]) => state !== null) ?? [];
  if (untracked)
    return refusal({ denied: 'refused', why: `git ignores ${untracked}, so a change to it could not be committed.` });
  if (!scope.settings.commit) return [];
  return ignoredAmong(
    git,
    unknown.map(([path]) => path),
    step.signal,
  );
}

/** Lets `change` set new states for the files at `paths` and describe them, and stores those as the attempt's edits. */
export async function edit(
  context: ToolContext,
  paths: readonly string[],
  change: (files: Map<string, FileState>) => string[],
): Promise<ToolAnswer> {
  const { scope, key, step } = context;
  const { root, store, workspace } = scope;
  const edited = new Set(store.edits.pathsOf(key));
  const before = new Map<string, FileState>();
  for (const path of paths) {
    const state = readState(root, path);
    if (state === 'other') throw new PatchError(`${path} is not an ordinary file.`);
    before.set(path, state);
  }
  const ignored = await claim(context, new Map([...before].filter(([path]) => !edited.has(path))));
  if (!Array.isArray(ignored)) return ignored;

  const after = new Map(before);
  const descriptions = change(after);
  const edits = [...before].flatMap(([path, old]): Edit[] => {
    const file = { path, before: old, after: after.get(path) ?? null };
    if (file.after && file.after.bytes.length > MAX_FILE_BYTES)
      throw new PatchError(`${path} would grow past ${MAX_FILE_BYTES} bytes.`);
    if (writesMask(scope, key, file)) throw new PatchError(maskRefusal(path));
    const folder = old ? '' : existingFolder(root, path);
    return isSameState(old, file.after) ? [] : [{ ...file, head: workspace.base.head, folder }];
  });
  if (edits.length === 0) throw new PatchError('The diff changes nothing.');
  for (const one of edits) step.record(() => store.edits.add(key, one));
  for (const path of ignored) {
    const message = `Git ignores ${path}, so it will not be in the task's commit.`;
    const isKept = store.tasks.get(key.task).spec.files.includes(path);
    const advice =
      'The tests that judge your work will not see it. If they need it, change .gitignore or put it elsewhere.';
    descriptions.push(isKept ? message : `${message} ${advice}`);
    if (isKept) step.record(() => store.journal.log({ type: 'warning', message }));
  }
  return { text: descriptions.join('\n') };
}
