import { assign, sendParent, setup } from 'xstate';
import { z } from 'zod';
import { commitEffects } from './commit-effects.ts';
import { detailOf, effect, outcomeIs, reasonOf } from './effect.ts';
import { type AttemptKey, Policy, type Reason, type ResumeEvent, Setback } from './vocabulary.ts';

const MAX_VIOLATIONS = 3;
const MAX_OVERFLOWS = 3;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;
/** A provider that keeps asking for tiny waits is believed this many times in a row, and then backed off from. */
const TRUSTED_WAITS = 8;

export type Answer =
  | { kind: 'calls'; count: number }
  | { kind: 'report' }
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

export const subAgentEffects = {
  openConversation: effect<AttemptKey & { conversation: number; overflows: number }, { kind: 'opened' | 'tooLong' }>(),
  askModel: effect<AttemptKey & { conversation: number; turn: number }, Answer>(),
  announceWait: effect<AttemptKey & { deadlineMs: number; message: string }>(),
  waitUntil: effect<{ deadlineMs: number }>(),
  useTool: effect<AttemptKey & { conversation: number; call: number }, ToolOutcome>(),
  writePatch: commitEffects.writePatch,
};

const Outage = z.strictObject({ tries: z.int(), lostMs: z.number(), deadlineMs: z.number(), message: z.string() });
type Outage = z.infer<typeof Outage>;

