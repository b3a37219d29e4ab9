// Where a project's workspaces are kept: in one folder outside it, until its run is over.

import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir, uptime } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { systemCodeOf } from '../../core/errors.ts';
import { isWithin } from '../../core/rules/paths.ts';
import type { Environment } from '../../core/rules/secrets.ts';
import { awaitOrphans } from '../exec/orphans.ts';
import { readText } from '../files/files.ts';
import { entriesOf } from '../files/listing.ts';
import { realPath, STATE_HOME, statAt } from '../files/places.ts';
import { namesIn } from './tree.ts';

export const REMOVAL = { recursive: true, force: true, maxRetries: 5 };
const UNWRITABLE = ['EACCES', 'EPERM', 'EROFS', 'ENOENT', 'ENOTDIR', 'EEXIST', 'EXDEV'];

/** Gives whether the place has allowed it. */
function tryTo(write: () => void): boolean {
  try {
    write();
    return true;
  } catch (error) {
    if (UNWRITABLE.includes(systemCodeOf(error) ?? '')) return false;
    throw error;
  }
}

/**
 * Files in a home. Its project has a path and an inode, as containers may show several at one path. Copies are not synced,
 * so none is trusted after a reboot.
 */
const [PROJECT, INODE, BOOT] = ['project', 'inode', 'boot'];
const BOOT_SLACK_MS = 10_000;
const bootMs = (): number => Math.round(Date.now() - uptime() * 1000);

const ANY_MARK = /^agentic-flow-[\da-f]{12}-/;
const TRASH = 'trash-';
/** A small deletion is over by then. */
const DELETION_WAIT_MS = 1000;
/** Some tools leave folders that cannot be written, and so not emptied. Files keep their modes, as they may be hard links to the user's. */
const DELETE = 'rm -rf -- "$@" || { find "$@" -type d ! -perm -700 -exec chmod u+rwx {} ";"; rm -rf -- "$@"; }';

/**
 * Tools read settings in every folder above a project, and stop at a file that the partial sandbox denies them. So its
 * workspaces are not under the home folder. Cleaners leave this one alone for weeks.
 */
const APART = '/var/tmp';

/** The best first. Cleaners take files from the temporary folder, so that is only for when the home folder will not do. */
function placesOf({ HOME }: Environment, isApart: boolean): string[] {
  const places = [...(isApart ? [APART] : []), ...(HOME ? [join(HOME, STATE_HOME)] : []), tmpdir(), '/tmp'];
  return [...new Set(places.map((path) => realPath('/', path) ?? path))];
}

/** Otherwise the loss of every file would be taken for an attempt's work. The next process makes a new home. */
export function assertUndeleted(home: string): void {
  if (!statAt(join(home, PROJECT))) throw new Error(`the workspaces in ${home} have been deleted`);
}

/** The homes of one project. A run has one, and `doctor` makes another for a moment. */
export class Homes {
  readonly #project: string;
  readonly #env: Environment;
  /** All that is made for the project has a name that begins with this, by which a later process finds it. */
  readonly #mark: string;

