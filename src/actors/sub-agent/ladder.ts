import type { Speaker } from '../../../machines/sub-agent-setup.ts';
import type { Scope } from '../scope.ts';

/** The scope with the reviewer's model, or the one whose rung of the ladder the task has reached. */
export function withItsModel(scope: Scope, { task, role }: Speaker): Scope {
  if (role === 'reviewer') return { ...scope, model: scope.reviewModel };
  const ladder = [scope.model, ...scope.retryModels];
  return { ...scope, model: ladder[Math.min(scope.store.tasks.get(task).attempts, ladder.length) - 1] ?? scope.model };
}
