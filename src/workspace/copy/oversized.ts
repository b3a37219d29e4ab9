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
  const input = entries.filter((path) => !isInstalled(join(top, path))).join('\0');
  const sizes = input === '' ? '' : await Git.outside(runner, SIZES, { args: [top], input, signal });
  return new Set(
    [...sizes.matchAll(/^(\d+)\t(.*)$/gm)].flatMap(([, kib, path = '']) =>
      Number(kib) > MAX_COPIED_GIB * 2 ** 20 ? path : [],
    ),
  );
}
