import type { Intent } from './contracts.ts';

export type Command = {
  intent: Intent;
  words: readonly [string, ...string[]];
  takes: '' | 'ID' | 'TEXT' | 'ID TEXT' | '[FILE]';
  does: string;
};

export const COMMANDS: readonly Command[] = [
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
