import { assign, sendParent, setup } from 'xstate';
import { z } from 'zod';
import { detailOf, effect, outcomeIs, reasonOf } from './effect.ts';
import { type ProposerInput, type ProposerOutput, subAgentEffects } from './sub-agent-setup.ts';
import { type AttemptKey, Policy, type Reason, type ResumeEvent, Setback } from './vocabulary.ts';

const FIRST_WAIT_MS = 15_000;
const LONGEST_BACK_OFF_MS = 5 * 60_000;
/** A weekly limit is waited out, and a monthly one is not. */
const LONGEST_WAIT_MS = 8 * 24 * 3600_000;
const MAX_WAITS = 20;

/** `resetsAtMs` is null if the agent is only busy, and has not said for how long. */
type Limit = { kind: 'limited'; message: string; atMs: number; resetsAtMs: number | null };

export type AgentOutcome =
  | { kind: 'collected' | 'refusal' }
  | { kind: 'question' | 'failed' | 'unsafe' | 'violation' | 'refused'; detail: string }
  | { kind: 'blocked'; reason: Reason }
  | Limit;

export const agentEffects = {
  runAgent: effect<AttemptKey, AgentOutcome>(),
  announceWait: subAgentEffects.announceWait,
  waitUntil: subAgentEffects.waitUntil,
};

export const AgentContext = z.strictObject({
  task: z.int(),
  attempt: z.int(),
  policy: Policy,
  waits: z.int(),
  /** The time spent on waits whose end the agent did not name. */
  lostMs: z.number(),
  outage: z.strictObject({ deadlineMs: z.number(), waitMs: z.number(), message: z.string() }).nullable(),
  setback: Setback.nullable(),
});
type Context = z.infer<typeof AgentContext>;

/** The first times that an agent names are believed. If it is still limited after them, it is also backed off from. */
function waitFor({ waits, lostMs }: Context, { message, atMs, resetsAtMs }: Limit): Partial<Context> {
  const backOffMs = Math.min(FIRST_WAIT_MS * 2 ** waits, LONGEST_BACK_OFF_MS);
  const waitMs = resetsAtMs === null ? backOffMs : Math.max(resetsAtMs - atMs, waits < 2 ? 0 : backOffMs);
  return {
    waits: waits + 1,
    lostMs: lostMs + (resetsAtMs === null ? waitMs : 0),
    outage: { deadlineMs: atMs + waitMs, waitMs, message },
  };
}

const keyOf = ({ context }: { context: Context }): AttemptKey => ({ task: context.task, attempt: context.attempt });

const giveUpFor = (kind: Setback['kind']) =>
  ({
    target: 'gaveUp',
    actions: {
      type: 'noteSetback',
      params: ({ event }: { event: { output: AgentOutcome } }): Setback => ({ kind, detail: detailOf(event.output) }),
    },
  }) as const;

export const agentMachine = setup({
  types: {} as { context: Context; input: ProposerInput; output: ProposerOutput; events: ResumeEvent },
  actors: agentEffects,
  guards: {
    isWaitTooLong: ({ context: { waits, lostMs, outage, policy } }) =>
      waits > MAX_WAITS || lostMs > policy.maxOutageMs || (outage?.waitMs ?? 0) > LONGEST_WAIT_MS,
  },
  actions: {
    adoptPolicy: assign({ policy: ({ event }) => event.policy }),
    noteLimit: assign(({ context }, outcome: AgentOutcome) =>
      outcome.kind === 'limited' ? waitFor(context, outcome) : {},
    ),
    forgetLimit: assign({ waits: 0, lostMs: 0, outage: null }),
    noteSetback: assign((_, setback: Setback) => ({ setback })),
    pauseRun: sendParent((_, reason: Reason) => ({ type: 'PAUSE', reason })),
  },
}).createMachine({
  id: 'agent',
  description: 'One attempt at a task by an outside agent. Only what it leaves in the files counts.',
  context: ({ input }) => ({ ...input, waits: 0, lostMs: 0, outage: null, setback: null }),
  output: ({ context }) => ({ setback: context.setback }),
  on: { RESUME: { actions: 'adoptPolicy' } },
  initial: 'working',
  states: {
    working: {
      description: 'The agent works in a fresh copy of the project. Whatever differs afterwards is checked and stored.',
      invoke: {
        id: 'runAgent',
        src: 'runAgent',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('collected'), target: 'collected' },
          { guard: outcomeIs('question'), ...giveUpFor('asked') },
          { guard: outcomeIs('refusal'), ...giveUpFor('modelRefused') },
          { guard: outcomeIs('unsafe'), ...giveUpFor('unsafe') },
          { guard: outcomeIs('violation'), ...giveUpFor('outOfScope') },
          { guard: outcomeIs('refused'), ...giveUpFor('changesRefused') },
          {
            guard: outcomeIs('limited'),
            target: 'weighingLimit',
            actions: { type: 'noteLimit', params: ({ event }) => event.output },
          },
          {
            guard: outcomeIs('blocked'),
            target: 'pausedForAgent',
            actions: { type: 'pauseRun', params: ({ event }) => reasonOf(event.output) },
          },
          giveUpFor('agentFailed'),
        ],
      },
    },
    weighingLimit: {
      description: 'The agent has met a usage limit, or is busy. Is it worth waiting?',
      always: [
        {
          guard: 'isWaitTooLong',
          target: 'pausedForAgent',
          actions: {
            type: 'pauseRun',
            params: ({ context }) => ({
              code: 'QUOTA_EXCEEDED',
              message: `The agent is limited for longer than the run waits (${context.outage?.message}). Resume later.`,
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
          ...keyOf({ context }),
          deadlineMs: context.outage?.deadlineMs ?? 0,
          message: context.outage?.message ?? '',
        }),
        onDone: 'waitingOutLimit',
      },
    },
    waitingOutLimit: {
      description: 'Waits for a stored deadline. The same attempt then begins again.',
      invoke: {
        id: 'waitUntil',
        src: 'waitUntil',
        input: ({ context }) => ({ deadlineMs: context.outage?.deadlineMs ?? 0 }),
        onDone: 'working',
      },
    },
    pausedForAgent: {
      description: 'A login, a quota, a budget or an agent that will not start needs a person.',
      tags: 'waitsForPerson',
      entry: 'forgetLimit',
      on: { RESUME: { target: 'working', actions: 'adoptPolicy' } },
    },
    collected: { description: 'The change set is stored, and is never asked for again.', type: 'final' },
    gaveUp: { description: 'The attempt ends without a change set that may be tested.', type: 'final' },
  },
});
