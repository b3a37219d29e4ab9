import { advance, type Baseline, type Debtor } from '../../core/gate/baseline.ts';
import { type CheckResult, isGreen, knownBy } from '../../core/gate/check-result.ts';
import { passesOf } from '../../core/results/results.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Tested } from '../../persistence/run/tables/gates.ts';
import { positionOf } from '../../workspace/git/status.ts';
import { suiteOf } from './commands/list.ts';
import type { CommandScope, RunScope } from './scope.ts';

/** Whether a command is one that the run's own tasks have brought into the project. */
export const isFound = (scope: RunScope, command: string): boolean =>
  scope.run.suite.length === 0 && suiteOf(scope).includes(command);

/** A test command that a model has written shows nothing by exiting 0, if its runner says that there were no tests. */
export function checkResultOf(scope: RunScope, command: string, { exitCode, results }: CheckResult): CheckResult {
  const isEmpty = exitCode === 0 && results !== null && passesOf(results) === 0 && isFound(scope, command);
  return { exitCode: isEmpty ? 1 : exitCode, results };
}

/** A command that has never run is taken for red if it is new to the project, and must pass if it is new to the settings. */
export const baselineOf = (scope: RunScope, command: string): Baseline =>
  scope.store.baselines.get(command) ?? { exitCode: isFound(scope, command) ? 1 : 0, results: null, owed: [] };

export const isBaselineGreen = ({ settings }: RunScope, baseline: Baseline): boolean =>
  baseline.owed.length === 0 && isGreen(baseline, knownBy(settings.knownFailures));

export const headCommitOf = async ({ git }: Pick<CommandScope, 'git'>): Promise<string | null> =>
  git ? (await positionOf(git)).head : null;

/** Gives the write that makes a result the baseline of its command. */
export function nextBaseline(
  scope: RunScope,
  command: string,
  result: CheckResult,
  { debtor, ...tested }: Tested & { debtor?: Debtor },
): { baseline: Baseline; write: () => void } {
  const baseline = advance(scope.store.baselines.get(command), result, debtor);
  const origin = { isFound: isFound(scope, command), ...tested };
  return { baseline, write: () => scope.store.baselines.set(command, baseline, origin) };
}

/** The suite is green, so the tasks that were waiting for that are completed. */
export function confirmTasks({ tasks }: Store): void {
  for (const key of tasks.unconfirmed())
    tasks.setStatus(key, 'completed', { note: 'confirmed by a later green suite' });
}
