import { assign, enqueueActions, sendParent, setup } from 'xstate';
import { z } from 'zod';
import { agentMachine } from './agent.ts';
import { gateMachine } from './gate.ts';
import { landEffects, landMachine } from './land.ts';
import { effect } from './shared/effect.ts';
import type { QueueMoved } from './shared/merge-queue.ts';
import type { PauseEvent, WakeEvent } from './shared/pause.ts';
import { type AttemptKey, type Policy, Proviso, type Reason, Setback, type WithPolicy } from './shared/vocabulary.ts';
import { subAgentMachine } from './sub-agent.ts';

/** How often the project may move under one attempt before a person is asked what keeps moving it. */
const MAX_REBASES = 3;

/** `thwarted` is no change either, but not for want of trying. */
type Rebased =
  | { kind: 'changed' | 'unchanged' | 'thwarted' | 'disturbed' }
  | { kind: 'conflict'; detail: string }
  | { kind: 'inTheWay' | 'blocked'; reason: Reason };

export const attemptEffects = {
  inheritChanges: effect<AttemptKey>(),
  speculate: effect<AttemptKey & { ahead: number[] }>(),
  rebase: effect<AttemptKey, Rebased>(),
  /** `setback` is why the reviewer came to no report, if it did not. */
  weighReview: effect<
    AttemptKey & { setback: Setback | null },
    { kind: 'noFindings' } | { kind: 'findings'; detail: string }
  >(),
  discardChanges: effect<AttemptKey, { kind: 'discarded' | 'needsSetup' } | { kind: 'keptFiles'; detail: string }>(),
  setUpCheckout: landEffects.setUpCheckout,
  testAlone: effect<AttemptKey, { kind: 'failsAlone' } | { kind: 'passesAlone'; detail: string }>(),
};

export const AttemptContext = z.strictObject({
  task: z.int(),
  attempt: z.int(),
  tier: z.int(),
  isDelegated: z.boolean(),
  /** Set if no other task runs beside this one, which is therefore first in the merge queue throughout. */
  isAlone: z.boolean(),
  /** Set for a task that is done if the gate passes with no change. */
  needsNoChange: z.boolean(),
  /** The step that is due if nothing else is under way. */
  next: z.enum(['inherit', 'propose', 'rebase']),
  /** The tasks before this one in the merge queue, or null while it is not in it. */
  ahead: z.array(z.int()).nullable(),
  hasChanges: z.boolean(),
  isReviewed: z.boolean(),
  haveHooksRun: z.boolean(),
  rebases: z.int(),
  isWithdrawn: z.boolean(),
  proviso: Proviso,
  setback: Setback.nullable(),
});
type Context = WithPolicy<typeof AttemptContext>;

export type AttemptOutput = Pick<Context, 'setback' | 'proviso'>;

export const breaksTheRules = (setback: Setback | null): boolean =>
  setback?.kind === 'violation' || setback?.kind === 'unsafe';

/** The effects, guards and actions that the chart in attempt.ts is made of. */
export const attemptSetup = setup({
  types: {} as {
    context: Context;
    input: AttemptKey &
      Pick<Context, 'tier' | 'isDelegated' | 'isAlone' | 'needsNoChange' | 'next'> & { policy: Policy };
    output: AttemptOutput;
    events: WakeEvent | PauseEvent | QueueMoved | { type: 'WITHDRAW' };
  },
  actors: {
    ...attemptEffects,
    proposer: subAgentMachine,
    agent: agentMachine,
    gate: gateMachine,
    reviewer: subAgentMachine,
    land: landMachine,
  },
  guards: {
    isHeld: ({ context }) => context.policy.isHeld,
    hasFailed: ({ context }) => context.setback !== null,
    isFix: ({ context }) => context.next === 'inherit',
    isProposed: ({ context }) => context.next === 'rebase',
    isDelegated: ({ context }) => context.isDelegated,
    isReassigned: ({ context }) => context.isDelegated !== context.policy.hasAgent,
    isFirstInQueue: ({ context }) => context.ahead?.length === 0,
    isGuessWrong: (_, { ahead, isVoid }: QueueMoved) => isVoid && ahead.length > 0,
    isNowFirst: (_, { ahead, isVoid }: QueueMoved) => isVoid && ahead.length === 0,
    needsNoChange: ({ context }) => context.needsNoChange && !context.hasChanges,
    hasNoChanges: ({ context }) => !context.hasChanges,
    needsReview: ({ context }) => context.policy.review !== 'off' && !context.isReviewed,
    mustBeFixed: ({ context }, { kind }: { kind: string }) => kind === 'findings' && context.policy.review === 'fix',
    isWithdrawn: ({ context }) => context.isWithdrawn,
    keepsGoingStale: ({ context }, { kind }: { kind: string }) => kind === 'stale' && context.rebases >= MAX_REBASES,
    mayHaveFailedTogether: ({ context }) => !context.isAlone && context.setback?.kind === 'testsFailed',
  },
  actions: {
    noteNext: assign((_, next: Context['next']) => ({ next })),
    notePlace: assign((_, { ahead }: QueueMoved) => ({ ahead })),
    joinQueue: enqueueActions(({ context: { task, ahead }, enqueue }) => {
      if (ahead === null) enqueue.sendParent({ type: 'QUEUE', task });
    }),
    leaveQueue: enqueueActions(({ context: { task, isAlone }, enqueue }) => {
      if (isAlone) return;
      enqueue.assign({ ahead: null });
      enqueue.sendParent({ type: 'UNQUEUE', task });
    }),
    noteChanges: assign((_, hasChanges: boolean) => ({ hasChanges })),
    noteProviso: assign((_, proviso: Proviso) => ({ proviso })),
    noteReviewed: assign({ isReviewed: true, setback: null }),
    noteHooks: assign((_, haveHooksRun: boolean) => ({ haveHooksRun })),
    countRebase: assign({ rebases: ({ context }) => context.rebases + 1 }),
    noteWithdrawn: assign({ isWithdrawn: true }),
    noteSetback: assign((_, setback: Setback | null) => ({ setback })),
    // A failure on files that somebody else was editing says nothing about the attempt. A broken rule stands.
    noteKeptFiles: assign(({ context }, detail: string) =>
      breaksTheRules(context.setback) ? {} : { setback: { kind: 'disturbed' as const, detail } },
    ),
    tellChild: enqueueActions(({ event, enqueue }, child: string) => enqueue.sendTo(child, event)),
    pauseRun: sendParent((_, reason: Reason) => ({ type: 'PAUSE', reason })),
  },
});
