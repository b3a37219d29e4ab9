import { existsSync } from 'node:fs';
import { AgenticFlowError } from '../errors/error.ts';
import { damageBehind } from '../persistence/damage.ts';
import { type Layout, TODO_PLAN } from '../persistence/layout.ts';
import type { Store } from '../persistence/store.ts';
import { TodoStore } from '../persistence/todo-store.ts';
import type { Item } from '../todo/contracts.ts';
import { writeFile } from '../workspace/files.ts';
import { corruption } from './todo.ts';

function readItems({ todo: path }: Layout): Item[] {
  let list: TodoStore | undefined;
  try {
    const opened = existsSync(path) ? new TodoStore(path) : undefined;
    list = opened;
    return opened?.db.read(() => opened.items()) ?? [];
  } catch (error) {
    const damage = damageBehind(error);
    throw damage === undefined ? error : new AgenticFlowError('BAD_PLAN', corruption(damage));
  } finally {
    list?.db.close();
  }
}

const nothingOpen = (): AgenticFlowError =>
  new AgenticFlowError('BAD_PLAN', 'The todo list has no open item. Add one with "agentic-flow todo add TEXT".');

export const hasOpenItems = (layout: Layout): boolean => readItems(layout).some(({ complete }) => !complete);

export function openItems(layout: Layout): Item[] {
  const open = readItems(layout).filter(({ complete }) => !complete);
  if (open.length === 0) throw nothingOpen();
  return open;
}

async function write({ root }: Layout, items: readonly Item[]): Promise<void> {
  const { planOf } = await import('../todo/as-plan.ts');
  writeFile(root, TODO_PLAN, { bytes: Buffer.from(planOf(items)), mode: 0o644 });
}

/** Writes the plan for a new run of the list. */
export const writeTodoPlan = (layout: Layout): Promise<void> => write(layout, openItems(layout));

/** Brings a run's plan up to date with the list. A ticked item stays in it only if the run has done its task. */
export async function refreshTodoPlan(layout: Layout, store: Store, isCompleted: boolean): Promise<void> {
  const done = store.tasks
    .all()
    .filter(({ key, status }) => ['completed', 'provisional'].includes(status) || store.attempts.isRewound(key));
  const ids = new Set(done.map(({ spec }) => spec.id));
  const items = readItems(layout).filter(({ id, complete }) => !complete || ids.has(String(id)));
  if (items.length > 0) await write(layout, items);
  else if (!isCompleted) throw nothingOpen();
}
