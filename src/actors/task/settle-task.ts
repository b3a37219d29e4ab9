import type { taskEffects } from '../../../machines/task.ts';
import { oneLine } from '../../core/text/printable.ts';
import { ASKS } from '../../persistence/run/tables/tasks.ts';
import type { Actor } from '../shared/scope.ts';

const QUESTION_CHARS = 2000;

export const completeCommitTask: Actor<typeof taskEffects.completeCommitTask> = ({ store }, { task }, step) => {
  step.record(() =>
    store.tasks.setStatus(task, 'completed', { note: 'needs no step of its own, as the engine makes the commits' }),
  );
};

export const deferTask: Actor<typeof taskEffects.deferTask> = ({ store }, { task, failure }, step) => {
  const said = oneLine(
    store.attempts
      .of(task)
      .at(-1)
      ?.report.replace(/^#+ .*$/gm, '') ?? '',
    200,
  );
  const idle = `the sub-agent found nothing to change. It said: "${said}"`;
  const note = !failure
    ? 'it is to be done by hand'
    : failure.kind === 'asked'
      ? `${ASKS}: ${oneLine(failure.detail, QUESTION_CHARS)}`
      : idle;
  step.record(() => store.tasks.setStatus(task, 'waiting', { note }));
};
