// What a command or an outside agent has written is held to the same rules as a patch.

import { join } from 'node:path';
import type { AttemptKey } from '../../../machines/shared/keys.ts';
import { isGenerated } from '../../core/gate/file-kinds.ts';
import { isLockFile } from '../../core/gate/setups.ts';
import { type Edit, keepsEveryLine } from '../../core/patch/change-set.ts';
import type { FileState } from '../../core/patch/operations.ts';
import { isScratch } from '../../core/rules/artifacts.ts';
import { isNamedBy } from '../../core/rules/paths.ts';
import { fateOf, type Writer } from '../../core/rules/writes.ts';
import { oneLine } from '../../core/text/printable.ts';
import { list } from '../../core/text/wording.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import { type Denial, refused } from '../../workspace/files/access.ts';
import { MAX_FILE_BYTES, readState } from '../../workspace/files/files.ts';
import { existingFolder, placeInProject, statAt } from '../../workspace/files/places.ts';
import type { Change } from '../../workspace/workspace.ts';
import type { WorkspaceScope } from '../shared/scope.ts';
import { maskRefusal, outOfScope, outsideCheckout, writesMask } from '../shared/task-files.ts';
import { factsAbout, originsOf } from './written.ts';

const MAX_FILES = 2000;
const MAX_BYTES = 64 * 1024 * 1024;

type Denied = Denial & { path: string };

/** An edit that is only out of scope is among the edits too, as evidence. */
type Admission = { edits: Edit[]; denials: Denied[]; artifacts: string[] };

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

/** What `claims` names may lie outside the task's scope. `staged` is what a hook has staged. */
type Writes = {
  changes: readonly Change[];
  writer: Writer;
  claims?: readonly string[];
  staged?: readonly string[];
};

/** Turns changes into edits. Lock files, and files that say that they are generated, may lie outside the task's scope. */
export function admit(
  scope: WorkspaceScope,
  key: AttemptKey,
  { changes: written, writer, claims = [], staged }: Writes,
): Admission {
  const { root, store, secrets, workspace, checkout } = scope;
  const first = new Map(store.edits.of(key).map(({ path, before }) => [path, before]));
  const writes = factsAbout(scope, written, {
    own: [...first.keys()],
    listed: store.tasks.get(key.task).spec.files,
    staged,
  });
  const changes = writes.filter((write) => fateOf(write, writer) === 'change');
  const artifacts = writes.flatMap((write) => (fateOf(write, writer) === 'artifact' ? write.path : []));
  const sizeOf = ({ path, before }: Change): number =>
    Math.min(
      Math.max(statAt(join(root, path))?.size ?? 0, (before !== 'other' && before?.bytes.length) || 0),
      MAX_FILE_BYTES,
    );
  if (changes.length > MAX_FILES || changes.reduce((sum, change) => sum + sizeOf(change), 0) > MAX_BYTES) {
    const why = `${changes.length} files differ, such as ${changes.at(-1)?.path}. The limits are ${MAX_FILES} files and ${MAX_BYTES} bytes.`;
    return { edits: [], artifacts, denials: changes.map(({ path }) => ({ path, ...refused(why) })) };
  }

  const admission: Admission = { edits: [], denials: [], artifacts };
  const holdsKey = (state: FileState): boolean => secrets.holdsKey(state?.bytes.toString() ?? '');
  for (const change of changes) {
    const { path, before } = change;
    const denial = denialOf(scope, change) ?? outsideCheckout(scope, path);
    const after = denial ? 'other' : readState(root, path);
    if (before === 'other' || after === 'other' || (holdsKey(after) && !holdsKey(before))) {
      admission.denials.push({ path, ...(denial ?? refused(`${path} holds an API key.`)) });
      continue;
    }
    if (writesMask(scope, key, { path, before, after })) {
      admission.denials.push({ path, ...refused(maskRefusal(path)) });
      continue;
    }
    const folder = before ? '' : existingFolder(checkout.root, path);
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

/** `unwanted` is all that was neither kept nor an artifact, denied or not. */
export type Kept = { kept: string[]; denials: Denied[]; unwanted: string[]; artifacts: string[] };

export const NOTHING_KEPT: Kept = { kept: [], denials: [], unwanted: [], artifacts: [] };

/** Stores what a command has written as the attempt's edits, with the step. What the rules deny is taken back. */
export function keepWrites(scope: WorkspaceScope, key: AttemptKey, writes: Writes, step: Step): Kept {
  const { store, workspace, workspaces, userChanges } = scope;
  if (writes.changes.length === 0) return NOTHING_KEPT;
  const { edits, denials, artifacts } = admit(scope, key, writes);
  const [own, origins] = [store.edits.pathsOf(key), originsOf(scope, writes.changes)];
  // A lock file that holds the user's work is kept all the same, and the attempt then waits for them before it lands.
  for (const { path } of edits)
    if (userChanges.has(origins.get(path) ?? path) && !own.includes(path) && !isLockFile(path))
      denials.push({ path, ...refused(`${path} holds the user's uncommitted work.`) });

  const denied = new Set(denials.map(({ path }) => path));
  const keptEdits = edits.filter(({ path }) => !denied.has(path));
  for (const edit of keptEdits) step.record(() => store.edits.add(key, edit));
  const kept = keptEdits.map(({ path }) => path);
  const staying = new Set([...kept, ...artifacts]);
  const unwanted = writes.changes.map(({ path }) => path).filter((path) => !staying.has(path));

  const undone = [...unwanted, ...artifacts.filter(isScratch)];
  if (undone.length > 0) {
    workspace.write([...store.edits.of(key), ...keptEdits]);
    workspace.undo(undone);
  }
  // A build tool's own records would go on saying that those files are as it made them.
  if (unwanted.length > 0) workspaces.invalidate(key);
  return { kept, denials, unwanted, artifacts };
}

/** Keeps nothing that a command has written, and leaves no scratch file for the next one. */
export const dropWrites = ({ workspace }: WorkspaceScope, changes: readonly Change[]): void =>
  workspace.undo(changes.map(({ path }) => path).filter(isScratch));

/** For a command whose output no model reads. */
export function warnOfDenials(
  { store, secrets, warnedOf }: WorkspaceScope,
  command: string,
  { denials }: Kept,
  step: Step,
): void {
  const [denial, ...others] = denials.filter(({ path }) => !warnedOf.has(path));
  if (!denial) return;
  for (const { path } of denials) warnedOf.add(path);
  const paths = list([denial, ...others].map(({ path }) => path));
  const message = secrets.mask(`What \`${oneLine(command, 60)}\` wrote to ${paths} is not kept: ${denial.why}`);
  step.record(() => store.journal.log({ type: 'warning', message }));
}
