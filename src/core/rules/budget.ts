import type { Settings } from '../settings/settings.ts';
import { duration, tokens } from '../text/wording.ts';

/** A cost that is unknown is null. */
type Used = { workedMs: number; inputTokens: number; outputTokens: number; costUsd: number | null };

/** The first of the run's limits that is spent or cannot be kept, with the flag that sets it. */
export function spentBudget(
  { timeLimit, budgetTokens, budgetUsd }: Partial<Pick<Settings, 'timeLimit' | 'budgetTokens' | 'budgetUsd'>>,
  { workedMs, inputTokens, outputTokens, costUsd }: Used,
): { flag: string; message: string } | undefined {
  const spent = (flag: string, used: string, limit: string): { flag: string; message: string } => ({
    flag,
    message: `The run has used ${used} of its ${limit}. To go on, resume with a higher ${flag}.`,
  });
  if (timeLimit !== undefined && workedMs >= timeLimit * 1000)
    return spent('--time-limit', duration(workedMs), duration(timeLimit * 1000));
  if (budgetTokens !== undefined && inputTokens + outputTokens >= budgetTokens)
    return spent('--budget-tokens', tokens(inputTokens + outputTokens), tokens(budgetTokens));
  if (budgetUsd === undefined || (costUsd !== null && costUsd < budgetUsd)) return undefined;
  if (costUsd !== null) return spent('--budget-usd', `$${costUsd.toFixed(4)}`, `$${budgetUsd}`);
  const message =
    'The cost of one of the replies is unknown, so --budget-usd cannot be kept. Begin again with "run --restart".';
  return { flag: '--budget-usd', message };
}
