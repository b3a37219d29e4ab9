import { join } from 'node:path';
import { z } from 'zod';
import type { Edit, FileHistory } from '../../../core/patch/change-set.ts';
import { PatchError } from '../../../core/patch/hunk.ts';
import {
  applyOperation,
  type FileState,
  isSameState,
  type Operation,
  readOperations,
} from '../../../core/patch/operations.ts';
import { isWithin } from '../../../core/rules/paths.ts';
import { MASK } from '../../../core/rules/secrets.ts';
import type { Denial } from '../../../workspace/files/access.ts';
import { holds, MAX_FILE_BYTES, readState } from '../../../workspace/files/files.ts';
import { existingFolder, statAt } from '../../../workspace/files/places.ts';
import { ignoredAmong } from '../../../workspace/git/status.ts';
import { userChangesReason } from '../../shared/ownership.ts';
import { outOfScope, type ScopedChange } from '../../shared/task-files.ts';
import { defineTool, refusal, type ToolAnswer, type ToolContext } from './tool.ts';

const Args = z.object({ path: z.string().min(1), diff: z.string() });

const pathsOf = ({ from, to }: Operation): string[] => [...new Set([from, to])].filter((path) => path !== null);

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
  const denial = denials.find(({ denied }) => denied === 'unsafe') ?? denials[0];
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

/** Whether files that the attempt has not touched yet hold work of the user's. Also gives the new ones that git ignores. */
async function claim({ scope, key, step }: ToolContext, files: Map<string, FileState>): Promise<ToolAnswer | string[]> {
  const { store, git, workspace } = scope;
  if (workspace.isInPlace) await workspace.reset(store.edits.of(key), 'none', step.signal);
  if (!git || files.size === 0) return [];
  const { tracked, uncommitted } = workspace.base;
  const userChanges = scope.userChanges();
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

async function plan(path: string, diff: string, context: ToolContext): Promise<ToolAnswer> {
  const {
    scope: { root, store, access, secrets, workspace },
    key,
    step,
  } = context;
  const target = access.toWrite(path);
  if ('denied' in target) return refusal(target);
  const operations = resolve(context, readOperations(path, diff, target.path));
  if ('denied' in operations) return refusal(operations);
  const histories = new Map(store.edits.of(key).map((history) => [history.path, history]));
  const violation = outOfScope(
    context.scope,
    key.task,
    operations.flatMap((operation) => touchesOf(root, operation, histories)),
  );
  if (violation) return refusal(violation);

  const before = new Map<string, FileState>();
  for (const one of operations.flatMap(pathsOf)) {
    const [state, history] = [readState(root, one), histories.get(one)];
    if (state === 'other' || (history && !holds(state, history.after)))
      return { text: '', outcome: { kind: 'modifiedExternally' } };
    before.set(one, state);
  }
  const claimed = await claim(context, new Map([...before].filter(([one]) => !histories.has(one))));
  if (!Array.isArray(claimed)) return claimed;

  const after = new Map(before);
  const descriptions = operations.map((operation) => applyOperation(after, operation, 0o666 & ~process.umask()));
  const edits = [...before].flatMap(([one, old]): Edit[] => {
    const next = after.get(one) ?? null;
    if (next && next.bytes.length > MAX_FILE_BYTES)
      throw new PatchError(`${one} would grow past ${MAX_FILE_BYTES} bytes.`);
    const [was = '', is = ''] = [old, next].map((state) => state?.bytes.toString());
    if (is.split(MASK).length > was.split(MASK).length && secrets.mask(was) !== was)
      throw new PatchError(
        `In ${one}, ${MASK} stands for a secret. Leave those lines as they are, and do not copy them.`,
      );
    const folder = old ? '' : existingFolder(root, one);
    return isSameState(old, next) ? [] : [{ path: one, before: old, after: next, head: workspace.base.head, folder }];
  });
  if (edits.length === 0) throw new PatchError('The diff changes nothing.');
  for (const edit of edits) step.record(() => store.edits.add(key, edit));
  for (const one of claimed) {
    const message = `Git ignores ${one}, so it will not be in the task's commit.`;
    const isKept = store.tasks.get(key.task).spec.files.includes(one);
    const advice =
      'The tests that judge your work will not see it. If they need it, change .gitignore or put it elsewhere.';
    descriptions.push(isKept ? message : `${message} ${advice}`);
    if (isKept) step.record(() => store.journal.log({ type: 'warning', message }));
  }
  return { text: descriptions.join('\n') };
}

/** Works out what a diff does and stores that. Whichever step next enters the workspace writes the files. */
export const applyPatch = defineTool(
  { name: 'apply_patch', schema: Args, subject: 'path' },
  async ({ path, diff }, context) => {
    try {
      return await plan(path, diff, context);
    } catch (error) {
      if (!(error instanceof PatchError)) throw error;
      return { text: `Refused, and nothing was written. ${error.message}`, isError: true };
    }
  },
);
