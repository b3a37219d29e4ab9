// The commands that read a person's plain words.
import { readFileSync, statSync } from 'node:fs';
import { badUsage, messageOf } from '../../../core/errors.ts';
import { HOW_TO_MOVE } from '../../../core/intent/messages.ts';
import { requiredText } from '../../../core/text/encoding.ts';
import { headOf } from '../../../core/text/excerpt.ts';
import { oneLine } from '../../../core/text/printable.ts';
import { projectClassifier } from '../../../engine/sessions/classify.ts';
import { type GuideRequest, guide as walkThrough } from '../../../engine/sessions/guide.ts';
import type { Classifier } from '../../../llm/classifier/classifier.ts';
import { stageLines } from '../display/event-lines.ts';
import { Keyboard } from '../display/keyboard.ts';
import { paint, plain, print, printError, printJson } from '../display/output.ts';
import { interruptionBySignals } from '../process.ts';
import { type StatelyFlags, watchedByStately } from '../stately.ts';

const MAX_CONTEXT_BYTES = 16 * 1024 * 1024;

type ModelFlags = { model?: string; baseUrl?: string; envFile?: string; modelTimeout?: number };

const classifierOf = ({ model, baseUrl, envFile, modelTimeout }: ModelFlags): Classifier =>
  projectClassifier(
    { model, baseUrl, timeout: modelTimeout, onWarning: (message) => printError(`warning: ${message}`) },
    { envFile },
  );

function readContext(file: string): { json: string } | { problem: string } {
  try {
    if (statSync(file).size > MAX_CONTEXT_BYTES) throw new Error(`it has more than ${MAX_CONTEXT_BYTES} bytes`);
    return { json: requiredText(readFileSync(file)) };
  } catch (error) {
    return { problem: `Task context cannot be read: ${messageOf(error)}` };
  }
}

export async function classify(
  words: string[],
  flags: ModelFlags & { context?: string; lines?: boolean },
): Promise<void> {
  if (flags.lines && words.length > 0) throw badUsage('Give a text, or --lines, but not both.');
  const classifier = classifierOf(flags);
  const context = flags.context === undefined ? { json: undefined } : readContext(flags.context);
  const answer = async (text: string | undefined): Promise<void> =>
    printJson(
      'problem' in context
        ? { status: 'ERROR', message: context.problem }
        : await classifier.classify(text, context.json),
    );
  if (!flags.lines) return answer(words.length > 0 ? words.join(' ') : undefined);
  const keyboard = new Keyboard();
  for (let line = await keyboard.next(); line !== null; line = await keyboard.next()) await answer(line);
}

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
