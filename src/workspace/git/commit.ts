import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { look } from '../places.ts';
import { type Git, GitError } from './git.ts';

export const STEP_TRAILER = 'Agentic-Flow-Step';

/** An editor's own `git status` holds the index for a moment, so a locked index is tried again for this long. */
const LOCK_PATIENCE_MS = 3000;
/** Git takes its locks within this time of the step's being stored. */
const LOCK_WINDOW_MS = 10_000;
const CLOCK_SLACK_MS = 50;

/** Changes are staged in an index of our own, so what the user has staged is neither committed nor disturbed. */
export const privateIndex = (git: Git): { GIT_INDEX_FILE: string } => ({
  GIT_INDEX_FILE: join(git.runner.scratch, 'index'),
});

/** Takes the parent commit and then the paths. New files that git ignores are left out. */
export const STAGE = `parent=$1; shift
  git -c core.splitIndex=false -c core.sparseCheckout=false read-tree "\${parent:---empty}"
  git ls-files -z --cached --others --exclude-standard -- "$@" >"$GIT_INDEX_FILE.paths"
  git update-index -z --add --remove --replace --stdin <"$GIT_INDEX_FILE.paths"
`;

/** Makes a commit of `paths` as they are in the project, and gives its id. No branch moves. */
export function createCommit(
  git: Git,
  { parent, paths, message }: { parent: string | null; paths: string[]; message: string },
  signal: AbortSignal,
): Promise<string> {
  const script = `${STAGE}
    tree=$(git write-tree)
    sign=; if [ "$(git config --type=bool commit.gpgSign)" = true ]; then sign=-S; fi
    git commit-tree $sign \${parent:+-p "$parent"} "$tree"`;
  return git.text(script, {
    args: [parent ?? '', ...paths],
    input: message,
    env: privateIndex(git),
    signal,
    writes: true,
  });
}

export type Landing = { commit: string; parent: string | null; paths: string[]; step: string; subject: string };

/**
 * Moves the branch from `parent` to `commit`, and brings the user's index up to date for the commit's own paths, except
 * any that they have staged something else for. It may be repeated: a commit that has landed is recognised by its
 * trailer, also after an amend or a rebase. Gives the id of the commit on the branch, or nothing if the branch has
 * moved elsewhere.
 */
export async function land(
  git: Git,
  { commit, parent, paths, step, subject }: Landing,
  signal: AbortSignal,
): Promise<string | undefined> {
  const script = `commit=$1 parent=$2 trailer=$3 subject=$4; shift 4
    if [ "$(git rev-parse -q --verify HEAD || :)" = "$parent" ]; then
      git update-ref -m "commit: $subject" HEAD "$commit" "$parent"
    else
      commit=$(git log -1 --no-show-signature --format=%H -E --grep="^$trailer$" HEAD \${parent:+"^$parent"} --)
      [ -n "$commit" ] || exit 0
    fi
    printf '%s\\0' "$commit"
    git diff-index --cached -z --name-only --no-renames --relative "$(tree_of "$parent")" -- "$@"`;
  const args = [commit, parent ?? '', `${STEP_TRAILER}: ${step}`, subject, ...paths];
  const [landed, ...restaged] = await patiently(() => git.entries(script, { args, signal, writes: true }), signal);
  const stale = paths.filter((path) => !restaged.includes(path));
  if (landed && stale.length > 0) {
    await patiently(
      () => git.text('git -c core.fsync=index reset -q HEAD -- "$@"', { args: stale, signal, writes: true }),
      signal,
    );
  }
  return landed;
}

async function patiently<Result>(work: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
  const deadlineMs = Date.now() + LOCK_PATIENCE_MS;
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof GitError && /\block\b/.test(error.message)) || Date.now() > deadlineMs) throw error;
      await sleep(100, undefined, { signal });
    }
  }
}

/** Removes the locks that a landing begun at `sinceMs` left when it was killed. Any older or newer lock is not ours. */
export function clearLandingLocks(git: Git, branch: string | null, sinceMs: number): void {
  const locks = [
    join(git.folder, 'index.lock'),
    join(git.folder, 'HEAD.lock'),
    join(git.commonFolder, 'reftable/tables.list.lock'),
  ];
  if (branch) locks.push(join(git.commonFolder, `refs/heads/${branch}.lock`));
  for (const lock of locks) {
    const ageMs = (look(lock)?.mtimeMs ?? 0) - sinceMs;
    if (ageMs > -CLOCK_SLACK_MS && ageMs < LOCK_WINDOW_MS) rmSync(lock);
  }
}
