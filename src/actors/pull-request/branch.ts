// The pull request's branch: which it is, what goes to origin, and what comes back.

import { setupsFor } from '../../core/gate/setups.ts';
import { firstIdOf } from '../../core/rules/run-id.ts';
import { oneLine } from '../../core/text/printable.ts';
import type { PullRequestRecord } from '../../persistence/run/tables/pull-request.ts';
import { readText } from '../../workspace/files/files.ts';
import { closeWorktree, setBranch, tipOf } from '../../workspace/git/branch.ts';
import { stepsUpTo } from '../../workspace/git/commit.ts';
import { BranchHistory } from '../../workspace/git/history.ts';
import { isContainedIn } from '../../workspace/git/merge.ts';
import { positionOf } from '../../workspace/git/status.ts';
import { type PullRequestActor, type PullRequestScope, tell } from './scope.ts';
import { skip } from './tasks.ts';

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
  return { branch: isOwn ? branch : `agentic/${firstIdOf(id)}`, base };
}

/** Whether origin's branch of that name holds somebody else's work, and none of this run's. */
export async function isTaken({ store, git, origin }: PullRequestScope, branch: string): Promise<boolean> {
  const [remote = ''] = await origin.tipsOf(branch);
  if (remote === '' || (await isContainedIn(git, remote, `refs/heads/${branch}`))) return false;
  return (await stepsUpTo(git, store.run.get().id, remote)).length === 0;
}

/** After the first push, only a new step of the run calls for another. What the user commits or rebases is theirs to push. */
async function commitToPush({ store, git }: PullRequestScope): Promise<string> {
  const [run, { branch, pushed }] = [store.run.get(), store.pullRequest.get()];
  if (pushed === '' && run.branch === branch) return tipOf(git, branch);
  const [last] = await stepsUpTo(git, run.id, run.branch === null ? 'HEAD' : `refs/heads/${run.branch}`);
  const isNew = last && !(await stepsUpTo(git, run.id, pushed)).some(({ step }) => step === last.step);
  return isNew ? last.commit : pushed;
}

/** Whether the local branch can move to `commit` and lose nothing that origin has not had. */
async function mayMoveTo({ store, git }: PullRequestScope, commit: string): Promise<boolean> {
  const { branch, pushed } = store.pullRequest.get();
  const tip = await tipOf(git, branch);
  return tip === '' || tip === pushed || isContainedIn(git, tip, commit);
}

export const push: PullRequestActor<'push'> = async (scope, _, step) => {
  const { store, git, origin } = scope;
  const { branch, base, opened, pushed, isDiverged: wasDiverged } = store.pullRequest.get();
  const [remote = '', baseTip = ''] = await origin.tipsOf(branch, base);
  if (baseTip === '' || branch === base)
    return { kind: 'blocked', message: `Origin has no branch ${base} to merge into.` };
  // It has most likely just been merged, which the next pass finds.
  if (opened && remote === '') return { kind: 'unavailable', message: `Origin no longer has ${branch}.`, limit: null };
  const local = store.attempts.committed().length > 0 || opened ? await commitToPush(scope) : '';
  if (!opened && (local === '' || (await isContainedIn(git, local, baseTip)))) {
    step.record(() => tell(scope, 'noted', `The run has no commit that ${base} lacks, so no pull request is opened.`));
    return { kind: 'empty' };
  }
  const isElsewhere = store.run.get().branch !== branch;
  if (isElsewhere && local !== '' && (await mayMoveTo(scope, local))) await setBranch(git, branch, local);

  const isKnown = local === '' || (local === pushed && remote !== '') || (await isContainedIn(git, local, remote));
  const result = isKnown ? 'known' : await origin.push(local, branch);
  if (typeof result === 'object')
    return { kind: 'blocked', message: `Origin refuses the push: ${oneLine(result.refusal, 600)}` };
  const isDiverged = result === 'ahead';
  const tips = { branch: result === 'pushed' ? local : remote, base: baseTip };
  // The branch may have moved since it was fetched.
  if (isDiverged) tips.branch = (await origin.tipsOf(branch))[0] ?? '';
  step.record(() => {
    store.pullRequest.note({ tips, isDiverged, pushed: isDiverged ? pushed : local });
    if (result === 'pushed') tell(scope, 'pushed', `Pushed ${local.slice(0, 7)} to ${branch}.`);
    if (isDiverged && !wasDiverged)
      tell(
        scope,
        'noted',
        `Origin's ${branch} has commits that the run lacks. Once the plan is done, a task merges them.`,
      );
  });
  return { kind: result === 'pushed' ? result : 'upToDate' };
};

/** Fixes are made on the pull request's branch, in a worktree unless the user has that branch checked out for the run. */
function moveRun({ store }: PullRequestScope, isInCheckout: boolean): void {
  const [run, { branch }] = [store.run.get(), store.pullRequest.get()];
  const overrides = { ...run.overrides, branch, worktree: !isInCheckout };
  const homeBranch = run.branch === branch ? run.homeBranch : run.branch;
  store.journal.commit(() => store.run.set({ ...run, branch, homeBranch, overrides }));
}

export const takeIn: PullRequestActor<'takeIn'> = async (scope, _, step) => {
  const { store, git, settings } = scope;
  const { branch, pushed, tips } = store.pullRequest.get();
  const isInCheckout = (await positionOf(git)).branch === branch;
  if (isInCheckout && store.run.get().overrides.worktree)
    return {
      kind: 'outage',
      message: `The run needs ${branch} for its worktree. Switch your checkout to another branch.`,
    };
  await scope.holdingRun(async (open) => {
    moveRun(scope, isInCheckout);
    // What is not on origin yet needs a merge, which is a task.
    if (!(await mayMoveTo(scope, tips.branch))) return;
    if ((await tipOf(git, branch)) !== tips.branch) await closeWorktree(git, branch);
    await setBranch(git, branch, tips.branch);
    if (pushed === tips.branch) return;

    const checkout = await open();
    const script = 'git diff-tree -r -z --name-only --no-renames --relative "$(tree_of "$1")" "$2"';
    const paths = await git.entries(script, { args: [pushed, tips.branch] });
    const setups = setupsFor(paths, settings.setup, (path) => readText(checkout.root, path));
    const dropped = await new BranchHistory().droppedTasks(checkout);
    const last = store.attempts.committed().at(-1);
    step.record(() => {
      // Workspaces install what the new commits need, and work that a writer has taken out is not done again.
      for (const { command } of setups) if (last) store.regenerations.add({ ...last, command });
      for (const task of dropped) skip(store, task);
      store.pullRequest.note({ pushed: tips.branch });
      tell(scope, 'tookIn', `Took in what others have pushed to ${branch}, up to ${tips.branch.slice(0, 7)}.`);
    });
  });
  return { kind: 'done' };
};
