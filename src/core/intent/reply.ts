import { oneLine } from '../text/printable.ts';
import { type Intent, STATUSES } from './status.ts';

const CODES = STATUSES.join('|');
const LEADING = new RegExp(
  `^\\W*(?:(?:status(?:[ _]code)?|classification|intent|answer)\\W+)?(${CODES})\\b[*_\`"'\\]]*(\\s*(?:[:.,(\\n–—-]|$))?(.*)$`,
  'is',
);

/** Reads "CODE: explanation" out of a model's reply, through whatever it has wrapped around that. */
export function readReply(reply: string): { intent: Intent; explanation: string } | undefined {
  const text = reply.replace(/^[\s\S]*<\/think(ing)?>|```\w*/g, '').trim();
  const [, word = '', separator, rest = ''] = LEADING.exec(text) ?? [];
  // "Next time…" and "Hello, how can I help?" are prose.
  const isCode = word === word.toUpperCase() || /^\s*:?$/.test(separator ?? '.');
  const shouted = new Set(text.match(new RegExp(`\\b(${CODES})\\b`, 'g')));
  const isDenied = new RegExp(`\\b(not|no|never|nor)\\W+(an? )?(${CODES})\\b`, 'i').test(text);
  const isLed = word !== '' && isCode && (separator !== undefined || shouted.size === 1);
  const [code] = isLed ? [word.toUpperCase()] : shouted.size === 1 && !isDenied ? shouted : [];
  const intent = STATUSES.find((status) => status === code);
  const explanation = isLed ? rest.replace(/^\W*((message|explanation|reason)"\s*:\W*)?|["}\s]+$/g, '') : text;
  return intent && { intent, explanation: oneLine(explanation, 300) };
}
