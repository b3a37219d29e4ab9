import { and, assign, not, sendParent, setup, stateIn } from 'xstate';
import { z } from 'zod';
import { NO_OUTAGE, Outage, waitMsAfter, waitOut } from './shared/backoff.ts';
import { effect } from './shared/effect.ts';
import type { AttemptKey } from './shared/keys.ts';
import { isControlOnly, type WakeEvent } from './shared/pause.ts';
import { Failure, type Policy, type Reason, Role, type WithPolicy } from './shared/vocabulary.ts';

const MAX_VIOLATIONS = 3;
const MAX_OVERFLOWS = 3;
/** How many replies in a row may do nothing but repeat earlier calls, with the same results. */
const MAX_REPEATS = 4;
/** How often a model is told to make a real tool call instead of writing one out. */
const MAX_CORRECTIONS = 2;
/** How many replies in a row may be empty, cut off or malformed, and be asked for again. */
const MAX_INCOMPLETE = 3;
const PACE = { firstMs: 500, longestMs: 60_000, trustedTries: 8 };

export type Answer =
  | { kind: 'calls'; count: number }
  | { kind: 'report' }
  /** Replies with no call that cannot stand as the report. The model has been told why. */
  | { kind: 'callAsText' | 'unusable' }
  | { kind: 'question' | 'admitsUnfinished'; detail: string }
  /** `detail` says what is wrong with the reply, or why the model has refused. */
  | { kind: 'incomplete' | 'refusal'; detail: string }
  | { kind: 'contextFull' }
  | { kind: 'otherModel' }
  /** Another job is waiting for the provider, so nothing was asked. */
  | { kind: 'throttled'; deadlineMs: number; message: string }
  | { kind: 'unavailable'; message: string; atMs: number; tookMs: number; retryAfterMs: number | null }
  /** `rejected` is a bad request in a conversation that has had good replies, and so may be a full context. */
  | { kind: 'blocked' | 'rejected'; reason: Reason };

export type ToolOutcome =
  | { kind: 'answered' }
  /** The same call has had the same result before. */
  | { kind: 'repeated' }
  /** The task asks for something that only a person may do. */
  | { kind: 'needsPerson'; detail: string }
  /** Set-up has run, and the call is still to be answered. */
  | { kind: 'advanced' }
  | { kind: 'violation'; detail: string }
  | { kind: 'unsafe'; detail: string }
  | { kind: 'blocked'; reason: Reason };

/** `retryModelIndex` counts through the models for retries. 0 is the run's own. */
export type ConversationId = AttemptKey & { role: Role; retryModelIndex: number; conversation: number };

export const subAgentEffects = {
  openConversation: effect<ConversationId & { overflows: number }, { kind: 'opened' | 'tooLong' }>(),
  askModel: effect<ConversationId & { turn: number }, Answer>(),
  useTool: effect<ConversationId & { call: number }, ToolOutcome>(),
  waitOut,
};

/** A conversation that has ended in a report, and goes on. */
export const Continuation = z.strictObject({ conversation: z.int(), turn: z.int() });
export type Continuation = z.infer<typeof Continuation>;

export const SubAgentContext = z.strictObject({
  task: z.int(),
  attempt: z.int(),
  role: Role,
  retryModelIndex: z.int(),
  conversation: z.int(),
  /** Unset while that conversation is still to be opened. */
  isBriefed: z.boolean(),
  overflows: z.int(),
  /** Replies received so far, in all of the attempt's conversations. */
  turn: z.int(),
  call: z.int(),
  calls: z.int(),
  /** The last turn that did anything but repeat itself. */
  lastNewTurn: z.int(),
  /** Replies that were sent back instead of being taken as the report. */
  corrections: z.int(),
  /** The replies in a row that were not whole. */
  incomplete: z.int(),
  wasRejected: z.boolean(),
  violations: z.int(),
  lastViolation: z.strictObject({ turn: z.int(), detail: z.string() }).nullable(),
  outage: Outage,
  failure: Failure.nullable(),
});
type Context = WithPolicy<typeof SubAgentContext>;

/** What an attempt asks of any proposer: it leaves a change set in the store, or says why it could not. */
export type ProposerInput = AttemptKey & { role?: Role; policy: Policy };
export type ProposerOutput = { failure: Failure | null };

