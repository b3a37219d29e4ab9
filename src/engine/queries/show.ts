import { badUsage } from '../../core/errors/error.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Task } from '../../persistence/run/tables/tasks.ts';
import { attemptPage, taskPage } from '../../persistence/views/pages.ts';
import { layoutFor, type ProjectOptions, readRun } from '../project/project.ts';
import { findNamed } from '../project/selection.ts';

export function findTask(store: Store, name: string): Task {
  const summaries = store.tasks.summaries();
  const found = findNamed(summaries, name);
  if (found) return store.tasks.get(found.key);
  throw badUsage(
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
