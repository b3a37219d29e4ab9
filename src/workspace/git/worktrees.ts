import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { isWithin } from '../../rules/paths.ts';
import { shareIgnored } from '../dependencies.ts';
import { entriesOf } from '../listing.ts';
import { look, realPath } from '../places.ts';
import type { Git } from './git.ts';

export const STATE_HOME = '.local/state/agentic-flow';
export const IGNORED = 'ls-files -z --others --ignored --exclude-standard --directory';
export const REMOVAL = { recursive: true, force: true, maxRetries: 5 };

/** `root` is the project's place in it, which is below its top if the project is below the repository's. */
export type Worktree = { root: string; scratch: string; remove: () => Promise<void> };

export const topOf = ({ runner, prefix }: Git): string => resolve(runner.root, prefix.replace(/[^/]+/g, '..'));

/** All that is made for a project has a name that begins with this, by which a later process finds what was left. */
const markOf = ({ runner }: Git): string =>
  `agentic-flow-${createHash('sha256').update(runner.root).digest('hex').slice(0, 12)}-`;

function homesOf({ runner: { env } }: Git): string[] {
  const own = env.HOME ? [join(env.HOME, STATE_HOME)] : [];
  return [tmpdir(), ...own].map((path) => realPath('/', path) ?? path);
}

/** Hard links do not cross file systems, so a place on the project's own is best. */
function homeOf(git: Git): string {
  const top = topOf(git);
  const outside = homesOf(git).filter((path) => !isWithin(path, top));
  const isNear = (path: string): boolean => (look(path) ?? look(git.runner.env.HOME ?? path))?.dev === look(top)?.dev;
  return outside.find(isNear) ?? outside[0] ?? '/tmp';
}

/** A new folder outside the project, which `removeWorktrees` finds again. */
export function newScratch(git: Git): string {
  fs.mkdirSync(homeOf(git), { recursive: true });
  return fs.mkdtempSync(join(homeOf(git), markOf(git)));
}

let adding: Promise<unknown> = Promise.resolve();

/** Checks `commit` out in a new worktree outside the project, on no branch, and without running any hook. */
export async function addWorktree(git: Git, commit: string, signal: AbortSignal): Promise<Worktree> {
  const scratch = newScratch(git);
  const name = scratch.slice(scratch.lastIndexOf('/') + 1);
  const top = join(scratch, name);
  // Git reads all worktrees' records when it adds one, and fails on one that is half written.
  const added = adding.then(() =>
    git.text('git -c core.hooksPath=/dev/null worktree add -q --detach --no-checkout "$1" "$2"', {
      args: [top, commit],
      signal,
      writes: true,
    }),
  );
  adding = added.catch(() => {});
  await added;
  const script = `git -C "$1" -c core.hooksPath=/dev/null reset -q --hard --no-recurse-submodules
    git -C "$2" ${IGNORED}`;
  await shareIgnored(await git.entries(script, { args: [top, topOf(git)], signal, writes: true }), {
    from: topOf(git),
    to: top,
  });
  fs.mkdirSync(join(top, git.prefix), { recursive: true });
  return {
    root: resolve(top, git.prefix),
    scratch,
    async remove() {
      adding = adding.then(() => fs.promises.rm(join(git.commonFolder, 'worktrees', name), REMOVAL)).catch(() => {});
      await Promise.all([adding, fs.promises.rm(scratch, REMOVAL)]);
    },
  };
}

/** Removes every worktree and copy that has been made for this project, whole or half made. The user's own are not touched. */
export function removeWorktrees(git: Git): void {
  const records = join(git.commonFolder, 'worktrees');
  for (const folder of [...homesOf(git), records])
    for (const { name } of entriesOf(folder)) if (name.startsWith(markOf(git))) fs.rmSync(join(folder, name), REMOVAL);
  if (look(records) && entriesOf(records).length === 0) fs.rmdirSync(records);
}
