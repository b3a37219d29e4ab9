import type { Response } from '../../../core/todo/contracts.ts';
import { TodoList } from '../../../engine/sessions/todo.ts';
import { Keyboard } from '../display/keyboard.ts';
import { paint, plain, print, printError, printJson } from '../display/output.ts';
import { type StatelyFlags, watchedByStately } from '../stately.ts';

type Flags = StatelyFlags & { json?: boolean; memory?: boolean };

const REFUSED = 1;

function show(response: Response, { json }: Flags): void {
  const { display, code } = response;
  if (json) printJson(response);
  else print(code ? `${paint('red', display)} ${paint('dim', `(${code})`)}` : plain(display));
}

async function once(list: TodoList, line: string, flags: Flags): Promise<void> {
  const { response } = await list.send(line);
  if (response.code && !flags.json) printError(`${response.display} (${response.code})`);
  else show(response, flags);
  if (response.code) process.exitCode = REFUSED;
}

async function session(list: TodoList, flags: Flags): Promise<void> {
  const keyboard = new Keyboard(flags.json ? undefined : 'todo> ');
  if (keyboard.isInteractive)
    print(paint('dim', `"help" lists the commands.${flags.memory ? ' Nothing is kept.' : ''}`));
  try {
    for (let line = await keyboard.next(); line !== null; line = await keyboard.next()) {
      if (line.trim() === '') continue;
      const { response, intent } = await list.send(line);
      show(response, flags);
      if (response.code === 'STATE_CORRUPTED') process.exitCode = REFUSED;
      if (intent === 'EXIT') return;
    }
  } finally {
    keyboard.close();
  }
}

/** Among the words a flag is text, as in "add a --json flag". At their end it is meant. */
function withLastFlags(words: string[], flags: Flags): [string[], Flags] {
  const [before, last = ''] = [words.at(-2), words.at(-1)];
  if (before === '--stately-url') return withLastFlags(words.slice(0, -2), { ...flags, statelyUrl: last });
  const [, name, statelyUrl] = /^--(?:(json|memory|stately)|stately-url=(.+))$/.exec(last) ?? [];
  if (!name && !statelyUrl) return [words, flags];
  return withLastFlags(words.slice(0, -1), { ...flags, ...(name ? { [name]: true } : { statelyUrl }) });
}

export function todo(given: string[], leading: Flags): Promise<void> {
  const [words, flags] = withLastFlags(given, leading);
  return watchedByStately(flags, (inspect) => {
    const list = new TodoList({ memory: flags.memory, inspect });
    return (words.length > 0 ? once(list, words.join(' '), flags) : session(list, flags)).finally(() => list.close());
  });
}