function prolong(outage: Outage, answer: Answer): Outage {
  if (answer.kind === 'throttled')
    return { ...outage, wait: { deadlineMs: answer.deadlineMs, message: answer.message } };
  if (answer.kind !== 'unavailable') return outage;
  const waitMs = waitMsAfter(outage.tries, answer.retryAfterMs, PACE);
  return {
    tries: outage.tries + 1,
    lostMs: outage.lostMs + answer.tookMs + waitMs,
    wait: { deadlineMs: answer.atMs + waitMs, message: answer.message },
  };
}

export const conversationIdOf = ({ task, attempt, role, retryModelIndex, conversation }: Context): ConversationId => ({
  task,
  attempt,
  role,
  retryModelIndex,
  conversation,
});

/** The effects, guards and actions that the chart in sub-agent.ts is made of. */
export const subAgentSetup = setup({
  types: {} as {
    context: Context;
    input: ProposerInput & { retryModelIndex?: number; conversation?: number; continuation?: Continuation | null };
    output: ProposerOutput;
    events: WakeEvent;
  },
  actors: subAgentEffects,
  guards: {
    isControlOnly: and([isControlOnly, not(stateIn('paused'))]),
    needsBriefing: ({ context }) => !context.isBriefed,
    isWaitDue: ({ context }) => context.outage.wait !== null,
    hasCallsLeft: ({ context }) => context.call < context.calls,
    hasTurnsLeft: ({ context }) => context.turn < context.policy.maxTurns,
    isGoingInCircles: ({ context }) => context.turn - context.lastNewTurn >= MAX_REPEATS,
    mayCorrectCall: ({ context }, { kind }: Answer) => kind === 'callAsText' && context.corrections < MAX_CORRECTIONS,
    mayCorrectReport: ({ context }, { kind }: Answer) =>
      kind === 'unusable' && context.corrections === 0 && context.turn + 1 < context.policy.maxTurns,
    isIncompleteTooOften: ({ context }, { kind }: Answer) =>
      kind === 'incomplete' && context.incomplete >= MAX_INCOMPLETE,
    isFirstRejection: ({ context }, { kind }: Answer) => kind === 'rejected' && !context.wasRejected,
    hasViolatedTooOften: ({ context }) => context.violations >= MAX_VIOLATIONS,
    hasOverflowedTooOften: ({ context }) => context.overflows > MAX_OVERFLOWS,
    isOutageTooLong: ({ context }) => context.outage.lostMs > context.policy.maxOutageMs,
  },
  actions: {
    noteBriefed: assign({ isBriefed: true }),
    countTurn: assign(({ context }, answer: Answer) => ({
      turn: context.turn + 1,
      call: 0,
      calls: answer.kind === 'calls' ? answer.count : 0,
      lastNewTurn: answer.kind === 'calls' ? context.lastNewTurn : context.turn + 1,
      corrections: context.corrections + Number(answer.kind === 'callAsText' || answer.kind === 'unusable'),
      incomplete: answer.kind === 'incomplete' ? context.incomplete + 1 : 0,
      outage: NO_OUTAGE,
    })),
    noteRejected: assign((_, wasRejected: boolean) => ({ wasRejected })),
    noteProgress: assign({ lastNewTurn: ({ context }) => context.turn }),
    countCall: assign(({ context }) => ({ call: context.call + 1 })),
    // However many calls of one reply break the rules, the reply counts once: the model has not yet seen a refusal.
    countViolation: assign(({ context }, detail: string) => ({
      violations: context.violations + (context.lastViolation?.turn === context.turn ? 0 : 1),
      lastViolation: { turn: context.turn, detail },
    })),
    countOverflow: assign({ overflows: ({ context }) => context.overflows + 1 }),
    leaveConversation: assign({ conversation: ({ context }) => context.conversation + 1, isBriefed: false }),
    prolongOutage: assign(({ context }, answer: Answer) => ({ outage: prolong(context.outage, answer) })),
    endWait: assign({ outage: ({ context }) => ({ ...context.outage, wait: null }) }),
    forgetOutage: assign({ outage: NO_OUTAGE }),
    giveUp: assign((_, { kind, detail }: { kind: Failure['kind']; detail?: string }) => ({
      failure: { kind, detail: detail ?? '' },
    })),
    pauseRun: sendParent((_, reason: Reason) => ({ type: 'PAUSE', reason })),
  },
});
