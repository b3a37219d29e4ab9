// The suite on the last commit, and the repair task if it is red.

import type { suiteEffects } from '../../../machines/suite.ts';
import { failuresIn } from '../../core/gate/check-result.ts';
import { failsAsBefore, isOnlyOld } from '../../core/gate/old-failures.ts';
import { describeFailures } from '../../core/gate/ratchet.ts';
import { unplanned } from '../../core/plan/plan.ts';
import { environmentFaultIn } from '../../core/results/environment.ts';
import { failuresOf } from '../../core/text/excerpt.ts';
import { fenced, list } from '../../core/text/wording.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import { gatesInPlace } from '../../workspace/in-place.ts';
import { confirmTasks, hasGate, isBaselineGreen, knownIn, requiredOf } from '../shared/baseline.ts';
import { digestOfUserChanges, relevantUserChanges } from '../shared/ownership.ts';
import type { Actor, CommandScope, RunScope } from '../shared/scope.ts';
import { describeRed, redAmong, updateBaselines, withSuitesWorkspace } from './baseline.ts';
import { describeRegression, regressionIn, stillOpen } from './regression.ts';

/** With no suite, the tasks' own commands make one, provided that every task that was carried out has one. */
function closingCommands(scope: RunScope): string[] {
  if (hasGate(scope)) return requiredOf(scope);
  const done = scope.store.tasks.all().filter(({ status }) => status === 'completed' || status === 'provisional');
  const own = done.flatMap(({ spec }) => spec.tests);
  const isUntested = done.some(({ spec, attempts }) => attempts > 0 && spec.kind === 'edit' && spec.tests.length === 0);
  return own.length === 0 || isUntested ? [] : [...new Set([...own, ...scope.settings.checks])];
}

/** Whether the run's result is a commit, so that the user's uncommitted files are no part of it. Workers never see those. */
export const endsInACommit = ({
  git,
  settings,
  workers,
}: Pick<CommandScope, 'git' | 'settings' | 'workers'>): boolean => git !== undefined && settings.commit && !workers;

const confirmSuite: Actor<typeof suiteEffects.confirmSuite, CommandScope> = async (
  scope,
  { isSecondTry, withUncommittedWork, regression: earlier },
  step,
) => {
  const { store } = scope;
  const commands = closingCommands(scope);
  if (commands.length === 0) {
    const message = 'No task is left, but the project has no test command, so nothing shows that the work is done.';
    return { kind: 'untested', reason: { code: 'NO_TEST_COMMAND', message } };
  }
  const isBare = endsInACommit(scope) && !withUncommittedWork && !gatesInPlace(scope);
  return withSuitesWorkspace(scope, isBare ? 'bare' : 'all', step.signal, async (workspaceScope) => {
    const theirs = endsInACommit(scope) ? relevantUserChanges(workspaceScope) : [];
    const ran = await updateBaselines(
      workspaceScope,
      commands,
      { isSecondTry, isClosing: true, work: isBare ? '' : digestOfUserChanges(workspaceScope) },
      step,
    );
    const outOfRoom = ran.find(({ run }) => environmentFaultIn(run, ['disk']))?.broken;
    if (outOfRoom) return { kind: 'untested', reason: outOfRoom };
    const red = ran.filter(({ baseline }) => !isBaselineGreen(scope, baseline));
    const regression = isSecondTry ? stillOpen(scope, earlier, red) : regressionIn(scope, commands, red);
    const facts = {
      failsAsBefore: red.every(({ command, baseline }) => failsAsBefore(store.baselines.get(command), baseline)),
      hasUncommittedWork: isBare && theirs.length > 0,
    };
    if (red.length > 0) return { kind: 'red', regression, ...facts };
    step.record(() => {
      confirmTasks(store);
      store.run.set({ ...store.run.get(), passesOnlyWith: withUncommittedWork ? theirs : [] });
      const message = `The suite has run only in your checkout, with your uncommitted changes to ${list(theirs)}. Nothing shows that it passes without them.`;
      if (gatesInPlace(scope) && theirs.length > 0) store.journal.log({ type: 'warning', message });
      const repair = store.tasks.repair();
      if (repair && ['pending', 'failed'].includes(repair.status))
        store.tasks.setStatus(repair.key, 'skipped', { note: 'no longer needed, as the suite is green' });
    });
    return { kind: 'green' };
  });
};

const OUTPUT_CHARS = 8000;

/** A run has one repair task, which is opened again only if other tasks have been worked on since. None mends what the plan leaves alone. */
const findRepair: Actor<typeof suiteEffects.findRepair, RunScope> = (scope, { regression }, step) => {
  const { store } = scope;
  const commands = closingCommands(scope);
  const red = redAmong(scope, commands);
  const message = `${store.tasks.next() ? 'A phase has ended' : 'No task is left'}, but ${red.map((one) => describeRed(scope, one)).join('; ')}.`;
  const earlier = store.tasks.repair();
  const isFresh = !earlier || store.attempts.lastTask() !== earlier.key;
  const isDeclined = earlier?.status === 'skipped' && earlier.note === null;
  const isUnplanned = red.every(({ baseline }) => isOnlyOld(baseline) && baseline.old?.verdict === 'tooRed');
  if (isDeclined || isUnplanned || (!isFresh && !['pending', 'failed', 'in progress'].includes(earlier.status)))
    return { kind: 'noRepair', reason: { code: 'SUITE_RED', message } };

  const body = renderPrompt('repair', {
    cause: regression ? describeRegression(scope, regression) : '',
    commands: red.map(({ command, baseline, run }) => ({
      summary: describeRed(scope, { command, baseline, run }),
      failures: describeFailures(failuresIn(baseline, knownIn(scope))),
      pending: list(
        baseline.pending.map(({ name }) => name),
        50,
      ),
      output: fenced(failuresOf(run.output, OUTPUT_CHARS / red.length), 'text'),
    })),
  });
  const number = earlier?.number ?? store.tasks.size() + 1;
  const spec = unplanned({
    number,
    id: 'repair',
    title: 'Make the test suite pass',
    kind: 'repair',
    body,
    tests: hasGate(scope) ? [] : commands,
  });
  const task = earlier?.key ?? store.tasks.nextKey();
  step.record(() => {
    if (earlier) store.tasks.revise(task, spec, number);
    else store.tasks.add(spec, number);
    if (isFresh) store.tasks.grantAttempts(task);
    store.journal.log({ type: 'warning', message, isOfRedSuite: true });
  });
  const reason = isFresh ? undefined : earlier.reason;
  return {
    kind: 'repair',
    task,
    taskKind: 'repair',
    spent: isFresh ? 0 : earlier.spent,
    failedAttempts: earlier?.attempts ?? 0,
    ...(reason && { reason }),
  };
};

export const confirmationActors = { confirmSuite, findRepair };
