import { oneLine } from '../text/printable.ts';

export const MOVES = ['NEXT', 'PREVIOUS', 'EXIT'] as const;
export const STATUSES = [...MOVES, 'HELP', 'CARE', 'HELLO', 'UNKNOWN'] as const;

export type Move = (typeof MOVES)[number];
export type Intent = (typeof STATUSES)[number];

/** What a person's words were taken to mean, or why they could not be classified. */
export type Classification = { status: Intent | 'ERROR'; message: string };

/** Phrases of the user's own, by what they mean. */
export type CustomRules = Partial<Record<Intent, string[]>>;

export const isMove = (status: string): status is Move => MOVES.some((move) => move === status);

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
