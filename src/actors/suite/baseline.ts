// The suite runs with no attempt, and its results become the baselines.

import { NO_ATTEMPT } from '../../../machines/shared/keys.ts';
import type { Reason } from '../../../machines/shared/vocabulary.ts';
import type { suiteEffects } from '../../../machines/suite.ts';
import { bestOf, failuresIn, knownBy, namesOf } from '../../core/gate/check-result.ts';
import { oldFailuresOf } from '../../core/gate/old-failures.ts';
import type { Baseline } from '../../core/gate/ratchet.ts';
import { shortNames } from '../../core/gate/ratchet.ts';
import { describeRun } from '../../core/results/describe.ts';
import { environmentFaultIn } from '../../core/results/environment.ts';
import { totalOf } from '../../core/results/results.ts';
import { isTestFile } from '../../core/rules/paths.ts';
import { oneLine } from '../../core/text/printable.ts';
import { count, duration } from '../../core/text/wording.ts';
import type { TestRun } from '../../persistence/run/tables/commands.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import { readText } from '../../workspace/files/files.ts';
import { listFiles } from '../../workspace/files/listing.ts';
import { describeWithheld } from '../../workspace/sandbox/advice.ts';
import type { Cleaning } from '../../workspace/workspace.ts';
import { execute, recordRun } from '../commands/execute.ts';
import { quickTestOf, ratchetedOf } from '../commands/list.ts';
import { noteArtifacts } from '../commands/written.ts';
import {
  brokenEnvironment,
  checkResultOf,
  commandsWithBaseline,
  confirmTasks,
  hasGate,
  headCommitOf,
  isBaselineGreen,
  isRequired,
  isWorkspaceUntried,
  knownIn,
  nextBaseline,
  requiredOf,
} from '../shared/baseline.ts';
import { digestOfUserChanges } from '../shared/ownership.ts';
import type { Actor, CommandScope, Delegation, Retrieval, RunScope, WorkspaceScope } from '../shared/scope.ts';

const MAX_SEARCHED_FILES = 5000;

/** How one command of the suite stands, and its last run. */
export type Suite = { command: string; baseline: Baseline; run: TestRun };

/** Why a command is not green, in a few words. */
export function describeRed(scope: RunScope, { baseline, run }: Suite): string {
  const failing = namesOf(failuresIn(baseline, knownIn(scope)));
  const command = `\`${oneLine(run.command, 60)}\``;
  if (failing.length > 0 && run.exitCode !== null) return `${command} fails in ${shortNames(failing)}`;
  const redTasks = [...new Set(baseline.pending.map(({ task }) => scope.store.tasks.get(task).number))];
  return baseline.exitCode === 0
    ? `${command} does not run ${shortNames(baseline.pending.map(({ name }) => name))}, pending from task ${redTasks.join(', ')} until a person accepts it`
    : describeRun(run);
}

export function lastRunsOf({ store, secrets }: RunScope, commands: readonly string[]): Suite[] {
  const runs = store.testRuns.of(NO_ATTEMPT);
  return commands.flatMap((command) => {
    const [baseline, run] = [
      store.baselines.get(command),
      runs.findLast((one) => one.command === secrets.mask(command)),
    ];
    return baseline && run ? [{ command, baseline, run }] : [];
  });
}

/** Those of the commands that were not green when the suite last ran. */
export const redAmong = (scope: RunScope, commands: readonly string[]): Suite[] =>
  lastRunsOf(scope, commands).filter(({ baseline }) => !isBaselineGreen(scope, baseline));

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

/** Runs commands, and makes the results their baselines. A second try is only for the red ones. `work` is the digest of the user's. */
export async function updateBaselines(
  scope: WorkspaceScope,
  commands: readonly string[],
  { isSecondTry, work, isClosing = false }: { isSecondTry: boolean; work: string; isClosing?: boolean },
  step: Step,
): Promise<(Suite & { broken: Reason | undefined })[]> {
  const { store, workspace } = scope;
  const all = [];
  for (const command of commands) {
    const first = isSecondTry ? store.baselines.get(command) : undefined;
    if (first && isBaselineGreen(scope, first)) continue;
    const ran = await execute(scope, NO_ATTEMPT, { kind: 'test', command }, step);
    const run = recordRun(scope, NO_ATTEMPT, 'gate', ran, step);
    noteArtifacts(scope, ran.changes, step);
    const second = checkResultOf(scope, command, run);
    const { result, flaky: tests } = first ? bestOf(first, second) : { result: second, flaky: [] };
    const { baseline, write } = nextBaseline(scope, command, result, { head: workspace.base.head, work });
    const [before, taken] = [store.baselines.get(command), store.baselines.takenOn(command)];
    const broken = before && isRequired(scope, command) ? brokenEnvironment(before, result, run) : undefined;
    // The machine's fault is no baseline. With room on the disk, it may be the code's if that is other, or is built afresh.
    const isSameCode = !isClosing && taken?.head === workspace.base.head && taken.work === work;
    if (!broken || !(isSameCode || environmentFaultIn(run, ['disk']))) step.record(write);
    all.push({ command, baseline, run, broken });
    if (first && isBaselineGreen(scope, baseline))
      step.record(() => store.journal.log({ type: 'tests.flaky', command: run.command, tests }));
  }
  return all;
}

