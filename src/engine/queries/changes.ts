// All that a run has changed, by file. It is read from the store, and so needs no git and outlives the branch.
import { badUsage } from '../../core/errors.ts';
import { changeSetOf, type FileChange } from '../../core/patch/change-set.ts';
import { type FileDiff, fileDiffsOf } from '../../core/patch/file-diff.ts';
import type { LineCounts } from '../../core/patch/line-diff.ts';
import { DIFF_CHARS, totalsOf } from '../../core/patch/render.ts';
import { sharing } from '../../core/text/excerpt.ts';
import { spelledOut } from '../../core/text/printable.ts';
import type { Layout } from '../../persistence/layout.ts';
import { readRun } from '../project/project.ts';
import { pointInTime } from './summary/entries.ts';

const LISTED_FILES = 2000;

export type ChangedFile = Omit<FileDiff, 'hunks'> & { tasks: number[] };

/** `total` and the counts of lines include the files that are not listed. */
export type Changes = LineCounts & { files: ChangedFile[]; total: number };

/** Each file's diff, with the largest cut so that together they are of bounded size. */
export function shownDiffsOf(changes: readonly FileChange[]): FileDiff[] {
  const files = fileDiffsOf(changeSetOf(changes));
  const hunks = sharing(
    files.map((file) => file.hunks),
    DIFF_CHARS,
  );
  return files.map((file, index) => ({ ...file, hunks: hunks[index] ?? '' }));
}

export const changesOf = (layout: Layout, at?: number): Changes =>
  readRun(layout, (store) => {
    const changes = store.edits.landed(pointInTime(store, at)?.atMs);
    const numbers = new Map(store.tasks.summaries().map(({ key, number }) => [key, number]));
    const authors = new Map(changes.map(({ path, tasks }) => [spelledOut(path), tasks]));
    const all = fileDiffsOf(changes).sort((a, b) => a.path.localeCompare(b.path));
    const files = all.slice(0, LISTED_FILES).map(({ hunks, ...file }): ChangedFile => {
      const keys = new Set([file.from ?? file.path, file.path].flatMap((path) => authors.get(path) ?? []));
      return { ...file, tasks: [...keys].flatMap((key) => numbers.get(key) ?? []) };
    });
    return { files, total: all.length, ...totalsOf(all) };
  });

/** The diff of one of the changed files. `paths` has its path as it is listed, and the old one too if it was renamed. */
export const diffOf = (layout: Layout, paths: readonly string[], at?: number): FileDiff =>
  readRun(layout, (store) => {
    const isWanted = (path: string): boolean => paths.includes(spelledOut(path));
    const [file] = shownDiffsOf(store.edits.landed(pointInTime(store, at)?.atMs, isWanted));
    if (!file) throw badUsage('The run has not changed that file.');
    return file;
  });
