import type { Remark, StageInput, stagesEffects } from '../../../machines/stages-setup.ts';
import type { TaskContext } from '../../core/intent/context.ts';
import { confirmationOf, HOW_TO_MOVE, messageFor } from '../../core/intent/messages.ts';
import { isStillAtWork } from '../../core/intent/offline/classify.ts';
import { isMove } from '../../core/intent/status.ts';
import { headOf } from '../../core/text/excerpt.ts';
import { oneLine } from '../../core/text/printable.ts';
import { count, duration } from '../../core/text/wording.ts';
import type { Effect } from '../../persistence/runtime/effects.ts';
import { hear, type InputScope, understand } from './input.ts';

const SHOWN_CHARS = 20_000;

function wordsFor(context: TaskContext, { remark, stage, question, text }: StageInput & { remark: Remark }): string {
  const { stage: name = '', timeout } = context.stages[stage - 1] ?? {};
  const task = oneLine(context.task, 100);
  const staying = `Staying at "${oneLine(name, 80)}". ${HOW_TO_MOVE}`;
  switch (remark) {
    case 'timeUp':
      return `Reminder: the time for "${oneLine(name, 80)}" (${duration((timeout ?? 0) * 1000)}) is up. Say "next" when you are ready.`;
    case 'atFirstStage':
      return messageFor('PREVIOUS', { context, stage });
    case 'finished':
      return context.stages.length === 0
        ? `"${task}" has no stages, so there is nothing to do.`
        : `Finished: "${task}" is done, after ${count(context.stages.length, 'stage')}.`;
    case 'EXIT':
      return `${messageFor('EXIT', { context, stage })} The same command takes up here.`;
    case 'ask':
      return isMove(question) ? confirmationOf(question, { context, stage }) : HOW_TO_MOVE;
    case 'declined':
      return staying;
    case 'UNKNOWN':
      return isStillAtWork(text, { context, stage }) ? staying : messageFor(remark, { context, stage });
    default:
      return messageFor(remark, { context, stage });
  }
}

/** The effects of the stages machine when it walks a person through a task. */
export const guideEffects = (
  ear: InputScope,
  context: TaskContext,
): { [Name in keyof typeof stagesEffects]: Effect<(typeof stagesEffects)[Name]> } => ({
  setDeadline({ stage }) {
    const seconds = context.stages[stage - 1]?.timeout;
    return { deadlineMs: seconds ? Math.min(Date.now() + seconds * 1000, Number.MAX_SAFE_INTEGER) : null };
  },
  showStage({ stage, question, deadlineMs }, step) {
    const { stage: title = '', description = '' } = context.stages[stage - 1] ?? {};
    const shown = { stage, stages: context.stages.length, title, text: headOf(description, SHOWN_CHARS), deadlineMs };
    step.record(() => {
      ear.log({ type: 'stage.shown', ...shown });
      if (isMove(question)) ear.log({ type: 'stage.said', message: confirmationOf(question, { context, stage }) });
    });
  },
  listen: (input, step) => hear(ear, input, step),
  interpret: (stageInput, step) => understand(ear, stageInput, { ...context, current_stage: stageInput.stage }, step),
  reply(input, step) {
    step.record(() => ear.log({ type: 'stage.said', message: wordsFor(context, input) }));
  },
});
