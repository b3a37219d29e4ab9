// A run's own branch, and the worktree that holds it while the user keeps their checkout.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { AgenticFlowError } from '../../core/errors.ts';
import { Copier } from '../copy/copier.ts';
import { Dependencies } from '../copy/dependencies.ts';
import { Homes, REMOVAL } from '../copy/homes.ts';
import { Mirror } from '../copy/mirror.ts';
import { oversizedAmong } from '../copy/oversized.ts';
import { isUntouchedCopy } from '../files/documents.ts';
import { holds, readState, readText } from '../files/files.ts';
import { entriesOf } from '../files/listing.ts';
import { foldersAbove, isInstalled, realPath, STATE_HOME, statAt } from '../files/places.ts';
import { type Git, GitError, NO_HOOKS, topOf } from './git.ts';
import { filterKeysOf } from './repository.ts';

/** Is put in a worktree's record once its files are all on disk. */
const WHOLE = 'agentic-flow-whole';

const BUILT =
  /(^|\/)(dist|build|out|target|obj|coverage|htmlcov|__pycache__|\.\w*[_-]?cache|\.(next|nuxt|turbo|tox|gradle|nyc_output|coverage)|[^/]*\.(egg-info|tsbuildinfo|pyc|o|class|log))\/?$/;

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

/** Moves a branch, or makes it. If the checkout is on it, its files follow, and it only goes forward. */
export async function setBranch(git: Git, branch: string, commit: string): Promise<void> {
  const script = `${NO_HOOKS} [ "$(git rev-parse -q --verify "refs/heads/$1")" != "$2" ] || exit 0
    if [ "$(git symbolic-ref -q HEAD)" = "refs/heads/$1" ]; then git merge -q --ff-only --no-autostash --no-overwrite-ignore "$2"; else git branch -f "$1" "$2"; fi`;
  await git.text(script, { args: [branch, commit] }).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    throw new AgenticFlowError('GIT_NOT_READY', `Git cannot move ${branch} to ${commit.slice(0, 7)}: ${error.message}`);
  });
}

/** The top folder that a record names, unless that belongs to a repository of which this one is a copy. */
function folderOf(record: string): string | undefined {
  const link = readText(record, 'gitdir')?.trim();
  const back = link && readText(dirname(link), '.git')?.replace(/^gitdir: |\n$/g, '');
  if (!link || !back) return undefined;
  // A repository that has moved takes its worktree along.
  if (!statAt(resolve(dirname(link), back))) fs.writeFileSync(link, `gitdir: ${record}\n`);
  else if (realPath(dirname(link), back) !== realPath('/', record)) return undefined;
  return dirname(link);
}

export const findWorktree = (git: Git, branch: string): string | undefined =>
  statAt(join(recordOf(git, branch), WHOLE)) ? folderOf(recordOf(git, branch)) : undefined;

/** The mark goes first, so that a removal which is cut short leaves nothing that passes for whole. */
function remove({ runner }: Git, record: string): void {
  const top = folderOf(record);
  fs.rmSync(join(record, WHOLE), REMOVAL);
  if (top) new Homes(runner.root, runner.env).discard(dirname(top), [top]);
  fs.rmSync(record, REMOVAL);
  if (top && fs.readdirSync(dirname(top)).length === 0) fs.rmdirSync(dirname(top));
}

/** Copies what a checkout has and no commit holds: the files that git ignores, and those of submodules. */
async function copyUncommittable(git: Git, to: string, signal: AbortSignal): Promise<void> {
  const from = topOf(git);
  const script = `cd "$1"; git ls-files -z --others --ignored --exclude-standard --directory; git ls-files -z --stage`;
  const entries = (await git.entries(script, { args: [from] })).flatMap((entry) => {
    const [, mode, path = ''] = /^(?:(\d{6}) \w+ \d\t)?(.*?)\/?$/s.exec(entry) ?? [];
    return (mode ?? '160000') === '160000' && !/(^|\/)\.agentic(\/|$)/.test(path) ? path : [];
  });
  const oversized = await oversizedAmong(entries, from, git.runner, signal);
  const wanted = new Set(
    entries.filter((path) => !oversized.has(path) && statAt(join(to, path))?.isDirectory() !== false),
  );
  const above = new Set([...wanted].flatMap(foldersAbove));
  const leavesOut = (path: string): boolean =>
    !above.has(path) && ![path, ...foldersAbove(path)].some((one) => wanted.has(one));
  const { root, env } = git.runner;
  const tools = {
    copier: new Copier(env, new Homes(root, env)),
    dependencies: new Dependencies(new Set(), env, signal),
  };
  await new Mirror({ from, to, seenAt: to, ...tools, leavesOut, isSource: () => false }).sync(
    new Set(),
    undefined,
    signal,
  );
}

