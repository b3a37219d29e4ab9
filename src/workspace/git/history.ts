import { STEP_TRAILER } from './commit.ts';
import { type Git, GitError } from './git.ts';

const COMMITS = 1000;
const MESSAGE_CHARS = 2000;

/** The latest commits of the main line, oldest first, without a run's own. A history that git cannot give is none. */
export async function recentChanges(git: Git, runId: string): Promise<{ message: string; paths: string[] }[]> {
  const script = `git -c core.quotePath=false log -n ${COMMITS} --reverse --first-parent -m --name-only --no-renames --relative \\
    --no-show-signature --format=%x00%B%x00 --invert-grep --fixed-strings --grep="$1" HEAD --`;
  const log = await git.text(script, { args: [`${STEP_TRAILER}: ${runId}`] }).catch((error: unknown) => {
    if (error instanceof GitError) return '';
    throw error;
  });
  return Array.from(log.matchAll(/\0([^\0]*)\0([^\0]*)/g), ([, message = '', paths = '']) => ({
    message: message.replace(/^[\w-]+-by:.*|^Merge pull request.*/gim, '').slice(0, MESSAGE_CHARS),
    paths: paths.split('\n').filter(Boolean),
  }));
}
