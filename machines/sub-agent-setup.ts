import { assign, sendParent, setup } from 'xstate';
import { z } from 'zod';
import { commitEffects } from './commit-effects.ts';
import { effect } from './effect.ts';
import { type AttemptKey, Policy, type Reason, type ResumeEvent, Role, Setback } from './vocabulary.ts';

const MAX_VIOLATIONS = 3;
const MAX_OVERFLOWS = 3;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;
/** A provider that keeps asking for tiny waits is believed this many times in a row, and then backed off from. */
const TRUSTED_WAITS = 8;

export type Answer =
  | { kind: 'calls'; count: number }
  | { kind: 'report' }
  | { kind: 'question'; detail: string }
  | { kind: 'unfinished' }
  | { kind: 'refusal' }
  | { kind: 'contextFull' }
  | { kind: 'otherModel' }
  /** Another job is waiting for the provider, so nothing was asked. */
  | { kind: 'throttled'; deadlineMs: number }
  | { kind: 'unavailable'; message: string; atMs: number; tookMs: number; retryAfterMs: number | null }
  | { kind: 'blocked'; reason: Reason };

export type ToolOutcome =
  | { kind: 'answered' }
  | { kind: 'patchStored' }
  /** A step of set-up has been taken, and the call is still to be answered. */
  | { kind: 'advanced' }
  | { kind: 'violation'; detail: string }
  | { kind: 'unsafe'; detail: string }
  | { kind: 'disturbed' }
  | { kind: 'blocked'; reason: Reason };

export type Speaker = AttemptKey & { role: Role; conversation: number };

export const subAgentEffects = {
  openConversation: effect<Speaker & { overflows: number }, { kind: 'opened' | 'tooLong' }>(),
  askModel: effect<Speaker & { turn: number }, Answer>(),
  announceWait: effect<AttemptKey & { deadlineMs: number; message: string }>(),
  waitUntil: effect<{ deadlineMs: number }>(),
  useTool: effect<Speaker & { call: number }, ToolOutcome>(),
  writePatch: commitEffects.writePatch,
};

const Outage = z.strictObject({ tries: z.int(), lostMs: z.number(), deadlineMs: z.number(), message: z.string() });
type Outage = z.infer<typeof Outage>;

export const SubAgentContext = z.strictObject({
  task: z.int(),
  attempt: z.int(),
  role: Role,
  policy: Policy,
  conversation: z.int(),
  overflows: z.int(),
  /** Replies received so far, in all of the attempt's conversations. */
  turn: z.int(),
  call: z.int(),
  calls: z.int(),
  violations: z.int(),
  lastViolation: z.strictObject({ turn: z.int(), detail: z.string() }).nullable(),
  outage: Outage.nullable(),
  setback: Setback.nullable(),
});
type Context = z.infer<typeof SubAgentContext>;

/** What `task` asks of any proposer: it leaves a change set in the store, or says why it could not. */
export type ProposerInput = AttemptKey & { policy: Policy };
export type ProposerOutput = { setback: Setback | null };

function prolong(outage: Outage | null, answer: Answer): Outage | null {
  if (answer.kind !== 'unavailable') return null;
  const tries = outage?.tries ?? 0;
  const backOffMs = Math.min(FIRST_WAIT_MS * 2 ** tries, LONGEST_WAIT_MS);
  const waitMs = Math.max(answer.retryAfterMs ?? backOffMs, tries < TRUSTED_WAITS ? 0 : backOffMs);
  const lostMs = (outage?.lostMs ?? 0) + answer.tookMs + waitMs;
  return { tries: tries + 1, lostMs, deadlineMs: answer.atMs + waitMs, message: answer.message };
}

export const Throttling = z.object({ output: z.object({ deadlineMs: z.number() }) });

export const keyOf = ({ task, attempt }: Context): AttemptKey => ({ task, attempt });
export const speakerOf = ({ task, attempt, role, conversation }: Context): Speaker => ({
  task,
  attempt,
  role,
  conversation,
});

/** The effects, guards and actions that the chart in sub-agent.ts is made of. */
export const subAgentSetup = setup({
  types: {} as {
    context: Context;
    input: ProposerInput & { role?: Role };
    output: ProposerOutput;
    events: ResumeEvent;
  },
  actors: subAgentEffects,
  guards: {
    hasCallsLeft: ({ context }) => context.call < context.calls,
    hasTurnsLeft: ({ context }) => context.turn < context.policy.maxTurns,
    hasViolatedTooOften: ({ context }) => context.violations >= MAX_VIOLATIONS,
    hasOverflowedTooOften: ({ context }) => context.overflows > MAX_OVERFLOWS,
    isOutageTooLong: ({ context }) => (context.outage?.lostMs ?? 0) > context.policy.maxOutageMs,
  },
  actions: {
    adoptPolicy: assign({ policy: ({ event }) => event.policy }),
    countTurn: assign(({ context }, answer: Answer) => ({
      turn: context.turn + 1,
      call: 0,
      calls: answer.kind === 'calls' ? answer.count : 0,
      outage: null,
    })),
    countCall: assign(({ context }) => ({ call: context.call + 1 })),
    // However many calls of one reply break the rules, the reply counts once: the model has not yet seen a refusal.
    countViolation: assign(({ context }, detail: string) => ({
      violations: context.violations + (context.lastViolation?.turn === context.turn ? 0 : 1),
      lastViolation: { turn: context.turn, detail },
    })),
    countOverflow: assign({ overflows: ({ context }) => context.overflows + 1 }),
    countConversation: assign({ conversation: ({ context }) => context.conversation + 1 }),
    prolongOutage: assign(({ context }, answer: Answer) => ({ outage: prolong(context.outage, answer) })),
    forgetOutage: assign({ outage: null }),
    giveUp: assign((_, { kind, detail }: { kind: Setback['kind']; detail?: string }) => ({
      setback: { kind, detail: detail ?? '' },
    })),
    pauseRun: sendParent((_, reason: Reason) => ({ type: 'PAUSE', reason })),
  },
});
