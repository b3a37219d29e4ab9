import { assign, setup } from 'xstate';
import { z } from 'zod';
import {
  isForStateAgent,
  requestFor,
  type StateRequest,
  type StateResult,
  Understanding,
} from '../src/core/todo/contracts.ts';
import type { Exported, TodoResults } from '../src/core/todo/respond.ts';
import { effect, withOutput } from './shared/effect.ts';

export const todoEffects = {
  understandingAgent: effect<{ raw: string; session_id: string }, Understanding>(),
  stateAgent: effect<StateRequest, StateResult>(),
  exportPlan: effect<{ file: string | null }, Exported>(),
  answer: effect<TodoResults>(),
};

/** The items are rows, so between commands there is nothing to hold. */
export const TodoContext = z.strictObject({
  raw: z.string(),
  session_id: z.string(),
  understanding: Understanding.nullable(),
});
type Context = z.infer<typeof TodoContext>;

type TodoEvent = { type: 'COMMAND'; raw: string; session_id: string };

const NOTHING: Context = { raw: '', session_id: '', understanding: null };

const understood = ({ understanding }: Context): Understanding => Understanding.parse(understanding);

/** What the effect that has just ended gave, under the name that `answer` knows it by. */
function resultIn({ type, output }: { type: string; output?: StateResult & Exported }): Partial<TodoResults> {
  if (type.endsWith('stateAgent')) return { state: output };
  return type.endsWith('exportPlan') ? { exported: output } : {};
}

export const todoMachine = setup({
  types: {} as { context: Context; events: TodoEvent; tags: 'resting' | 'waitsForPerson' },
  actors: todoEffects,
  guards: {
    isForStateAgent: ({ context }) => isForStateAgent(understood(context)),
    isExport: ({ context }) => understood(context).intent === 'EXPORT',
  },
  actions: {
    receive: assign(({ event: { raw, session_id } }) => ({ raw, session_id })),
    noteUnderstanding: assign((_, understanding: Understanding) => ({ understanding })),
    forget: assign(NOTHING),
  },
}).createMachine({
  id: 'todo',
  description: 'The coordinator of the todo list. It hands each command to its sub-agents, and judges nothing itself.',
  context: NOTHING,
  initial: 'idle',
  states: {
    idle: {
      description: 'Waits for a command.',
      tags: ['resting', 'waitsForPerson'],
      entry: 'forget',
      on: { COMMAND: { target: 'understanding', actions: 'receive' } },
    },
    understanding: {
      description: 'The understanding agent says what the line asks for, or what is wrong with it.',
      invoke: {
        id: 'understandingAgent',
        src: 'understandingAgent',
        input: ({ context: { raw, session_id } }) => ({ raw, session_id }),
        onDone: { target: 'routing', actions: withOutput('noteUnderstanding') },
      },
    },
    routing: {
      description: 'A mistake, "help" and "exit" never reach the state agent.',
      always: [
        { guard: 'isForStateAgent', target: 'reasoning' },
        { guard: 'isExport', target: 'exporting' },
        { target: 'answering' },
      ],
    },
    reasoning: {
      description: 'The state agent reads or changes the list, or says why it cannot.',
      invoke: {
        id: 'stateAgent',
        src: 'stateAgent',
        input: ({ context }) => requestFor(understood(context), context.session_id),
        onDone: 'answering',
      },
    },
    exporting: {
      description: 'The open items are written as a plan.',
      invoke: {
        id: 'exportPlan',
        src: 'exportPlan',
        input: ({ context }) => ({ file: understood(context).parameters.content ?? null }),
        onDone: 'answering',
      },
    },
    answering: {
      description: "The sub-agents' results are put into words.",
      invoke: {
        id: 'answer',
        src: 'answer',
        input: ({ context, event }) => ({ understanding: understood(context), ...resultIn(event) }),
        onDone: 'idle',
      },
    },
  },
});
