import { assign, enqueueActions, sendParent, setup } from 'xstate';
import { z } from 'zod';
import { effect } from './shared/effect.ts';
import { isControlOnly, type PauseEvent, paused, relayingTo, type WakeEvent } from './shared/pause.ts';
import { Failure, type Policy, type Reason, type WithPolicy } from './shared/vocabulary.ts';
import { subAgentMachine } from './sub-agent.ts';

/** A closing review runs in a task's place, under a key that no task has. */
export const CLOSING_REVIEW = -1;

/** How many of one review's findings become tasks. */
const MAX_FOLLOW_UPS = 5;

export const reviewEffects = {
  openReview: effect<undefined, { attempt: number }>(),
  /** `failure` is why the reviewer came to no report, if it did not. Each finding is the text of a task. */
  closeReview: effect<{ attempt: number; failure: Failure | null }, { findings: string[] }>(),
};

export const ReviewContext = z.strictObject({ attempt: z.int(), failure: Failure.nullable() });
type Context = WithPolicy<typeof ReviewContext>;

export type ReviewOutput = { task: number; hasFailed: false };

const WITHDRAWN: Failure = { kind: 'withdrawn', detail: '' };
const PAUSED = paused('This process only carries out a command such as skip, and asks no model.', 'opening');

export const reviewMachine = setup({
  types: {} as {
    context: Context;
    input: { policy: Policy };
    output: ReviewOutput;
    events: WakeEvent | PauseEvent | { type: 'WITHDRAW' };
  },
  actors: { ...reviewEffects, reviewer: subAgentMachine },
  guards: { isControlOnly, mustBeFixed: ({ context }) => context.policy.review === 'fix' },
  actions: {
    noteAttempt: assign((_, attempt: number) => ({ attempt })),
    noteFailure: assign((_, failure: Failure | null) => ({ failure })),
    addFollowUps: enqueueActions(({ context: { attempt }, enqueue }, findings: string[]) => {
      for (const [index, text] of findings.slice(0, MAX_FOLLOW_UPS).entries())
        enqueue.sendParent({
          type: 'FOLLOW_UP',
          followUp: { id: `review-${attempt}-${index + 1}`, text, isUnapproved: true },
        });
    }),
    tellChild: enqueueActions(({ event, enqueue }, child: string) => enqueue.sendTo(child, event)),
    pauseRun: sendParent((_, reason: Reason) => ({ type: 'PAUSE', reason, task: CLOSING_REVIEW })),
  },
}).createMachine({
  id: 'review',
  description: 'The closing review: the whole branch is compared with the plan, for what falls between tasks.',
  context: ({ input }) => ({ ...input, attempt: 0, failure: null }),
  output: { task: CLOSING_REVIEW, hasFailed: false },
  initial: 'opening',
  states: {
    opening: {
      description: "The next review that is due is chosen: the built-in one, or one of the user's.",
      always: { guard: 'isControlOnly', target: 'paused' },
      on: { WITHDRAW: 'ended' },
      invoke: {
        id: 'openReview',
        src: 'openReview',
        input: undefined,
        onDone: { target: 'reviewing', actions: { type: 'noteAttempt', params: ({ event }) => event.output.attempt } },
      },
    },
    reviewing: {
      description: 'A fresh sub-agent, which can only read, looks at the work of all tasks.',
      on: {
        ...relayingTo('reviewer'),
        WITHDRAW: { target: 'closing', actions: { type: 'noteFailure', params: WITHDRAWN } },
      },
      invoke: {
        id: 'reviewer',
        src: 'reviewer',
        input: ({ context: { attempt, policy } }) => ({ task: CLOSING_REVIEW, attempt, role: 'reviewer', policy }),
        onDone: { target: 'closing', actions: { type: 'noteFailure', params: ({ event }) => event.output.failure } },
      },
    },
    closing: {
      description: 'The verdict is recorded. With --review fix, the first five findings become tasks.',
      invoke: {
        id: 'closeReview',
        src: 'closeReview',
        input: ({ context: { attempt, failure } }) => ({ attempt, failure }),
        onDone: [
          {
            guard: 'mustBeFixed',
            target: 'ended',
            actions: { type: 'addFollowUps', params: ({ event }) => event.output.findings },
          },
          { target: 'ended' },
        ],
      },
    },
    paused: { ...PAUSED, on: { ...PAUSED.on, WITHDRAW: 'ended' } },
    ended: { description: 'The run goes on, with any follow-ups.', type: 'final' },
  },
});
