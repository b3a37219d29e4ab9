import type { taskEffects } from '../../../machines/task-setup.ts';
import { changeSetOf } from '../../patch/change-set.ts';
import { land } from '../../workspace/git/commit.ts';
import { GitError } from '../../workspace/git/git.ts';
import { runPostCommitHook } from '../../workspace/git/hooks.ts';
import type { Actor } from '../scope.ts';
import { gitOf, stepOf } from './commit-message.ts';

export const landCommit: Actor<typeof taskEffects.landCommit> = async (scope, key, step) => {
  const { store, settings } = scope;
  const git = gitOf(scope);
  const { commitId: commit, testedHead: parent, message } = store.attempts.get(key);
  if (commit === null) throw new Error('No commit has been prepared');
  const paths = changeSetOf(store.edits.of(key)).map(({ path }) => path);
  try {
    const commitId = await land(
      git,
      {
        commit,
        parent,
        paths,
        branch: scope.run.branch,
        step: stepOf(scope, key),
        subject: message?.split('\n')[0] ?? '',
      },
      step.signal,
    );
    step.record(() => store.attempts.note(key, { commitId: commitId ?? null }));
    if (commitId === undefined) return { kind: 'branchMoved' };
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    return {
      kind: 'blocked',
      reason: { code: 'GIT_BLOCKED', message: `Git could not finish the commit: ${error.message}` },
    };
  }
  await runPostCommitHook(git, { timeoutMs: settings.testTimeout * 1000, signal: step.signal });
  return { kind: 'landed' };
};
