import type { Baseline } from '../../core/gate/baseline.ts';
import { bestOf, failuresIn, knownBy, namesOf } from '../../core/gate/check-result.ts';
import { shortNames } from '../../core/gate/ratchet.ts';
import { describeRun } from '../../core/results/describe.ts';
import { oneLine } from '../../core/text/printable.ts';
import { NO_ATTEMPT, type TestRun } from '../../persistence/run/tables/test-runs.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import type { Cleaning } from '../../workspace/workspace.ts';
import { checkResultOf, isBaselineGreen, nextBaseline } from '../shared/baseline.ts';
import { execute, recordRun } from '../shared/commands/execute.ts';
import { noteArtifacts } from '../shared/commands/written.ts';
import type { CommandScope, RunScope, WorkspaceScope } from '../shared/scope.ts';

export type Red = { baseline: Baseline; run: TestRun };

/** Why a command is not green, in a few words. */
export function describeRed({ settings, store }: RunScope, { baseline, run }: Red): string {
  const failing = namesOf(failuresIn(baseline, knownBy(settings.knownFailures)));
  const command = `\`${oneLine(run.command, 60)}\``;
  if (failing.length > 0 && run.exitCode !== null) return `${command} fails in ${shortNames(failing)}`;
  const debtors = [...new Set(baseline.owed.map(({ task }) => store.tasks.get(task).number))];
  return baseline.exitCode === 0
    ? `${command} does not run ${shortNames(baseline.owed.map(({ name }) => name))}, owed by task ${debtors.join(', ')} until a person accepts it`
    : describeRun(run);
}

/** Those of the commands that were not green when the suite last ran. */
export function redAmong(scope: RunScope, commands: readonly string[]): (Red & { command: string })[] {
  const { store, secrets } = scope;
  const runs = store.testRuns.of(NO_ATTEMPT);
  return commands.flatMap((command) => {
    const [baseline, run] = [
      store.baselines.get(command),
      runs.findLast((one) => one.command === secrets.mask(command)),
    ];
    return baseline && run && !isBaselineGreen(scope, baseline) ? [{ command, baseline, run }] : [];
  });
}

/** Lends `work` a workspace with no attempt in it. What it builds there stays. */
export async function withSuitesWorkspace<Result>(
  scope: CommandScope,
  cleaning: Cleaning,
  signal: AbortSignal,
  work: (workspaceScope: WorkspaceScope) => Promise<Result>,
): Promise<Result> {
  const { workspaces } = scope;
  try {
    return await work(await workspaces.isolate(scope, NO_ATTEMPT, [], cleaning, signal));
  } finally {
    // The closing run builds without the user's uncommitted files, so nothing is to be built on that.
    workspaces.release(NO_ATTEMPT, !signal.aborted && ['none', 'lastUse'].includes(cleaning));
  }
}

/** Runs commands, makes the results their baselines, and gives those that are not green. `work` is the digest of the user's. */
export async function updateBaselines(
  scope: WorkspaceScope,
  commands: readonly string[],
  { isSecondTry, work }: { isSecondTry: boolean; work: string },
  step: Step,
): Promise<(Red & { command: string })[]> {
  const { store, workspace } = scope;
  const red = [];
  for (const command of commands) {
    const first = isSecondTry ? store.baselines.get(command) : undefined;
    if (first && isBaselineGreen(scope, first)) continue;
    const ran = await execute(scope, NO_ATTEMPT, { kind: 'test', command }, step);
    const run = recordRun(scope, NO_ATTEMPT, 'gate', ran, step);
    noteArtifacts(scope, ran.changes, step);
    const second = checkResultOf(scope, command, run);
    const { result, flaky: tests } = first ? bestOf(first, second) : { result: second, flaky: [] };
    const { baseline, write } = nextBaseline(scope, command, result, { head: workspace.base.head, work });
    step.record(write);
    if (!isBaselineGreen(scope, baseline)) red.push({ command, baseline, run });
    else if (first) step.record(() => store.journal.log({ type: 'tests.flaky', command: run.command, tests }));
  }
  return red;
}
