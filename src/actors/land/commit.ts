// A change's way to the branch: the hooks see it, its commit is made, and the branch moves.

import type { landEffects } from '../../../machines/land.ts';
import type { Reason } from '../../../machines/shared/vocabulary.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { hasAgent } from '../../core/settings/settings.ts';
import { modifiedExternally, restore } from '../../workspace/checkout.ts';
import { createCommit, land, stepOf, withIndexLocked } from '../../workspace/git/commit.ts';
import { GitError } from '../../workspace/git/git.ts';
import { hasCommitHooks, messageRefusal, runCommitHooks } from '../../workspace/git/hooks.ts';
import { operationUnderWay } from '../../workspace/git/status.ts';
import { placeForHooks } from '../../workspace/guests.ts';
import { mergeCommitOf } from '../attempt/merge.ts';
import { keepWrites, warnOfDenials } from '../commands/admit.ts';
import { warnOfBlocked } from '../commands/execute.ts';
import { whileNotLent } from '../commands/in-checkout.ts';
import { headCommitOf } from '../shared/baseline.ts';
import { offBranch } from '../shared/ownership.ts';
import type { Actor, CommandScope, Scheduling } from '../shared/scope.ts';
import { distrustOfWorkspace } from '../suite/prove.ts';
import { commitMessages, gitOf, trailersOf } from './commit-message.ts';

const blocked = (message: string): { kind: 'blocked'; reason: Reason } => ({
  kind: 'blocked',
  reason: { code: 'GIT_BLOCKED', message },
});

const prepareCommit: Actor<typeof landEffects.prepareCommit, CommandScope & Scheduling> = async (scope, key, step) => {
  const { store, workspaces } = scope;
  const attempt = store.attempts.get(key);
  const [operation, elsewhere, head] = [
    operationUnderWay(gitOf(scope)),
    await offBranch(scope),
    await headCommitOf(scope),
  ];
  if (operation) return blocked(`The repository is in the middle of ${operation}. Finish or abort it.`);
  if (elsewhere) return blocked(elsewhere.message);
  const distrust = attempt.purpose === 'task' && (await distrustOfWorkspace(scope, step));
  if (distrust) return { kind: 'blocked', reason: distrust };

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
    const merge = await mergeCommitOf(scope, key, head, step.signal);
    const commit = { parent: head, paths, message, sinceMs: attempt.startedAtMs, ...merge };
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

const runHooks: Actor<typeof landEffects.runHooks, CommandScope> = async (scope, key, step) => {
  const { store, settings, workspaces } = scope;
  const { signal } = step;
  if (!hasCommitHooks(gitOf(scope))) return { kind: 'accepted', hasWritten: false };
  const workspaceScope = await workspaces.enter(scope, key, signal);
  const { workspace } = workspaceScope;
  workspace.undo();
  const place = await placeForHooks(workspace, signal);
  const parent = store.attempts.get(key).testedHead;
  const paths = changeSetOf(store.edits.of(key)).map(({ path }) => path);
  const commit = { parent, paths, messages: commitMessages(scope, key) };
  const options = { timeoutMs: settings.testTimeout * 1000, signal };
  const [{ runs, refusal, message, staged }, changes] = await workspace.watch(
    () => runCommitHooks(place, commit, options),
    signal,
  );
  const isAboutFiles = refusal?.hook === 'pre-commit';
  const mended = isAboutFiles ? changes.flatMap(({ path, before }) => (before === null ? [] : path)) : [];
  const command = refusal?.hook ?? runs[0]?.hook ?? '';
  const writes = keepWrites(
    workspaceScope,
    key,
    { changes, writer: 'hook', claims: ['.'], staged: [...staged, ...mended] },
    step,
  );
  warnOfBlocked(
    scope,
    runs.flatMap(({ blocked = [] }) => blocked),
    step,
  );
  warnOfDenials(workspaceScope, command, writes, step);
  workspace.undo();
  step.record(() => {
    for (const { hook, ...run } of runs) store.testRuns.add(key, { runBy: 'hook', command: hook, ...run });
    store.attempts.note(key, { message });
  });
  const hasWritten = writes.kept.length > 0;
  if (!refusal) return { kind: 'accepted', hasWritten };
  if (isAboutFiles) return { kind: 'refused', detail: refusal.hook, hasWritten };
  const roles = store.messages.allOf(key).map(({ by }) => by);
  const hasAuthor = roles.includes('author') && !store.attempts.get(key).isDelegated && !hasAgent(settings);
  return {
    kind: 'messageRefused',
    reason: { code: 'COMMIT_MESSAGE_REFUSED', message: messageRefusal(refusal) },
    canReword: hasAuthor && !roles.includes('committer') && settings.commitSubject === undefined,
    hasWritten,
  };
};

type MoveBranch = Actor<typeof landEffects.moveBranch, CommandScope & Scheduling>;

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
const moveBranch: MoveBranch = async (scope, key, step) => {
  const move = (): Promise<Awaited<ReturnType<MoveBranch>>> =>
    withIndexLocked(gitOf(scope), async () => moveBranchAndFiles(scope, key, step), step.signal);
  try {
    return await scope.landInTurn(() => whileNotLent(scope, move));
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    return blocked(`Git could not finish the commit: ${error.message}`);
  }
};

export const commitActors = { prepareCommit, runHooks, moveBranch };
