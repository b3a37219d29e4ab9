import type { Proposal } from '../../engine/lifecycle/begin.ts';
import { paint, plain, print } from './display/output.ts';
import { readingLines } from './display/reading.ts';
import { ask } from './question.ts';

/** Shows what a new run would do, and asks whether it may. */
export async function approve(proposal: Proposal): Promise<boolean | { reading: string }> {
  const { doubts, otherReadings } = proposal.plan;
  const { proposer, baseUrl, commitsTo, isInWorktree, shell, testsThrough, warnings } = proposal;
  print(
    readingLines(proposal).join('\n'),
    plain(`Attempts are made by ${proposer}${baseUrl ? ` at ${baseUrl}` : ''}.`),
    plain(
      commitsTo
        ? `Each task is committed to ${commitsTo}${isInWorktree ? ', in a worktree' : ''}.`
        : 'Nothing is committed.',
    ),
    ...(shell ? [plain(`Sub-agents have a shell, ${shell}. --commands listed takes it away.`)] : []),
    ...(testsThrough
      ? [
          plain(
            `Tests run on the workers of ${testsThrough.address}, for which the code is pushed to ${testsThrough.repository}.`,
          ),
        ]
      : []),
    ...warnings.map((warning) => paint('yellow', `Warning: ${warning}`)),
  );
  const another = otherReadings.length > 0 ? ', or name another reading' : '';
  const question = doubts.length > 0 ? `Start with these tasks? [y/N${another}]` : 'Start? [Y/n]';
  const reading = await ask(question);
  if (otherReadings.some(({ name }) => name === reading)) return { reading };
  return reading === '' ? doubts.length === 0 : /^(y|yes)$/i.test(reading);
}