const isWrittenSince = (path: string, sinceMs: number): boolean =>
  statAt(path)?.isDirectory()
    ? entriesOf(path).some(({ name }) => isWrittenSince(join(path, name), sinceMs))
    : (statAt(path)?.ctimeMs ?? 0) > sinceMs;

/** Gives the project's place in the branch's worktree. Whichever of the two is missing is made. */
export async function openWorktree(
  git: Git,
  branch: string,
  signal: AbortSignal = new AbortController().signal,
): Promise<string> {
  const found = findWorktree(git, branch);
  if (found) return resolve(found, git.prefix);
  const [record, { HOME }] = [recordOf(git, branch), git.runner.env];
  remove(git, record);
  const home = HOME ? join(HOME, STATE_HOME) : tmpdir();
  fs.mkdirSync(home, { recursive: true });
  const top = join(fs.mkdtempSync(join(fs.realpathSync(home), `${basename(topOf(git))}-`)), basename(record));
  const script = `git rev-parse -q --verify "refs/heads/$2" > /dev/null || git update-ref -m 'agentic-flow: start' "refs/heads/$2" HEAD
    git -c core.hooksPath=/dev/null worktree add -q --no-checkout "$1" "$2"
    cd "$1"; shift 2
    for keys do ln -s "$keys" "$(git rev-parse --git-dir)/"; done
    git -c core.hooksPath=/dev/null reset -q --hard --no-recurse-submodules`;
  await git.text(script, { args: [top, branch, ...filterKeysOf(git)], writes: true });
  try {
    await copyUncommittable(git, top, signal);
    fs.mkdirSync(join(top, git.prefix), { recursive: true });
    await git.text('sync -f "$1" 2> /dev/null || sync', { args: [top], signal });
  } catch (error) {
    remove(git, record);
    throw error;
  }
  fs.writeFileSync(join(record, WHOLE), '', { flush: true });
  return resolve(top, git.prefix);
}

/** What in a worktree would be lost with it: anything but commits on its branch, what it was given, and what tools build. */
async function workIn(git: Git, top: string, madeAtMs: number): Promise<string[]> {
  const script = `git -C "$1" symbolic-ref -q HEAD > /dev/null || printf '   commits on no branch\\0'
    git -C "$1" status --porcelain -z --no-renames --untracked-files=all --ignored=matching --ignore-submodules=dirty`;
  const isSpare = (entry: string): boolean => {
    const path = entry.slice(3);
    const [own, original] = [top, topOf(git)].map((root) => readState(root, path));
    const isGiven =
      isInstalled(resolve(top, path)) ||
      !isWrittenSince(join(top, path), madeAtMs) ||
      (own !== 'other' && holds(original ?? null, own ?? null));
    return entry.startsWith('!!') ? isGiven || BUILT.test(path) : isUntouchedCopy(join(top, path));
  };
  return (await git.entries(script, { args: [top] })).flatMap((entry) => (isSpare(entry) ? [] : entry.slice(3)));
}

/** Frees the branch for the user's checkout, unless there is work in its worktree. Gives that work. */
export async function closeWorktree(git: Git, branch: string): Promise<string[]> {
  const top = findWorktree(git, branch);
  const work = top ? await workIn(git, top, statAt(join(recordOf(git, branch), WHOLE))?.mtimeMs ?? 0) : [];
  if (work.length === 0) remove(git, recordOf(git, branch));
  return work;
}
