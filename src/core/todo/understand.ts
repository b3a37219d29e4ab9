import { oneLine } from '../text/printable.ts';
import { nearestWord } from '../text/similarity.ts';
import type { Misunderstanding, TodoIntent, Understanding, UnderstandingInput } from './contracts.ts';

type TodoCommand = {
  intent: TodoIntent;
  words: readonly [string, ...string[]];
  takes: '' | 'ID' | 'TEXT' | 'ID TEXT' | '[FILE]';
  does: string;
};

const COMMANDS: readonly TodoCommand[] = [
  { intent: 'ADD', words: ['add', 'new'], takes: 'TEXT', does: 'add an item' },
  { intent: 'VIEW', words: ['list', 'view', 'show'], takes: '', does: 'show the list' },
  { intent: 'MARK_COMPLETE', words: ['done', 'complete', 'check'], takes: 'ID', does: 'tick an item' },
  { intent: 'MARK_INCOMPLETE', words: ['undone', 'incomplete'], takes: 'ID', does: 'open it again' },
  { intent: 'UPDATE', words: ['edit', 'update'], takes: 'ID TEXT', does: 'reword it' },
  { intent: 'DELETE', words: ['delete', 'remove', 'del'], takes: 'ID', does: 'take it off the list' },
  { intent: 'UNDO', words: ['undo'], takes: '', does: 'take the last change back' },
  { intent: 'REDO', words: ['redo'], takes: '', does: 'make it again' },
  { intent: 'EXPORT', words: ['export'], takes: '[FILE]', does: 'write the open items as a plan' },
  { intent: 'HELP', words: ['help'], takes: '', does: 'show this' },
  { intent: 'EXIT', words: ['exit', 'quit'], takes: '', does: 'leave' },
];

export const HELP = COMMANDS.map(({ words: [word, ...aliases], takes, does }) =>
  `${`${word} ${takes}`.padEnd(15)}${does.padEnd(32)}${aliases.length > 0 ? `also: ${aliases.join(', ')}` : ''}`.trimEnd(),
).join('\n');

const WORDS = COMMANDS.flatMap(({ words }) => words);
/** What other programs call the same things. These are suggested, and never carried out. */
const ELSEWHERE = new Map(
  Object.entries({ ls: 'list', rm: 'delete', create: 'add', tick: 'done', finish: 'done', uncheck: 'undone' }),
);
/** Every longer number is as far out of range as this one, which JSON can still hold. */
const BEYOND_ANY_ID = 2 ** 53;

const misunderstood = (code: Misunderstanding['code'], message: string): Understanding => ({
  intent: null,
  parameters: {},
  validation: { valid: false, errors: [{ code, message }] },
});

/** The first word, and all that follows it, with its white space. */
function split(text: string): [string, string] {
  const trimmed = text.trimStart();
  const end = trimmed.search(/\s|$/);
  return [trimmed.slice(0, end), trimmed.slice(end)];
}

function unrecognized(word: string): Understanding {
  const guess = ELSEWHERE.get(word.toLowerCase()) ?? nearestWord(word.toLowerCase(), WORDS);
  const problem = word === '' ? 'No command was given.' : `There is no command "${oneLine(word, 40)}".`;
  return misunderstood(
    'UNRECOGNIZED_INTENT',
    `${problem} ${guess ? `Did you mean "${guess}"?` : '"help" lists the commands.'}`,
  );
}

function withParameters({ intent, takes }: TodoCommand, word: string, rest: string, taskCount: number): Understanding {
  const usage = `Write "${`${word} ${takes}`.trim()}".`;
  const takesId = takes.startsWith('ID');
  const [id, text] = takes === 'ID TEXT' ? split(rest) : takesId ? [rest.trim(), ''] : ['', rest];
  const content = text.trim().replace(/\s+/g, ' ');
  if (takesId && id === '')
    return misunderstood('MISSING_ID', `Which item? ${taskCount === 0 ? 'The list is empty.' : usage}`);
  if (takesId && !(/^\d+$/.test(id) && Number(id) > 0))
    return misunderstood('INVALID_ID_FORMAT', `"${oneLine(id, 40)}" is not an id, which is one whole number from 1.`);
  if (takes.endsWith('TEXT') && content === '')
    return text === ''
      ? misunderstood('MISSING_CONTENT', `The text is missing. ${usage}`)
      : misunderstood('EMPTY_CONTENT', `The text is only white space. ${usage}`);
  if (takes === '' && content !== '') return misunderstood('UNRECOGNIZED_INTENT', `Nothing may follow it. ${usage}`);
  return {
    intent,
    parameters: { task_id: takesId ? Math.min(Number(id), BEYOND_ANY_ID) : null, content: content || null },
    validation: { valid: true, errors: [] },
  };
}

/** The understanding agent: what a line asks for, or what is wrong with it. */
export function understand({ raw, context }: UnderstandingInput): Understanding {
  const [typed, rest] = split(raw);
  const word = typed.toLowerCase();
  const command = COMMANDS.find(({ words }) => words.includes(word));
  return command ? withParameters(command, word, rest, context.task_count) : unrecognized(typed);
}
