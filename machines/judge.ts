import { assign, enqueueActions, sendParent, setup } from 'xstate';
import { z } from 'zod';
import type { Ruling } from '../src/core/conversation/ruling.ts';
import { agentMachine } from './agent.ts';
import { effect, withOutput } from './shared/effect.ts';
import { type AttemptKey, keyOf } from './shared/keys.ts';
import { type PauseEvent, relayingTo, type WakeEvent } from './shared/pause.ts';
import { Exception, type Policy, type Reason, type WithPolicy } from './shared/vocabulary.ts';
import { subAgentMachine } from './sub-agent.ts';

const StoredRuling = z.strictObject({ kind: z.enum(['granted', 'refused', 'unusable']), detail: z.string() });

/** `conversation` is the first that no earlier ruling on the attempt has used. */
type Opened = { kind: 'new'; conversation: number } | Ruling;

export const judgeEffects = {
  openRuling: effect<AttemptKey & { exception: Exception }, Opened>(),
  recordRuling: effect<AttemptKey, Ruling>(),
};

export const JudgeContext = z.strictObject({
  task: z.int(),
  attempt: z.int(),
  exception: Exception,
  conversation: z.int(),
  ruling: StoredRuling.nullable(),
});
type Context = WithPolicy<typeof JudgeContext>;

const isNew = ({ event }: { event: { output: Opened } }): boolean => event.output.kind === 'new';

export const judgeMachine = setup({
  types: {} as {
    context: Context;
    input: AttemptKey & { exception: Exception; policy: Policy };
    output: Ruling;
    events: WakeEvent | PauseEvent;
  },
  actors: { ...judgeEffects, judge: subAgentMachine, agent: agentMachine },
  guards: {
    isDelegated: ({ context }) => context.policy.isJudgeDelegated,
    isReassigned: ({ context: { policy } }, wasDelegated: boolean) =>
      !policy.isControlOnly && policy.isJudgeDelegated !== wasDelegated,
  },
  actions: {
    noteOpened: assign((_, opened: Opened) =>
      opened.kind === 'new' ? { conversation: opened.conversation } : { ruling: opened },
    ),
    noteRuling: assign((_, ruling: Ruling) => ({ ruling })),
    tellChild: enqueueActions(({ event, enqueue }, child: string) => enqueue.sendTo(child, event)),
    pauseRun: sendParent((_, reason: Reason) => ({ type: 'PAUSE', reason })),
  },
}).createMachine({
  id: 'judge',
  description: "One exception is put to a model, which may grant it only by quoting the person's own words.",
  context: ({ input }) => ({ ...input, conversation: 1, ruling: null }),
  output: ({ context }) => StoredRuling.parse(context.ruling),
  initial: 'opening',
  states: {
    opening: {
      description: 'The question is stored. If the task has had a ruling on the very same one, that stands.',
      invoke: {
        id: 'openRuling',
        src: 'openRuling',
        input: ({ context }) => ({ ...keyOf({ context }), exception: context.exception }),
        onDone: [
          { guard: isNew, target: 'routing', actions: withOutput('noteOpened') },
          { target: 'ruled', actions: withOutput('noteOpened') },
        ],
      },
    },
    routing: {
      description: 'The judge is a model, if the run has one.',
      always: [{ guard: 'isDelegated', target: 'delegating' }, { target: 'asking' }],
    },
    asking: {
      description: "A fresh sub-agent, which can change nothing, compares the exception with the person's words.",
      always: { guard: { type: 'isReassigned', params: false }, target: 'opening' },
      on: relayingTo('judge'),
      invoke: {
        id: 'judge',
        src: 'judge',
        input: ({ context: { task, attempt, conversation, policy } }) => ({
          task,
          attempt,
          role: 'judge',
          conversation,
          policy,
        }),
        onDone: 'recording',
      },
    },
    delegating: {
      description: 'A fresh session of the outside agent does so. Whatever it writes is discarded.',
      always: { guard: { type: 'isReassigned', params: true }, target: 'opening' },
      on: relayingTo('agent'),
      invoke: {
        id: 'agent',
        src: 'agent',
        input: ({ context }) => ({ ...keyOf({ context }), role: 'judge', policy: context.policy }),
        onDone: 'recording',
      },
    },
    recording: {
      description: 'The ruling is read and stored. A yes counts only if the person did write what it quotes.',
      invoke: {
        id: 'recordRuling',
        src: 'recordRuling',
        input: keyOf,
        onDone: { target: 'ruled', actions: withOutput('noteRuling') },
      },
    },
    ruled: { description: 'The exception is granted or refused, or there is no usable ruling.', type: 'final' },
  },
});
