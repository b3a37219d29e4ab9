import type { taskEffects } from '../../../machines/task-setup.ts';
import type { Reason } from '../../../machines/vocabulary.ts';
import { changeSetOf } from '../../patch/change-set.ts';
import { createCommit } from '../../workspace/git/commit.ts';
import { GitError } from '../../workspace/git/git.ts';
import { operationUnderWay, positionOf } from '../../workspace/git/status.ts';
import { isDisturbed } from '../ownership.ts';
import type { Actor } from '../scope.ts';
import { commitMessage, gitOf, trailersOf } from './commit-message.ts';

const blocked = (message: string): { kind: 'blocked'; reason: Reason } => ({
  kind: 'blocked',
  reason: { code: 'GIT_BLOCKED', message },
});

export const prepareCommit: Actor<typeof taskEffects.prepareCommit> = async (scope, key, step) => {
  const { store, run } = scope;
  const git = gitOf(scope);
  const attempt = store.attempts.get(key);
  const { head, branch } = await positionOf(git, step.signal);
  const operation = operationUnderWay(git);
  if (operation) return blocked(`The repository is in the middle of ${operation}. Finish or abort it.`);
  if (branch !== run.branch)
    return blocked(
      `The run commits to ${run.branch ?? 'a detached HEAD'}, but ${branch ?? 'a detached HEAD'} is checked out. Switch back.`,
    );
  if (head !== attempt.testedHead) return { kind: 'branchMoved' };

  const trailer = trailersOf(scope, key);
  const text = attempt.message ?? commitMessage(scope, key);
  const message = text.includes(trailer) ? text : `${text.trimEnd()}\n\n${trailer}`;
  const paths = changeSetOf(store.edits.of(key)).map(({ path }) => path);
  try {
    const commitId = await createCommit(
      git,
      { parent: head, paths, message, sinceMs: attempt.startedAtMs },
      step.signal,
    );
    // Looked at afterwards, so that not even an edit made while git read the files gets into the commit.
    if (await isDisturbed(scope, key, head)) return { kind: 'disturbed' };
    step.record(() => store.attempts.note(key, { commitId, message }));
    return { kind: 'prepared' };
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    return blocked(`Git could not make the commit: ${error.message}`);
  }
};
