import { readFileSync, statSync } from 'node:fs';
import { badUsage, messageOf } from '../../../core/errors/error.ts';
import { requiredText } from '../../../core/text/encoding.ts';
import { projectClassifier } from '../../../engine/sessions/classify.ts';
import type { Classifier } from '../../../llm/classifier/classifier.ts';
import { Keyboard } from '../display/keyboard.ts';
import { printError, printJson } from '../display/output.ts';

const MAX_CONTEXT_BYTES = 16 * 1024 * 1024;

export type ModelFlags = { model?: string; baseUrl?: string; envFile?: string; modelTimeout?: number };

export const classifierOf = ({ model, baseUrl, envFile, modelTimeout }: ModelFlags): Classifier =>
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
