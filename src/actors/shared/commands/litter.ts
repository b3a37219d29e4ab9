import { join } from 'node:path';
import { isLockFile } from '../../../core/gate/setups.ts';
import { isSnapshot } from '../../../core/gate/snapshots.ts';
import { digestOfState } from '../../../core/patch/change-set.ts';
import { isObjectFile, isScratch, outputFolderOf, patternOf } from '../../../core/rules/litter.ts';
import type { Step } from '../../../persistence/runtime/effects.ts';
import { isProgram, readState } from '../../../workspace/files/files.ts';
import { foldersAbove, statAt } from '../../../workspace/files/places.ts';
import type { Change } from '../../../workspace/workspace.ts';
import type { WorkspaceScope } from '../scope.ts';

function digestAt(root: string, path: string): string | null {
  const state = readState(root, path);
  return state === 'other' ? null : digestOfState(state);
}

/** What the suite writes with no attempt is litter. So are files with like names, and all in a folder that it makes. */
export function noteLitter({ root, store, checkout }: WorkspaceScope, changes: readonly Change[], step: Step): void {
  const patterns = new Map<string, string | null>();
  for (const { path, before } of changes) {
    const folder = foldersAbove(path).findLast((one) => !statAt(join(checkout.root, one)));
    if (before === null) patterns.set(patternOf(folder ? `${folder}/` : path), null);
    if (!folder) patterns.set(path, digestAt(root, path));
  }
  for (const [pattern, digest] of patterns) step.record(() => store.litter.add(pattern, digest));
}

export const isKnownLitter = (litter: ReadonlyMap<string, unknown>, path: string, isNew: boolean): boolean =>
  litter.has(path) ||
  (isNew && [path, ...foldersAbove(path).map((folder) => `${folder}/`)].some((one) => litter.has(patternOf(one))));

/** Leaves out the litter. A snapshot or a lock file is none if the attempt is what has changed its content. */
export function withoutLitter(
  { root, store, git, workspace }: WorkspaceScope,
  wanted: readonly string[],
  changes: readonly Change[],
): Change[] {
  const litter = changes.length > 0 ? store.litter.all() : new Map();
  const isMeant = ({ path, before }: Change): boolean =>
    wanted.includes(path) ||
    ((isSnapshot(path) || (isLockFile(path) && before !== null)) && digestAt(root, path) !== litter.get(path));
  const hasSources = new Map<string, boolean>();
  const isBuildOutput = (path: string): boolean => {
    const folder = outputFolderOf(path);
    if (folder === undefined || wanted.some((one) => one.startsWith(folder))) return false;
    if (!hasSources.has(folder))
      hasSources.set(
        folder,
        [...workspace.base.tracked].some((one) => one.startsWith(folder) && !one.includes('/.git')),
      );
    return !hasSources.get(folder);
  };
  // No baseline shows what only a new test or a first build leaves behind.
  const looksLikeLitter = ({ path, before }: Change): boolean =>
    (before === null && (isScratch(path) || isBuildOutput(path))) ||
    (!(git && workspace.base.tracked.has(path)) && (isObjectFile(path) || isProgram(root, path)));
  const isLitter = (change: Change): boolean =>
    isKnownLitter(litter, change.path, change.before === null) || looksLikeLitter(change);
  return changes.filter((change) => !isLitter(change) || isMeant(change));
}
