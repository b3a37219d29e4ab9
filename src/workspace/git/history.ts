// What the branch's history tells: its recent changes, and what later commits have taken back of a run's work, on
// purpose or from files that were out of date.

import { changeSetOf } from '../../core/patch/change-set.ts';
import type { FileState } from '../../core/patch/operations.ts';
import type { Checkout } from '../checkout.ts';
import { holds, readState } from '../files/files.ts';
import { merged } from '../files/merge.ts';
import { STEP_TRAILER, sinceOf, stepOf, stepsOnBranch } from './commit.ts';
import { type Git, GitError } from './git.ts';
import { positionOf, statusOf } from './status.ts';

const COMMITS = 1000;
const MESSAGE_CHARS = 2000;

/** The latest commits of the main line, oldest first, without a run's own. A history that git cannot give is none. */
export async function recentChanges(git: Git, runId: string): Promise<{ message: string; paths: string[] }[]> {
  const script = `git -c core.quotePath=false log -n ${COMMITS} --reverse --first-parent -m --name-only --no-renames --relative \\
    --no-show-signature --format=%x00%B%x00 --invert-grep --fixed-strings --grep="$1" HEAD --`;
  const log = await git.text(script, { args: [`${STEP_TRAILER}: ${runId}`] }).catch((error: unknown) => {
    if (error instanceof GitError) return '';
    throw error;
  });
  return Array.from(log.matchAll(/\0([^\0]*)\0([^\0]*)/g), ([, message = '', paths = '']) => ({
    message: message.replace(/^[\w-]+-by:.*|^Merge pull request.*/gim, '').slice(0, MESSAGE_CHARS),
    paths: paths.split('\n').filter(Boolean),
  }));
}

/** `from` and `to` are the ids of a file's contents. */
type Change = { path: string; from: string; to: string; isUndone: boolean };

/** The files of a step's commit that are back as they were before it, and whether those are all that it changed. */
type Undone = { paths: string[]; isWhole: boolean };

/** By step. Only the exact reverse of a change counts, and only in a commit that no run has made. */
async function undoneSteps(git: Git, startedAtMs: number): Promise<Map<string, Undone>> {
  const script = `git log -z --reverse --topo-order --no-show-signature --since="@$1 +0000" --format='/%B' \\
    --raw --root --relative --no-abbrev --no-renames HEAD --`;
  const entries = (await git.entries(script, { args: [sinceOf(startedAtMs)] })).values();
  const [byStep, byPath] = [new Map<string, Change[]>(), new Map<string, Change[]>()];
  let own: Change[] | undefined;
  for (const entry of entries) {
    if (entry.startsWith('/')) {
      const step = new RegExp(`^${STEP_TRAILER}: (\\S+)`, 'm').exec(entry)?.[1];
      own = step === undefined ? undefined : [];
      if (step && own) byStep.set(step, own);
      continue;
    }
    const [[, , from = '', to = ''], path = ''] = [entry.split(' '), entries.next().value];
    const earlier = byPath.get(path) ?? [];
    if (own) {
      const change = { path, from, to, isUndone: false };
      own.push(change);
      byPath.set(path, [...earlier, change]);
      continue;
    }
    const redone = earlier.findLast((one) => one.isUndone && one.from === from && one.to === to);
    const last = earlier.findLast((one) => !one.isUndone);
    if (redone) redone.isUndone = false;
    else if (last && from !== to && last.from === to && last.to === from) last.isUndone = true;
  }
  const undone = new Map<string, Undone>();
  for (const [step, changes] of byStep) {
    const paths = changes.filter(({ isUndone }) => isUndone).map(({ path }) => path);
    if (paths.length > 0) undone.set(step, { paths, isWhole: paths.length === changes.length });
  }
  return undone;
}

/** Finds the finished tasks whose commits the user has dropped or undone. It looks only when somebody else has moved the branch. */
export class BranchHistory {
  /** A commit that is known to have the work of all finished tasks. */
  #soundHead: string | null | undefined;

  noteLanding(parent: string | null, commit: string): void {
    if (this.#soundHead === parent) this.#soundHead = commit;
  }

  /**
   * A commit that has been amended or rebased is known by its trailer. One that has lost even that may have been squashed,
   * and counts as dropped only if its change is plainly absent: some of it can be made again, and none is there.
   *
   * One that is still on the branch counts if later commits have undone all of it, or a part that the checkout still has,
   * which is what a commit from an outdated index does.
   */
  async droppedTasks({ root, store, git }: Checkout): Promise<number[]> {
    const head = git && (await positionOf(git)).head;
    if (!git || head === this.#soundHead) return [];
    const [run, committed] = [store.run.get(), store.attempts.committed()];
    const hasHistory = committed.length > 0 && head !== null;
    const steps = hasHistory ? await stepsOnBranch(git, run.id, run.startedAtMs) : new Set();
    const undone = hasHistory ? await undoneSteps(git, run.startedAtMs) : new Map<string, Undone>();
    const lost = committed.filter((attempt) => !steps.has(stepOf({ run }, attempt)));
    const { uncommitted } = lost.length + undone.size > 0 ? await statusOf(git) : { uncommitted: new Set() };
    const redone = new Map<string, FileState>();
    const dropped = new Set<number>();
    for (const attempt of committed) {
      const { paths = [], isWhole = false } = undone.get(stepOf({ run }, attempt)) ?? {};
      const isLeftBehind = ({ path, after }: { path: string; after: FileState }): boolean =>
        paths.includes(path) && uncommitted.has(path) && holds(readState(root, path), after);
      if (isWhole || (paths.length > 0 && store.edits.of(attempt).some(isLeftBehind))) dropped.add(attempt.task);
    }
    for (const attempt of lost) {
      const files = [];
      for (const change of changeSetOf(store.edits.of(attempt))) {
        const { path, before } = change;
        const state = redone.has(path)
          ? (redone.get(path) ?? null)
          : uncommitted.has(path)
            ? before
            : readState(root, path);
        const after = state === 'other' ? undefined : await merged(git.runner, change, state);
        if (after !== undefined) files.push({ path, after, isThere: holds(state, after) });
      }
      if (files.length === 0 || files.some(({ isThere }) => isThere)) continue;
      for (const { path, after } of files) redone.set(path, after);
      dropped.add(attempt.task);
    }
    if (dropped.size === 0) this.#soundHead = head;
    return [...dropped];
  }
}
