import { HOW_TO_MOVE } from '../../../core/intent/messages.ts';
import { headOf } from '../../../core/text/page.ts';
import { oneLine } from '../../../core/text/printable.ts';
import { type GuideRequest, guide as walkThrough } from '../../../engine/sessions/guide.ts';
import { Keyboard } from '../display/keyboard.ts';
import { paint, plain, print, printJson } from '../display/output.ts';
import { stageLines } from '../display/stage.ts';
import { interruptionBySignals } from '../interruption.ts';
import { type StatelyFlags, watchedByStately } from '../stately.ts';
import { classifierOf, type ModelFlags } from './classify.ts';

const DESCRIPTION_CHARS = 2000;

export async function guide(
  file: string,
  { json, restart, ...flags }: ModelFlags & StatelyFlags & { json?: boolean; restart?: boolean },
): Promise<void> {
  const keyboard = new Keyboard(json ? undefined : '> ');
  const request: GuideRequest = {
    file,
    restart,
    classifier: classifierOf(flags),
    signal: interruptionBySignals(),
    listener: (signal) => keyboard.next(signal),
    onStart({ task, description, stages }, isResumed) {
      if (json || stages.length === 0) return;
      const opening = isResumed ? 'Taking up where you left off.' : headOf(description, DESCRIPTION_CHARS);
      print(paint('bold', oneLine(task)), ...(opening ? [plain(opening)] : []), paint('dim', HOW_TO_MOVE));
    },
    onEvent(event) {
      if (event.type === 'state') return;
      keyboard.clearPrompt();
      if (json) printJson(event);
      else print(...stageLines(event, 'Stage'));
    },
  };
  await watchedByStately(flags, (inspect) => walkThrough({ ...request, inspect })).finally(() => keyboard.close());
}
