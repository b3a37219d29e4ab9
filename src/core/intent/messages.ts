import { oneLine } from '../text/printable.ts';
import type { Situation } from './context.ts';
import type { Intent } from './status.ts';

export const HOW_TO_MOVE = 'Say "next" to go on, "back" to go back, or "stop" to leave.';

/** What an intent comes to in a situation. */
export function messageFor(intent: Intent, { context, stage }: Situation): string {
  const stages = context?.stages ?? [];
  const named = (number: number): string =>
    `stage ${number} of ${stages.length} (${oneLine(stages[number - 1]?.stage ?? '', 80)})`;
  const isEmpty = context !== undefined && stages.length === 0;
  const here = stage ? ` You are at ${named(stage)}.` : '';
  const todo = stage ? oneLine(stages[stage - 1]?.description ?? '', 500) : oneLine(context?.description ?? '', 500);
  switch (intent) {
    case 'NEXT':
      if (isEmpty) return 'The task has no stages, so going on finishes it.';
      if (!stage) return 'On to the next stage.';
      return stage === stages.length
        ? `You are at the last stage, ${named(stage)}, so going on finishes the task.`
        : `On from ${named(stage)} to ${named(stage + 1)}.`;
    case 'PREVIOUS':
      if (isEmpty) return 'The task has no stages, so there is none to go back to.';
      if (!stage) return 'Back to the previous stage.';
      return stage === 1
        ? `You are already at the first stage, ${named(stage)}, so there is none to go back to.`
        : `Back from ${named(stage)} to ${named(stage - 1)}.`;
    case 'EXIT':
      return stage ? `Stopping at ${named(stage)}.` : 'Stopping here.';
    case 'HELP':
      return `${here} ${todo.replace(/[^.!?…]$/, '$&.')} ${HOW_TO_MOVE}`.replace(/ +/g, ' ').trim();
    case 'CARE':
      return `That sounds hard. There is no hurry, and you can stop at any time.${here}`;
    case 'HELLO':
      return `Hello.${here} ${HOW_TO_MOVE}`;
    case 'UNKNOWN':
      return `I did not understand that.${here} ${HOW_TO_MOVE}`;
  }
}
