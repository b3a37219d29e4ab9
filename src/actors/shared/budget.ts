import type { Reason } from '../../../machines/shared/vocabulary.ts';
import { duration, tokens } from '../../core/text/wording.ts';
import type { Budget, Delegation, RunScope } from './scope.ts';

const reached = (spent: string, flag: string): Reason => ({
  code: 'BUDGET_REACHED',
  message: `The run has used ${spent}. To go on, resume with a higher ${flag}.`,
});

/** Which of the run's limits is spent, if any. They are counted from the store, and so hold across crashes. */
export function budgetReached({
  store,
  settings,
  workedMs,
  agent,
}: RunScope & Budget & Delegation): Reason | undefined {
  const { budgetTokens, budgetUsd, timeLimit } = settings;
  if (timeLimit !== undefined && workedMs() >= timeLimit * 1000)
    return reached(`${duration(workedMs())} of its ${duration(timeLimit * 1000)}`, '--time-limit');
  if (budgetTokens === undefined && budgetUsd === undefined) return undefined;
  const { inputTokens, outputTokens, ...usage } = store.attempts.usage();
  // An outside agent, or a provider that keeps quiet, is held to as much as it reports.
  const costUsd = agent || store.attempts.metering().unreportedReplies > 0 ? store.attempts.knownUsd() : usage.costUsd;
  if (budgetTokens !== undefined && inputTokens + outputTokens >= budgetTokens)
    return reached(`${tokens(inputTokens + outputTokens)} of its ${tokens(budgetTokens)}`, '--budget-tokens');
  if (budgetUsd === undefined || (costUsd !== null && costUsd < budgetUsd)) return undefined;
  return costUsd === null
    ? {
        code: 'BUDGET_REACHED',
        message:
          'The cost of one of the replies is unknown, so --budget-usd cannot be kept. Begin again with "run --restart".',
      }
    : reached(`$${costUsd.toFixed(4)} of its $${budgetUsd}`, '--budget-usd');
}

/** Says, the first time, that a budget cannot be kept. It is called before the reply is charged. */
export function warnOfUnreportedUsage({ store, settings }: RunScope): void {
  if ((settings.budgetUsd ?? settings.budgetTokens) === undefined || store.attempts.metering().unreportedReplies > 0)
    return;
  const message =
    'The provider has reported no usage, and budgets count only what it reports. --time-limit holds all the same.';
  store.journal.log({ type: 'warning', message });
}
