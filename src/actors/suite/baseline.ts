import type { suiteEffects } from '../../../machines/suite.ts';
import { oneLine } from '../../core/text/printable.ts';
import { duration } from '../../core/text/wording.ts';
import { describeWithheld } from '../../workspace/sandbox/advice.ts';
import {
  commandsWithBaseline,
  confirmTasks,
  hasGate,
  headCommitOf,
  isRequired,
  requiredOf,
} from '../shared/baseline.ts';
import { quickTestOf, ratchetedOf } from '../shared/commands/list.ts';
import { digestOfUserChanges } from '../shared/ownership.ts';
import type { Actor, CommandScope } from '../shared/scope.ts';
import { isWorkspaceUntried } from '../shared/trust.ts';
import { describeRed, redAmong, updateBaselines, withSuitesWorkspace } from './run-suite.ts';

export const takeBaseline: Actor<typeof suiteEffects.takeBaseline, CommandScope> = async (scope, _, step) => {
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

export const reportBaseline: Actor<typeof suiteEffects.reportBaseline, CommandScope> = (scope, _, step) => {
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
