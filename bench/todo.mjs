// A command on a long todo list, against the same on a short one.
import { TodoList } from '../dist/src/engine/sessions/todo.js';
import { inScratch, medians, report, timeMs } from './measure.mjs';

const COMMANDS = ['add milk', 'done 5', 'edit 5 bread', 'undone 5', 'del 7', 'undo', 'undo', 'undo', 'undo', 'undo'];

/** Each command opens the store anew, as one from a shell does. */
async function send(cwd, lines) {
  for (const line of lines) {
    const list = new TodoList({ cwd });
    await list.send(line);
    list.close();
  }
}

async function fill(cwd, count) {
  const list = new TodoList({ cwd });
  for (let n = 1; n <= count; n++) await list.send(`add item ${n}`);
  list.close();
}

export default function todo() {
  return inScratch((short) =>
    inScratch(async (long) => {
      await fill(short, 10);
      await fill(long, 10_000);
      const ms = await medians(21, {
        short: () => timeMs(() => send(short, COMMANDS)),
        long: () => timeMs(() => send(long, COMMANDS)),
      });
      const each = (total) => (total / COMMANDS.length).toFixed(1);
      report(
        'a todo command with 10000 items against 10',
        ms.long / ms.short,
        { atMost: 1.2 },
        `${each(ms.long)} and ${each(ms.short)} ms`,
      );
    }),
  );
}
