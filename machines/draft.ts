import { assign, enqueueActions, setup } from 'xstate';
import { z } from 'zod';
import { effect, outcomeIs } from './shared/effect.ts';
import type { PauseEvent, WakeEvent } from './shared/pause.ts';
import { Failure, type Policy, Reason, type WithPolicy } from './shared/vocabulary.ts';
import { subAgentMachine } from './sub-agent.ts';

/** A sub-agent's conversations are filed by task, and a draft has only the one. */
const DRAFTING = 1;

export const draftEffects = {
  checkDraft: effect<{ attempt: number; hasAsked: boolean }, { kind: 'sound' | 'flawed' | 'asks' }>(),
  askPerson: effect<undefined>(),
  writeDraft: effect<undefined, { kind: 'written' | 'occupied' }>(),
};

export const DraftContext = z.strictObject({
  attempt: z.int(),
  /** Questions are put only once, and cost no attempt. */
  hasAsked: z.boolean(),
  reason: Reason.nullable(),
  failure: Failure.nullable(),
});
type Context = WithPolicy<typeof DraftContext>;

export const draftMachine = setup({
  types: {} as {
    context: Context;
    input: { policy: Policy };
    events: WakeEvent | PauseEvent;
    tags: 'resting' | 'waitsForPerson';
  },
  actors: { ...draftEffects, proposer: subAgentMachine },
  guards: {
    hasGivenUp: (_, failure: Failure | null) => failure !== null,
    hasAttemptsLeft: ({ context }) => context.attempt - Number(context.hasAsked) < context.policy.maxAttempts,
  },
  actions: {
    countAttempt: assign({ attempt: ({ context }) => context.attempt + 1 }),
    noteAsked: assign({ hasAsked: true }),
    noteReason: assign((_, reason: Reason) => ({ reason })),
    noteFailure: assign((_, failure: Failure | null) => ({ failure })),
    forgetReason: assign({ reason: null }),
    resumeProposer: enqueueActions(({ event, enqueue }) => enqueue.sendTo('proposer', event)),
  },
}).createMachine({
  id: 'draft',
  description: 'From a goal to a plan: a sub-agent that can only read writes it, until it passes the check.',
  context: ({ input }) => ({ policy: input.policy, attempt: 0, hasAsked: false, reason: null, failure: null }),
  initial: 'studying',
  states: {
    studying: {
      description: 'The sub-agent studies the project, and its report is the draft.',
      entry: 'countAttempt',
      invoke: {
        id: 'proposer',
        src: 'proposer',
        input: ({ context: { attempt, policy } }) => ({ task: DRAFTING, attempt, policy }),
        onDone: [
          {
            guard: { type: 'hasGivenUp', params: ({ event }) => event.output.failure },
            target: 'failed',
            actions: { type: 'noteFailure', params: ({ event }) => event.output.failure },
          },
          { target: 'checking' },
        ],
      },
      on: {
        RESUME: { target: '.underWay', actions: ['forgetReason', 'resumeProposer'] },
      },
      initial: 'underWay',
      states: {
        underWay: {
          description: 'Its machine is at work.',
          on: { PAUSE: { target: 'paused', actions: { type: 'noteReason', params: ({ event }) => event.reason } } },
        },
        paused: {
          description: 'The provider needs a person. The conversation is kept.',
          tags: ['resting', 'waitsForPerson'],
        },
      },
    },
    checking: {
      description: 'The draft is read as "check" would read it. Its errors go back to the model.',
      invoke: {
        id: 'checkDraft',
        src: 'checkDraft',
        input: ({ context }) => ({ attempt: context.attempt, hasAsked: context.hasAsked }),
        onDone: [
          { guard: outcomeIs('sound'), target: 'writing' },
          { guard: outcomeIs('asks'), target: 'interviewing' },
          { guard: 'hasAttemptsLeft', target: 'studying' },
          { target: 'failed' },
        ],
      },
    },
    interviewing: {
      description: 'The sub-agent has questions instead of a plan. They are put to the person, if one is there.',
      tags: 'waitsForPerson',
      invoke: {
        id: 'askPerson',
        src: 'askPerson',
        input: undefined,
        onDone: { target: 'studying', actions: 'noteAsked' },
      },
    },
    writing: {
      description: 'The plan is written, unless that would replace a file that nobody asked to have replaced.',
      invoke: {
        id: 'writeDraft',
        src: 'writeDraft',
        input: undefined,
        onDone: [{ guard: outcomeIs('written'), target: 'written' }, { target: 'waitingForPlace' }],
      },
    },
    waitingForPlace: {
      description: 'The draft is kept until a person says where it may go.',
      tags: ['resting', 'waitsForPerson'],
      on: { RESUME: 'writing' },
    },
    written: { description: 'The plan is there for a person to approve.', type: 'final' },
    failed: { description: 'No draft has passed the check.', type: 'final' },
  },
});
