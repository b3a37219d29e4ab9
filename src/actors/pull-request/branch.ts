// The pull request's branch: which it is, what goes to origin, and what comes back.
import { AgenticFlowError } from '../../core/errors.ts';
import { setupsFor } from '../../core/gate/setups.ts';
import { oneLine } from '../../core/text/printable.ts';
import type { PullRequestRecord } from '../../persistence/run/tables/pull-request.ts';
import { readText } from '../../workspace/files/files.ts';
import { closeWorktree, setBranch, tipOf } from '../../workspace/git/branch.ts';
import { lastCommitOfRun } from '../../workspace/git/commit.ts';
import { BranchHistory } from '../../workspace/git/history.ts';
import { isContainedIn } from '../../workspace/git/merge.ts';
import { positionOf } from '../../workspace/git/status.ts';
import { type PullRequestActor, type PullRequestScope, tell } from './scope.ts';

/** It goes to the branch that the run began on, if origin has that, and comes from one that is the run's alone. */
export async function branchesOf({
  store,
  forge,
  origin,
}: PullRequestScope): Promise<Pick<PullRequestRecord, 'branch' | 'base'>> {
  const { id, branch, homeBranch, overrides } = store.run.get();
  const { defaultBranch } = await forge.repository();
  const home = overrides.branch ? homeBranch : branch;
  const base = home !== null && (await origin.tipsOf(home))[0] ? home : defaultBranch;
  const isOwn = overrides.branch !== undefined && branch !== null && ![base, defaultBranch].includes(branch);
  return { branch: isOwn ? branch : `agentic/${id.split('+')[0]}`, base };
}

/** While the run is on the user's own branch, the pull request's is kept at its last commit. */
async function localTipOf({ store, git }: PullRequestScope): Promise<string> {
  const [run, { branch }] = [store.run.get(), store.pullRequest.get()];
  const last = run.branch === branch ? '' : await lastCommitOfRun(git, run.id, run.branch);
  if (last !== '') await setBranch(git, branch, last);
  return tipOf(git, branch);
}

export const push: PullRequestActor<'push'> = async (scope, _, step) => {
  const { store, git, origin } = scope;
  const { branch, base, opened, pushed, isDiverged: wasDiverged } = store.pullRequest.get();
  const [remote = '', baseTip = ''] = await origin.tipsOf(branch, base);
  if (baseTip === '' || branch === base)
    return { kind: 'blocked', message: `Origin has no branch ${base} to merge into.` };
  // It has most likely just been merged, which the next pass finds.
  if (opened && remote === '') return { kind: 'unavailable', message: `Origin no longer has ${branch}.`, limit: null };
  const local = store.attempts.committed().length > 0 || opened ? await localTipOf(scope) : '';
  if (!opened && (local === '' || (await isContainedIn(git, local, baseTip)))) {
    step.record(() => tell(scope, 'noted', `The run has no commit that ${base} lacks, so no pull request is opened.`));
    return { kind: 'empty' };
  }

  const isKnown = local === '' || (local === pushed && remote !== '') || (await isContainedIn(git, local, remote));
  const result = isKnown ? 'known' : await origin.push(local, branch);
  if (typeof result === 'object')
    return { kind: 'blocked', message: `Origin refuses the push: ${oneLine(result.refusal, 600)}` };
  const isDiverged = result === 'ahead';
  if (isDiverged && !opened && pushed === '')
    return {
      kind: 'blocked',
      message: `Origin has a branch ${branch} already, with other work. Delete or rename that.`,
    };
  const tips = { branch: result === 'pushed' ? local : remote, base: baseTip };
  // The branch may have moved since it was fetched.
  if (isDiverged) tips.branch = (await origin.tipsOf(branch))[0] ?? '';
  step.record(() => {
    store.pullRequest.note({ tips, isDiverged, pushed: isDiverged ? pushed : local });
    if (result === 'pushed') tell(scope, 'pushed', `Pushed ${local.slice(0, 7)} to ${branch}.`);
    if (isDiverged && !wasDiverged)
      tell(scope, 'noted', `Others have pushed to ${branch}. Once the plan is done, a task merges that.`);
  });
  return { kind: result === 'pushed' ? result : 'upToDate' };
};

/** Fixes are made on the pull request's branch, in a worktree unless the user has that branch checked out for the run. */
async function moveRun({ store, git }: PullRequestScope): Promise<void> {
  const [run, { branch }] = [store.run.get(), store.pullRequest.get()];
  const isInCheckout = (await positionOf(git)).branch === branch;
  if (isInCheckout && run.overrides.worktree)
    throw new AgenticFlowError(
      'GIT_NOT_READY',
      `The run needs ${branch} for its worktree. Switch your checkout to another branch.`,
    );
  const overrides = { ...run.overrides, branch, worktree: !isInCheckout };
  const homeBranch = run.branch === branch ? run.homeBranch : run.branch;
  store.journal.commit(() => store.run.set({ ...run, branch, homeBranch, overrides }));
}

export const takeIn: PullRequestActor<'takeIn'> = async (scope, _, step) => {
  const { store, git, settings } = scope;
  const { branch, pushed, tips } = store.pullRequest.get();
  await scope.holdingRun(async (open) => {
    await moveRun(scope);
    // What is not on origin yet needs a merge, which is a task.
    if (pushed === tips.branch || !['', pushed, tips.branch].includes(await tipOf(git, branch))) return;
    await closeWorktree(git, branch);
    await setBranch(git, branch, tips.branch);

    const checkout = await open();
    const script = 'git diff-tree -r -z --name-only --no-renames --relative "$(tree_of "$1")" "$2"';
    const paths = await git.entries(script, { args: [pushed, tips.branch] });
    const setups = setupsFor(paths, settings.setup, (path) => readText(checkout.root, path));
    const dropped = await new BranchHistory().droppedTasks(checkout);
    const last = store.attempts.committed().at(-1);
    step.record(() => {
      // Workspaces install what the new commits need, and work that a writer has taken out is not done again.
      for (const { command } of setups) if (last) store.regenerations.add({ ...last, command });
      for (const task of dropped) store.journal.post({ type: 'DECIDE', decision: { task, kind: 'skip', by: 'git' } });
      store.pullRequest.note({ pushed: tips.branch });
      tell(scope, 'tookIn', `Took in what others have pushed to ${branch}, up to ${tips.branch.slice(0, 7)}.`);
    });
  });
  return { kind: 'done' };
};
