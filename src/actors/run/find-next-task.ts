import type { runEffects } from '../../../machines/run.ts';
import type { Actor } from '../scope.ts';

export const findNextTask: Actor<typeof runEffects.findNextTask> = ({ store }) => {
  const task = store.tasks.next();
  return { next: task ? { task: task.key, spent: task.spent, failure: task.reason } : null };
};
