import { join } from 'node:path';

export const STATE_FOLDER = '.agentic';

/** The source of a run of the todo list. It is written from the list each time that the run is resumed. */
export const TODO_PLAN = `${STATE_FOLDER}/todo.md`;

/** Holds the plans for goals and issues. A model has written them, and nobody has approved them. */
export const DRAFTS = `${STATE_FOLDER}/drafts`;

export const isDrafted = (source: string): boolean => source.startsWith(`${DRAFTS}/`);

const taskName = (number: number): string => `task_${String(number).padStart(2, '0')}`;

/** The readable files of a run, relative to the state folder. */
export const VIEW = {
  plan: 'plan.md',
  status: 'status.md',
  meta: 'meta.json',
  notes: 'notes.md',
  task: (number: number): string => `tasks/${taskName(number)}.md`,
  attempt: (task: number, { purpose, number }: { purpose: string; number: number }): string =>
    `attempts/${taskName(task)}_${purpose === 'task' ? 'attempt' : purpose}_${number}.md`,
  log: (number: number): string => `logs/${taskName(number)}_tests.log`,
  suiteLog: 'logs/suite_tests.log',
};

export const VIEW_FOLDERS = ['tasks', 'attempts', 'logs'];

export type Layout = Record<
  | 'root'
  | 'folder'
  | 'config'
  | 'database'
  | 'lock'
  | 'supervisorLock'
  | 'stopLock'
  | 'pullRequestLock'
  | 'watcherLock'
  | 'scratch'
  | 'archive'
  | 'reviews'
  | 'guides'
  | 'todo'
  | 'draft'
  | 'goalDraft',
  string
>;

/** An archived run has a `folder` of its own. */
export function layoutOf(root: string, folder = join(root, STATE_FOLDER)): Layout {
  return {
    root,
    folder,
    config: join(folder, 'config.json'),
    database: join(folder, 'state.db'),
    lock: join(folder, 'lock.db'),
    supervisorLock: join(folder, 'supervisor.db'),
    stopLock: join(folder, 'stop.db'),
    pullRequestLock: join(folder, 'pull-request.db'),
    watcherLock: join(folder, 'watcher.db'),
    scratch: join(folder, 'tmp'),
    archive: join(folder, 'archive'),
    reviews: join(folder, 'reviews'),
    guides: join(folder, 'guides'),
    todo: join(folder, 'todo.db'),
    draft: join(folder, 'draft.db'),
    goalDraft: join(folder, 'goal.db'),
  };
}

export const isArchive = ({ root, folder }: Layout): boolean => folder !== join(root, STATE_FOLDER);
