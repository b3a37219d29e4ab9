// All that a run has changed, by file. It is read from the store, and so needs no git and outlives the branch.
import { badUsage } from '../../core/errors.ts';
import { combined } from '../../core/patch/change-set.ts';
import { type FileChange, type LineCounts, lineCountsOf, renderDiff } from '../../core/patch/render.ts';
import { headOf } from '../../core/text/excerpt.ts';
import type { Layout } from '../../persistence/layout.ts';
import type { Store } from '../../persistence/run/store.ts';
import { readRun } from '../project/project.ts';
import { pointInTime } from './summary/entries.ts';

const LISTED_FILES = 2000;
export const DIFF_CHARS = 500_000;

export type ChangedFile = LineCounts & { path: string; kind: 'added' | 'deleted' | 'modified'; tasks: number[] };

/** `total` also counts the files that are not listed. */
export type Changes = { files: ChangedFile[]; total: number };

/** The edits of the attempts that stood at the step `at`, oldest first. A rewind is among them in the past, when what it took back still stood. */
function editsUntil(store: Store, at: number | undefined, path?: string): (FileChange & { task: number })[] {
  const landed = store.attempts.landedUntil(pointInTime(store, at)?.atMs ?? Number.MAX_SAFE_INTEGER);
  const isDropped = ({ outcome, purpose }: (typeof landed)[number]): boolean =>
    outcome === 'rewound' || purpose === 'rewind';
  return landed
    .filter(
      (attempt) => (at !== undefined || !isDropped(attempt)) && (!path || store.edits.pathsOf(attempt).includes(path)),
    )
    .flatMap((attempt) => store.edits.of(attempt).map((edit) => ({ ...edit, task: attempt.task })))
    .filter((edit) => !path || edit.path === path);
}

export const changesOf = (layout: Layout, at?: number): Changes =>
  readRun(layout, (store) => {
    const edits = editsUntil(store, at);
    const numbers = new Map(store.tasks.summaries().map(({ key, number }) => [key, number]));
    const authors = new Map<string, Set<number>>();
    for (const { path, task } of edits) authors.set(path, (authors.get(path) ?? new Set<number>()).add(task));
    const all = combined(edits).sort((a, b) => a.path.localeCompare(b.path));
    const files = all.slice(0, LISTED_FILES).map(
      (change): ChangedFile => ({
        path: change.path,
        kind: !change.before ? 'added' : change.after ? 'modified' : 'deleted',
        tasks: [...(authors.get(change.path) ?? [])].flatMap((key) => numbers.get(key) ?? []),
        ...lineCountsOf(change),
      }),
    );
    return { files, total: all.length };
  });

export const diffOf = (layout: Layout, path: string, at?: number): string =>
  readRun(layout, (store) => {
    if (!path) throw badUsage('Name a file.');
    return headOf(renderDiff(combined(editsUntil(store, at, path))), DIFF_CHARS);
  });
