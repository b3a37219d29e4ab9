import type { AttemptKey } from '../../../machines/vocabulary.ts';
import { isLockFile } from '../../gate/setups.ts';
import type { Step } from '../../persistence/runtime.ts';
import type { TestRun } from '../../persistence/tables/test-runs.ts';
import type { Change } from '../../workspace/workspace.ts';
import { gateOf, ratchetedOf } from '../commands.ts';
import type { Site } from '../scope.ts';
import { type Command, execute, type Ran, recordRun } from './execute.ts';
import { dropWrites, type Kept, keepWrites } from './keep.ts';

type Order = Pick<TestRun, 'runBy'> & Pick<Command, 'command' | 'files' | 'asksIfPristine'> & { keepsWrites: boolean };

/** Runs a command for an attempt, and stores it with what it has written. */
export async function runForAttempt(
  site: Site,
  key: AttemptKey,
  { runBy, keepsWrites, ...order }: Order,
  step: Step,
): Promise<TestRun & Ran & Kept> {
  const { store, workspace, workspaces } = site;
  const { command } = order;
  // In place, the suite runs too often and too long for all that changes meanwhile to be taken for its work.
  const takesAll = keepsWrites && !(workspace.isInPlace && ratchetedOf(site).includes(command));
  const ran =
    workspaces.takeSpeculated(key, command) ??
    (await execute(site, key, { kind: 'test', ...order, takesAll }, step.signal));
  const run = recordRun(site, key, runBy, ran, step);
  if (!keepsWrites) {
    dropWrites(site, key, command, ran.changes, step);
    return { ...run, kept: [], denials: [] };
  }

  // Tests that fail leave dumps and screenshots, which no baseline has shown to be litter.
  const hasFailed = ran.exitCode !== 0 && gateOf(site, key.task).some((listed) => listed.command === command);
  const { files } = store.tasks.get(key.task).spec;
  const takes = ({ path, before }: Change): boolean =>
    isLockFile(path) || files.includes(path) || (takesAll && !(hasFailed && before === null && !workspace.isInPlace));
  return { ...run, ...keepWrites(site, key, { command, changes: ran.changes, takes }, step) };
}
