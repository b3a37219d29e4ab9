import type { AttemptKey } from '../../../../machines/shared/vocabulary.ts';
import { isLockFile } from '../../../core/gate/setups.ts';
import { isSnapshot } from '../../../core/gate/snapshots.ts';
import { isGenerated } from '../../../core/gate/sources.ts';
import { isDatabase } from '../../../core/rules/litter.ts';
import type { TestRun } from '../../../persistence/run/tables/test-runs.ts';
import type { Step } from '../../../persistence/runtime/effects.ts';
import type { Change, Ran } from '../../../workspace/workspace.ts';
import type { WorkspaceScope } from '../scope.ts';
import { type Command, execute, recordRun } from './execute.ts';
import { dropWrites, type Kept, keepWrites } from './keep.ts';
import { gateOf, ratchetedOf } from './list.ts';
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
  const { store, git, workspace, workspaces } = scope;
  const { command } = order;
  // In place, the suite runs too often and too long for all that changes meanwhile to be taken for its work.
  const takesAll = keepsWrites && !(workspace.isInPlace && ratchetedOf(scope).includes(command));
  const sinceMs = Date.now();
  const ran =
    (mayReuse ? workspaces.takeResult(key, command) : undefined) ??
    (await execute(scope, key, { kind: 'test', ...order, takesAll }, step.signal));
  const run = recordRun(scope, key, runBy, ran, step);
  if (!keepsWrites) {
    dropWrites(scope, key, command, ran.changes, step);
    return { ...run, kept: [], denials: [], unwanted: [] };
  }

  // Tests that fail leave dumps and screenshots, which no baseline has shown to be litter.
  const hasFailed = ran.exitCode !== 0 && gateOf(scope, key.task).some((listed) => listed.command === command);
  const { files } = store.tasks.get(key.task).spec;
  // Outside git, nothing could bring back a file of the user's that a test has overwritten.
  const isAtRisk = ({ before }: Change): boolean =>
    !git && !isNamed && before !== null && (before === 'other' || !isGenerated(before));
  const isDump = ({ before }: Change): boolean => hasFailed && before === null && !workspace.isInPlace;
  const takes = (change: Change): boolean =>
    [isLockFile, isSnapshot].some((is) => is(change.path)) ||
    files.includes(change.path) ||
    (takesAll && !isDump(change) && !isAtRisk(change));
  const wanted = isNamed
    ? ran.changes.map(({ path }) => path).filter((path) => workspace.base.tracked.has(path) || isDatabase(path))
    : [];
  if (isNamed && ran.exitCode === 0) await noteRegenerations(scope, key, { commands: [command], sinceMs }, step);
  const writes = keepWrites(scope, key, { command, changes: ran.changes, wanted, takes }, step);
  const isReusable = runBy === 'sub-agent' && ran.exitCode === 0 && writes.kept.length + writes.unwanted.length === 0;
  if (isReusable) workspaces.noteResult(key, command, { ...ran, changes: [] });
  return { ...run, ...writes };
}
