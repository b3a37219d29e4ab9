import type { landEffects } from '../../../machines/land.ts';
import type { Reason } from '../../../machines/shared/vocabulary.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { modifiedExternally } from '../../workspace/checkout.ts';
import { createCommit } from '../../workspace/git/commit.ts';
import { GitError } from '../../workspace/git/git.ts';
import { operationUnderWay } from '../../workspace/git/status.ts';
import { headCommitOf } from '../shared/baseline.ts';
import { offBranch } from '../shared/ownership.ts';
import type { Actor, CommandScope } from '../shared/scope.ts';
import { commitMessages, gitOf, trailersOf } from './commit-message.ts';

export const blocked = (message: string): { kind: 'blocked'; reason: Reason } => ({
  kind: 'blocked',
  reason: { code: 'GIT_BLOCKED', message },
});

export const prepareCommit: Actor<typeof landEffects.prepareCommit, CommandScope> = async (scope, key, step) => {
  const { store, workspaces } = scope;
  const attempt = store.attempts.get(key);
  const [operation, elsewhere, head] = [
    operationUnderWay(gitOf(scope)),
    await offBranch(scope),
    await headCommitOf(scope),
  ];
  if (operation) return blocked(`The repository is in the middle of ${operation}. Finish or abort it.`);
  if (elsewhere) return blocked(elsewhere.message);
  step.record(() => store.attempts.note(key, { commitId: null }));
  if (head !== attempt.testedHead) return { kind: 'stale' };

  const workspaceScope = await workspaces.enter(scope, key, step.signal);
  const trailer = trailersOf(scope, key);
  const text = attempt.message ?? commitMessages(scope, key)[0] ?? '';
  const message = text.includes(trailer) ? text : `${text.trimEnd()}\n\n${trailer}`;
  const paths = changeSetOf(store.edits.of(key)).map(({ path }) => path);
  const userChanges = workspaceScope.userChanges;
  if (paths.some((path) => userChanges.has(path))) return { kind: 'stale' };
  try {
    const commit = { parent: head, paths, message, sinceMs: attempt.startedAtMs };
    const commitId = await createCommit(gitOf(workspaceScope), commit, step.signal);
    // Looked at afterwards, so that not even an edit made while git read the files gets into the commit.
    if (modifiedExternally(scope, key).length > 0) return { kind: 'stale' };
    step.record(() => store.attempts.note(key, { commitId, message }));
    return { kind: 'prepared' };
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    return blocked(`Git could not make the commit: ${error.message}`);
  }
};
