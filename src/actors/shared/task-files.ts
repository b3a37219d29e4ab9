// What an attempt may write, by a patch or by a command.

import type { AttemptKey } from '../../../machines/shared/keys.ts';
import { mayBeSnapshotUpdate } from '../../core/gate/file-kinds.ts';
import { type MayChange, mayChangeIn } from '../../core/gate/permissions.ts';
import type { FileChange } from '../../core/patch/change-set.ts';
import type { FileState } from '../../core/patch/operations.ts';
import { isNamedBy, isTestFile } from '../../core/rules/paths.ts';
import { MASK } from '../../core/rules/secrets.ts';
import { plainText } from '../../core/text/encoding.ts';
import { list } from '../../core/text/wording.ts';
import { type Denial, refused } from '../../workspace/files/access.ts';
import { documentsBeside } from '../../workspace/files/documents.ts';
import type { RunScope, StoreScope, WorkspaceScope } from './scope.ts';

/** A change to one file. `onlyAdds` is set if the file is new, or keeps every line that it had. `written` is set if no patch has made it. */
export type ScopedChange = { path: string; onlyAdds: boolean; written?: FileChange };

export const mayChangeFor = ({ tasks, hints }: StoreScope['store'], task: number): MayChange =>
  mayChangeIn(tasks.get(task).spec, hints.of(task).at(-1)?.text);

/**
 * A test may be added outside the task's files, as a file or as lines. One that was there may change only if a field
 * says so, or if a command has updated its snapshots, which the gate then looks into.
 */
export function outOfScope(
  { root, store, run, settings }: RunScope,
  task: number,
  touches: readonly ScopedChange[],
): Denial | undefined {
  const { spec } = store.tasks.get(task);
  const { files, isScoped } = spec;
  const documents = documentsBeside(root, run.source).filter((path) => !(isScoped && files.includes(path)));
  const document = touches.find(({ path }) => documents.includes(path))?.path;
  if (document)
    return { denied: 'violation', why: `${document} belongs to the plan. It may be read, but only the user edits it.` };
  if (!isScoped && !(settings.strictFiles && files.length > 0)) return undefined;
  const isAllowed = ({ path, onlyAdds, written }: ScopedChange): boolean =>
    isNamedBy(files, path) ||
    (isTestFile(path) && onlyAdds) ||
    mayChangeFor(store, task)(path, isTestFile(path) ? 'test' : 'configuration') ||
    (written !== undefined && mayBeSnapshotUpdate(written));
  const outside = touches.find((touch) => !isAllowed(touch))?.path;
  if (outside === undefined) return undefined;
  const advice = isTestFile(outside)
    ? 'Lines may be added to it, but none changed.'
    : 'If the task cannot be done without it, say so in your report.';
  return { denied: 'violation', why: `${outside} is not among the task's files (${list(files, 20)}). ${advice}` };
}

/** A file that the checkout leaves out looks new, and a change to it would replace what nobody has seen. */
export const outsideCheckout = ({ workspace }: WorkspaceScope, path: string): Denial | undefined =>
  workspace.base.leftOut.has(path) ? refused(`${path} exists, but outside the user's sparse checkout.`) : undefined;

/** Why a person is needed, if the task itself asks for the change to a git hook that has been denied. */
export function hookRequest({ store }: StoreScope, task: number, { isHook, why }: Denial): string | undefined {
  const { title, body } = store.tasks.get(task).spec;
  const isAsked = /\b(git|commit|push)[ -]hooks?\b|hooks\/|husky|lefthook|\b(pre-(commit|push)|commit-msg)\b/i.test(
    `${title} ${body}`,
  );
  return isHook && isAsked
    ? `${why} Hooks run with your rights, so make this change yourself, and accept the task.`
    : undefined;
}

const textOf = (state: FileState | undefined): string => (state && plainText(state.bytes)) ?? '';

/** Whether a change puts the mask where a secret was, also by way of deleting or moving the file first. */
export function writesMask(
  { store, secrets }: RunScope,
  key: AttemptKey,
  { path, before, after }: FileChange,
): boolean {
  if (!textOf(after).includes(MASK)) return false;
  const edits = store.edits.of(key);
  const first = edits.find((edit) => edit.path === path)?.before;
  return secrets.isMaskWritten(textOf(after), [before, first].map(textOf), () =>
    edits.map((edit) => textOf(edit.before)),
  );
}

export const maskRefusal = (path: string): string =>
  `In ${path}, ${MASK} stands for a secret. Such a line may be context in a diff, but cannot be copied or changed.`;
