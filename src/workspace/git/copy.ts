import fs from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { isSecretsFile } from '../../rules/paths.ts';
import { copy, isEnginesOwn, isInstalled, shareIgnored, shareLink } from '../dependencies.ts';
import { entriesOf } from '../listing.ts';
import { look } from '../places.ts';
import type { Git } from './git.ts';
import { IGNORED, newScratch, REMOVAL, topOf, type Worktree } from './worktrees.ts';

/** An ignored folder such as `dist/` is left out if it is larger. */
const MAX_BUILT_KIB = 256 * 1024;
const FILES_AT_ONCE = 64;

/** `top` is the copy of the repository's top, and `tracked` are the files there that git tracks. */
export type Copy = Worktree & { top: string; tracked: string[] };

/** Borrows the repository's objects and shows its history, but nothing that is done in it reaches that repository. */
export const NEW_REPOSITORY = `new_repository() {
  GIT_DEFAULT_REF_FORMAT=files git init -q --template= --object-format="$(git rev-parse --show-object-format)" "$1"
  mkdir "$1/.git/info"
  printf '%s/objects\\n' "$2" >"$1/.git/objects/info/alternates"
  for file in shallow info/exclude; do [ ! -f "$2/$file" ] || cp "$2/$file" "$1/.git/$file"; done
}
`;

const WITH_HISTORY = `${NEW_REPOSITORY} new_repository "$1" "$2"
  git for-each-ref --format='%(objectname) %(refname)' refs/heads refs/tags refs/remotes >"$1/.git/packed-refs"
  { git config --local --get-regexp '^(user[.](name|email)|core[.](autocrlf|eol|filemode))$' || :; } |
    while read -r name value; do git -C "$1" config "$name" "$value"; done
  head=$(git rev-parse -q --verify HEAD) || exit 0
  branch=$(git symbolic-ref -q HEAD) && echo "ref: $branch" >"$1/.git/HEAD" || echo "$head" >"$1/.git/HEAD"
  git -C "$1" -c core.hooksPath=/dev/null read-tree "$head"
  git -C "$1" -c core.hooksPath=/dev/null update-index -q --refresh || :`;

/** What running a project leaves behind is no part of a change, even where the project forgets to ignore it. */
export const IGNORE_LITTER = `printf '\\n%s' node_modules/ __pycache__/ .pytest_cache/ .mypy_cache/ .ruff_cache/ .venv/ .DS_Store >>"$1/.git/info/exclude"`;

const COMMIT_THE_REST = `${IGNORE_LITTER}; cd "$1"; git add -A
  git -c core.hooksPath=/dev/null -c user.name=agentic-flow -c user.email= -c gc.auto=0 -c maintenance.auto=false \\
    commit -q --no-gpg-sign -m 'Work that was not committed when the task began' || :`;

/** Passes over whatever goes meanwhile. A folder, such as a submodule, is copied without its repository. */
async function copyEntry(
  path: string,
  move: { from: string; to: string },
  accepts: (path: string) => boolean,
): Promise<void> {
  const [source, target] = [join(move.from, path), join(move.to, path)];
  const stats = look(source);
  if (!stats || basename(path) === '.git' || !accepts(path) || look(target)) return;
  await fs.mkdir(stats.isDirectory() ? target : dirname(target), { recursive: true });
  if (stats.isSymbolicLink()) await shareLink(source, target, move);
  else if (stats.isFile())
    await copy(source, target).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT' && error.code !== 'EACCES') throw error;
    });
  else if (stats.isDirectory())
    for (const { name } of entriesOf(source)) await copyEntry(join(path, name), move, accepts);
}

async function smallOnes(git: Git, folders: string[], signal: AbortSignal): Promise<string[]> {
  const script = `cd "$1"; xargs -0 -n 200 du -sk -- 2>/dev/null || :`;
  const sizes =
    folders.length > 0 ? await git.text(script, { args: [topOf(git)], input: folders.join('\0'), signal }) : '';
  return [...sizes.matchAll(/^(\d+)\t(.*)$/gm)].flatMap(([, kib, path = '']) =>
    Number(kib) <= MAX_BUILT_KIB ? [path] : [],
  );
}

/**
 * Copies the checkout as it stands, uncommitted work included, into a repository of its own that shares no file with it. An
 * agent's copy has no secrets file that git does not track, and all else in it is committed, so that tidying it loses nothing.
 */
export async function copyProject(git: Git, user: 'agent' | 'gate', signal: AbortSignal): Promise<Copy> {
  const [from, scratch] = [topOf(git), newScratch(git)];
  const top = join(scratch, 'copy', basename(from));
  const move = { from, to: top, copiesAll: true };
  const accepts = (path: string): boolean => !isEnginesOwn(path) && !(user === 'agent' && isSecretsFile(path));
  const listed = (command: string): Promise<string[]> =>
    git.entries(`git -C "$1" ${command}`, { args: [from], signal });
  const copyAll = async (paths: string[], wanted: typeof accepts): Promise<void> => {
    for (let first = 0; first < paths.length && !signal.aborted; first += FILES_AT_ONCE)
      await Promise.all(paths.slice(first, first + FILES_AT_ONCE).map((path) => copyEntry(path, move, wanted)));
  };

  await fs.mkdir(join(top, git.prefix), { recursive: true });
  const [tracked, untracked] = [
    await listed('ls-files -z --deduplicate'),
    await listed('ls-files -z -o --exclude-standard'),
  ];
  const ignored = (await listed(IGNORED)).filter(accepts);
  const folders = ignored.filter((path) => path.endsWith('/') && !isInstalled(resolve(from, path)));
  await shareIgnored(ignored, move);
  // What was built comes first, so that the sources are newer than it.
  await copyAll(await smallOnes(git, folders, signal), accepts);
  await copyAll(tracked, () => true);
  await copyAll(untracked, accepts);
  await git.text(WITH_HISTORY, { args: [top, git.commonFolder], signal, writes: true });
  if (user === 'agent') await git.text(COMMIT_THE_REST, { args: [top], signal, writes: true });
  return { top, tracked, root: resolve(top, git.prefix), scratch, remove: () => fs.rm(scratch, REMOVAL) };
}
