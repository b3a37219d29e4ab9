import fs, { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { AgenticFlowError, badUsage, messageOf, systemCodeOf } from '../../core/errors.ts';
import { damageBehind, damaged, tooNew } from '../../persistence/damage.ts';
import { Database } from '../../persistence/database.ts';
import { type Layout, layoutOf } from '../../persistence/layout.ts';
import { isLocked } from '../../persistence/lock.ts';
import { FORMAT_VERSION } from '../../persistence/migrations.ts';
import { Store } from '../../persistence/run/store.ts';
import { readMeta } from '../../persistence/views/meta.ts';
import { assertSupportedSystem } from './install.ts';

const GITIGNORE = '*\n!config.json\n!reviews/\n!reviews/*.md\n';

export type ProjectOptions = {
  /** The project's folder. The default is the current one. */
  cwd?: string;
};

export function layoutFor({ cwd = process.cwd() }: ProjectOptions): Layout {
  assertSupportedSystem();
  try {
    return layoutOf(fs.realpathSync(cwd));
  } catch (error) {
    throw badUsage(`The project's folder cannot be opened: ${messageOf(error)}`);
  }
}

export const noRun = (): AgenticFlowError =>
  new AgenticFlowError('NO_RUN', 'There is no run in this folder. Start one with "agentic-flow run PLAN".');

/** Whether a run has been started here, whatever has become of its store. */
export const hasRun = (layout: Layout): boolean => fs.existsSync(layout.database) || readMeta(layout) !== undefined;

/** Whether a process is running the plan, or a supervisor is about to resume it. */
export const isRunLive = ({ lock, supervisorLock }: Layout): boolean => isLocked(lock) || isLocked(supervisorLock);

/** Whether a process looks after the run's pull request. It holds the run itself only while there are tasks to do. */
export const isWatched = ({ pullRequestLock, watcherLock }: Layout): boolean =>
  isLocked(pullRequestLock) || isLocked(watcherLock);

/** Opens the project's run, if it has one. meta.json is written after the store, so alone it shows that one was lost. */
export function openRun(layout: Layout, access: 'read' | 'write'): Store | undefined {
  const meta = readMeta(layout);
  if (typeof meta?.formatVersion === 'number' && meta.formatVersion > FORMAT_VERSION)
    throw tooNew(meta.formatVersion, FORMAT_VERSION);
  const store = Store.open(layout.database, access);
  if (!store && meta) throw damaged('it holds no run');
  return store;
}

/** Lets `read` see the stored run as it is at one instant, whether or not a process is running it. */
export function readRun<Result>(layout: Layout, read: (store: Store) => Result): Result {
  let store: Store | undefined;
  try {
    const opened = openRun(layout, 'read');
    store = opened;
    if (!opened) throw noRun();
    return opened.db.read(() => read(opened));
  } catch (error) {
    throw explained(error);
  } finally {
    store?.db.close();
  }
}

/** Puts a fault of the store, or of the disk under it, into words that say what to do. */
export function explained(error: unknown): unknown {
  const damage = damageBehind(error);
  if (damage) return damaged(damage);
  if (error instanceof AgenticFlowError || systemCodeOf(error) === undefined) return error;
  return new AgenticFlowError(
    'STATE_UNWRITABLE',
    `The files in .agentic/ cannot be used: ${messageOf(error)}. Nothing is lost. See that the disk has room and that the folder can be written, and try again.`,
    { cause: error },
  );
}

/** Makes `.agentic/`, which git is to ignore, and a folder in it. */
export function makeStateFolder(layout: Layout, inner = layout.folder): void {
  fs.mkdirSync(inner, { recursive: true });
  const gitignore = join(layout.folder, '.gitignore');
  const written = fs.existsSync(gitignore) ? fs.readFileSync(gitignore, 'utf8') : '';
  const isCutShort = written !== GITIGNORE && GITIGNORE.startsWith(written);
  if (isCutShort) fs.writeFileSync(gitignore, GITIGNORE);
}

/** Stores one transaction without holding the project, as another process may be running it. */
export function writeToRun(layout: Layout, write: (store: Store) => void): void {
  const store = Store.openToWrite(layout.database);
  try {
    store.journal.commit(() => write(store));
  } finally {
    store.db.close();
  }
}

export const guideStores = ({ guides }: Layout): string[] =>
  (existsSync(guides) ? readdirSync(guides) : [])
    .filter((name) => name.endsWith('.db'))
    .map((name) => join(guides, name));

/** Reads a store that is another command's. One that cannot be read gives nothing: that command says what is wrong. */
export function peek<Found>(path: string, read: (db: Database) => readonly Found[]): readonly Found[] {
  let db: Database | undefined;
  try {
    db = new Database(path, 'read');
    return read(db);
  } catch {
    return [];
  } finally {
    db?.close();
  }
}
