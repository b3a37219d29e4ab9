import { and, assign, not, sendParent, setup, stateIn } from 'xstate';
import { z } from 'zod';
import { NO_OUTAGE, Outage, waiting, waitMsAfter, waitOut } from './shared/backoff.ts';
import { detailOf, effect, outcomeIs, withOutput } from './shared/effect.ts';
import { type AttemptKey, keyOf } from './shared/keys.ts';
import { isControlOnly, paused, pauseIfBlocked, type WakeEvent } from './shared/pause.ts';
import { Failure, type Reason, Role, type WithPolicy } from './shared/vocabulary.ts';
import type { ProposerInput, ProposerOutput } from './sub-agent-setup.ts';

const PACE = { firstMs: 15_000, longestMs: 5 * 60_000, trustedTries: 2 };
/** A weekly limit is waited out, and a monthly one is not. */
const LONGEST_WAIT_MS = 8 * 24 * 3600_000;
const MAX_WAITS = 20;

/** `resetsAtMs` is null if the agent is only busy, and has not said for how long. */
type Limit = { kind: 'limited'; message: string; atMs: number; resetsAtMs: number | null };

export type AgentOutcome =
  | { kind: 'collected' }
  | {
      kind: 'modelRefused' | 'question' | 'admitsUnfinished' | 'failed' | 'unsafe' | 'violation' | 'changesRefused';
      detail: string;
    }
  | { kind: 'blocked'; reason: Reason }
  | Limit;

export const agentEffects = { runAgent: effect<AttemptKey & { role: Role }, AgentOutcome>(), waitOut };

export const AgentContext = z.strictObject({
  task: z.int(),
  attempt: z.int(),
  role: Role,
  outage: Outage,
  failure: Failure.nullable(),
});
type Context = WithPolicy<typeof AgentContext>;

/** A wait whose end the agent has named is no outage, and has limits of its own. */
function prolong({ tries, lostMs }: Outage, { message, atMs, resetsAtMs }: Limit): Outage {
  const waitMs = waitMsAfter(tries, resetsAtMs === null ? null : resetsAtMs - atMs, PACE);
  return {
    tries: tries + 1,
    lostMs: lostMs + (resetsAtMs === null ? waitMs : 0),
    wait: { deadlineMs: atMs + waitMs, message },
  };
}

function isWorthWaiting({ outage, policy }: Context, limit: Limit): boolean {
  const { tries, lostMs } = prolong(outage, limit);
  return tries <= MAX_WAITS && lostMs <= policy.maxOutageMs && (limit.resetsAtMs ?? 0) - limit.atMs <= LONGEST_WAIT_MS;
}

const quotaReason = (outcome: AgentOutcome): Reason => ({
  code: 'QUOTA_EXCEEDED',
  message: `The agent is limited for longer than the run waits (${'message' in outcome && outcome.message}). Resume later.`,
});

const giveUpFor = (kind: Failure['kind']) =>
  ({
    target: 'gaveUp',
    actions: {
      type: 'noteFailure',
      params: ({ event }: { event: { output: AgentOutcome } }): Failure => ({ kind, detail: detailOf(event.output) }),
    },
  }) as const;

export const agentMachine = setup({
  types: {} as { context: Context; input: ProposerInput; output: ProposerOutput; events: WakeEvent },
  actors: agentEffects,
  guards: {
    isControlOnly: and([isControlOnly, not(stateIn('paused'))]),
    isWaitDue: ({ context }) => context.outage.wait !== null,
    isWorthWaiting: ({ context }, outcome: AgentOutcome) =>
      outcome.kind === 'limited' && isWorthWaiting(context, outcome),
  },
  actions: {
    prolongOutage: assign(({ context }, outcome: AgentOutcome) =>
      outcome.kind === 'limited' ? { outage: prolong(context.outage, outcome) } : {},
    ),
    endWait: assign({ outage: ({ context }) => ({ ...context.outage, wait: null }) }),
    forgetOutage: assign({ outage: NO_OUTAGE }),
    noteFailure: assign((_, failure: Failure) => ({ failure })),
    pauseRun: sendParent((_, reason: Reason) => ({ type: 'PAUSE', reason })),
  },
}).createMachine({
  id: 'agent',
  description:
    'One attempt at a task by an outside agent, of which only what it leaves in the files counts; or one ruling.',
  context: ({ input }) => ({ ...input, role: input.role ?? 'author', outage: NO_OUTAGE, failure: null }),
  output: ({ context }) => ({ failure: context.failure }),
  always: { guard: 'isControlOnly', target: '.paused' },
  initial: 'routing',
  states: {
    routing: {
      description: 'Is there a limit to wait out first?',
      always: [{ guard: 'isWaitDue', target: 'waiting' }, { target: 'working' }],
    },
    working: {
      description:
        "The agent works in the attempt's workspace. Whatever differs afterwards is checked and stored, also after a limit if its session can be resumed.",
      invoke: {
        id: 'runAgent',
        src: 'runAgent',
        input: ({ context }) => ({ ...keyOf({ context }), role: context.role }),
        onDone: [
          { guard: outcomeIs('collected'), target: 'collected' },
          { guard: outcomeIs('admitsUnfinished'), ...giveUpFor('unfinished') },
          { guard: outcomeIs('question'), ...giveUpFor('asked') },
          { guard: outcomeIs('modelRefused'), ...giveUpFor('modelRefused') },
          { guard: outcomeIs('unsafe'), ...giveUpFor('unsafe') },
          { guard: outcomeIs('violation'), ...giveUpFor('outOfScope') },
          { guard: outcomeIs('changesRefused'), ...giveUpFor('changesRefused') },
          {
            guard: withOutput('isWorthWaiting'),
            target: 'waiting',
            actions: withOutput('prolongOutage'),
          },
          {
            guard: outcomeIs('limited'),
            target: 'paused',
            actions: ['forgetOutage', { type: 'pauseRun', params: ({ event }) => quotaReason(event.output) }],
          },
          { ...pauseIfBlocked, actions: ['forgetOutage', pauseIfBlocked.actions] },
          giveUpFor('agentFailed'),
        ],
      },
    },
    waiting: waiting('working'),
    paused: paused('A login, a quota, a budget or an agent that will not start needs a person.', 'routing'),
    collected: { description: 'The change set is stored, and is never asked for again.', type: 'final' },
    gaveUp: { description: 'The attempt ends without a change set that may be tested.', type: 'final' },
  },
});
