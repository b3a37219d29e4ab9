import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AttemptKey } from '../../../machines/shared/keys.ts';
import type { PendingConfirmation } from '../../../machines/shared/vocabulary.ts';
import { firstIdOf } from '../../core/rules/run-id.ts';
import { syncFolder } from '../files/files.ts';
import { CLOCK_SLACK_MS, foldersAbove, statAt, statByName } from '../files/places.ts';
import { type Git, GitError } from './git.ts';
import { clearIndexLock, lockIndex } from './index-lock.ts';
import { positionOf } from './status.ts';

export const TASK_TRAILER = 'Agentic-Flow-Task';
export const REWIND_TRAILER = 'Agentic-Flow-Rewinds';
export const STEP_TRAILER = 'Agentic-Flow-Step';

/** An editor's own `git status` holds the index for a moment, so a locked index is tried again for this long. */
const LOCK_PATIENCE_MS = 3000;
/** Git takes its locks within this time of the step's being stored. */
const LOCK_WINDOW_MS = 10_000;
const DAY_SECONDS = 24 * 3600;

/** Changes are staged in an index of our own, so what the user has staged is neither committed nor disturbed. */
const privateIndex = (git: Git): { GIT_INDEX_FILE: string } => ({
  GIT_INDEX_FILE: join(git.runner.scratch, 'index'),
});

/** Takes `stageArgs`. New files that git ignores are left out. */
export const STAGE = `parent=$1; shift
  git -c core.splitIndex=false -c core.sparseCheckout=false read-tree "\${parent:---empty}"
  is_file() { [ "\${1%%/*}" = here ] && [ -f "\${1#*/}" ]; }
  for arg do is_file "$arg" || printf '%s\\0' "\${arg#*/}"; done >"$GIT_INDEX_FILE.paths"
  [ ! -s "$GIT_INDEX_FILE.paths" ] || git update-index -z --force-remove --stdin <"$GIT_INDEX_FILE.paths"
  for arg do shift; ! is_file "$arg" || set -- "$@" "\${arg#*/}"; done
  [ $# = 0 ] || git add --sparse -- "$@" || [ $? = 1 ] # 1 says that some were ignored, and the others added.
`;

/** Each path is marked, since on a disk that ignores case the shell would still find a file that has been renamed. */
export const stageArgs = ({ runner }: Git, parent: string | null, paths: readonly string[]): string[] => [
  parent ?? '',
  ...paths.map((path) => `${statByName(join(runner.root, path)) ? 'here' : 'gone'}/${path}`),
];

/** Marks the paths on standard input as outside a sparse checkout. Git then neither misses them nor needs their objects. */
export const LEAVE_OUT = 'git update-index -z --skip-worktree --stdin || :';

/** `sinceMs` is a time before the first of the commit's objects was written. */
type NewCommit = {
  parent: string | null;
  /** A second parent, and the tree that `paths` go into in the place of the first parent's. */
  merge?: { commit: string; tree: string };
  paths: string[];
  message: string;
  sinceMs: number;
};

/** Makes a commit of `paths` as they are in the project, and gives its id once it is on disk. No branch moves. */
export async function createCommit(
  git: Git,
  { parent, merge, paths, message, sinceMs }: NewCommit,
  signal: AbortSignal,
): Promise<string> {
  const script = `first=$1 second=$2; shift 2; ${STAGE}
    tree=$(git write-tree --missing-ok) # A partial clone would fetch all that it lacks.
    git commit-tree ${git.signsCommits ? '-S' : ''} \${first:+-p "$first"} \${second:+-p "$second"} "$tree"`;
  const id = await git.text(script, {
    args: [parent ?? '', merge?.commit ?? '', ...stageArgs(git, merge?.tree ?? parent, paths)],
    input: message,
    env: privateIndex(git),
    signal,
    writes: true,
  });
  const objects = join(git.commonFolder, 'objects');
  syncChanged([objects, ...readdirSync(objects).map((name) => `${objects}/${name}`)], sinceMs);
  return id;
}

/** Git syncs the files that it writes, but not the folders that give them their names. */
function syncChanged(folders: readonly string[], sinceMs: number): void {
  for (const folder of folders)
    if ((statAt(folder)?.mtimeMs ?? Number.NEGATIVE_INFINITY) > sinceMs - CLOCK_SLACK_MS) syncFolder(folder);
}

