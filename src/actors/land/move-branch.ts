import type { landEffects } from '../../../machines/land.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { modifiedExternally, restore } from '../../workspace/checkout.ts';
import { land, stepOf, withIndexLocked } from '../../workspace/git/commit.ts';
import { GitError } from '../../workspace/git/git.ts';
import { headCommitOf } from '../shared/baseline.ts';
import { offBranch } from '../shared/ownership.ts';
import type { Actor, RunScope, Scheduling } from '../shared/scope.ts';
import { gitOf } from './commit-message.ts';
import { blocked } from './prepare-commit.ts';

type MoveBranch = Actor<typeof landEffects.moveBranch, RunScope & Scheduling>;

const moveBranchAndFiles: MoveBranch = async (scope, key, step) => {
  const { store, run, branchHistory } = scope;
  const { commitId: commit, testedHead: parent, message } = store.attempts.get(key);
  if (commit === null) throw new Error('No commit has been prepared');
  const elsewhere = await offBranch(scope);
  if (elsewhere) return blocked(elsewhere.message);
  const paths = changeSetOf(store.edits.of(key)).map(({ path }) => path);
  const landing = {
    commit,
    parent,
    paths,
    branch: run.branch,
    step: stepOf(scope, key),
    subject: message?.split('\n')[0] ?? '',
  };
  // The run may have been stopped since the commit was prepared, and the user at work in its files.
  const isStale = (await headCommitOf(scope)) === parent && modifiedExternally(scope, key).length > 0;
  const landed = isStale ? 'elsewhere' : await land(gitOf(scope), landing, step.signal);
  step.record(() => store.attempts.note(key, { commitId: typeof landed === 'string' ? null : landed.commit }));
  if (typeof landed === 'string') return { kind: landed === 'gone' ? 'commitGone' : 'stale' };
  await restore(scope, key, 'after', landed.commit);
  branchHistory.noteLanding(parent, landed.commit);
  return { kind: 'moved' };
};

/** The branch, the index and the files change under one lock: a commit made of some and not the others would undo the task. */
export const moveBranch: MoveBranch = async (scope, key, step) => {
  try {
    return await withIndexLocked(gitOf(scope), async () => moveBranchAndFiles(scope, key, step), step.signal);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    return blocked(`Git could not finish the commit: ${error.message}`);
  }
};
