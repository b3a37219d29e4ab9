import type { landEffects } from '../../../machines/land.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { land, stepOf } from '../../workspace/git/commit.ts';
import { GitError } from '../../workspace/git/git.ts';
import { headCommitOf } from '../shared/baseline.ts';
import { isModifiedExternally, offBranch } from '../shared/ownership.ts';
import type { Actor, RunScope, Scheduling } from '../shared/scope.ts';
import { gitOf } from './commit-message.ts';
import { blocked } from './prepare-commit.ts';

export const moveBranch: Actor<typeof landEffects.moveBranch, RunScope & Scheduling> = async (scope, key, step) => {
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
  try {
    // The run may have been stopped since the commit was prepared, and the user at work in its files.
    const isStale = (await headCommitOf(scope)) === parent && (await isModifiedExternally(scope, key, parent));
    const landed = isStale ? 'elsewhere' : await land(gitOf(scope), landing, step.signal);
    step.record(() => store.attempts.note(key, { commitId: typeof landed === 'string' ? null : landed.commit }));
    if (typeof landed === 'string') return { kind: landed === 'gone' ? 'commitGone' : 'stale' };
    branchHistory.noteLanding(parent, landed.commit);
    return { kind: 'moved' };
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    return blocked(`Git could not finish the commit: ${error.message}`);
  }
};
