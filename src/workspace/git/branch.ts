// A run's own branch, and the worktree that holds it while the user keeps their checkout.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { shareIgnored } from '../dependencies.ts';
import { readText } from '../files.ts';
import { look, realPath } from '../places.ts';
import { type Git, GitError } from './git.ts';
import { IGNORED, STATE_HOME, topOf } from './worktrees.ts';

/** Is put in a worktree's record once its files are all on disk. */
const WHOLE = 'agentic-flow-whole';

const digestOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 8);

const recordOf = ({ commonFolder, prefix }: Git, branch: string): string =>
  join(commonFolder, 'worktrees', `agentic-run-${digestOf(prefix + branch)}`);

export const tipOf = (git: Git, branch: string): Promise<string> =>
  git.text('git rev-parse -q --verify "refs/heads/$1" || :', { args: [branch] });

/** Git also takes `@{-1}` and the like, which name some other branch. */
export const isBranchName = async (git: Git, name: string): Promise<boolean> =>
  (await git.text('git check-ref-format --branch "$1" 2>/dev/null || :', { args: [name] })) === name;

/** Puts the checkout on a branch at its own commit. No file and nothing staged changes, and no hook runs. */
export async function switchTo(git: Git, branch: string): Promise<void> {
  const script = `if git rev-parse -q --verify HEAD > /dev/null; then git update-ref -m 'agentic-flow: start' "refs/heads/$1" HEAD; fi
    git symbolic-ref -m "checkout: moving from $(git symbolic-ref -q --short HEAD || git rev-parse HEAD) to $1" HEAD "refs/heads/$1"`;
  await git.text(script, { args: [branch], writes: true });
}

/** The top folder of the branch's worktree, if it is whole and belongs to this repository, not to one that this is a copy of. */
export function findWorktree(git: Git, branch: string): string | undefined {
  const record = recordOf(git, branch);
  const top = dirname(readText(record, 'gitdir')?.trim() ?? '');
  const back = look(join(record, WHOLE)) && readText(top, '.git')?.replace(/^gitdir: |\n$/g, '');
  return back && realPath(top, back) === realPath('/', record) ? top : undefined;
}

/** Gives the project's place in the branch's worktree. Whichever of the two is missing is made. */
export async function openWorktree(git: Git, branch: string): Promise<string> {
  const found = findWorktree(git, branch);
  if (found) return resolve(found, git.prefix);
  const [record, { HOME }] = [recordOf(git, branch), git.runner.env];
  const home = join(HOME ? join(HOME, STATE_HOME) : tmpdir(), `${basename(topOf(git))}-${digestOf(git.commonFolder)}`);
  fs.mkdirSync(home, { recursive: true });
  const top = join(fs.realpathSync(home), basename(record));
  for (const remnant of [top, record]) fs.rmSync(remnant, { recursive: true, force: true });
  const script = `git rev-parse -q --verify "refs/heads/$3" > /dev/null || git update-ref -m 'agentic-flow: start' "refs/heads/$3" HEAD
    git -c core.hooksPath=/dev/null worktree add -q "$1" "$3"
    git -C "$2" ${IGNORED}`;
  await shareIgnored(await git.entries(script, { args: [top, topOf(git), branch], writes: true }), {
    from: topOf(git),
    to: top,
  });
  fs.mkdirSync(join(top, git.prefix), { recursive: true });
  await git.text('sync -f "$1" 2> /dev/null || sync', { args: [top] });
  fs.writeFileSync(join(record, WHOLE), '', { flush: true });
  return resolve(top, git.prefix);
}

/** Frees the branch for the user's checkout, unless somebody has left work in its worktree. Says whether that is gone. */
export async function closeWorktree(git: Git, branch: string, isOurs: (path: string) => boolean): Promise<boolean> {
  const top = findWorktree(git, branch);
  if (!top) return true;
  const script = 'git -C "$1" status --porcelain -z --no-renames --untracked-files=all';
  const changed = await git.entries(script, { args: [top] }).catch((error: unknown) => {
    if (error instanceof GitError) return ['   ?'];
    throw error;
  });
  if (!changed.every((entry) => isOurs(entry.slice(3 + git.prefix.length)))) return false;
  for (const folder of [recordOf(git, branch), top]) fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  if (fs.readdirSync(dirname(top)).length === 0) fs.rmdirSync(dirname(top));
  return true;
}
