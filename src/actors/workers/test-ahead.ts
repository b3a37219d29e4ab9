import { setTimeout as sleep } from 'node:timers/promises';
import type { taskEffects } from '../../../machines/task-setup.ts';
import type { AttemptKey } from '../../../machines/vocabulary.ts';
import { changeSetOf } from '../../patch/change-set.ts';
import type { FileState } from '../../patch/operations.ts';
import { replay } from '../../patch/replay.ts';
import { progressOf } from '../../persistence/progress.ts';
import type { Workers } from '../../temporal/workers.ts';
import { readState } from '../../workspace/files.ts';
import { statusOf } from '../../workspace/git/status.ts';
import { gateOf } from '../commands.ts';
import type { Actor, Scope } from '../scope.ts';
import { untilAborted } from '../sleep-until.ts';
import { headOf } from '../standing.ts';
import { parcelsOf } from './parcels.ts';

const LOOK_MS = 250;

/** The attempts that will have landed before this one's gate, if all goes well, and this one. */
function lineUpTo({ store }: Scope, { task }: AttemptKey): AttemptKey[] {
  const { queue } = progressOf(store.journal);
  return queue
    .slice(0, queue.indexOf(task) + 1)
    .flatMap((other) => store.attempts.of(other).slice(-1))
    .filter(({ rolledBackAtMs }) => rolledBackAtMs === null)
    .map(({ task, attempt }) => ({ task, attempt }));
}

/** The files as those attempts would leave them, or nothing if any would conflict. */
function likelyFiles({ root, store }: Scope, line: readonly AttemptKey[]): Map<string, FileState> | undefined {
  const files = new Map<string, FileState>();
  for (const change of line.flatMap((key) => changeSetOf(store.edits.of(key)))) {
    const state = files.has(change.path) ? (files.get(change.path) ?? null) : readState(root, change.path);
    const after = state === 'other' ? undefined : replay(change, state);
    if (after === undefined) return undefined;
    files.set(change.path, after);
  }
  return files;
}

/** Whether any of the files holds uncommitted work that no attempt in the line has put there. */
async function touchesUsersWork(
  { store, git }: Scope,
  line: readonly AttemptKey[],
  paths: string[],
  signal: AbortSignal,
): Promise<boolean> {
  if (!git || paths.length === 0) return false;
  const { uncommitted } = await statusOf(git, paths, signal);
  const written = line.filter((key) => !store.attempts.get(key).isApart).flatMap((key) => store.edits.pathsOf(key));
  return paths.some((path) => uncommitted.has(path) && !written.includes(path));
}

async function keepAhead(scope: Scope, workers: Workers, key: AttemptKey, signal: AbortSignal): Promise<never> {
  for (let foreseen = '', seenSeq = -1; ; await sleep(LOOK_MS, undefined, { signal })) {
    // The line changes only with a step, and every waiting task would otherwise read it again and again.
    const { seq } = scope.store.journal.latest();
    if (seq === seenSeq) continue;
    seenSeq = seq;
    const line = lineUpTo(scope, key);
    if (JSON.stringify(line) === foreseen) continue;
    foreseen = JSON.stringify(line);
    const files = likelyFiles(scope, line);
    const commands = gateOf(scope, key.task).map(({ command }) => ({ kind: 'test' as const, command, writes: [] }));
    const isFit = files && !(await touchesUsersWork(scope, line, [...files.keys()], signal));
    const tree = isFit && { files, head: await headOf(scope) };
    workers.expect(key.task, tree ? await parcelsOf(scope, workers, { key, tree, commands }, signal) : []);
  }
}

/**
 * Has the workers run a waiting task's gate on the tree that it will probably be judged on. A job's id comes from its
 * tree, so the gate finds this work only if the guess was right to the byte, and otherwise runs as if there were none.
 */
export const testAhead: Actor<typeof taskEffects.testAhead> = (scope, key, { signal }) =>
  scope.workers ? keepAhead(scope, scope.workers, key, signal) : untilAborted(signal);
