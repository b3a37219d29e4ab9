// What is too large to copy.
import { join } from 'node:path';
import type { Runner } from '../exec/runner.ts';
import { entriesOf } from '../files/listing.ts';
import { isInstalled } from '../files/places.ts';
import { Git, topOf } from '../git/git.ts';

export const MAX_COPIED_GIB = 2;

const SIZES = 'cd "$1"; xargs -0 -n 200 du -sk -- 2>/dev/null || :';

/** The folders and files that git does not track, from the repository's top. Outside git, that is all at the top. */
export async function untrackedEntries(runner: Runner, git: Git | undefined, signal?: AbortSignal): Promise<string[]> {
  const entries = git
    ? await git.entries('git -C "$1" ls-files -z --others --directory', { args: [topOf(git)], signal })
    : entriesOf(runner.root).map(({ name }) => name);
  return entries.map((path) => path.replace(/\/$/, '')).filter((path) => !/(^|\/)\.agentic(\/|$)/.test(path));
}

/** Those of them that are too large to copy, such as a data set. Dependencies are needed whatever their size. */
export async function oversizedAmong(
  entries: readonly string[],
  top: string,
  runner: Runner,
  signal?: AbortSignal,
): Promise<Set<string>> {
  const sizes = await sizesOf(
    entries.filter((path) => !isInstalled(join(top, path))),
    top,
    runner,
    signal,
  );
  return new Set([...sizes].flatMap(([path, bytes]) => (bytes > MAX_COPIED_GIB * 2 ** 30 ? path : [])));
}

/** The bytes that each of these paths of `folder` takes on the disk. */
export async function sizesOf(
  paths: readonly string[],
  folder: string,
  runner: Runner,
  signal?: AbortSignal,
): Promise<Map<string, number>> {
  const sizes =
    paths.length === 0 ? '' : await Git.outside(runner, SIZES, { args: [folder], input: paths.join('\0'), signal });
  return new Map([...sizes.matchAll(/^(\d+)\t(.*)$/gm)].map(([, kib, path = '']) => [path, Number(kib) * 1024]));
}
