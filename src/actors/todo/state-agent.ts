import {
  type Item,
  MAX_CONTENT_CHARS,
  type StateFault,
  type StateRequest,
  type StateResult,
} from '../../core/todo/contracts.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import type { TodoStore } from '../../persistence/stores/todo-store.ts';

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
