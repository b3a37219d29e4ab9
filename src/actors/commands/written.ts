// The facts about the files that a command has written, from which `fateOf` tells what becomes of each.

import { join } from 'node:path';
import { isGenerated } from '../../core/gate/file-kinds.ts';
import { isLockFile } from '../../core/gate/setups.ts';
import { digestOfState } from '../../core/patch/change-set.ts';
import { isObjectFile, outputFolderOf, patternOf } from '../../core/rules/artifacts.ts';
import type { Write } from '../../core/rules/writes.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import { isProgram, readState } from '../../workspace/files/files.ts';
import { foldersAbove, statAt } from '../../workspace/files/places.ts';
import type { Change } from '../../workspace/workspace.ts';
import type { WorkspaceScope } from '../shared/scope.ts';

function digestAt(root: string, path: string): string | null {
  const state = readState(root, path);
  return state === 'other' ? null : digestOfState(state);
}

/** What the suite writes with no attempt is an artifact. So are files with like names, and all in a folder that it makes. */
export function noteArtifacts({ root, store, checkout }: WorkspaceScope, changes: readonly Change[], step: Step): void {
  const patterns = new Map<string, string | null>();
  for (const { path, before } of changes) {
    const folder = foldersAbove(path).findLast((one) => !statAt(join(checkout.root, one)));
    if (before === null) patterns.set(patternOf(folder ? `${folder}/` : path), null);
    if (!folder) patterns.set(path, digestAt(root, path));
  }
  for (const [pattern, digest] of patterns) step.record(() => store.artifacts.add(pattern, digest));
}

export const isKnownArtifact = (artifacts: ReadonlyMap<string, unknown>, path: string, isNew: boolean): boolean =>
  artifacts.has(path) ||
  (isNew && [path, ...foldersAbove(path).map((folder) => `${folder}/`)].some((one) => artifacts.has(patternOf(one))));

/** The folders that differ between two paths with a common end: `src/a/b` and `lib/a/b` give `src/` and `lib/`. */
function moveBetween(from: string, to: string): [from: string, to: string] {
  const [old, now] = [from.split('/'), to.split('/')];
  while (old.length > 0 && old.at(-1) === now.at(-1)) for (const parts of [old, now]) parts.pop();
  const folderOf = (parts: string[]): string => parts.map((part) => `${part}/`).join('');
  return [folderOf(old), folderOf(now)];
}

/** By its new path: where each file that has moved with its folder is in the checkout. */
export function originsOf({ root, checkout }: WorkspaceScope, changes: readonly Change[]): Map<string, string> {
  const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
  const isGone = (path: string): boolean =>
    !statAt(join(root, path)) && statAt(join(checkout.root, path)) !== undefined;
  const gone = new Map(changes.filter(({ path }) => isGone(path)).map(({ path }) => [nameOf(path), path]));
  const added = changes.filter(({ before }) => before === null).map(({ path }) => path);
  const moves = new Map(
    added.flatMap((path) => {
      const twin = gone.get(nameOf(path));
      const move = twin === undefined ? undefined : moveBetween(twin, path);
      return move ? [[move.join('\0'), move] as const] : [];
    }),
  );
  const originOf = (path: string): string | undefined =>
    [...moves.values()].flatMap(([from, to]) => (path.startsWith(to) ? from + path.slice(to.length) : [])).find(isGone);
  return new Map(
    added.flatMap((path) => {
      const origin = originOf(path);
      return origin === undefined ? [] : [[path, origin] as const];
    }),
  );
}

/** `listed` are files that the task names, and `own` those that the attempt has edited. */
type Context = { own: readonly string[]; listed?: readonly string[]; staged?: readonly string[] };

export function factsAbout(
  scope: WorkspaceScope,
  changes: readonly Change[],
  { own, listed = [], staged = [] }: Context,
): (Change & Write)[] {
  if (changes.length === 0) return [];
  const { root, store, git, workspace, checkout } = scope;
  const { tracked, uncommitted } = workspace.base;
  const [artifacts, meant] = [store.artifacts.all(), [...own, ...listed]];

  // A workspace has copies of the user's untracked and ignored files. Moved or not, they are no part of any change.
  const isUntracked = (path: string): boolean =>
    !tracked.has(path) && !own.includes(path) && !store.edits.hasKept(path, () => readState(checkout.root, path));
  const moved = new Set([...originsOf(scope, changes)].filter(([, origin]) => isUntracked(origin)).flat());

  const holdsSource = (folder: string): boolean =>
    [...meant, ...tracked].some((path) => path.startsWith(folder) && !path.includes('/.git'));
  const outputFolders = [...new Set(changes.flatMap(({ path }) => outputFolderOf(path) ?? []))].filter(
    (folder) => !holdsSource(folder),
  );
  return changes.map(({ path, before }) => {
    const [isNew, isTracked] = [before === null, tracked.has(path)];
    const isCompiled = !(git && isTracked) && (isObjectFile(path) || isProgram(root, path));
    return {
      path,
      before,
      isNew,
      isTracked,
      isOwn: meant.includes(path),
      isOfBaseline: isKnownArtifact(artifacts, path, isNew),
      isAsInBaseline: artifacts.has(path) && artifacts.get(path) === digestAt(root, path),
      isBuilt: isCompiled || (isNew && outputFolders.includes(outputFolderOf(path) ?? '')),
      // A clone would not have an untracked lock file, so it need not be brought up to date.
      isUsers: moved.has(path) || (!isNew && isUntracked(path) && (!uncommitted.has(path) || isLockFile(path))),
      isIrreplaceable: !git && before !== null && (before === 'other' || !isGenerated(before)),
      isStaged: staged.includes(path),
    };
  });
}
