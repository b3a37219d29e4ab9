// Which of the checkout's files are the user's, and which the run's.

import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { AttemptKey } from '../../../machines/shared/keys.ts';
import type { Reason } from '../../../machines/shared/vocabulary.ts';
import { changeSetOf, digestOfState } from '../../core/patch/change-set.ts';
import { isWithin } from '../../core/rules/paths.ts';
import { list } from '../../core/text/wording.ts';
import { STATE_FOLDER } from '../../persistence/layout.ts';
import type { Store } from '../../persistence/run/store.ts';
import { statAt } from '../../workspace/files/places.ts';
import { positionOf } from '../../workspace/git/status.ts';
import { gateOf } from '../commands/list.ts';
import { isKnownArtifact } from '../commands/written.ts';
import type { RunScope, WorkspaceScope } from './scope.ts';

/** The part of the user's work that may bear on the tests: neither the plan, the settings nor artifacts. */
export function relevantUserChanges({ store, run, userChanges, workspace }: WorkspaceScope): string[] {
  const paths = [...userChanges].filter((path) => path !== run.source && !isWithin(path, STATE_FOLDER));
  const artifacts = paths.length > 0 ? store.artifacts.all() : new Map();
  return paths.filter((path) => !isKnownArtifact(artifacts, path, !workspace.base.tracked.has(path))).sort();
}

/** Changes whenever that work does. With none, it is empty. */
export function digestOfUserChanges(scope: WorkspaceScope): string {
  const stamps = relevantUserChanges(scope).map((path) => {
    const stats = statAt(join(scope.checkout.root, path));
    return [path, stats?.size, stats?.mtimeMs];
  });
  return stamps.length === 0 ? '' : createHash('sha256').update(JSON.stringify(stamps)).digest('base64url');
}

/** Changes whenever the files that an attempt is tested on do, or the commands. */
export function digestOfTested(scope: WorkspaceScope, key: AttemptKey): string {
  const files = changeSetOf(scope.store.edits.of(key)).map(({ path, after }) => [
    path,
    digestOfState(after),
    after?.mode,
  ]);
  const tested = [files, scope.workspace.base.head, digestOfUserChanges(scope), gateOf(scope, key.task)];
  return createHash('sha256').update(JSON.stringify(tested)).digest('base64url');
}

export const userChangesReason = (store: Store, { task }: AttemptKey, paths: readonly string[]): Reason => ({
  code: 'USER_CHANGES',
  message: `Task ${store.tasks.get(task).number} needs to edit ${list(paths)}, where you have uncommitted changes. Commit them, or put them aside with "git stash push --include-untracked -- FILE".`,
});

/** Why the run cannot go on, if the checkout has left the branch that it commits to. */
export async function offBranch({ git, run, settings }: RunScope): Promise<Reason | undefined> {
  const branch = git && settings.commit ? (await positionOf(git)).branch : run.branch;
  const message = `The run commits to ${run.branch ?? 'a detached HEAD'}, but ${branch ?? 'a detached HEAD'} is checked out. Switch back.`;
  return branch === run.branch ? undefined : { code: 'GIT_BLOCKED', message };
}
