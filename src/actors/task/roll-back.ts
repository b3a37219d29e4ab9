import type { taskEffects } from '../../../machines/task-setup.ts';
import { list } from '../../text/wording.ts';
import { restore } from '../ownership.ts';
import type { Actor } from '../scope.ts';

export const rollBack: Actor<typeof taskEffects.rollBack> = async (scope, key, step) => {
  const kept = await restore(scope, key, 'before');
  step.record(() => scope.store.attempts.note(key, { rolledBackAtMs: Date.now() }));
  if (kept.length === 0) return { kind: 'clean' };
  const { number } = scope.store.tasks.get(key.task);
  return {
    kind: 'keptFiles',
    detail: `You or a command changed ${list(kept)} while task ${number} was editing there. That is left as it is, and may still hold the task's edits; the rest of the attempt was taken back. Commit or discard what is left. The task then starts afresh, at no cost in attempts.`,
  };
};
