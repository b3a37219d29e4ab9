// Which task has broken the suite, of those that have passed only a quick gate.

import { NO_ATTEMPT } from '../../../machines/shared/keys.ts';
import type { Regression, suiteEffects } from '../../../machines/suite.ts';
import { failuresIn, namesOf } from '../../core/gate/check-result.ts';
import type { Baseline } from '../../core/gate/ratchet.ts';
import { shortNames } from '../../core/gate/ratchet.ts';
import { combined, reversed } from '../../core/patch/change-set.ts';
import { oneLine } from '../../core/text/printable.ts';
import { list } from '../../core/text/wording.ts';
import { gatesInPlace } from '../../workspace/in-place.ts';
import { execute } from '../commands/execute.ts';
import { isBaselineGreen, knownIn } from '../shared/baseline.ts';
import type { Actor, CommandScope, RunScope } from '../shared/scope.ts';

const TRACKED_TESTS = 20;

type Result = { command: string; baseline: Baseline };

const failingIn = (scope: RunScope, result: Pick<Baseline, 'exitCode' | 'results'>): string[] =>
  namesOf(failuresIn(result, knownIn(scope)));

/** What is worse among `red` than the stored baselines say, which are still those from before the phase. */
export function regressionIn(
  scope: CommandScope,
  commands: readonly string[],
  red: readonly Result[],
): Regression | null {
  const { attempts, baselines, edits } = scope.store;
  const suspects = attempts.awaitingSuite().filter((key) => edits.pathsOf(key).length > 0);
  const wasGreen = (command: string): boolean => {
    const before = baselines.get(command);
    return before !== undefined && isBaselineGreen(scope, before);
  };
  for (const { command, baseline } of suspects.length > 0 ? red : []) {
    const before = baselines.get(command);
    const known = new Set(before && failingIn(scope, before));
    const tests = failingIn(scope, baseline)
      .filter((name) => !known.has(name))
      .slice(0, TRACKED_TESTS);
    if (wasGreen(command) || (before && tests.length > 0))
      return { command, tests, wasGreen: commands.every(wasGreen), suspects, mayBisect: !gatesInPlace(scope) };
  }
  return null;
}

/** What is left of a regression after a second try. */
export function stillOpen(scope: RunScope, regression: Regression | null, red: readonly Result[]): Regression | null {
  const now = red.find(({ command }) => command === regression?.command);
  if (!regression || !now) return null;
  const tests = failingIn(scope, now.baseline).filter((name) => regression.tests.includes(name));
  return tests.length > 0 || regression.wasGreen ? { ...regression, tests } : null;
}

const testWithout: Actor<typeof suiteEffects.testWithout, CommandScope> = async (
  scope,
  { regression: { command, tests, suspects }, from },
  step,
) => {
  const { store, workspaces } = scope;
  const landed = store.attempts.awaitingSuite();
  const later = landed.slice(landed.findIndex(({ task }) => task === suspects[from]?.task));
  const files = combined(later.flatMap((key) => store.edits.of(key))).map(reversed);
  try {
    const workspaceScope = await workspaces.isolate(scope, NO_ATTEMPT, files, 'lastUse', step.signal);
    const ran = await execute(workspaceScope, NO_ATTEMPT, { kind: 'test', command, files }, step);
    const fails = tests.length > 0 ? failingIn(scope, ran).some((name) => tests.includes(name)) : ran.exitCode !== 0;
    return { kind: fails ? 'fails' : 'passes' };
  } finally {
    workspaces.release(NO_ATTEMPT);
  }
};

export function describeRegression({ store, secrets }: RunScope, { command, tests, suspects }: Regression): string {
  const names = suspects
    .map(({ task }) => store.tasks.get(task))
    .map(({ number, title }) => `${number} (${oneLine(title, 60)})`);
  const who = `${names.length > 1 ? 'One of tasks' : 'Task'} ${list(names, 10)}`;
  return secrets.mask(`${who} broke ${tests.length > 0 ? `${shortNames(tests)} in ` : ''}\`${oneLine(command, 60)}\`.`);
}

const reportRegression: Actor<typeof suiteEffects.reportRegression, RunScope> = (scope, { regression }, step) => {
  const { attempts, journal } = scope.store;
  step.record(() => {
    attempts.noteSuiteRun();
    if (regression)
      journal.log({ type: 'warning', message: describeRegression(scope, regression), isOfRedSuite: true });
  });
};

export const regressionActors = { testWithout, reportRegression };
