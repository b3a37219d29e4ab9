// What a command or an outside agent has written is held to the same rules as a patch.

import { join } from 'node:path';
import type { AttemptKey } from '../../../../machines/shared/vocabulary.ts';
import { isLockFile } from '../../../core/gate/setups.ts';
import { isGenerated } from '../../../core/gate/sources.ts';
import { type Edit, keepsEveryLine } from '../../../core/patch/change-set.ts';
import type { FileState } from '../../../core/patch/operations.ts';
import { isNamedBy } from '../../../core/rules/paths.ts';
import { type Denial, refused } from '../../../workspace/files/access.ts';
import { MAX_FILE_BYTES, readState } from '../../../workspace/files/files.ts';
import { existingFolder, placeInProject, statAt } from '../../../workspace/files/places.ts';
import type { Change } from '../../../workspace/workspace.ts';
import { maskRefusal, writesMask } from '../masks.ts';
import type { WorkspaceScope } from '../scope.ts';
import { outOfScope } from '../task-files.ts';
import { withoutLitter } from './litter.ts';
import { withoutUsersFiles } from './users-files.ts';

const MAX_FILES = 2000;
const MAX_BYTES = 64 * 1024 * 1024;

export type Denied = Denial & { path: string };

/** An edit that is only out of scope is among the edits too, as evidence. */
type Admission = { edits: Edit[]; denials: Denied[] };

/** The checkout says what may be written, since that is where the change is to go. */
function denialOf({ root, checkout }: WorkspaceScope, { path, before }: Change): Denial | undefined {
  const stats = statAt(join(root, path));
  const place = checkout.access.toWrite(path);
  if ('denied' in place && place.denied !== 'refused') return place;
  if (stats?.isSymbolicLink() && placeInProject(root, path) === undefined)
    return { denied: 'unsafe', why: `${path} is a link that leads outside the project.` };
  if (stats?.isSymbolicLink() || statAt(join(checkout.root, path))?.isSymbolicLink())
    return refused(`${path} is a link, and links cannot be made, changed or deleted.`);
  if ('denied' in place) return place;
  if (!before && !stats) return refused(`The name ${path} is not valid UTF-8.`);
  if (!before && stats?.isDirectory()) return refused(`${path} is a repository of its own.`);
  if (stats && stats.size > MAX_FILE_BYTES)
    return refused(`${path} has ${stats.size} bytes, and the limit is ${MAX_FILE_BYTES}.`);
  if (before === 'other') return refused(`${path} has been changed in the user's checkout too.`);
  const isOrdinary = (!stats || (stats.isFile() && (stats.mode & 0o400) !== 0)) && placeInProject(root, path) === path;
  return isOrdinary ? undefined : refused(`${path} is not an ordinary, readable file.`);
}

/** What `claims` names may lie outside the task's scope, and what is `wanted` is no litter. */
export type Exceptions = { claims?: readonly string[]; wanted?: readonly string[] };

/** Turns changes into edits. Lock files, and files that say that they are generated, may lie outside the task's scope. */
export function admit(
  scope: WorkspaceScope,
  key: AttemptKey,
  written: readonly Change[],
  { claims = [], wanted = [] }: Exceptions = {},
): Admission {
  const { root, store, secrets, workspace, checkout } = scope;
  const first = new Map(store.edits.of(key).map(({ path, before }) => [path, before]));
  const own = [...first.keys()];
  const { files: listed } = store.tasks.get(key.task).spec;
  const changes = withoutLitter(scope, [...own, ...listed, ...wanted], withoutUsersFiles(scope, own, written));
  const sizeOf = ({ path, before }: Change): number =>
    Math.min(
      Math.max(statAt(join(root, path))?.size ?? 0, (before !== 'other' && before?.bytes.length) || 0),
      MAX_FILE_BYTES,
    );
  if (changes.length > MAX_FILES || changes.reduce((sum, change) => sum + sizeOf(change), 0) > MAX_BYTES) {
    const why = `${changes.length} files differ, such as ${changes.at(-1)?.path}. The limits are ${MAX_FILES} files and ${MAX_BYTES} bytes.`;
    return { edits: [], denials: changes.map(({ path }) => ({ path, ...refused(why) })) };
  }

  const admission: Admission = { edits: [], denials: [] };
  const holdsKey = (state: FileState): boolean => secrets.holdsKey(state?.bytes.toString() ?? '');
  for (const change of changes) {
    const { path, before } = change;
    const denial = denialOf(scope, change);
    const after = denial ? 'other' : readState(root, path);
    if (before === 'other' || after === 'other' || (holdsKey(after) && !holdsKey(before))) {
      admission.denials.push({ path, ...(denial ?? refused(`${path} holds an API key.`)) });
      continue;
    }
    if (writesMask(scope, key, { path, before, after })) {
      admission.denials.push({ path, ...refused(maskRefusal(path)) });
      continue;
    }
    const folder = before || workspace.isInPlace ? '' : existingFolder(checkout.root, path);
    admission.edits.push({ path, before, after, head: workspace.base.head, folder });
    const whole = { path, before: first.has(path) ? (first.get(path) ?? null) : before, after };
    const touch = { path, onlyAdds: keepsEveryLine(whole.before, after), written: whole };
    const outside =
      isLockFile(path) || isGenerated(whole.before ?? after) || isNamedBy(claims, path)
        ? undefined
        : outOfScope(scope, key.task, [touch]);
    if (outside) admission.denials.push({ path, ...outside });
  }
  return admission;
}
