import { AgenticFlowError } from '../errors/error.ts';
import type { Store } from '../persistence/store.ts';
import type { Task } from '../persistence/tables/tasks.ts';
import { attemptPage, taskPage } from '../persistence/views/pages.ts';
import { layoutFor, type ProjectOptions, readRun } from './project.ts';

/** A person names a task by its number or by its id. Where both would fit, the number holds. */
export function findTask(store: Store, name: string): Task {
  const wanted = name.trim().toLowerCase();
  const summaries = store.tasks.summaries();
  const found =
    summaries.find(({ number }) => /^\d+$/.test(wanted) && number === Number(wanted)) ??
    summaries.find(({ id }) => id.toLowerCase() === wanted);
  if (found) return store.tasks.get(found.key);
  throw new AgenticFlowError(
    'BAD_USAGE',
    `The run has no task "${name}". Its tasks are numbered 1 to ${summaries.length}; "agentic-flow status" lists them.`,
  );
}

/** A task and each of its attempts, as Markdown. */
export function showTask(name: string, options: ProjectOptions = {}): string {
  return readRun(layoutFor(options), (store) => {
    const task = findTask(store, name);
    const attempts = store.attempts.of(task.key);
    return [taskPage(task, attempts), ...attempts.map((attempt) => attemptPage(store, task, attempt))].join('\n');
  });
}
