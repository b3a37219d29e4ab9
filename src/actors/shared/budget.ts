import type { Reason } from '../../../machines/shared/vocabulary.ts';
import { spentBudget } from '../../core/rules/budget.ts';
import type { Budget, Delegation, RunScope } from './scope.ts';

/** Which of the run's limits is spent, if any. They are counted from the store, and so hold across crashes. */
export function budgetReached({
  store,
  settings,
  workedMs,
  agent,
}: RunScope & Budget & Delegation): Reason | undefined {
  if ((settings.timeLimit ?? settings.budgetTokens ?? settings.budgetUsd) === undefined) return undefined;
  const usage = store.attempts.usage();
  // An outside agent, or a provider that keeps quiet, is held to as much as it reports.
  const costUsd = agent || store.attempts.metering().unreportedReplies > 0 ? store.attempts.knownUsd() : usage.costUsd;
  const spent = spentBudget(settings, { ...usage, costUsd, workedMs: workedMs() });
  return spent && { code: 'BUDGET_REACHED', message: spent.message };
}

/** Says, the first time, that a budget cannot be kept. It is called before the reply is charged. */
export function warnOfUnreportedUsage({ store, settings }: RunScope): void {
  if ((settings.budgetUsd ?? settings.budgetTokens) === undefined || store.attempts.metering().unreportedReplies > 0)
    return;
  const message =
    'The provider has reported no usage, and budgets count only what it reports. --time-limit holds all the same.';
  store.journal.log({ type: 'warning', message });
}
