import { homedir } from 'node:os';
import { basename, dirname, resolve } from 'node:path';
import { messageOf } from '../../core/errors/error.ts';
import { count } from '../../core/text/wording.ts';
import type { Exported } from '../../core/todo/respond.ts';
import type { TodoStore } from '../../persistence/stores/todo-store.ts';
import { writeFile } from '../../workspace/files/files.ts';
import { statAt } from '../../workspace/files/places.ts';

const refused = (text: string): Exported => ({ isWritten: false, text });

/** Gives the open items as a plan, or writes that to a new file. */
export async function exportPlan(root: string, store: TodoStore, file: string | null): Promise<Exported> {
  const open = store.items().filter(({ complete }) => !complete);
  if (open.length === 0) return refused('The list has no open item, and a plan needs a task.');
  const { planOf, sectionOf } = await import('../../core/todo/as-plan.ts');
  const plan = planOf(open.map(sectionOf));
  if (file === null) return { isWritten: true, text: plan.trimEnd() };
  const path = resolve(root, file.replace(/^~(?=\/)/, homedir));
  if (statAt(path)) return refused(`${file} exists, and is left as it is. Name a new file.`);
  try {
    writeFile(dirname(path), basename(path), { bytes: Buffer.from(plan), mode: 0o644 });
  } catch (error) {
    return refused(`${file} cannot be written: ${messageOf(error)}`);
  }
  return { isWritten: true, text: `Wrote ${count(open.length, 'task')} to ${file}.` };
}
