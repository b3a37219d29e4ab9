import { existsSync } from 'node:fs';
import { tickItems } from '../../actors/todo.ts';
import { AgenticFlowError } from '../../core/errors.ts';
import { planOf, sectionOf, sectionsIn } from '../../core/todo/as-plan.ts';
import type { Item } from '../../core/todo/contracts.ts';
import { damageBehind } from '../../persistence/damage.ts';
import { type Layout, TODO_PLAN } from '../../persistence/layout.ts';
import { isSettled } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import { TodoStore } from '../../persistence/stores/todo-store.ts';
import { writeFile } from '../../workspace/files/files.ts';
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

export const hasOpenItems = (layout: Layout): boolean => readItems(layout).some(({ complete }) => !complete);

export function openItems(layout: Layout): Item[] {
  const open = readItems(layout).filter(({ complete }) => !complete);
  if (open.length === 0)
    throw new AgenticFlowError(
      'BAD_PLAN',
      'The todo list has no open item. Add one with "agentic-flow todo add TEXT".',
    );
  return open;
}

const write = ({ root }: Layout, plan: string): void =>
  writeFile(root, TODO_PLAN, { bytes: Buffer.from(plan), mode: 0o644 });

/** Writes the plan for a new run of the list. */
export const writeTodoPlan = (layout: Layout): void => write(layout, planOf(openItems(layout).map(sectionOf)));

/** Brings a run's plan up to date with the list. A ticked item stays only if the run has done it, and then as it was done. */
export function refreshTodoPlan(layout: Layout, store: Store): void {
  // Read first for its plain words on a damaged list. A crash may have come between a task's end and its tick.
  readItems(layout);
  tickItems({ root: layout.root, store });
  const tasks = store.tasks.all();
  const done = new Set(
    tasks.flatMap(({ spec, status }) => (status === 'completed' || status === 'provisional' ? [spec.id] : [])),
  );
  const known = sectionsIn(store.run.planBytes().toString());
  const sections = readItems(layout).flatMap((item) =>
    item.complete ? (done.has(String(item.id)) && known.get(item.id)) || [] : sectionOf(item),
  );
  write(layout, sections.length > 0 ? planOf(sections) : store.run.planBytes().toString());
  if (sections.length > 0) return;
  // A plan cannot be empty, so with nothing left on the list its tasks are skipped.
  store.journal.commit(() => {
    for (const { key } of tasks.filter(({ status }) => !isSettled(status)))
      store.journal.post({ type: 'DECIDE', decision: { task: key, kind: 'skip', by: 'file' } });
  });
}
