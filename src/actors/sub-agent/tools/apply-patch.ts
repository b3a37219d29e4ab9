import { join } from 'node:path';
import { z } from 'zod';
import { isGenerated } from '../../../core/gate/file-kinds.ts';
import { isLockFile } from '../../../core/gate/setups.ts';
import type { FileChange } from '../../../core/patch/change-set.ts';
import { changeSetOf, type Edit, type FileHistory, keepsEveryLine } from '../../../core/patch/change-set.ts';
import { PatchError } from '../../../core/patch/hunk.ts';
import {
  applyOperation,
  type FileState,
  isSameState,
  type Operation,
  readOperations,
} from '../../../core/patch/operations.ts';
import { firstPathIn } from '../../../core/patch/parse.ts';
import { diffOfReplacement } from '../../../core/patch/replacement.ts';
import { isApproved } from '../../../core/plan/plan.ts';
import { isNamedBy, isWithin } from '../../../core/rules/paths.ts';
import { list } from '../../../core/text/wording.ts';
import { type Denial, refused } from '../../../workspace/files/access.ts';
import { MAX_FILE_BYTES, readState } from '../../../workspace/files/files.ts';
import { existingFolder, foldersAbove, realSpelling, statAt, statByName } from '../../../workspace/files/places.ts';
import { ignoredAmong } from '../../../workspace/git/status.ts';
import { rebased } from '../../attempt/rebase.ts';
import { userChangesReason } from '../../shared/ownership.ts';
import type { WorkspaceScope } from '../../shared/scope.ts';
import {
  hookRequest,
  maskRefusal,
  outOfScope,
  outsideCheckout,
  type ScopedChange,
  writesMask,
} from '../../shared/task-files.ts';
import { defineTool, refusal, type ToolAnswer, type ToolContext } from './tool.ts';

/** Whether files that the attempt has not touched yet hold work of the user's. Also gives the new ones that git ignores. */
async function claim({ scope, key, step }: ToolContext, files: Map<string, FileState>): Promise<ToolAnswer | string[]> {
  const { store, git, workspace } = scope;
  if (!git || files.size === 0) return [];
  const [absent] = [...files.keys()].flatMap((path) => outsideCheckout(scope, path) ?? []);
  if (absent) return refusal(absent);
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
async function edit(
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
    const { spec } = store.tasks.get(key.task);
    const isKept = isApproved(spec) && spec.files.includes(path);
    const advice =
      'The tests that judge your work will not see it. If they need it, change .gitignore or put it elsewhere.';
    descriptions.push(isKept ? message : `${message} ${advice}`);
    if (isKept) step.record(() => store.journal.log({ type: 'warning', message }));
  }
  return { text: descriptions.join('\n') };
}

/** OpenAI's models send a patch as `input`, with its paths inside. */
function withPath(args: unknown): unknown {
  const input = z.object({ input: z.string() }).safeParse(args).data?.input;
  return input === undefined ? args : { path: firstPathIn(input), diff: input, ...Object(args) };
}

const Args = z.preprocess(
  withPath,
  z.object({
    path: z.string().min(1),
    diff: z.string().nullish(),
    old_string: z.string().nullish(),
    new_string: z.string().nullish(),
    attempt: z.coerce.number().int().nullish(),
  }),
);

/** The old text is looked for in the file as the model is shown it, so that no secret can be guessed at. */
function diffIn(
  { path, diff, old_string: oldText, new_string: newText }: z.infer<typeof Args>,
  { access, secrets }: WorkspaceScope,
): string {
  if (diff?.trim() && (oldText || newText))
    throw new PatchError('Give a diff, or old_string and new_string, but not both.');
  if (diff?.trim() || !(oldText || newText)) return diff ?? '';
  if (typeof newText !== 'string') throw new PatchError('old_string needs a new_string, which may be empty.');
  const file = access.read(path);
  if ('denied' in file && oldText) throw new PatchError(file.why);
  const text = 'denied' in file ? '' : secrets.mask(file.text);
  return diffOfReplacement({ path, text, oldText: oldText ?? '', newText });
}

const pathsOf = ({ from, to }: Operation): string[] => [...new Set([from, to])].filter((path) => path !== null);

/** A file is edited under its real name. A new name may differ from another only in case if the disk tells them apart, or the other goes. */
function wrongCaseIn(root: string, operations: readonly Operation[]): Denial | undefined {
  const removed = operations.flatMap(({ from, to }) => (from === to ? [] : from));
  const isTakenForAnother = (path: string): boolean =>
    statAt(join(root, path)) !== undefined && !statByName(join(root, path));
  const isWrong = (path: string): boolean => {
    const real = realSpelling(root, path);
    if (real === path) return false;
    if (foldersAbove(path).some(isTakenForAnother)) return true;
    const isRead = operations.some(({ from }) => from === path);
    return isRead ? statAt(join(root, real)) !== undefined : isTakenForAnother(path) && !removed.includes(real);
  };
  const wrong = operations.flatMap(pathsOf).find(isWrong);
  return wrong === undefined
    ? undefined
    : refused(`${wrong} is in the wrong case. The real name is ${realSpelling(root, wrong)}.`);
}

