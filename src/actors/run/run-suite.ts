import type { runEffects } from '../../../machines/run-setup.ts';
import { shortNames } from '../../gate/ratchet.ts';
import type { Standing } from '../../gate/standing.ts';
import { bestOf, failuresIn, knownBy, namesOf } from '../../gate/trial.ts';
import type { Step } from '../../persistence/runtime.ts';
import { NO_ATTEMPT, type TestRun } from '../../persistence/tables/test-runs.ts';
import { oneLine } from '../../text/printable.ts';
import { ratchetedOf, suiteOf } from '../commands.ts';
import { describeRun } from '../gate/run-trial.ts';
import type { Actor, Scope } from '../scope.ts';
import { confirmTasks, headOf, isClear, keeping, trialOf } from '../standing.ts';
import { runTestCommand } from '../testing.ts';

const SANDBOX_SIGN = /Read-only file system|EROFS/;

/** With no suite, the tasks' own commands make one, provided that every task that was carried out has one. */
export function closingCommands(scope: Scope): string[] {
  if (suiteOf(scope).length > 0) return ratchetedOf(scope);
  const done = scope.store.tasks.all().filter(({ status }) => status === 'completed' || status === 'provisional');
  const own = done.flatMap(({ spec }) => spec.tests);
  const isUntested = done.some(({ spec, attempts }) => attempts > 0 && spec.kind === 'edit' && spec.tests.length === 0);
  return own.length === 0 || isUntested ? [] : [...new Set([...own, ...scope.settings.checks])];
}

/** Why a command is not green, in a few words. */
export function describeRed({ settings, store }: Scope, standing: Standing, run: TestRun): string {
  const failing = namesOf(failuresIn(standing, knownBy(settings.knownFailures)));
  const command = `\`${oneLine(run.command, 60)}\``;
  if (failing.length > 0 && run.exitCode !== null) return `${command} fails in ${shortNames(failing)}`;
  const debtors = [...new Set(standing.owed.map(({ task }) => store.tasks.get(task).number))];
  return standing.exitCode === 0
    ? `${command} does not run ${shortNames(standing.owed.map(({ name }) => name))}, owed by task ${debtors.join(', ')} until a person accepts it`
    : describeRun(run);
}

/** Runs commands on the project as it is, makes the results their standing, and gives those that are not green. */
async function takeStanding(
  scope: Scope,
  commands: readonly string[],
  isSecondTry: boolean,
  step: Step,
): Promise<{ standing: Standing; run: TestRun }[]> {
  const head = await headOf(scope);
  const red = [];
  for (const command of commands) {
    const first = isSecondTry ? scope.store.standings.get(command) : undefined;
    if (first && isClear(scope, first)) continue;
    const run = await runTestCommand(scope, NO_ATTEMPT, { runBy: 'gate', command }, step);
    const second = trialOf(scope, command, run);
    const { trial, flaky: tests } = first ? bestOf(first, second) : { trial: second, flaky: [] };
    const { standing, write } = keeping(scope, command, trial, { head });
    step.record(write);
    if (!isClear(scope, standing)) red.push({ standing, run });
    else if (first) step.record(() => scope.store.journal.log({ type: 'tests.flaky', command: run.command, tests }));
  }
  return red;
}

export const surveySuite: Actor<typeof runEffects.surveySuite> = async (scope, _, step) => {
  const { store, tester } = scope;
  const red = await takeStanding(scope, ratchetedOf(scope), false, step);
  const warnings = red.map(({ standing, run }) => {
    const advice =
      tester.sandbox && SANDBOX_SIGN.test(run.output)
        ? 'It may be the sandbox that keeps it from writing: see the setting "sandboxWritable", or pass --sandbox off.'
        : `Tasks are provisional until it is green${standing.results ? ', and must make it no worse' : '. As it names no tests, nothing shows whether they make it worse'}.`;
    return `The suite is red before the next task: ${describeRed(scope, standing, run)}. ${advice}`;
  });
  if (suiteOf(scope).length === 0)
    warnings.push(
      'There is no test command for the project yet. Tasks are provisional until one is found, and passes.',
    );
  step.record(() => {
    for (const message of warnings) store.journal.log({ type: 'warning', message });
    if (warnings.length === 0) confirmTasks(store);
  });
};

export const confirmSuite: Actor<typeof runEffects.confirmSuite> = async (scope, { isSecondTry }, step) => {
  const { store } = scope;
  const commands = closingCommands(scope);
  if (commands.length === 0) {
    const message = 'No task is left, but the project has no test command, so nothing shows that the work is done.';
    return { kind: 'untested', reason: { code: 'NO_TEST_COMMAND', message } };
  }
  if ((await takeStanding(scope, commands, isSecondTry, step)).length > 0) return { kind: 'red' };
  step.record(() => {
    confirmTasks(store);
    const repair = store.tasks.repair();
    if (repair && ['pending', 'failed'].includes(repair.status))
      store.tasks.setStatus(repair.key, 'skipped', { note: 'no longer needed, as the suite is green' });
  });
  return { kind: 'green' };
};