  constructor(project: string, env: Environment) {
    [this.#project, this.#env] = [project, env];
    this.#mark = `agentic-flow-${createHash('sha256').update(project).digest('hex').slice(0, 12)}-`;
  }

  /** Those that are in use or kept, of this project or of any. */
  list(whose: 'own' | 'any' = 'own'): string[] {
    const isListed = (name: string): boolean => (whose === 'any' || name.startsWith(this.#mark)) && !isTrash(name);
    return this.#onDisk().filter((home) => isListed(basename(home)));
  }

  /** A new one, in the first place that is outside the repository at `top` and can be written. */
  make(top: string, isApart: boolean): string {
    let refusal: unknown = new Error(`There is no place for a workspace outside ${top}`);
    for (const place of placesOf(this.#env, isApart).filter((path) => !isWithin(path, top))) {
      try {
        fs.mkdirSync(place, { recursive: true });
        const home = fs.mkdtempSync(join(place, this.#mark));
        fs.writeFileSync(join(home, PROJECT), this.#project);
        fs.writeFileSync(join(home, INODE), this.#inode);
        return home;
      } catch (error) {
        if (!UNWRITABLE.includes(systemCodeOf(error) ?? '')) throw error;
        refusal = error;
      }
    }
    throw refusal;
  }

  /** The run's home: the one that was kept, if that will do. */
  ofRun(top: string, isApart: boolean): string {
    const isSound = (home: string): boolean =>
      Math.abs(Number(readText(home, BOOT)) - bootMs()) < BOOT_SLACK_MS &&
      readText(home, PROJECT) === this.#project &&
      readText(home, INODE) === this.#inode &&
      (dirname(home) === realPath('/', APART)) === isApart;
    const noteBoot = (home: string): void => fs.writeFileSync(join(home, BOOT), String(bootMs()));
    const own = this.list();
    const kept = own.find((home) => isSound(home) && tryTo(() => noteBoot(home)));
    this.#sweep(own.filter((home) => home !== kept));
    if (kept) return kept;
    const home = this.make(top, isApart);
    noteBoot(home);
    return home;
  }

  /** Removes these, or all of the project's, and waits a while for them and all other trash to be deleted. */
  async remove(homes = this.list(), waitMs = DELETION_WAIT_MS, interruption?: AbortSignal): Promise<void> {
    const waiting = new AbortController();
    const signal = AbortSignal.any([waiting.signal, ...(interruption ? [interruption] : [])]);
    await Promise.race([this.#sweep(homes), sleep(waitMs, undefined, { signal })]);
    waiting.abort();
  }

  /** Waits for the commands of an engine that has died. */
  async awaitOrphans(): Promise<void> {
    for (const home of this.list())
      for (const name of ['', ...namesIn(home).filter((one) => one.startsWith('job-'))])
        await awaitOrphans(join(home, name));
  }

  /** A run of format 1 may have left its workspaces as linked worktrees of the repository. */
  removeWorktreeRecords(commonFolder: string): void {
    const folder = join(commonFolder, 'worktrees');
    const left = entriesOf(folder).filter(({ name }) => name.startsWith(this.#mark));
    for (const { name } of left) fs.rmSync(join(folder, name), REMOVAL);
    if (left.length > 0 && entriesOf(folder).length === 0) fs.rmdirSync(folder);
  }

  /** Takes `paths` out of a home at once, and has them deleted with nobody waiting. */
  discard(home: string, paths: readonly string[]): void {
    if (paths.length === 0) return;
    const gathered = fs.mkdtempSync(join(home, this.#mark + TRASH));
    for (const [index, path] of paths.entries()) fs.renameSync(path, join(gathered, String(index)));
    const trash = join(dirname(home), basename(gathered));
    this.#delete([tryTo(() => fs.renameSync(gathered, trash)) ? trash : gathered]);
  }

  get #inode(): string {
    return String(statAt(this.#project)?.ino);
  }

  #onDisk(): string[] {
    return placesOf(this.#env, true).flatMap((place) =>
      entriesOf(place)
        .flatMap((entry) => (entry.isDirectory() && ANY_MARK.test(entry.name) ? join(place, entry.name) : []))
        .filter((home) => statAt(home)?.uid === process.getuid?.()),
    );
  }

  /** Along with `homes` go those of projects that are gone, and what a deletion that was cut off has left. */
  #sweep(homes: readonly string[]): Promise<unknown> {
    const isAbandoned = (home: string): boolean => {
      const project = readText(home, PROJECT);
      return isTrash(basename(home)) || (project ? !fs.existsSync(project) : false);
    };
    const trashed = [...new Set([...homes, ...this.#onDisk().filter(isAbandoned)])].flatMap((home) => {
      const trash = isTrash(basename(home))
        ? home
        : join(dirname(home), basename(home).replace(ANY_MARK, `$&${TRASH}`));
      // Another project's run may have come first, and the place may be read-only to this process.
      return tryTo(() => fs.renameSync(home, trash)) ? trash : [];
    });
    return trashed.length > 0 ? this.#delete(trashed) : Promise.resolve();
  }

  #delete(paths: readonly string[]): Promise<unknown> {
    const options = { cwd: '/', env: { PATH: this.#env.PATH }, detached: true, stdio: 'ignore' } as const;
    const child = spawn('/bin/sh', ['-c', DELETE, 'sh', ...paths], options);
    child.unref();
    return once(child, 'exit').catch(() => {});
  }
}

const isTrash = (name: string): boolean => name.replace(ANY_MARK, '').startsWith(TRASH);
