import { badUsage } from '../../core/errors.ts';
import { oneLine, visibleText } from '../../core/text/printable.ts';
import type { Goal } from '../../persistence/run/tables/run.ts';
import { type Access, orRefuse } from './access.ts';

type Order = { issue: number; branch: string; anyAuthor?: boolean };

/** An issue as a goal: its title and text as its page shows them, and none of its comments. */
export const goalOf = (access: Access, { issue, branch, anyAuthor }: Order): Promise<Goal> =>
  orRefuse(access, async () => {
    const { forge, name } = access;
    const found = await forge.issue(issue);
    if (found.isPullRequest) throw badUsage(`#${issue} is a pull request, and not an issue.`);
    if (!found.isOpen) throw badUsage(`Issue #${issue} is closed.`);
    const isPersons = found.author !== '' && (await forge.isWriter(found.author));
    if (!isPersons && !anyAuthor)
      throw badUsage(
        `Issue #${issue} is by ${oneLine(found.author, 60) || 'a deleted account'}, who may not write to ${name}. Read it, and if a model should act on it, pass --any-author.`,
      );
    const [earlier] = await forge.pullRequestsFrom(branch);
    if (earlier)
      throw badUsage(
        `Issue #${issue} has a pull request already, which is ${earlier.state}: ${earlier.url}. For another, name a new --branch.`,
      );
    return { text: visibleText(`${found.title}\n\n${found.body}`).trim(), issue, isPersons };
  });
