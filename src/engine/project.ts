import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AgenticFlowError, messageOf } from '../errors/error.ts';
import { type Layout, layoutOf } from '../persistence/layout.ts';
import { takeLock } from '../persistence/lock.ts';
import { Store } from '../persistence/store.ts';

const GITIGNORE = '*\n!config.json\n';

export type ProjectOptions = {
  /** The project's folder. The default is the current one. */
  cwd?: string;
};

export function layoutFor({ cwd = process.cwd() }: ProjectOptions): Layout {
  try {
    return layoutOf(realpathSync(cwd));
  } catch (error) {
    throw new AgenticFlowError('BAD_USAGE', `The project's folder cannot be opened: ${messageOf(error)}`);
  }
}

export const noRun = (): AgenticFlowError =>
  new AgenticFlowError('NO_RUN', 'There is no run in this folder. Start one with "agentic-flow run PLAN".');

/** Lets `read` see the stored run as it is at one instant, whether or not a process is running it. */
export function readRun<Result>(layout: Layout, read: (store: Store) => Result): Result {
  const store = Store.open(layout.database, 'read');
  if (!store) throw noRun();
  try {
    return store.db.read(() => read(store));
  } finally {
    store.db.close();
  }
}

/** Makes this process the only one that changes the project's run, and gives the function that ends that. */
export function holdProject(layout: Layout): () => void {
  mkdirSync(layout.scratch, { recursive: true });
  const gitignore = join(layout.folder, '.gitignore');
  if (!existsSync(gitignore) || readFileSync(gitignore).length === 0) writeFileSync(gitignore, GITIGNORE);
  const release = takeLock(layout.lock);
  if (release) return release;
  throw new AgenticFlowError(
    'RUN_IS_LIVE',
    'Another process is already running a plan in this folder. "agentic-flow status" shows how far it is.',
  );
}
