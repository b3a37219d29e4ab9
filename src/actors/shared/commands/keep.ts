import type { AttemptKey } from '../../../../machines/shared/vocabulary.ts';
import { isLockFile } from '../../../core/gate/setups.ts';
import { isScratch } from '../../../core/rules/litter.ts';
import { oneLine } from '../../../core/text/printable.ts';
import { list } from '../../../core/text/wording.ts';
import type { Step } from '../../../persistence/runtime/effects.ts';
import { refused } from '../../../workspace/files/access.ts';
import { readState } from '../../../workspace/files/files.ts';
import type { Change } from '../../../workspace/workspace.ts';
import type { WorkspaceScope } from '../scope.ts';
import { admit, type Denied, type Exceptions } from './admit.ts';
import { withoutLitter } from './litter.ts';
import { originsOf } from './users-files.ts';

export type Writes = Exceptions & {
  /** Who has written, for messages. */
  command: string;
  changes: readonly Change[];
  /** Which of the files that the attempt has not edited before are taken for its own. */
  takes: (change: Change) => boolean;
};

/** `unwanted` is all that was neither kept nor litter, denied or not. */
export type Kept = { kept: string[]; denials: Denied[]; unwanted: string[] };

/** In place, a file that is not taken for an attempt's is the user's to deal with. Each is named once. */
export function warnOfUntrackedChanges(
  { store, secrets, warnedOf, run }: WorkspaceScope,
  command: string,
  paths: readonly string[],
  step: Step,
): void {
  const fresh = paths.filter((path) => !warnedOf.has(path) && path !== run.source);
  for (const path of fresh) warnedOf.add(path);
  const message = `${list(fresh)} changed, by \`${oneLine(secrets.mask(command), 60)}\` or by you. That is left as it is, and is not committed.`;
  if (fresh.length > 0) step.record(() => store.journal.log({ type: 'warning', message }));
}

/** Stores what a command has written as the attempt's edits, with the step. What the rules deny is taken back. */
export function keepWrites(
  scope: WorkspaceScope,
  key: AttemptKey,
  { command, changes, takes, ...exceptions }: Writes,
  step: Step,
): Kept {
  const { store, workspace, workspaces } = scope;
  if (changes.length === 0) return { kept: [], denials: [], unwanted: [] };
  const [own, userChanges] = [new Set(store.edits.pathsOf(key)), scope.userChanges()];
  const taken = changes.filter((change) => own.has(change.path) || takes(change));
  const { edits, denials } = admit(scope, key, taken, exceptions);
  // A lock file that holds the user's work is kept all the same, and the attempt then waits for them before it lands.
  const origins = originsOf(scope, taken);
  for (const { path } of edits.filter(
    (edit) => userChanges.has(origins.get(edit.path) ?? edit.path) && !own.has(edit.path),
  ))
    if (!isLockFile(path)) denials.push({ path, ...refused(`${path} holds the user's uncommitted work.`) });

  const denied = new Set(denials.map(({ path }) => path));
  const kept = edits.filter(({ path }) => !denied.has(path));
  for (const edit of kept) step.record(() => store.edits.add(key, edit));
  const left = changes.map(({ path }) => path).filter((path) => !kept.some((edit) => edit.path === path));
  const unwanted = withoutLitter(scope, [...denied], changes)
    .map(({ path }) => path)
    .filter((path) => left.includes(path));
  // Other litter stays, as a later command may build on it.
  const undone = left.filter((path) => unwanted.includes(path) || isScratch(path));
  if (workspace.isInPlace) warnOfUntrackedChanges(scope, command, left, step);
  else if (undone.length > 0) {
    workspace.write([...store.edits.of(key), ...kept.map((edit) => ({ ...edit, versions: [] }))]);
    workspace.undo(undone);
  }
  // A build tool's own records would go on saying that those files are as it made them.
  if (unwanted.length > 0) workspaces.invalidate(key);
  return { kept: kept.map(({ path }) => path), denials, unwanted };
}

/** For a command whose output no model reads. */
export function warnOfDenials(
  { store, secrets, warnedOf, workspace }: WorkspaceScope,
  command: string,
  { denials }: Kept,
  step: Step,
): void {
  const [denial, ...others] = workspace.isInPlace ? [] : denials.filter(({ path }) => !warnedOf.has(path));
  if (!denial) return;
  for (const { path } of denials) warnedOf.add(path);
  const paths = list([denial, ...others].map(({ path }) => path));
  const message = secrets.mask(`What \`${oneLine(command, 60)}\` wrote to ${paths} is not kept: ${denial.why}`);
  step.record(() => store.journal.log({ type: 'warning', message }));
}

/** Keeps nothing that a command has written. In place, the attempt's own files can then still be told from the user's. */
export function dropWrites(
  scope: WorkspaceScope,
  key: AttemptKey,
  command: string,
  changes: readonly Change[],
  step: Step,
): void {
  const { root, store, workspace } = scope;
  const paths = changes.map(({ path }) => path);
  workspace.undo(paths.filter(isScratch));
  if (!workspace.isInPlace || changes.length === 0) return;
  const own = new Set(store.edits.pathsOf(key));
  store.journal.commit(() => {
    for (const path of paths.filter((one) => own.has(one))) {
      const state = readState(root, path);
      if (state !== 'other') store.edits.addVersion(key, path, state);
    }
  });
  warnOfUntrackedChanges(
    scope,
    command,
    paths.filter((path) => !own.has(path)),
    step,
  );
}
