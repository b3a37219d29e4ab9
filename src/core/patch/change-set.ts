import { createHash } from 'node:crypto';
import { type FileState, isSameState } from './operations.ts';

export type FileChange = { path: string; before: FileState; after: FileState };

/** What a file is to hold. */
export type FileVersion = Pick<FileChange, 'path' | 'after'>;

export type Edit = FileChange & {
  /** The commit that was checked out at the time, if any. */
  head: string | null;
  /** When the file is removed, empty folders above it go too, up to this one. */
  folder: string;
};

/** All that an attempt has done to one file. `versions` are the digests of the states that it has been in. */
export type FileHistory = Edit & { versions: string[] };

/** Names a file's bytes. No file has the empty name. */
export const digestOfState = (state: FileState): string =>
  state ? createHash('sha256').update(state.bytes).digest('base64url') : '';

/** The files that end up different. One that was changed and changed back is not among them. */
export const changeSetOf = <Change extends FileChange>(changes: readonly Change[]): Change[] =>
  changes.filter(({ before, after }) => !isSameState(before, after));

/** Changes that were made one after another, as one change a file. */
export function combined<Change extends FileChange>(changes: readonly Change[]): Change[] {
  const byPath = new Map<string, Change>();
  for (const change of changes)
    byPath.set(change.path, { ...(byPath.get(change.path) ?? change), after: change.after });
  return changeSetOf([...byPath.values()]);
}

export const reversed = <Change extends FileChange>(change: Change): Change => ({
  ...change,
  before: change.after,
  after: change.before,
});

/** Whether a file is new, or has only gained lines. */
export function keepsEveryLine(before: FileState, after: FileState): boolean {
  const [old = [], now = []] = [before, after].map((state) => state?.bytes.toString().split(/\r?\n/).filter(Boolean));
  const kept = now.reduce((count, line) => count + Number(line === old[count]), 0);
  return before === null || (after !== null && kept === old.length);
}
