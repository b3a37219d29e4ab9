import type { taskEffects } from '../../../machines/task.ts';
import { oneLine } from '../../core/text/printable.ts';
import { count } from '../../core/text/wording.ts';
import type { Actor } from '../shared/scope.ts';

export const failTask: Actor<typeof taskEffects.failTask> = ({ store }, { task, code }, step) => {
  const { number, title, attempts } = store.tasks.get(task);
  const cause = store.attempts.of(task).at(-1)?.cause;
  const verdict =
    code === 'ATTEMPTS_EXHAUSTED' || code === 'SUITE_RED'
      ? `failed ${count(attempts, 'attempt')}. The last`
      : 'was stopped';
  const message = `Task ${number} (${oneLine(title, 80)}) ${verdict}: ${cause}`;
  step.record(() => store.tasks.setStatus(task, 'failed', { reason: { code, message } }));
};
