import { AgenticFlowError, badUsage } from '../../core/errors/error.ts';
import { Secrets } from '../../core/rules/secrets.ts';

const MAX_CHARS = 10_000;

export const refused = (message: string): AgenticFlowError => new AgenticFlowError('DECISION_REFUSED', message);

/** What a person says to a run, fit to be stored. `what` names it in an error. */
export function ownWords(words: string, what: string): string {
  const text = words.trim();
  if (text === '') throw badUsage(`The ${what} is empty.`);
  if (text.length > MAX_CHARS)
    throw badUsage(`The ${what} has ${text.length} characters, and the limit is ${MAX_CHARS}.`);
  return new Secrets(process.env).mask(text.replace(/\r\n?/g, '\n')).toWellFormed();
}
