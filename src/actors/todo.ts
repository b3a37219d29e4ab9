// All that reads or changes the todo list.

import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, resolve } from 'node:path';
import { messageOf } from '../core/errors.ts';
import { count } from '../core/text/wording.ts';
import { sectionOf } from '../core/todo/as-plan.ts';
import {
  type Item,
  MAX_CONTENT_CHARS,
  type StateFault,
  type StateRequest,
  type StateResult,
} from '../core/todo/contracts.ts';
import type { Exported } from '../core/todo/respond.ts';
import { layoutOf } from '../persistence/layout.ts';
import type { Step } from '../persistence/runtime/effects.ts';
import { TodoStore } from '../persistence/stores/todo-store.ts';
import type { Checkout } from '../workspace/checkout.ts';
import { writeFile } from '../workspace/files/files.ts';
import { statAt } from '../workspace/files/places.ts';

type Data = Extract<StateResult, { success: true }>['data'];
/** What an action would give, and what it would write. */
type Finding = StateFault | { data: Data; write?: () => void };

function faultIn({ parameters }: StateRequest): StateFault | undefined {
  if ('task_id' in parameters && !(Number.isSafeInteger(parameters.task_id) && parameters.task_id > 0))
    return { code: 'INVALID_ID', message: `An id is from 1 to ${Number.MAX_SAFE_INTEGER}.` };
  if (!('content' in parameters)) return undefined;
  const { content } = parameters;
  if (content.trim() === '' || !content.isWellFormed() || content.includes('\0'))
    return { code: 'INVALID_CONTENT', message: 'An item must be text.' };
  return [...content].length > MAX_CONTENT_CHARS
    ? { code: 'INVALID_CONTENT', message: `An item has up to ${MAX_CONTENT_CHARS} characters.` }
    : undefined;
}

function walkHistory(store: TodoStore, direction: 'undo' | 'redo'): Finding {
  const made = store.change(direction);
  if (!made) return { code: 'NO_STATE_CHANGE', message: `There is nothing to ${direction}.` };
  const change = direction === 'redo' ? made : { id: made.id, before: made.after, after: made.before };
  return { data: { change }, write: () => store.replay(change, direction) };
}

function evaluate(store: TodoStore, request: StateRequest): Finding {
  const becoming = (id: number, before: Item | null, after: Item | null): Finding => ({
    data: after ? { task: after } : { deleted: true },
    write: () => store.make({ id, before, after }),
  });
  if (request.action === 'READ') return { data: { tasks: store.items() } };
  if (request.action === 'UNDO') return walkHistory(store, 'undo');
  if (request.action === 'REDO') return walkHistory(store, 'redo');
  if (request.action === 'CREATE') {
    const id = store.counters().nextId;
    return becoming(id, null, { id, content: request.parameters.content, complete: false });
  }
  const { task_id: id, ...fields } = request.parameters;
  const item = store.item(id);
  if (request.action === 'QUERY') return { data: { task: item } };
  if (!item) return { code: 'TASK_NOT_FOUND', message: `There is no item ${id}.` };
  if ('complete' in fields && fields.complete === item.complete)
    return { code: 'NO_STATE_CHANGE', message: `Item ${id} is already ${item.complete ? 'done' : 'open'}.` };
  return becoming(id, item, request.action === 'DELETE' ? null : { ...item, ...fields });
}

/** The state agent: it alone reads and changes the list. Each change raises `state_version` by one. */
export function stateAgent(store: TodoStore, request: StateRequest, { record }: Pick<Step, 'record'>): StateResult {
  const { version } = store.counters();
  const finding = faultIn(request) ?? evaluate(store, request);
  if ('code' in finding) return { success: false, error: finding };
  if (finding.write) record(finding.write);
  return { success: true, data: finding.data, state_version: version + Number(finding.write !== undefined) };
}

/**
 * Ticks the items whose tasks are completed, and opens those that were rewound. The run says each thing once, so an item
 * that a person has opened again stays open. One that has been reworded is no longer what the task did.
 */
export function tickItems({ root, store }: Pick<Checkout, 'root' | 'store'>): void {
  const path = layoutOf(root).todo;
  if (!existsSync(path)) return;
  const [{ id: session_id }, plan] = [store.run.get(), store.run.planBytes()];
  const list = new TodoStore(path);
  try {
    list.db.write(() => {
      for (const { key, spec, status } of store.tasks.all()) {
        const complete = status === 'completed';
        const item = !spec.isFollowUp && (complete || store.attempts.isRewound(key)) && list.item(Number(spec.id));
        const stamp = `${session_id} ${complete ? 'completed' : 'rewound'} it`;
        if (!item || list.stampOf(item.id) === stamp || !plan.includes(sectionOf(item))) continue;
        list.stamp(item.id, stamp);
        stateAgent(
          list,
          { action: 'TRANSITION', parameters: { task_id: item.id, complete }, session_id },
          { record: (write) => write() },
        );
      }
    });
  } finally {
    list.db.close();
  }
}

const refused = (text: string): Exported => ({ isWritten: false, text });

/** Gives the open items as a plan, or writes that to a new file. */
export async function exportPlan(root: string, store: TodoStore, file: string | null): Promise<Exported> {
  const open = store.items().filter(({ complete }) => !complete);
  if (open.length === 0) return refused('The list has no open item, and a plan needs a task.');
  const { planOf, sectionOf } = await import('../core/todo/as-plan.ts');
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
