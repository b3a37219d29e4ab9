import { assign, enqueueActions, sendParent, setup } from 'xstate';
import { z } from 'zod';
import { agentMachine } from './agent.ts';
import { gateMachine } from './gate.ts';
import { landEffects, landMachine } from './land.ts';
import { effect } from './shared/effect.ts';
import type { AttemptKey } from './shared/keys.ts';
import type { QueueMoved } from './shared/merge-queue.ts';
import type { PauseEvent, WakeEvent } from './shared/pause.ts';
import {
  type Evidence,
  Failure,
  PendingConfirmation,
  type Policy,
  type Reason,
  type WithPolicy,
} from './shared/vocabulary.ts';
import { subAgentMachine } from './sub-agent.ts';
import { Continuation } from './sub-agent-setup.ts';

/** How often the project may move under one attempt before a person is asked what keeps moving it. */
const MAX_REBASES = 3;

/**
 * `asTested`: the gate has passed on exactly these files. `patchesRejected`: nothing has changed, because every patch was refused. `userChangesInTheWay` concerns only this task,
 * so it leaves the merge queue while it waits. `blocked` concerns all, so it keeps its place.
 */
type Rebased =
  | { kind: 'changed' | 'asTested' | 'unchanged' | 'patchesRejected' }
  | { kind: 'conflict'; detail: string }
  | { kind: 'userChangesInTheWay' | 'blocked'; reason: Reason };

export const attemptEffects = {
  /** A change is `complete` if it is a merge with no conflict, which has not been tried yet. */
  inheritChanges: effect<AttemptKey, { kind: 'incomplete' | 'complete' } | { kind: 'refused'; detail: string }>(),
  speculate: effect<AttemptKey & { ahead: number[] }>(),
  rebase: effect<AttemptKey, Rebased>(),
  /** `failure` is why the reviewer came to no report, if it did not. */
  evaluateReview: effect<
    AttemptKey & { failure: Failure | null },
    { kind: 'noFindings' } | { kind: 'findings'; detail: string }
  >(),
  /** Nobody is asked if the project has no tests, or the sub-agent too few turns left. */
  askForProof: effect<AttemptKey, { kind: 'asked'; continuation: Continuation } | { kind: 'notAsked' }>(),
  discardChanges: effect<AttemptKey, { kind: 'discarded' | 'needsSetup' } | { kind: 'keptFiles'; detail: string }>(),
  setUpCheckout: landEffects.setUpCheckout,
  testAlone: effect<AttemptKey, { kind: 'failsAlone' } | { kind: 'passesAlone'; detail: string }>(),
};

export const AttemptContext = z.strictObject({
  task: z.int(),
  attempt: z.int(),
  retryModelIndex: z.int(),
  isDelegated: z.boolean(),
  /** Set if no other task runs beside this one, which is therefore first in the merge queue throughout. */
  isAlone: z.boolean(),
  /** Set for a kind of task that needs no ruling to be done with no change. */
  mayPassUnchanged: z.boolean(),
  /** The step that is due if nothing else is under way. */
  next: z.enum(['inherit', 'propose', 'rebase']),
  /** The tasks before this one in the merge queue, or null while it is not in it. */
  ahead: z.array(z.int()).nullable(),
  hasChanges: z.boolean(),
  isUnproven: z.boolean(),
  wasAskedForProof: z.boolean(),
  /** Where the proposer's conversation goes on, once it has been asked for proof. */
  continuation: Continuation.nullable(),
  isReviewed: z.boolean(),
  haveHooksPassed: z.boolean(),
  rebases: z.int(),
  isWithdrawn: z.boolean(),
  pendingConfirmation: PendingConfirmation,
  failure: Failure.nullable(),
});
type Context = WithPolicy<typeof AttemptContext>;

export type AttemptOutput = Pick<Context, 'failure' | 'pendingConfirmation'>;

type Passed = { pendingConfirmation: PendingConfirmation; evidence: Evidence | null };

export const breaksTheRules = (failure: Failure | null): boolean =>
  failure?.kind === 'violation' || failure?.kind === 'unsafe';

/** The effects, guards and actions that the chart in attempt.ts is made of. */
export const attemptSetup = setup({
  types: {} as {
    context: Context;
    input: AttemptKey &
      Pick<Context, 'retryModelIndex' | 'isDelegated' | 'isAlone' | 'mayPassUnchanged' | 'next'> & { policy: Policy };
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
    isControlOnly: ({ context }) => context.policy.isControlOnly,
    hasFailed: ({ context }) => context.failure !== null,
    startsFromAChange: ({ context }) => context.next === 'inherit',
    isProposed: ({ context }) => context.next === 'rebase',
    isDelegated: ({ context }) => context.isDelegated,
    isReassigned: ({ context }) => context.isDelegated !== context.policy.hasAgent,
    isFirstInQueue: ({ context }) => context.ahead?.length === 0,
    mustSpeculateAgain: (_, { ahead, isSpeculationStale }: QueueMoved) => isSpeculationStale && ahead.length > 0,
    isFirstWithStaleSpeculation: (_, { ahead, isSpeculationStale }: QueueMoved) =>
      isSpeculationStale && ahead.length === 0,
    hasNoChanges: ({ context }) => !context.hasChanges,
    mayAskForProof: ({ context }) => context.isUnproven && !context.wasAskedForProof && !context.isDelegated,
    hasOnlyExplained: ({ context }, { kind }: Rebased) => kind === 'asTested' && context.continuation !== null,
    needsReview: ({ context }) => context.policy.review !== 'off' && !context.isReviewed,
    mustBeFixed: ({ context }, { kind }: { kind: string }) => kind === 'findings' && context.policy.review === 'fix',
    isWithdrawn: ({ context }) => context.isWithdrawn,
    keepsGoingStale: ({ context }, { kind }: { kind: string }) => kind === 'stale' && context.rebases >= MAX_REBASES,
    mayHaveFailedTogether: ({ context }) => !context.isAlone && context.failure?.kind === 'testsFailed',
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
    notePassed: assign(({ context }, { pendingConfirmation, evidence }: Passed) => ({
      pendingConfirmation,
      isUnproven: evidence === null ? context.isUnproven : evidence === 'unproven',
    })),
    forgetContinuation: assign({ continuation: null }),
    noteAsked: assign((_, continuation: Continuation | null) => ({ wasAskedForProof: true, continuation })),
    noteReviewed: assign({ isReviewed: true, failure: null }),
    noteHooks: assign((_, haveHooksPassed: boolean) => ({ haveHooksPassed })),
    countRebase: assign({ rebases: ({ context }) => context.rebases + 1 }),
    noteWithdrawn: assign({ isWithdrawn: true }),
    noteFailure: assign((_, failure: Failure | null) => ({ failure })),
    // A failure on files that somebody else was editing says nothing about the attempt. A broken rule stands.
    noteKeptFiles: assign(({ context }, detail: string) =>
      breaksTheRules(context.failure) ? {} : { failure: { kind: 'modifiedExternally' as const, detail } },
    ),
    tellChild: enqueueActions(({ event, enqueue }, child: string) => enqueue.sendTo(child, event)),
    pauseRun: sendParent((_, reason: Reason) => ({ type: 'PAUSE', reason })),
  },
});
