import type { Failure } from '../../../machines/shared/vocabulary.ts';
import type { taskEffects } from '../../../machines/task.ts';
import { MAX_QUESTION_CHARS } from '../../core/conversation/report.ts';
import { oneLine } from '../../core/text/printable.ts';
import type { Actor } from '../shared/scope.ts';

export const completeCommitTask: Actor<typeof taskEffects.completeCommitTask> = ({ store }, { task }, step) => {
  step.record(() =>
    store.tasks.setStatus(task, 'completed', { note: 'needs no step of its own, as the engine makes the commits' }),
  );
};

function noteOn({ kind, detail, refusal }: Failure, idle: string): string {
  if (kind === 'asked') return `the sub-agent asks: ${oneLine(detail, MAX_QUESTION_CHARS)}`;
  if (refusal === undefined) return idle;
  return `${detail || 'the sub-agent changed nothing'}, and the judge did not allow that: "${refusal}"`;
}

export const deferTask: Actor<typeof taskEffects.deferTask> = ({ store }, { task, failure }, step) => {
  const said = oneLine(
    store.attempts
      .of(task)
      .at(-1)
      ?.report.replace(/^#+ .*$/gm, '') ?? '',
    200,
  );
  const idle = `the sub-agent found nothing to change. It said: "${said}"`;
  const note = failure ? noteOn(failure, idle) : 'it is to be done by hand';
  step.record(() => store.tasks.setStatus(task, 'waiting', { note }));
};
