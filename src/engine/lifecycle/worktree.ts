// Where a run works: in the user's checkout, perhaps on a new branch, or in a worktree of its own.
import { AgenticFlowError, badSettings } from '../../core/errors.ts';
import type { Overrides, Settings } from '../../core/settings/settings.ts';
import { list } from '../../core/text/wording.ts';
import type { Layout } from '../../persistence/layout.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { RunRecord } from '../../persistence/run/tables/run.ts';
import { NoRoom } from '../../workspace/copy/copier.ts';
import type { Runner } from '../../workspace/exec/runner.ts';
import { copyBriefingFiles } from '../../workspace/files/documents.ts';
import { closeWorktree, isBranchName, openWorktree, tipOf } from '../../workspace/git/branch.ts';
import { Git, GitError } from '../../workspace/git/git.ts';
import { positionOf } from '../../workspace/git/status.ts';

/** The branch that a new run is to make, if any. One at the checkout's own commit will do, as a cut-off start leaves one. */
export async function newBranchFor(
  { branch, worktree }: Overrides,
  { git, settings }: { git: Git | undefined; settings: Settings },
  runId: string,
): Promise<string | undefined> {
  if (!branch && !worktree) return undefined;
  if (!git || !settings.commit) throw badSettings('--branch, --worktree and --pr need git commits.');
  if (worktree && settings.workspace === 'in-place')
    throw badSettings('--worktree leaves your checkout alone, so it cannot go with --workspace in-place.');
  const [name, now] = [branch ?? `agentic/${runId}`, await positionOf(git)];
  if (!(await isBranchName(git, name))) throw badSettings(`"${name}" cannot be the name of a branch.`);
  if (worktree && now.head === null) throw badSettings('--worktree needs a commit to start from.');
  if (worktree && now.branch === name)
    throw badSettings(`${name} is checked out here, so --worktree needs another branch.`);
  const script = `git for-each-ref --format='%(refname:lstrip=2)' refs/heads`;
  const clash = (await git.text(script))
    .split('\n')
    .find((one) => one.startsWith(`${name}/`) || name.startsWith(`${one}/`));
  if (clash) throw badSettings(`Git cannot have a branch ${name} beside ${clash}. Name another.`);
  if (['', now.head].includes(await tipOf(git, name))) return name;
  throw badSettings(`The branch ${name} exists already. Name a new one, or check it out and run there.`);
}

/** A run stays where it began, whatever the settings say later. */
export function withBranchPinned(
  overrides: Overrides,
  { overrides: { branch, worktree } }: RunRecord,
  flags: Overrides,
): Overrides {
  if ((flags.branch ?? branch) !== branch || (flags.worktree ?? worktree ?? false) !== (worktree ?? false))
    throw badSettings(
      'A run cannot move to another branch or worktree. Go on without those flags, or begin again with "run --restart".',
    );
  return { ...overrides, branch, worktree };
}

/** The folder in which the run's tasks are done. */
export async function workingFolderOf(
  layout: Layout,
  git: Git | undefined,
  { branch, worktree }: Overrides,
  source: string,
  signal?: AbortSignal,
): Promise<string> {
  if (!worktree || !branch) return layout.root;
  if (!git)
    throw new AgenticFlowError(
      'GIT_NOT_READY',
      'The run works in a worktree, but the project is no longer in a git repository.',
    );
  const root = await openWorktree(git, branch, signal).catch((error: unknown) => {
    if (signal?.aborted)
      throw new AgenticFlowError('NOT_STARTED', 'It was interrupted while it made its worktree. Nothing was started.');
    if (error instanceof NoRoom)
      throw new AgenticFlowError('STATE_UNWRITABLE', `The run needs a worktree, but ${error.message}.`);
    if (!(error instanceof GitError)) throw error;
    const remedy = /already (checked out|used)/.test(error.message) ? ' Switch that checkout to another branch.' : '';
    throw new AgenticFlowError('GIT_NOT_READY', `The run needs a worktree on ${branch}: ${error.message}.${remedy}`);
  });
  copyBriefingFiles(layout.root, root, source);
  return root;
}

/** Removes the run's worktree, if it has one, or gives a warning that says why not. It is made again if the run goes on. */
export async function removeWorktree(layout: Layout, store: Store, runner: Runner): Promise<string[]> {
  const run = store.run.get();
  const git = run.worktree === null ? undefined : await Git.find(runner.at(layout));
  if (!git || !run.overrides.branch) return [];
  const work = await closeWorktree(git, run.overrides.branch);
  if (work.length > 0)
    return [
      `The worktree ${run.worktree} is kept, as it holds ${list(work)}. "git worktree remove --force" frees its branch.`,
    ];
  store.journal.commit(() => store.run.set({ ...run, worktree: null }));
  return [];
}
