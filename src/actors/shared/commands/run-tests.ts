import type { AttemptKey } from '../../../../machines/shared/vocabulary.ts';
import type { TestRun } from '../../../persistence/run/tables/test-runs.ts';
import type { Step } from '../../../persistence/runtime/effects.ts';
import type { Ran } from '../../../workspace/workspace.ts';
import type { WorkspaceScope } from '../scope.ts';
import { dropWrites, type Kept, keepWrites, NOTHING_KEPT } from './admit.ts';
import { type Command, execute, recordRun } from './execute.ts';
import { noteRegenerations } from './regenerations.ts';

type Order = Pick<TestRun, 'runBy'> &
  Pick<Command, 'command' | 'files' | 'asksIfPristine'> & {
    keepsWrites: boolean;
    /** Set if an earlier run on exactly these files will do. */
    mayReuse?: boolean;
    /** Set for a command that the plan names, and that is none of the gate's. What it writes is meant. */
    isNamed?: boolean;
  };

/** Runs a command for an attempt, and stores it with what it has written. */
export async function runForAttempt(
  scope: WorkspaceScope,
  key: AttemptKey,
  { runBy, keepsWrites, isNamed = false, mayReuse = false, ...order }: Order,
  step: Step,
): Promise<TestRun & Ran & Kept> {
  const { store, workspaces } = scope;
  const [{ command }, claims, sinceMs] = [order, store.tasks.get(key.task).spec.files, Date.now()];
  const ran =
    (mayReuse ? workspaces.takeResult(key, command) : undefined) ??
    (await execute(scope, key, { kind: isNamed ? 'tool' : 'test', claims, ...order }, step));
  const run = recordRun(scope, key, runBy, ran, step);
  if (!keepsWrites) {
    dropWrites(scope, ran.changes);
    return { ...run, ...NOTHING_KEPT };
  }
  if (isNamed && ran.exitCode === 0) await noteRegenerations(scope, key, { commands: [command], sinceMs }, step);
  const writer = isNamed ? 'tool' : ran.exitCode === 0 ? 'test' : 'failingTest';
  const writes = keepWrites(scope, key, { changes: ran.changes, writer }, step);
  const isReusable = runBy === 'sub-agent' && ran.exitCode === 0 && writes.kept.length + writes.unwanted.length === 0;
  if (isReusable) workspaces.noteResult(key, command, { ...ran, changes: [] });
  return { ...run, ...writes };
}
