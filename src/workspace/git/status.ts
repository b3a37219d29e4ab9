import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Edit } from '../../core/patch/change-set.ts';
import { statAt } from '../files/places.ts';
import type { Git } from './git.ts';
import { nulEnded } from './git.ts';

const OPERATIONS = {
  MERGE_HEAD: 'a merge',
  'rebase-merge': 'a rebase',
  'rebase-apply': 'a rebase',
  CHERRY_PICK_HEAD: 'a cherry-pick',
  REVERT_HEAD: 'a revert',
  BISECT_LOG: 'a bisection',
};

/** How many fields stand before the path in each kind of `--porcelain=v2` entry. */
const FIELDS_BEFORE_PATH: Record<string, number> = { '1': 8, u: 10, '?': 1 };

/** `head` is null before the first commit, and `branch` on a detached HEAD. */
export type Position = { head: string | null; branch: string | null };

/** The usual case, a branch in a file of its own, is read without starting git, as it is asked for at several steps. */
function positionInFiles(git: Git): Position | undefined {
  const read = (path: string): string => (statAt(path)?.isFile() ? readFileSync(path, 'utf8') : '');
  const [, branch] = /^ref: refs\/heads\/(.+)\n$/.exec(read(join(git.folder, 'HEAD'))) ?? [];
  const [, head] = (branch && /^([0-9a-f]{40,64})\n$/.exec(read(join(git.commonFolder, 'refs/heads', branch)))) || [];
  return branch && head ? { head, branch } : undefined;
}

export async function positionOf(git: Git, signal?: AbortSignal): Promise<Position> {
  const known = positionInFiles(git);
  if (known) return known;
  const script = `git rev-parse HEAD --symbolic-full-name HEAD -- 2>/dev/null || { echo; echo unborn; git symbolic-ref HEAD; }`;
  const lines = (await git.text(script, { signal })).split('\n');
  const isUnborn = lines.includes('unborn');
  const ref = (isUnborn ? lines.at(-1) : lines[1]) ?? '';
  return {
    head: isUnborn ? null : (lines[0] ?? null),
    branch: ref.startsWith('refs/heads/') ? ref.slice('refs/heads/'.length) : null,
  };
}

/** What the user is in the middle of, such as "a merge". */
export const operationUnderWay = (git: Git): string | undefined =>
  Object.entries(OPERATIONS).find(([file]) => existsSync(join(git.folder, file)))?.[1];

type Status = {
  head: string | null;
  /** Staged, unstaged or untracked, or hidden from `git status` by assume-unchanged or skip-worktree. */
  uncommitted: Set<string>;
  tracked: Set<string>;
  /** Tracked, but outside a sparse checkout. */
  leftOut: Set<string>;
};

const STATUS = 'git status --porcelain=v2 -z --branch --no-ahead-behind --no-renames --untracked-files=all';

const pathsIn = (git: Git, entries: readonly string[]): string[] =>
  entries.flatMap((entry) => {
    const skipped = FIELDS_BEFORE_PATH[entry.charAt(0)];
    return skipped ? [git.inProject(entry.split(' ').slice(skipped).join(' '))] : [];
  });

/** What `git status` shows of the project. */
export const uncommittedPaths = async (git: Git, signal: AbortSignal): Promise<string[]> =>
  pathsIn(git, await git.entries(`${STATUS} -- .`, { signal }));

/** The state of `paths`, or of the whole project. */
export async function statusOf(git: Git, paths: readonly string[] = ['.'], signal?: AbortSignal): Promise<Status> {
  const script = `${STATUS} -- "$@"
    printf 'tracked\\0'; git ls-files -v -z -- "$@"`;
  const entries = await git.entries(script, { args: paths, signal });
  const divide = entries.indexOf('tracked');
  const changed = pathsIn(git, entries.slice(0, divide));
  const listed = entries.slice(divide + 1);
  const marked = (mark: RegExp): string[] => listed.flatMap((entry) => (mark.test(entry) ? entry.slice(2) : []));
  const leftOut = new Set(marked(/^[sS]/).filter((path) => !statAt(join(git.runner.root, path))));
  const hidden = marked(/^[a-zS]/).filter((path) => !leftOut.has(path));
  return {
    head: /^# branch\.oid ([0-9a-f]+)$/.exec(entries[0] ?? '')?.[1] ?? null,
    uncommitted: new Set([...changed, ...hidden]),
    tracked: new Set(listed.map((entry) => entry.slice(2))),
    leftOut,
  };
}

/** Those of these new files that a commit would leave out. */
export async function ignoredAmong(git: Git, paths: readonly string[], signal: AbortSignal): Promise<string[]> {
  const input = nulEnded(paths.map((path) => `./${path}`));
  const ignored = input === '' ? [] : await git.entries('env git check-ignore -z --stdin || :', { input, signal });
  return ignored.map((path) => path.slice(2));
}

/** The edited files that somebody has changed in a commit since the edit. They are that person's now. */
export async function committedSince(git: Git, edits: readonly Edit[], head: string | null): Promise<string[]> {
  const script = `from=$(tree_of "$1") to=$(tree_of "$2"); shift 2
    git diff-tree -r -z --name-only --no-renames --relative "$from" "$to" -- "$@"`;
  const paths: string[] = [];
  for (const earlier of new Set(edits.map((edit) => edit.head))) {
    if (earlier === head) continue;
    const edited = edits.filter((edit) => edit.head === earlier).map((edit) => edit.path);
    paths.push(...(await git.entries(script, { args: [earlier ?? '', head ?? '', ...edited] })));
  }
  return paths;
}
