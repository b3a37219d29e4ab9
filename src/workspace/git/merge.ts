// Merges that git works out with no checkout and no index.
import type { FileState } from '../../core/patch/operations.ts';
import type { Git } from './git.ts';

/** Its `tree` has conflict markers in the `conflicts`. `changes` are against our side. Modes are git's, with zeros for no file. */
export type Merge = { tree: string; conflicts: string[]; changes: { path: string; from: string; to: string }[] };

export const NO_FILE = '000000';

export async function mergeOf(git: Git, ours: string, theirs: string, signal: AbortSignal): Promise<Merge> {
  const atTop = 'cd "./$(git rev-parse --show-cdup)"';
  const merge = `${atTop}; git merge-tree --write-tree --name-only --no-messages -z "$1" "$2" || [ $? = 1 ]`;
  const [tree = '', ...conflicts] = await git.entries(merge, { args: [ours, theirs], signal });
  const raw = await git.entries('git diff-tree -r -z --no-renames "$1" "$2"', { args: [ours, tree], signal });
  const changes = raw.flatMap((entry, index) => {
    const [from = '', to = ''] = entry.slice(1).split(' ');
    return index % 2 === 0 ? { path: git.inProject(raw[index + 1] ?? ''), from, to } : [];
  });
  return { tree, conflicts: conflicts.map((path) => git.inProject(path)), changes };
}

/** A file of a merge, as a checkout would have it. */
export async function mergedState(
  git: Git,
  { tree }: Merge,
  { path, to }: Merge['changes'][number],
  signal: AbortSignal,
): Promise<FileState> {
  if (to === NO_FILE) return null;
  const bytes = await git.bytes('git cat-file --filters "$1:./$2"', { args: [tree, path], signal });
  return { bytes, mode: to === '100755' ? 0o755 : 0o644 };
}

/** Whether `commit` is in the history of `tip`. One that the repository does not have is not. */
export const isContainedIn = async (git: Git, commit: string, tip: string): Promise<boolean> =>
  (await git.text('! git merge-base --is-ancestor "$1" "$2" 2> /dev/null || echo yes', { args: [commit, tip] })) !== '';
