import type { suiteEffects } from '../../../machines/suite.ts';
import { failuresIn, knownBy } from '../../core/gate/check-result.ts';
import { unplanned } from '../../core/plan/plan.ts';
import { failuresOf } from '../../core/text/excerpt.ts';
import { fenced, list } from '../../core/text/wording.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import { describeFailures } from '../gate/rules.ts';
import { hasGate } from '../shared/baseline.ts';
import type { Actor, RunScope } from '../shared/scope.ts';
import { closingCommands } from './confirm.ts';
import { describeRegression } from './regression.ts';
import { describeRed, redAmong } from './run-suite.ts';

const OUTPUT_CHARS = 8000;

/** A run has one repair task. It is opened again only if other tasks have been worked on since. */
export const findRepair: Actor<typeof suiteEffects.findRepair, RunScope> = (scope, { regression }, step) => {
  const { store, settings } = scope;
  const commands = closingCommands(scope);
  const red = redAmong(scope, commands);
  const message = `${store.tasks.next() ? 'A phase has ended' : 'No task is left'}, but ${red.map((one) => describeRed(scope, one)).join('; ')}.`;
  const earlier = store.tasks.repair();
  const isFresh = !earlier || store.attempts.lastTask() !== earlier.key;
  const isDeclined = earlier?.status === 'skipped' && earlier.note === null;
  if (isDeclined || (!isFresh && !['pending', 'failed', 'in progress'].includes(earlier.status)))
    return { kind: 'noRepair', reason: { code: 'SUITE_RED', message } };

  const body = renderPrompt('repair', {
    cause: regression ? describeRegression(scope, regression) : '',
    commands: red.map(({ baseline, run }) => ({
      summary: describeRed(scope, { baseline, run }),
      failures: describeFailures(failuresIn(baseline, knownBy(settings.knownFailures))),
      owed: list(
        baseline.owed.map(({ name }) => name),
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
