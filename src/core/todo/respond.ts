import { count } from '../text/wording.ts';
import type { Change, Item, Response, StateResult, TodoIntent, Understanding } from './contracts.ts';
import { HELP } from './understand.ts';

/** What an export came to: the plan itself, where it went, or why it could not. */
export type Exported = { isWritten: boolean; text: string };

/** All that the sub-agents have given for one command. */
export type TodoResults = { understanding: Understanding; state?: StateResult; exported?: Exported };

const VERBS: Partial<Record<TodoIntent, string>> = {
  ADD: 'Added',
  UPDATE: 'Updated',
  MARK_COMPLETE: 'Ticked',
  MARK_INCOMPLETE: 'Opened',
  UNDO: 'Undone',
  REDO: 'Redone',
};

const failure = (
  agent: Response['agent'],
  { code, message }: { code: Response['code']; message: string },
): Response => ({ display: message, status: 'error', agent, code });

const lineOf = ({ id, content, complete }: Item, width = 0): string =>
  `${String(id).padStart(width)}. [${complete ? 'x' : ' '}] ${content}`;

function listOf(items: readonly Item[]): string {
  if (items.length === 0) return 'The list is empty.';
  const width = String(items.at(-1)?.id).length;
  const open = items.filter(({ complete }) => !complete).length;
  return [...items.map((item) => lineOf(item, width)), `${count(items.length, 'item')}, ${open} open.`].join('\n');
}

const outcomeOf = ({ id, after }: Change): string => (after ? lineOf(after) : `item ${id} is off the list.`);

function displayOf(intent: TodoIntent, id: number | null, { data }: Extract<StateResult, { success: true }>): string {
  if ('tasks' in data) return listOf(data.tasks);
  if ('deleted' in data) return `Deleted item ${id}.`;
  if ('change' in data) return `${VERBS[intent]}: ${outcomeOf(data.change)}`;
  return `${VERBS[intent]} ${data.task ? lineOf(data.task) : ''}`;
}

export function respond({ understanding, state, exported }: TodoResults): Response {
  if (understanding.intent === null) return failure('TaskUnderstandingAgent', understanding.validation.errors[0]);
  const { intent, parameters } = understanding;
  if (state?.success === false) return failure('StateReasoningAgent', state.error);
  if (state)
    return { display: displayOf(intent, parameters.task_id, state), status: 'success', agent: 'StateReasoningAgent' };
  if (exported?.isWritten === false)
    return failure('CoordinatorAgent', { code: 'EXPORT_FAILED', message: exported.text });
  return {
    display: exported?.text ?? (intent === 'HELP' ? HELP : 'Goodbye.'),
    status: 'success',
    agent: 'CoordinatorAgent',
  };
}