/** What the engine keeps from tests that end with `output`, and the setting for each. */
export function withheldFrom({ tester, workers, secrets, settings }: CommandScope, { output }: TestRun): string {
  if (workers) return "It ran on a worker, which has its own variables: this machine's do not travel.";
  return describeWithheld(tester.sandbox, secrets.keyVariables(settings.passEnv), output);
}

/** Notes what is red before anything has landed, and gives a warning for the tests that are skipped then. */
async function noteStart(scope: WorkspaceScope, ran: readonly Suite[], step: Step): Promise<void> {
  const { root, git, store, settings } = scope;
  const red = ran.filter(
    ({ command, baseline }) =>
      isRequired(scope, command, baseline) && baseline.exitCode !== null && !isBaselineGreen(scope, baseline),
  );
  const paths = red.length > 0 ? await listFiles(root, git, step.signal) : [];
  // Rust keeps its tests beside the code.
  const files = paths
    .filter((path) => isTestFile(path) || path.endsWith('.rs'))
    .slice(0, MAX_SEARCHED_FILES)
    .map((path) => ({ path, text: readText(root, path) ?? '' }));
  for (const { command, baseline } of red) {
    const old = oldFailuresOf(failuresIn(baseline, knownBy(settings.knownFailures)), files);
    step.record(() => store.baselines.noteOld(command, old));
  }
  for (const { command, baseline, run } of ran) {
    const names = baseline.results?.skipped ?? [];
    // pytest and nextest only count them.
    const skipped = Math.max(
      names.length,
      totalOf(run.output.split('\n'), /\b(\d+) skipped(?=.* in [\d.]+s|(?<= tests? run: .*))/),
    );
    if (skipped === 0 || store.baselines.get(command) || quickTestOf(scope).includes(command)) continue;
    const message = `\`${oneLine(run.command, 60)}\` skips ${count(skipped, 'test')} from the start${names.length > 0 ? `: ${shortNames(names)}` : ''}. ${withheldFrom(scope, run)}`;
    step.record(() => store.journal.log({ type: 'warning', message: message.trim() }));
  }
}

const takeBaseline: Actor<typeof suiteEffects.takeBaseline, CommandScope & Retrieval & Delegation> = async (
  scope,
  _,
  step,
) => {
  const commands = commandsWithBaseline(scope, await headCommitOf(scope));
  const hadTimedOut = commands.some((command) => scope.store.baselines.get(command)?.exitCode === null);
  const ran = await withSuitesWorkspace(scope, 'lastUse', step.signal, async (workspaceScope) => {
    const work = digestOfUserChanges(workspaceScope);
    if (!scope.agent) scope.retriever.prepare();
    const all = await updateBaselines(workspaceScope, commands, { isSecondTry: false, work }, step);
    if (scope.store.attempts.passedSince(0).length === 0) await noteStart(workspaceScope, all, step);
    return all;
  });
  const facts = { isWorkspaceUntried: isWorkspaceUntried(scope) };
  const slow = ran.find(({ command, baseline }) => baseline.exitCode === null && isRequired(scope, command, baseline));
  const broken = ran.find((one) => one.broken)?.broken;
  if (broken) return { kind: 'broken', isFirstTime: true, reason: broken, ...facts };
  if (!slow) return { kind: 'taken', ...facts };
  const message = `\`${oneLine(slow.run.command, 60)}\` did not finish in ${duration(scope.settings.testTimeout * 1000)} with no change, so no task could pass it. Resume with a higher --test-timeout, or as it is if a task is to mend that.`;
  return { kind: 'broken', isFirstTime: !hadTimedOut, reason: { code: 'SUITE_TIMED_OUT', message }, ...facts };
};

const reportBaseline: Actor<typeof suiteEffects.reportBaseline, CommandScope> = (scope, _, step) => {
  const { store } = scope;
  const warnings = redAmong(scope, requiredOf(scope)).map((red) => {
    const advice = `Tasks are provisional until it is green${red.baseline.results ? ', and must make it no worse' : '. As it names no tests, nothing shows whether they make it worse'}.`;
    return `The suite is red before the next task: ${describeRed(scope, red)}. ${advice} ${withheldFrom(scope, red.run)}`.trim();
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
        message: `${describeRed(scope, red)}. Until it has passed, tasks need only make it no worse.`,
      });
    if (warnings.length === 0 && store.attempts.awaitingSuite().length === 0) confirmTasks(store);
  });
};

export const baselineActors = { takeBaseline, reportBaseline };
