import type { Speaker } from '../../../machines/sub-agent-setup.ts';
import type { AttemptKey } from '../../../machines/vocabulary.ts';
import type { Step } from '../../persistence/runtime.ts';
import type { Scope } from '../scope.ts';

/** The scope with the reviewer's model, or the one whose rung of the ladder the task has reached. */
export function withItsModel(scope: Scope, { task, role }: Speaker): Scope {
  if (role === 'reviewer') return { ...scope, model: scope.reviewModel };
  const ladder = [scope.model, ...scope.retryModels];
  return { ...scope, model: ladder[Math.min(scope.store.tasks.get(task).attempts, ladder.length) - 1] ?? scope.model };
}

/** Has an actor work where the attempt's changes are: in its worktree, or in the project. */
export const whereItWorks =
  <Input extends AttemptKey, Output>(actor: (scope: Scope, input: Input, step: Step) => Output | Promise<Output>) =>
  async (scope: Scope, input: Input, step: Step): Promise<Output> => {
    const site = scope.store.attempts.get(input).isApart
      ? await scope.workshops.enter(scope, input, step.signal)
      : scope;
    return actor(site, input, step);
  };
