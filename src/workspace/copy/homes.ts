// Where a project's workspaces are kept: outside it, and only for as long as one process runs its plan.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { systemCodeOf } from '../../core/errors.ts';
import { isWithin } from '../../core/rules/paths.ts';
import { awaitOrphans } from '../exec/process-group.ts';
import type { Runner } from '../exec/runner.ts';
import { entriesOf } from '../files/listing.ts';
import { realPath, STATE_HOME } from '../files/places.ts';
import { type Git, topOf } from '../git/git.ts';

export const REMOVAL = { recursive: true, force: true, maxRetries: 5 };
const UNWRITABLE = ['EACCES', 'EPERM', 'EROFS', 'ENOENT', 'ENOTDIR', 'EEXIST'];

/** All that is made for a project has a name that begins with this, by which a later process finds what was left. */
const markOf = ({ root }: Runner): string =>
  `agentic-flow-${createHash('sha256').update(root).digest('hex').slice(0, 12)}-`;

/**
 * Tools read settings in every folder above a project, and stop at a file that the partial sandbox denies them. So its
 * workspaces are not under the home folder. Cleaners leave this one alone for weeks.
 */
const APART = '/var/tmp';

/** The best first. Cleaners take files from the temporary folder, so that is only for when the home folder will not do. */
function homesOf({ env }: Runner, isApart: boolean): string[] {
  const own = env.HOME ? [join(env.HOME, STATE_HOME)] : [];
  return [
    ...new Set([...(isApart ? [APART] : []), ...own, tmpdir(), '/tmp'].map((path) => realPath('/', path) ?? path)),
  ];
}

/** A new folder for one workspace, in the first place that is outside the repository and can be written. */
export function newHome(runner: Runner, git: Git | undefined, isApart = false): string {
  const top = git ? topOf(git) : runner.root;
  let refusal: unknown = new Error(`There is no place for a workspace outside ${top}`);
  for (const home of homesOf(runner, isApart).filter((path) => !isWithin(path, top))) {
    try {
      fs.mkdirSync(home, { recursive: true });
      return fs.mkdtempSync(join(home, markOf(runner)));
    } catch (error) {
      if (!UNWRITABLE.includes(systemCodeOf(error) ?? '')) throw error;
      refusal = error;
    }
  }
  throw refusal;
}

/** Removes all that has been made for the project, whole or half made, once the processes in there have ended. */
export async function removeHomes(runner: Runner, git: Git | undefined): Promise<void> {
  // A run of format 1 may have left linked worktrees.
  const records = git ? [join(git.commonFolder, 'worktrees')] : [];
  for (const folder of [...homesOf(runner, true), ...records]) {
    const left = entriesOf(folder).filter(({ name }) => name.startsWith(markOf(runner)));
    for (const { name } of left) {
      await awaitOrphans(join(folder, name));
      await remove(join(folder, name));
    }
    if (left.length > 0 && records.includes(folder) && entriesOf(folder).length === 0) fs.rmdirSync(folder);
  }
}

/** Some tools leave folders that cannot be written, and so not emptied. */
async function remove(path: string): Promise<void> {
  const open = (folder: string): void => {
    fs.chmodSync(folder, 0o700);
    for (const entry of entriesOf(folder)) if (entry.isDirectory()) open(join(folder, entry.name));
  };
  await fs.promises.rm(path, REMOVAL).catch(() => {
    open(path);
    return fs.promises.rm(path, REMOVAL);
  });
}
