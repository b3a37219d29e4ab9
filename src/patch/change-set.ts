import { type FileState, isSameState } from './operations.ts';
import type { FileChange } from './render.ts';

export type Edit = FileChange & {
  /** The commit that was checked out at the time, if any. */
  head: string | null;
  /** When the file is removed, empty folders above it go too, up to this one. */
  folder: string;
};

/** All that an attempt has done to one file. `versions` are the states that it has been in, oldest first. */
export type FileHistory = Edit & { versions: FileState[] };

export function historiesOf(edits: readonly Edit[]): FileHistory[] {
  const histories = new Map<string, FileHistory>();
  for (const edit of edits) {
    const first = histories.get(edit.path) ?? { ...edit, versions: [edit.before] };
    histories.set(edit.path, { ...first, after: edit.after, versions: [...first.versions, edit.after] });
  }
  return [...histories.values()];
}

/** The files that end up different. One that was changed and changed back is not among them. */
export const changeSetOf = (edits: readonly Edit[]): FileHistory[] =>
  historiesOf(edits).filter(({ before, after }) => !isSameState(before, after));
