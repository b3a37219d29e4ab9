// The suite runs with no attempt, and its results become the baselines.

import type { suiteEffects } from '../../../machines/suite.ts';
import { bestOf, failuresIn, knownBy, namesOf } from '../../core/gate/check-result.ts';
import type { Baseline } from '../../core/gate/ratchet.ts';
import { shortNames } from '../../core/gate/ratchet.ts';
import { describeRun } from '../../core/results/describe.ts';
import { oneLine } from '../../core/text/printable.ts';
import { duration } from '../../core/text/wording.ts';
import { NO_ATTEMPT, type TestRun } from '../../persistence/run/tables/commands.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import { describeWithheld } from '../../workspace/sandbox/advice.ts';
import type { Cleaning } from '../../workspace/workspace.ts';
import { execute, recordRun } from '../commands/execute.ts';
import { quickTestOf, ratchetedOf } from '../commands/list.ts';
import { noteArtifacts } from '../commands/written.ts';
import {
  checkResultOf,
  commandsWithBaseline,
  confirmTasks,
  hasGate,
  headCommitOf,
  isBaselineGreen,
  isRequired,
  isWorkspaceUntried,
  nextBaseline,
  requiredOf,
} from '../shared/baseline.ts';
import { digestOfUserChanges } from '../shared/ownership.ts';
import type { Actor, CommandScope, RunScope, WorkspaceScope } from '../shared/scope.ts';

type Red = { baseline: Baseline; run: TestRun };

/** Why a command is not green, in a few words. */
export function describeRed({ settings, store }: RunScope, { baseline, run }: Red): string {
  const failing = namesOf(failuresIn(baseline, knownBy(settings.knownFailures)));
  const command = `\`${oneLine(run.command, 60)}\``;
  if (failing.length > 0 && run.exitCode !== null) return `${command} fails in ${shortNames(failing)}`;
  const redTasks = [...new Set(baseline.pending.map(({ task }) => store.tasks.get(task).number))];
  return baseline.exitCode === 0
    ? `${command} does not run ${shortNames(baseline.pending.map(({ name }) => name))}, pending from task ${redTasks.join(', ')} until a person accepts it`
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

const takeBaseline: Actor<typeof suiteEffects.takeBaseline, CommandScope> = async (scope, _, step) => {
  const commands = commandsWithBaseline(scope, await headCommitOf(scope));
  const hadTimedOut = commands.some((command) => scope.store.baselines.get(command)?.exitCode === null);
  const all = await withSuitesWorkspace(scope, 'lastUse', step.signal, (workspaceScope) =>
    updateBaselines(workspaceScope, commands, { isSecondTry: false, work: digestOfUserChanges(workspaceScope) }, step),
  );
  const red = all.filter(({ command, baseline }) => isRequired(scope, command, baseline));
  const facts = { isWorkspaceUntried: isWorkspaceUntried(scope) };
  const slow = red.find(({ run }) => run.exitCode === null)?.run.command;
  if (slow === undefined) return { kind: red.length > 0 ? 'red' : 'green', ...facts };
  const message = `\`${oneLine(slow, 60)}\` did not finish in ${duration(scope.settings.testTimeout * 1000)} with no change, so no task could pass it. Resume with a higher --test-timeout, or as it is if a task is to mend that.`;
  return { kind: 'timedOut', isFirstTime: !hadTimedOut, reason: { code: 'SUITE_TIMED_OUT', message }, ...facts };
};

const reportBaseline: Actor<typeof suiteEffects.reportBaseline, CommandScope> = (scope, _, step) => {
  const { store, tester, workers } = scope;
  const warnings = redAmong(scope, requiredOf(scope)).map((red) => {
    const withheld = tester.sandbox && !workers ? ` ${describeWithheld(tester.sandbox, red.run.output)}` : '';
    const advice = `Tasks are provisional until it is green${red.baseline.results ? ', and must make it no worse' : '. As it names no tests, nothing shows whether they make it worse'}.`;
    return `The suite is red before the next task: ${describeRed(scope, red)}. ${advice}${withheld}`;
  });
  const unused = redAmong(scope, ratchetedOf(scope)).filter(
    ({ command }) => !isRequired(scope, command) && !quickTestOf(scope).includes(command),
  );
  if (!hasGate(scope))
    warnings.push(
      'There is no test command for the project yet. Tasks are provisional until one is found, and passes.',
    );
  step.record(() => {
    for (const message of warnings) store.journal.log({ type: 'warning', message, isOfRedSuite: true });
    for (const red of unused)
      store.journal.log({
        type: 'warning',
        message: `${describeRed(scope, red)}. Tasks are not held to it until it has passed.`,
      });
    if (warnings.length === 0 && store.attempts.awaitingSuite().length === 0) confirmTasks(store);
  });
};

export const baselineActors = { takeBaseline, reportBaseline };
