// How the suite stands on the work that has landed, and whether a workspace is trusted to show that.

import type { AttemptKey } from '../../../machines/shared/keys.ts';
import type { Reason } from '../../../machines/shared/vocabulary.ts';
import { type CheckResult, type IsKnown, knownBy } from '../../core/gate/check-result.ts';
import { failsAsBefore } from '../../core/gate/old-failures.ts';
import { advance, type Baseline, isFullyGreen, type RedTask } from '../../core/gate/ratchet.ts';
import { environmentFaultIn } from '../../core/results/environment.ts';
import { passesOf, withSilentPackages } from '../../core/results/results.ts';
import { couldNotRun, lacksPythonRunner, NOT_FOUND } from '../../core/rules/commands.ts';
import { oneLine } from '../../core/text/printable.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { TestRun } from '../../persistence/run/tables/commands.ts';
import type { Tested } from '../../persistence/run/tables/gates.ts';
import { coversAny } from '../../workspace/exec/detect-tests.ts';
import { positionOf } from '../../workspace/git/status.ts';
import { gatesInPlace } from '../../workspace/in-place.ts';
import { buildChecksOf, deferredOf, isStated, quickTestOf, ratchetedOf, suiteOf } from '../commands/list.ts';
import type { CommandScope, RunScope } from './scope.ts';

/** Whether a command is a build script, or a suite that the run's own tasks have brought into the project. */
const isFound = (scope: RunScope, command: string): boolean =>
  !scope.run.suite.includes(command) && [...suiteOf(scope), ...buildChecksOf(scope)].includes(command);

/**
 * Whether a command must be green for the project to be. One that was only detected need not if it has never worked
 * here: a build script that has never passed, or a further suite whose tools are not installed and whose code the run
 * has left alone. Nor need a check that a ruling has left out. The quick command only stands in for the suite.
 */
export function isRequired(scope: RunScope, command: string, baseline = scope.store.baselines.get(command)): boolean {
  if (quickTestOf(scope).includes(command)) return false;
  if (baseline?.hasPassed) return true;
  if (baseline?.old?.verdict === 'leftOut') return false;
  const isFurther = !isStated(scope) && suiteOf(scope).indexOf(command) > 0;
  if (isFurther && couldNotRun(baseline?.exitCode ?? 0)) return coversAny(command, scope.store.edits.allPaths());
  return !buildChecksOf(scope).includes(command);
}

export const requiredOf = (scope: RunScope): string[] =>
  ratchetedOf(scope).filter((command) => isRequired(scope, command));

/** Whether anything shows that the project works: a suite, or for want of one a build that passes. */
export const hasGate = (scope: RunScope): boolean =>
  suiteOf(scope).length > 0 || buildChecksOf(scope).some((command) => isRequired(scope, command));

/** A test command that a model has written shows nothing by exiting 0, if its runner says that there were no tests. */
export function checkResultOf(
  scope: RunScope,
  command: string,
  { exitCode, output, ...run }: CheckResult & { output: string },
): CheckResult {
  if (lacksPythonRunner(output)) return { exitCode: NOT_FOUND, results: null };
  const results = withSilentPackages(scope.store.baselines.get(command)?.results, run.results, exitCode);
  const isEmpty =
    exitCode === 0 &&
    results !== null &&
    passesOf(results) === 0 &&
    isFound(scope, command) &&
    !buildChecksOf(scope).includes(command);
  return { exitCode: isEmpty ? 1 : exitCode, results };
}

/** A command that has never run is taken for red if it is new to the project, and must pass if it is new to the settings. */
export const baselineOf = (scope: RunScope, command: string): Baseline =>
  scope.store.baselines.get(command) ?? { exitCode: isFound(scope, command) ? 1 : 0, results: null, pending: [] };

/** The settings' known failures, and the old ones in files that neither landed work nor the attempt `key` has changed. */
export function knownIn({ store, settings }: Pick<RunScope, 'store' | 'settings'>, key?: AttemptKey): IsKnown {
  const [isListed, old] = [knownBy(settings.knownFailures), store.baselines.knownFailures()];
  if (old.length === 0) return isListed;
  const changed = new Set([...store.edits.landedPaths(), ...(key ? store.edits.pathsOf(key) : [])]);
  const counts = new Map<string, number>();
  for (const { name } of old.filter(({ files }) => !files.some((path) => changed.has(path))))
    counts.set(name, (counts.get(name) ?? 0) + 1);
  return (name, twins = 0) => twins < (counts.get(name) ?? 0) || isListed(name);
}

export const isBaselineGreen = (scope: RunScope, baseline: Baseline): boolean => isFullyGreen(baseline, knownIn(scope));

/** Why the run is to pause, if a command does worse than `before` with no change, and blames the machine for that. */
export function brokenEnvironment(
  before: CheckResult,
  now: CheckResult,
  run: Pick<TestRun, 'command' | 'exitCode' | 'output'>,
): Reason | undefined {
  const fault = failsAsBefore(before, now) ? undefined : environmentFaultIn(run);
  const message = `\`${oneLine(run.command, 60)}\` has begun to fail, and no attempt is the cause: ${fault}. No attempt is spent. Mend that, and resume.`;
  return fault === undefined ? undefined : { code: 'ENVIRONMENT_BROKEN', message };
}

export const headCommitOf = async ({ git }: Pick<CommandScope, 'git'>): Promise<string | null> =>
  git ? (await positionOf(git)).head : null;

/** The commands that need a baseline on `head`. A slow suite does not if it has one, or if the phase's end will bring one. */
export function commandsWithBaseline(scope: RunScope, head: string | null): string[] {
  const { baselines, attempts } = scope.store;
  const waiting = deferredOf(scope).filter((command) => {
    const taken = baselines.takenOn(command);
    return taken !== undefined && (taken.head === head || attempts.awaitingSuite().length > 0);
  });
  return ratchetedOf(scope).filter((command) => !waiting.includes(command));
}

/** Gives the write that makes a result the baseline of its command. */
export function nextBaseline(
  scope: RunScope,
  command: string,
  result: CheckResult,
  { redTask, ...tested }: Tested & { redTask?: RedTask },
): { baseline: Baseline; write: () => void } {
  // The quick command may choose its tests by what has changed, so one that it no longer runs has not gone.
  const results =
    result.results && quickTestOf(scope).includes(command)
      ? { ...result.results, passed: [], unnamedPasses: 0 }
      : result.results;
  const baseline = advance(scope.store.baselines.get(command), { ...result, results }, redTask);
  const origin = { isFound: isFound(scope, command), ...tested };
  return { baseline, write: () => scope.store.baselines.set(command, baseline, origin) };
}

/** The suite is green, so the tasks that were waiting for that are completed. */
export function confirmTasks({ tasks, attempts }: Store): void {
  attempts.noteSuiteRun();
  for (const key of tasks.unconfirmed())
    tasks.setStatus(key, 'completed', { note: 'confirmed by a later green suite' });
}

/** In the sandbox no test can read the checkout, and workers run the commands in clones of their own. */
export const isWorkspaceUntried = (scope: CommandScope): boolean =>
  !gatesInPlace(scope) &&
  !scope.tester.sandbox &&
  scope.settings.temporal === 'off' &&
  scope.store.run.get().trustedCommands?.join('\n') !== suiteOf(scope).join('\n');