/** Names an attempt's commit for good, whatever becomes of its id. */
export const stepOf = ({ run }: { run: { id: string } }, { task, attempt }: AttemptKey): string =>
  `${run.id}/${task}/${attempt}`;

/** The lines of a commit message that say what its task still waited for. */
export const NOT_GREEN = 'Does not pass yet';
export const SUSPECT = 'For a person to accept';

/** `source` is the name of the plan's file. */
export type RunCommit = { run: string; attempt: number; pendingConfirmation: PendingConfirmation; source: string };

function pendingConfirmationIn(message: string): PendingConfirmation {
  if (message.includes(`\n${SUSPECT}: `)) return 'person';
  return message.includes(`\n${NOT_GREEN}: `) ? 'suite' : 'none';
}

/** The commits on the branch that a run made, or any run, by the task's fingerprint. Reverted and rewound ones are left out. */
export async function commitsOfRun(git: Git, runId = ''): Promise<Map<string, RunCommit[]>> {
  const script = `git rev-parse -q --verify HEAD >/dev/null || exit 0
    git log -z --reverse --no-show-signature --format='%H%n%B' --fixed-strings --grep="$1" --grep='This reverts commit' HEAD --`;
  const messages = await git.entries(script, { args: [`${STEP_TRAILER}: ${runId}`] });
  const reverted = new Set<string>();
  const stands = (message: string): boolean => !reverted.has(message.slice(0, message.indexOf('\n')));
  for (const message of messages.toReversed())
    for (const [, id = ''] of stands(message) ? message.matchAll(/^This reverts commit (\w+)/gm) : []) reverted.add(id);
  const commits = new Map<string, RunCommit[]>();
  for (const message of messages.filter(stands)) {
    const [, task = '', run = '', attempt] =
      new RegExp(`^${TASK_TRAILER}: (\\w+)\\n${STEP_TRAILER}: (\\S+)/\\d+/(\\d+)$`, 'm').exec(message) ?? [];
    const [, rewound = ''] = new RegExp(`^${REWIND_TRAILER}: (.*)$`, 'm').exec(message) ?? [];
    for (const fingerprint of rewound.split(' ')) commits.get(fingerprint)?.pop();
    const source = /^Task \S+ of (.*)\.$/m.exec(message)?.[1] ?? '';
    const commit = { run, attempt: Number(attempt), pendingConfirmation: pendingConfirmationIn(message), source };
    if (attempt) commits.set(task, [...(commits.get(task) ?? []), commit]);
  }
  return commits;
}

/** Whether a commit, or one that an amend or a rebase has made of it, is in the history of HEAD. */
export async function isOnBranch(git: Git, commit: string, step: string): Promise<boolean> {
  const script = `git merge-base --is-ancestor "$1" HEAD && echo "$1" || git log -1 --no-show-signature --format=%H -E --grep="$2" HEAD -- || :`;
  return (await git.text(script, { args: [commit, patternOf(step)] })) !== '';
}

/** A run's commits in the history of `tip`, newest first, each with its step. */
export async function stepsUpTo(git: Git, runId: string, tip: string): Promise<{ commit: string; step: string }[]> {
  const mark = `${STEP_TRAILER}: ${firstIdOf(runId)}`;
  const script = `git log -z --topo-order --no-show-signature --format='%H%n%B' --fixed-strings --grep="$1" "$2" -- 2> /dev/null || :`;
  return (await git.entries(script, { args: [mark, tip] })).map((entry) => {
    const [commit = '', ...lines] = entry.split('\n');
    return { commit, step: lines.findLast((line) => line.includes(mark))?.trim() ?? '' };
  });
}

/** A local branch that has a step's commit, or nothing. */
export const branchWith = (git: Git, step: string): Promise<string> =>
  git.text('git log -1 --no-show-signature --source --format=%S -E --grep="$1" --branches --', {
    args: [patternOf(step)],
  });

/** A time in seconds before all of a run's commits, even if the clock has been set back. */
export const sinceOf = (startedAtMs: number): string => String(Math.floor(startedAtMs / 1000) - DAY_SECONDS);

/** The steps of a run whose commits, or what has been made of them, are in the history of HEAD. */
export async function stepsOnBranch(git: Git, runId: string, startedAtMs: number): Promise<Set<string>> {
  const script = 'git log --no-show-signature --format=%B --since="@$1 +0000" --fixed-strings --grep="$2" HEAD --';
  const messages = await git.text(script, { args: [sinceOf(startedAtMs), `${STEP_TRAILER}: ${runId}/`] });
  return new Set(Array.from(messages.matchAll(new RegExp(`${STEP_TRAILER}: (\\S+)`, 'g')), ([, step = '']) => step));
}

