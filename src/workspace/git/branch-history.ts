import { changeSetOf } from '../../core/patch/change-set.ts';
import type { FileState } from '../../core/patch/operations.ts';
import type { Checkout } from '../checkout.ts';
import { holds, readState } from '../files/files.ts';
import { merged } from '../files/merge.ts';
import { stepOf, stepsOnBranch } from './commit.ts';
import { positionOf, statusOf } from './status.ts';
import { type Undone, undoneSteps } from './undone.ts';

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
