// A workspace has copies of the user's untracked and ignored files. Moved or not, they are no part of any change.
import { join } from 'node:path';
import { readState } from '../../../workspace/files/files.ts';
import { statAt } from '../../../workspace/files/places.ts';
import type { Change } from '../../../workspace/workspace.ts';
import type { WorkspaceScope } from '../scope.ts';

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

/** Leaves out the moves of files that git does not track, and all changes to files that it ignored at the start. */
export function withoutUsersFiles(scope: WorkspaceScope, own: readonly string[], changes: readonly Change[]): Change[] {
  const { store, workspace, checkout } = scope;
  const { tracked, uncommitted } = workspace.base;
  const isUsers = (path: string): boolean =>
    !tracked.has(path) && !own.includes(path) && !store.edits.hasKept(path, () => readState(checkout.root, path));
  const moved = new Set([...originsOf(scope, changes)].filter(([, origin]) => isUsers(origin)).flat());
  const wasIgnored = ({ path, before }: Change): boolean => before !== null && !uncommitted.has(path) && isUsers(path);
  return changes.filter((change) => !moved.has(change.path) && !wasIgnored(change));
}
