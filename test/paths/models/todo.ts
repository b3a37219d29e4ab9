import { understand } from '../../../src/core/todo/understand.ts';
import { gave, nothing, since } from './samples.ts';

const LINES = ['add milk', 'list', 'done 1', 'undo', 'export', 'help', 'add', 'dance'];
const inThisCommand = (before) => since(before, ({ type }) => type === 'COMMAND');

export default {
  inputs: [undefined],
  essence: (context) => context,
  events: ({ value }) => (value === 'idle' ? LINES.map((raw) => ({ type: 'COMMAND', raw, session_id: 's' })) : []),
  outputs: {
    understandingAgent: ({ raw, session_id }) => [understand({ raw, context: { session_id, task_count: 0 } })],
    stateAgent: () => [
      { success: true, data: { deleted: true }, state_version: 1 },
      { success: false, error: { code: 'TASK_NOT_FOUND', message: 'No.' } },
    ],
    exportPlan: () => [{ isWritten: true, text: '# Plan' }],
    answer: nothing,
  },
  invariants: {
    'a mistake never reaches the state agent': ({ effect }, before) =>
      effect !== 'stateAgent' || before.findLast(gave('understandingAgent')).output.validation.valid,
    'the state agent is asked at most once for a command': ({ effect }, before) =>
      effect !== 'stateAgent' || !inThisCommand(before).some(gave('stateAgent')),
    "the answer holds the sub-agents' results, unchanged": ({ effect, input }, before) =>
      effect !== 'answer' ||
      JSON.stringify(Object.values(input)) === JSON.stringify(inThisCommand(before).map(({ output }) => output)),
    'nothing of a command is kept after it': ({ after: { value, context } }) =>
      value !== 'idle' || (context.raw === '' && context.understanding === null),
  },
};
