import { assign, setup } from 'xstate';
import { z } from 'zod';
import { waitMsAfter } from './shared/backoff.ts';
import { detailOf, effect, outcomeIs, withOutput } from './shared/effect.ts';

const LONGEST_WAIT_MS = 60_000;

export type ClassifierAnswer =
  { kind: 'replied' | 'refused'; detail: string } | { kind: 'failed'; detail: string; retryAfterMs: number | null };

const classifierEffects = {
  throttle: effect<undefined>(),
  request: effect<undefined, ClassifierAnswer>(),
  backOff: effect<{ waitMs: number }>(),
};

export const ClassifierContext = z.strictObject({
  maxRetries: z.int(),
  retryDelayMs: z.number(),
  retries: z.int(),
  waitMs: z.number(),
  /** The model's reply, or what went wrong. */
  text: z.string(),
  hasReply: z.boolean(),
});
type Context = z.infer<typeof ClassifierContext>;

export const classifierMachine = setup({
  types: {} as {
    context: Context;
    input: Pick<Context, 'maxRetries' | 'retryDelayMs'>;
    output: Pick<Context, 'text' | 'hasReply'>;
  },
  actors: classifierEffects,
  guards: {
    isWorthRetrying: ({ context }) => context.retries < context.maxRetries && context.waitMs <= LONGEST_WAIT_MS,
  },
  actions: {
    noteAnswer: assign(({ context }, answer: ClassifierAnswer) => ({
      text: detailOf(answer),
      hasReply: answer.kind === 'replied',
      waitMs: waitMsAfter(context.retries, answer.kind === 'failed' ? answer.retryAfterMs : null, {
        firstMs: context.retryDelayMs,
        longestMs: LONGEST_WAIT_MS,
        trustedTries: 0,
      }),
    })),
    countRetry: assign({ retries: ({ context }) => context.retries + 1 }),
  },
}).createMachine({
  id: 'classifier',
  description: 'A model is asked what a person means, and asked again while it is unavailable.',
  context: ({ input }) => ({ ...input, retries: 0, waitMs: 0, text: '', hasReply: false }),
  output: ({ context: { text, hasReply } }) => ({ text, hasReply }),
  initial: 'throttling',
  states: {
    throttling: {
      description: 'Waits until the rate limit allows another request.',
      invoke: { id: 'throttle', src: 'throttle', input: undefined, onDone: 'asking' },
    },
    asking: {
      description: 'One request, with a time limit.',
      invoke: {
        id: 'request',
        src: 'request',
        input: undefined,
        onDone: [
          {
            guard: outcomeIs('failed'),
            target: 'checkingRetries',
            actions: withOutput('noteAnswer'),
          },
          { target: 'ended', actions: withOutput('noteAnswer') },
        ],
      },
    },
    checkingRetries: {
      description: 'Is a retry left, and would it come soon enough for a person who is waiting?',
      always: [{ guard: 'isWorthRetrying', target: 'backingOff', actions: 'countRetry' }, { target: 'ended' }],
    },
    backingOff: {
      description: 'Each wait is twice the last, or as long as the provider asks.',
      invoke: {
        id: 'backOff',
        src: 'backOff',
        input: ({ context }) => ({ waitMs: context.waitMs }),
        onDone: 'throttling',
      },
    },
    ended: { description: 'There is a reply, or a reason why not.', type: 'final' },
  },
});
