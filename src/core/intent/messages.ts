import { oneLine } from '../text/printable.ts';
import type { Situation } from './context.ts';
import type { Intent, Move } from './status.ts';

export const HOW_TO_MOVE = 'Say "next" to go on, "back" to go back, or "stop" to leave.';

const LISTED_STAGES = 5;

const nameOf = ({ context }: Situation, number: number): string =>
  `stage ${number} of ${context?.stages.length} (${oneLine(context?.stages[number - 1]?.stage ?? '', 80)})`;

/** What came before a stage, and what is left after it. */
function outline({ context, stage }: Situation): string {
  if (!context || !stage) return '';
  const names = context.stages.map((one) => oneLine(one.stage, 80));
  const left = names.slice(stage);
  const more = left.length > LISTED_STAGES ? ` and ${left.length - LISTED_STAGES} more` : '';
  const after =
    left.length > 0 ? `Still to come: ${left.slice(0, LISTED_STAGES).join(', ')}${more}.` : 'No stage comes after it.';
  return stage > 1 ? `Before it: ${names[stage - 2]}. ${after}` : after;
}

/** Says where a move would lead, and asks whether it is meant. */
export function confirmationOf(move: Move, situation: Required<Situation>): string {
  const { context, stage } = situation;
  switch (move) {
    case 'NEXT':
      return stage === context.stages.length
        ? `You are at the last stage, ${nameOf(situation, stage)}. Finish the task? (yes/no)`
        : `Next is ${nameOf(situation, stage + 1)}. Go on to it now? (yes/no)`;
    case 'PREVIOUS':
      return stage === 1 ? messageFor(move, situation) : `Go back to ${nameOf(situation, stage - 1)}? (yes/no)`;
    case 'EXIT':
      return 'Your place is kept if you stop. Stop for now? (yes/no)';
  }
}

/** What an intent comes to in a situation. */
export function messageFor(intent: Intent, { context, stage }: Situation): string {
  const stages = context?.stages ?? [];
  const named = (number: number): string => nameOf({ context }, number);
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
      return `${here} ${todo.replace(/[^.!?…]$/, '$&.')} ${outline({ context, stage })} ${HOW_TO_MOVE}`
        .replace(/ +/g, ' ')
        .trim();
    case 'CARE':
      return `That sounds hard. There is no hurry, and you can stop at any time.${here}`;
    case 'HELLO':
      return `Hello.${here} ${HOW_TO_MOVE}`;
    case 'UNKNOWN':
      return `I did not understand that.${here} What would you like to do? ${HOW_TO_MOVE}`;
  }
}