const patternOf = (step: string): string => `^${STEP_TRAILER}: ${step.replaceAll('+', '[+]')}$`;

type Landing = {
  commit: string;
  parent: string | null;
  paths: string[];
  step: string;
  subject: string;
  branch: string | null;
};

/** Does `work` while no git command of the user's can take the index. */
export async function withIndexLocked<Result>(
  git: Git,
  work: () => Promise<Result>,
  signal: AbortSignal,
): Promise<Result> {
  const release = await patiently(() => lockIndex(git), signal);
  try {
    return await work();
  } finally {
    await release();
  }
}

/**
 * Moves the branch from `parent` to `commit`, and brings the user's index up to date for the commit's own paths, except
 * any that they have staged something else for. It may be repeated: a commit that has landed is recognised by its
 * trailer, also after an amend or a rebase. Gives the id of the commit on the branch, or else that the branch has moved
 * elsewhere, or that the commit is gone, as after `git gc`.
 *
 * The caller holds the index's lock, so the new index is made beside it, and put in its place once the branch has moved.
 */
export async function land(
  git: Git,
  { commit, parent, paths, step, subject, branch }: Landing,
  signal: AbortSignal,
): Promise<{ commit: string } | 'elsewhere' | 'gone'> {
  const script = `commit=$1 parent=$2 trailer=$3 subject=$4 head=$5 index=$6; shift 6
    if [ "$head" = "$parent" ]; then
      git cat-file -e "$commit" || { echo gone; exit 0; }
      tip=$commit
    else
      commit=$(git log -1 --no-show-signature --format=%H -E --grep="$trailer" HEAD \${parent:+"^$parent"} --)
      [ -n "$commit" ] || exit 0
      tip=$head
    fi
    as_before() { git diff-index --cached --quiet "$(tree_of "$parent")" -- "$@"; }
    as_before "$@" || for path do shift; ! as_before "$path" || set -- "$@" "$path"; done
    next=$index.agentic-flow
    rm -f "$next" "$next.lock"
    if [ $# != 0 ]; then
      [ ! -f "$index" ] || cp -p "$index" "$next"
      (export GIT_INDEX_FILE="$next"; git -c core.fsync=index reset -q --no-refresh "$tip" -- "$@")
    fi
    [ "$tip" = "$head" ] || git update-ref -m "commit: $subject" HEAD "$commit" "$parent" || { rm -f "$next"; exit 1; }
    [ ! -f "$next" ] || mv -f "$next" "$index"
    echo "$commit"`;
  const landed = await patiently(async () => {
    const { head } = await positionOf(git, signal);
    return git.text(script, {
      args: [commit, parent ?? '', patternOf(step), subject, head ?? '', join(git.folder, 'index'), ...paths],
      signal,
      writes: true,
    });
  }, signal);
  const refFolders = [...foldersAbove(`refs/heads/${branch}`).slice(0, -1), 'reftable'].map((folder) =>
    join(git.commonFolder, folder),
  );
  syncChanged([git.folder, ...refFolders], 0);
  return landed === '' ? 'elsewhere' : landed === 'gone' ? landed : { commit: landed };
}

async function patiently<Result>(work: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
  const deadlineMs = Date.now() + LOCK_PATIENCE_MS;
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof GitError && /\block\b/.test(error.message)) || Date.now() > deadlineMs) throw error;
      await sleep(20, undefined, { signal });
    }
  }
}

/** Removes the locks that a landing begun at `sinceMs` left when it was killed. Any older or newer lock is not ours. */
export function clearLandingLocks(git: Git, branch: string | null, sinceMs: number): void {
  const isOfThatTime = (lock: string): boolean => {
    const ageMs = (statAt(lock)?.mtimeMs ?? 0) - sinceMs;
    return ageMs > -CLOCK_SLACK_MS && ageMs < LOCK_WINDOW_MS;
  };
  const locks = [join(git.folder, 'HEAD.lock'), join(git.commonFolder, 'reftable/tables.list.lock')];
  if (branch) locks.push(join(git.commonFolder, `refs/heads/${branch}.lock`));
  for (const lock of locks.filter(isOfThatTime)) rmSync(lock);
  clearIndexLock(git, isOfThatTime);
}
