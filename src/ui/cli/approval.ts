// What a person is asked before a command begins.
import { createInterface } from 'node:readline/promises';
import { badUsage } from '../../core/errors.ts';
import type { Proposal } from '../../engine/lifecycle/begin.ts';
import { notApproved, pendingApproval } from '../../engine/project/config.ts';
import { layoutFor } from '../../engine/project/project.ts';
import { isTerminal, paint, plain, print } from './display/output.ts';
import { readingLines } from './display/reading.ts';

/** Asks in the terminal. Ctrl-C and the end of input answer "no". */
export async function ask(question: string): Promise<string> {
  const prompt = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<string>((resolve) => prompt.once('close', () => resolve('no')));
  const answer = await Promise.race([prompt.question(`\n${question} `).catch(() => 'no'), closed]);
  prompt.close();
  return answer.trim();
}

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
    ...(proposal.opensPullRequest ? ['That branch is then pushed to origin, and a pull request is opened.'] : []),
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

type TrustFlags = { trust?: boolean; project?: string; json?: boolean; yes?: boolean };

/** Has a committed config.json approved before a command begins. `--yes` asks nothing, and approves nothing. */
export async function requireTrust({ trust, project, json, yes }: TrustFlags): Promise<void> {
  const pending = pendingApproval(layoutFor({ cwd: project }));
  if (!pending) return;
  if (!trust) {
    if (!isTerminal || !process.stdin.isTTY || json || yes) throw notApproved(pending);
    print(plain(pending.listing));
    if (!/^(y|yes)$/i.test(await ask('Trust these settings? [y/N]'))) throw badUsage('Nothing was started.');
  }
  pending.approve();
}