/** Puts each path of the operations where it really leads. Of several denials, an unsafe one comes first. */
function resolve({ scope: { root, access } }: ToolContext, operations: readonly Operation[]): Operation[] | Denial {
  const denials: Denial[] = [];
  const real = (path: string | null): string | null => {
    const place = path === null ? { path } : access.toWrite(path);
    if ('denied' in place) denials.push(place);
    return 'denied' in place ? path : place.path;
  };
  const resolved = operations.map((operation) => ({
    ...operation,
    from: real(operation.from),
    to: real(operation.to),
  }));
  const denial = denials.find(({ denied }) => denied === 'unsafe') ?? denials[0] ?? wrongCaseIn(root, resolved);
  if (denial) return denial;
  const link = operations.find(
    ({ from, to }) => from !== null && from !== to && statAt(join(root, from))?.isSymbolicLink(),
  );
  if (link) return { denied: 'refused', why: `${link.from} is a link, which a diff cannot delete or rename.` };
  const paths = resolved.flatMap(pathsOf);
  const clash = paths.find((path) => paths.some((other) => other !== path && isWithin(other, path)));
  return clash ? { denied: 'refused', why: `${clash} cannot be both a file and a folder.` } : resolved;
}

function touchesOf(root: string, operation: Operation, histories: Map<string, FileHistory>): ScopedChange[] {
  const removesNothing =
    operation.from === operation.to && operation.hunks.every(({ lines }) => lines.every(({ sign }) => sign !== '-'));
  const isNew = (path: string): boolean =>
    histories.has(path) ? histories.get(path)?.before === null : !statAt(join(root, path));
  return pathsOf(operation).map((path) => ({ path, onlyAdds: removesNothing || isNew(path) }));
}

/** A task that itself asks for a change to a hook waits for a person, and does not halt the run. */
function denied({ scope, key }: ToolContext, denial: Denial): ToolAnswer {
  const detail = hookRequest(scope, key.task, denial);
  return { ...refusal(denial), ...(detail && { outcome: { kind: 'needsPerson', detail } }) };
}

async function plan(path: string, diff: string, context: ToolContext): Promise<ToolAnswer> {
  const {
    scope: { root, store, access, secrets },
    key,
  } = context;
  const target = access.toWrite(path);
  if ('denied' in target) return denied(context, target);
  const operations = resolve(context, readOperations(path, diff, target.path));
  if ('denied' in operations) return denied(context, operations);
  const histories = new Map(store.edits.of(key).map((history) => [history.path, history]));
  const violation = outOfScope(
    context.scope,
    key.task,
    operations.flatMap((operation) => touchesOf(root, operation, histories)),
  );
  if (violation) return refusal(violation);

  return edit(context, operations.flatMap(pathsOf), (files) =>
    operations.map((operation) =>
      applyOperation(files, operation, 0o666 & ~process.umask(), (line) => secrets.mask(line)),
    ),
  );
}

/** Makes an earlier attempt's change again, for the files at or below `path`, merged with what has changed since. */
async function takeOver(path: string, attempt: number, context: ToolContext): Promise<ToolAnswer> {
  const { scope, key, step } = context;
  const earlier = scope.store.attempts.numbered(key.task, attempt);
  const changes = earlier && earlier.attempt < key.attempt ? changeSetOf(scope.store.edits.of(earlier)) : [];
  const wanted = changes.filter((change) => isNamedBy([path], change.path));
  if (!earlier || wanted.length === 0)
    throw new PatchError(`No earlier attempt ${attempt} has changed anything at ${path}.`);
  const isAllowed = ({ path: one, before, after }: FileChange): boolean =>
    !('denied' in scope.access.toWrite(one)) &&
    (isLockFile(one) ||
      isGenerated(before ?? after) ||
      !outOfScope(scope, key.task, [
        { path: one, onlyAdds: keepsEveryLine(before, after), written: { path: one, before, after } },
      ]));
  const { files, conflicts } = await rebased(scope, wanted.filter(isAllowed));
  const left = [...conflicts, ...wanted.filter((change) => !isAllowed(change)).map((change) => change.path)];
  const note = left.length > 0 ? [`Left out, as it conflicts or may not be edited: ${list(left, 30)}.`] : [];
  if (files.length === 0) throw new PatchError(note[0] ?? 'The files have that change already.');
  const paths = files.map((file) => file.path);
  const answer = await edit(context, paths, (states) => {
    for (const file of files) states.set(file.path, file.after);
    return [`Took over attempt ${attempt}'s change to ${list(paths, 30)}.`, ...note];
  });
  if (!answer.isError && !answer.outcome) step.record(() => scope.store.regenerations.handOver(earlier, key));
  return answer;
}

/** Works out a diff's result and stores it. Whichever step next enters the workspace writes the files. */
export const applyPatch = defineTool({ name: 'apply_patch', schema: Args, subject: 'path' }, async (args, context) => {
  const { path, attempt } = args;
  const target = context.scope.access.toWrite(path);
  try {
    const diff = 'denied' in target ? (args.diff ?? '') : diffIn(args, context.scope);
    return await (attempt && diff.trim() === '' ? takeOver(path, attempt, context) : plan(path, diff, context));
  } catch (error) {
    if (!(error instanceof PatchError)) throw error;
    return { text: `Refused, and nothing was written. ${error.message}`, isError: true };
  }
});
