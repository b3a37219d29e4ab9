import { shortNames } from '../../core/gate/ratchet.ts';
import type { Standing } from '../../core/gate/standing.ts';
import { bestOf, failuresIn, knownBy, namesOf } from '../../core/gate/trial.ts';
import { describeRun } from '../../core/results/describe.ts';
import { oneLine } from '../../core/text/printable.ts';
import { NO_ATTEMPT, type TestRun } from '../../persistence/run/tables/test-runs.ts';
import type { Step } from '../../persistence/runtime/runtime.ts';
import type { Cleaning } from '../../workspace/workspace.ts';
import { execute, recordRun } from '../shared/commands/execute.ts';
import { warnOfStrays } from '../shared/commands/keep.ts';
import { noteLitter } from '../shared/commands/litter.ts';
import type { Scope, Site } from '../shared/scope.ts';
import { isClear, keeping, trialOf } from '../shared/standing.ts';
import { suiteRunsInPlace } from '../shared/trust.ts';

export type Red = { standing: Standing; run: TestRun };

/** Why a command is not green, in a few words. */
export function describeRed({ settings, store }: Scope, { standing, run }: Red): string {
  const failing = namesOf(failuresIn(standing, knownBy(settings.knownFailures)));
  const command = `\`${oneLine(run.command, 60)}\``;
  if (failing.length > 0 && run.exitCode !== null) return `${command} fails in ${shortNames(failing)}`;
  const debtors = [...new Set(standing.owed.map(({ task }) => store.tasks.get(task).number))];
  return standing.exitCode === 0
    ? `${command} does not run ${shortNames(standing.owed.map(({ name }) => name))}, owed by task ${debtors.join(', ')} until a person accepts it`
    : describeRun(run);
}

/** Those of the commands that were not green when the suite last ran. */
export function redAmong(scope: Scope, commands: readonly string[]): (Red & { command: string })[] {
  const { store, secrets } = scope;
  const runs = store.testRuns.of(NO_ATTEMPT);
  return commands.flatMap((command) => {
    const [standing, run] = [
      store.standings.get(command),
      runs.findLast((one) => one.command === secrets.mask(command)),
    ];
    return standing && run && !isClear(scope, standing) ? [{ command, standing, run }] : [];
  });
}

/** Lends `work` a workspace with no attempt in it, of the kind that the suite runs in. What it builds there stays. */
export async function withSuitesWorkspace<Result>(
  scope: Scope,
  cleaning: Cleaning,
  signal: AbortSignal,
  work: (site: Site) => Promise<Result>,
): Promise<Result> {
  const { workspaces } = scope;
  try {
    return await work(
      suiteRunsInPlace(scope)
        ? await workspaces.inPlace(scope, [], signal)
        : await workspaces.isolate(scope, NO_ATTEMPT, [], cleaning, signal),
    );
  } finally {
    // The closing run builds without the user's uncommitted files, so nothing is to be built on that.
    workspaces.release(NO_ATTEMPT, !signal.aborted && ['none', 'lastUse'].includes(cleaning));
  }
}

/** Runs commands, makes the results their standing, and gives those that are not green. `work` is the digest of the user's. */
export async function takeStanding(
  site: Site,
  commands: readonly string[],
  { isSecondTry, work }: { isSecondTry: boolean; work: string },
  step: Step,
): Promise<Red[]> {
  const { store, workspace } = site;
  const red = [];
  for (const command of commands) {
    const first = isSecondTry ? store.standings.get(command) : undefined;
    if (first && isClear(site, first)) continue;
    const ran = await execute(site, NO_ATTEMPT, { kind: 'test', command }, step.signal);
    const run = recordRun(site, NO_ATTEMPT, 'gate', ran, step);
    noteLitter(site, ran.changes, step);
    if (workspace.isInPlace)
      warnOfStrays(
        site,
        command,
        ran.changes.map(({ path }) => path),
        step,
      );
    const second = trialOf(site, command, run);
    const { trial, flaky: tests } = first ? bestOf(first, second) : { trial: second, flaky: [] };
    const { standing, write } = keeping(site, command, trial, { head: workspace.base.head, work });
    step.record(write);
    if (!isClear(site, standing)) red.push({ standing, run });
    else if (first) step.record(() => store.journal.log({ type: 'tests.flaky', command: run.command, tests }));
  }
  return red;
}