export const SubAgentContext = z.strictObject({
  task: z.int(),
  attempt: z.int(),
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

const Throttling = z.object({ output: z.object({ deadlineMs: z.number() }) });

const keyOf = ({ task, attempt }: Context): AttemptKey => ({ task, attempt });

export const subAgentMachine = setup({
  types: {} as { context: Context; input: ProposerInput; output: ProposerOutput; events: ResumeEvent },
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
}).createMachine({
  id: 'sub-agent',
  description: 'One attempt at one task: the model takes turns and calls tools until it writes its report.',
  context: ({ input }) => ({
    ...input,
    conversation: 0,
    overflows: 0,
    turn: 0,
    call: 0,
    calls: 0,
    violations: 0,
    lastViolation: null,
    outage: null,
    setback: null,
  }),
  output: ({ context }) => ({ setback: context.setback }),
  on: { RESUME: { actions: 'adoptPolicy' } },
  initial: 'briefing',
  states: {
    briefing: {
      description: 'A new conversation is opened with the task, its files, and what earlier attempts showed.',
      entry: 'countConversation',
      invoke: {
        id: 'openConversation',
        src: 'openConversation',
        input: ({ context }) => ({
          ...keyOf(context),
          conversation: context.conversation,
          overflows: context.overflows,
        }),
        onDone: [{ guard: outcomeIs('tooLong'), target: 'pausedForRoom' }, { target: 'asking' }],
      },
    },
    asking: {
      description: 'The model is asked for its next reply.',
      invoke: {
        id: 'askModel',
        src: 'askModel',
        input: ({ context }) => ({ ...keyOf(context), conversation: context.conversation, turn: context.turn }),
        onDone: [
          { guard: outcomeIs('report'), target: 'reported' },
          {
            guard: outcomeIs('refusal'),
            target: 'gaveUp',
            actions: { type: 'giveUp', params: { kind: 'modelRefused' } },
          },
          { guard: outcomeIs('contextFull'), target: 'overflowing', actions: 'countOverflow' },
          { guard: outcomeIs('otherModel'), target: 'briefing' },
          { guard: outcomeIs('throttled'), target: 'waitingWithOthers' },
          {
            guard: outcomeIs('unavailable'),
            target: 'weighingOutage',
            actions: { type: 'prolongOutage', params: ({ event }) => event.output },
          },
          {
            guard: outcomeIs('blocked'),
            target: 'pausedForProvider',
            actions: { type: 'pauseRun', params: ({ event }) => reasonOf(event.output) },
          },
          { target: 'goingOn', actions: { type: 'countTurn', params: ({ event }) => event.output } },
        ],
      },
    },
    goingOn: {
      description: "On to the reply's next call, or to the next turn.",
      always: [
        {
          guard: 'hasViolatedTooOften',
          target: 'gaveUp',
          actions: {
            type: 'giveUp',
            params: ({ context }) => ({ kind: 'violation', detail: context.lastViolation?.detail }),
          },
        },
        { guard: 'hasCallsLeft', target: 'usingTool' },
        { guard: 'hasTurnsLeft', target: 'asking' },
        { target: 'gaveUp', actions: { type: 'giveUp', params: { kind: 'outOfTurns' } } },
      ],
    },
    usingTool: {
      description: 'One call is answered. A patch is only worked out and stored here.',
      invoke: {
        id: 'useTool',
        src: 'useTool',
        input: ({ context }) => ({ ...keyOf(context), conversation: context.conversation, call: context.call }),
        onDone: [
          { guard: outcomeIs('patchStored'), target: 'writingPatch' },
          { guard: outcomeIs('advanced'), target: 'goingOn' },
          {
            guard: outcomeIs('violation'),
            target: 'goingOn',
            actions: ['countCall', { type: 'countViolation', params: ({ event }) => detailOf(event.output) }],
          },
          {
            guard: outcomeIs('unsafe'),
            target: 'gaveUp',
            actions: { type: 'giveUp', params: ({ event }) => ({ kind: 'unsafe', detail: detailOf(event.output) }) },
          },
          {
            guard: outcomeIs('disturbed'),
            target: 'gaveUp',
            actions: { type: 'giveUp', params: { kind: 'disturbed' } },
          },
          {
            guard: outcomeIs('blocked'),
            target: 'pausedForUserChanges',
            actions: { type: 'pauseRun', params: ({ event }) => reasonOf(event.output) },
          },
          { target: 'goingOn', actions: 'countCall' },
        ],
      },
    },
    writingPatch: {
      description: 'The stored bytes are written to the project.',
      invoke: {
        id: 'writePatch',
        src: 'writePatch',
        input: ({ context }) => keyOf(context),
        onDone: [
          {
            guard: outcomeIs('disturbed'),
            target: 'gaveUp',
            actions: { type: 'giveUp', params: { kind: 'disturbed' } },
          },
          { target: 'goingOn', actions: 'countCall' },
        ],
      },
    },
    overflowing: {
      description: "The conversation no longer fits the model's context. It is never trimmed; a new one takes over.",
      always: [
        {
          guard: 'hasOverflowedTooOften',
          target: 'gaveUp',
          actions: { type: 'giveUp', params: { kind: 'outOfContext' } },
        },
        { target: 'briefing' },
      ],
    },
    weighingOutage: {
      description: 'The provider is busy or away. Is it still worth waiting?',
      always: [
        {
          guard: 'isOutageTooLong',
          target: 'pausedForProvider',
          actions: {
            type: 'pauseRun',
            params: ({ context }) => ({
              code: 'PROVIDER_UNAVAILABLE',
              message: `The provider is unavailable (${context.outage?.message}). Trying again would take the wait to ${Math.ceil((context.outage?.lostMs ?? 0) / 1000)} s, which is past the setting "outageTimeout". Check the base URL, or try later.`,
            }),
          },
        },
        { target: 'announcingWait' },
      ],
    },
    announcingWait: {
      description: 'The wait and its cause go into the log.',
      invoke: {
        id: 'announceWait',
        src: 'announceWait',
        input: ({ context }) => ({
          ...keyOf(context),
          deadlineMs: context.outage?.deadlineMs ?? 0,
          message: context.outage?.message ?? '',
        }),
        onDone: 'waitingOutOutage',
      },
    },
    waitingOutOutage: {
      description: 'Waits for a stored deadline, so that a restart neither skips the wait nor begins it again.',
      invoke: {
        id: 'waitUntil',
        src: 'waitUntil',
        input: ({ context }) => ({ deadlineMs: context.outage?.deadlineMs ?? 0 }),
        onDone: 'asking',
      },
    },
    waitingWithOthers: {
      description: 'One rate limit slows all jobs.',
      invoke: {
        id: 'waitWithOthers',
        src: 'waitUntil',
        input: ({ event }) => ({ deadlineMs: Throttling.parse(event).output.deadlineMs }),
        onDone: 'asking',
      },
    },
    pausedForProvider: {
      description: 'A budget, a quota, a key or a long outage needs a person. The conversation is kept.',
      tags: 'waitsForPerson',
      entry: 'forgetOutage',
      on: { RESUME: { target: 'asking', actions: 'adoptPolicy' } },
    },
    pausedForRoom: {
      description: "Even the shortest briefing is too long for the model's context.",
      tags: 'waitsForPerson',
      entry: {
        type: 'pauseRun',
        params: {
          code: 'CONTEXT_TOO_SMALL',
          message: "The task does not fit the model's context, even without files.",
        },
      },
      on: { RESUME: { target: 'briefing', actions: 'adoptPolicy' } },
    },
    pausedForUserChanges: {
      description: "The patch is for a file that holds the user's uncommitted work.",
      tags: 'waitsForPerson',
      on: { RESUME: { target: 'usingTool', actions: 'adoptPolicy' } },
    },
    reported: { description: 'The model has written its report.', type: 'final' },
    gaveUp: { description: 'The attempt ends without a report.', type: 'final' },
  },
});
