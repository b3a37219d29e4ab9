import { count } from '../text/wording.ts';
import type { FileChange } from './change-set.ts';
import { type FileDiff, fileDiffsOf } from './file-diff.ts';
import type { LineCounts } from './line-diff.ts';
import { shortenDiff } from './shorten.ts';

/** The most that is shown of one diff. */
export const DIFF_CHARS = 500_000;

export function textOfDiffs(files: readonly FileDiff[]): string {
  return files
    .flatMap(({ path, from, kind, notes, hunks }) => {
      const [old, next] = [`a/${from ?? path}`, `b/${path}`];
      const names = [`--- ${kind === 'added' ? '/dev/null' : old}`, `+++ ${kind === 'deleted' ? '/dev/null' : next}`];
      return [`diff --git ${old} ${next}`, ...notes, ...(hunks ? [...names, hunks] : [])];
    })
    .join('\n');
}

/** A change set in the form of `git diff`, for people and models to read. */
export const renderDiff = (changes: readonly FileChange[], maxChars = Number.POSITIVE_INFINITY): string =>
  shortenDiff(textOfDiffs(fileDiffsOf(changes)), maxChars);

export const totalsOf = (files: readonly LineCounts[]): LineCounts => ({
  added: files.reduce((sum, { added }) => sum + added, 0),
  removed: files.reduce((sum, { removed }) => sum + removed, 0),
});

/** Such as "2 files, +10 −3", or nothing if there is no change. */
export function sizeOf(changes: readonly FileChange[]): string {
  const files = fileDiffsOf(changes);
  const { added, removed } = totalsOf(files);
  return files.length === 0 ? '' : `${count(files.length, 'file')}, +${added} −${removed}`;
}
