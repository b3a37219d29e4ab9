import { and, assign, enqueueActions, not, sendParent, setup, stateIn } from 'xstate';
import { z } from 'zod';
import type { Ruling } from '../src/core/conversation/ruling.ts';
import type { GateResult } from '../src/core/gate/verdict.ts';
import { judgeMachine } from './judge.ts';
import { effect } from './shared/effect.ts';
import { type AttemptKey, keyOf } from './shared/keys.ts';
import { isControlOnly, type PauseEvent, type WakeEvent } from './shared/pause.ts';
import {
  Evidence,
  Exception,
  Failure,
  PendingConfirmation,
  type Policy,
  type Reason,
  type WithPolicy,
} from './shared/vocabulary.ts';

type Blocked = { kind: 'blocked'; reason: Reason };

export type SetupOutcome = { kind: 'upToDate' | 'advanced' } | { kind: 'failed'; detail: string } | Blocked;

/** `check` counts through the gate's list. A second try is judged together with the first. */
export type CheckKey = AttemptKey & { check: number; isSecondTry: boolean };
type CheckOutcome = { kind: 'passed' } | { kind: 'failed' | 'timedOut'; detail: string };

export type Checked = CheckOutcome & {
  hasWritten: boolean;
  /** Set if the user has changed the project since the command's baseline was taken. */
  isBaselineStale: boolean;
  /** Set if the failure would be none in a task that is meant to end red. */
  failsOnlyInNewTests: boolean;
  failsAsBefore: boolean;
  /** Set if its output speaks of a full disk, a port in use or a missing dependency. */
  blamesEnvironment: boolean;
};

export const gateEffects = {
  setUp: effect<AttemptKey, SetupOutcome>(),
  /** The first `commands` checks test the change as it is. Any others test it with the original tests. */
  listChecks: effect<AttemptKey, { commands: number; checks: number }>(),
  runCheck: effect<CheckKey & { keepsWrites: boolean }, Checked>(),
  checkEnvironment: effect<CheckKey, { kind: 'sound' } | Blocked>(),
  retakeBaseline: effect<CheckKey>(),
  runCheckWithOriginalTests: effect<CheckKey, CheckOutcome>(),
  evaluateChecks: effect<AttemptKey, GateResult>(),
  findEvidence: effect<AttemptKey, { evidence: Evidence }>(),
};

export const GateContext = z.strictObject({
  task: z.int(),
  attempt: z.int(),
  list: z.strictObject({ commands: z.int(), checks: z.int() }).nullable(),
  check: z.int(),
  isSecondTry: z.boolean(),
  /** What the commands write joins the change set in the first pass. A second pass then tests that, and keeps nothing. */
  writes: z.enum(['awaited', 'kept', 'dropped']),
  /** Unset if there is no change, or if it is only tested again after a hook has reformatted it. */
  needsEvidence: z.boolean(),
  /** Set if nothing has changed, and the task is of a kind that is expected to change something. */
  lacksChange: z.boolean(),
  /** What is before the judge. Meanwhile `failure` is what the attempt comes to unless that is granted. */
  exception: Exception.nullable(),
  /** Set if weakened tests may be an intended change of behaviour, which a person could accept. */
  mayBeBehaviourChange: z.boolean(),
  evidence: Evidence.nullable(),
  failure: Failure.nullable(),
  pendingConfirmation: PendingConfirmation,
});
type Context = WithPolicy<typeof GateContext>;

export const FROM_THE_START = { list: null, check: 0, isSecondTry: false };

export const checkKeyOf = ({ context }: { context: Context }): CheckKey => ({
  ...keyOf({ context }),
  check: context.check,
  isSecondTry: context.isSecondTry,
});

/** The effects, guards and actions that the chart in gate.ts is made of. */
export const gateSetup = setup({
  types: {} as {
    context: Context;
    input: AttemptKey & { policy: Policy; hasChanges: boolean; mayPassUnchanged: boolean; needsEvidence: boolean };
    output: Pick<Context, 'failure' | 'pendingConfirmation' | 'evidence'>;
    events: WakeEvent | PauseEvent;
  },
  actors: { ...gateEffects, judge: judgeMachine },
  guards: {
    // The judge pauses by itself, and so keeps its conversation.
    isControlOnly: and([isControlOnly, not(stateIn('paused')), not(stateIn('judging'))]),
    isUnlisted: ({ context }) => context.list === null,
    hasCommandsLeft: ({ context }) => context.check < (context.list?.commands ?? 0),
    needsNoEvidence: ({ context }) => !context.needsEvidence,
    hasKeptWrites: ({ context }) => context.writes === 'kept',
    hasChecksLeft: ({ context }) => context.check < (context.list?.checks ?? 0),
    mayBeFlaky: ({ context }, outcome: { kind: string; failsAsBefore?: boolean }) =>
      outcome.kind === 'failed' && !outcome.failsAsBefore && !context.isSecondTry,
    mayBeFromEnvironment: ({ context }, { kind, blamesEnvironment, failsAsBefore, isBaselineStale }: Checked) =>
      kind === 'failed' && blamesEnvironment && !failsAsBefore && !isBaselineStale && !context.isSecondTry,
    mayBeFromUserChanges: (_, outcome: Checked) => outcome.kind === 'failed' && outcome.isBaselineStale,
    mayBeMeantToFail: (_, outcome: Checked) => outcome.kind === 'failed' && outcome.failsOnlyInNewTests,
    mayBeMeantToWeaken: ({ context }, { kind }: GateResult) => kind === 'weakened' && !context.policy.hasStrictTests,
    mayBeMeantToSkip: ({ context }, { kind }: GateResult) => kind === 'newTestsUnrun' && !context.policy.hasStrictTests,
    isNotDone: (_, { kind }: GateResult) => kind === 'notDone' || kind === 'newTestsUnrun',
    lacksChange: ({ context }) => context.lacksChange,
    mayEndRed: ({ context }, { kind }: Ruling) => kind === 'granted' && context.exception === 'endsRed',
    isLeftToPerson: ({ context }, { kind }: Ruling) =>
      kind === 'unusable' && context.exception === 'changedTests' && context.mayBeBehaviourChange,
  },
  actions: {
    noteList: assign((_, list: Context['list']) => ({ list })),
    countCheck: assign(({ context }) => ({ check: context.check + 1, isSecondTry: false })),
    noteTry: assign((_, isSecondTry: boolean) => ({ isSecondTry })),
    noteWrites: assign((_, hasWritten: boolean) => (hasWritten ? { writes: 'kept' as const } : {})),
    beginSecondPass: assign({ ...FROM_THE_START, writes: 'dropped' }),
    noteEvidence: assign((_, evidence: Evidence) => ({ evidence })),
    noteFailure: assign((_, failure: Failure) => ({ failure })),
    noteResult: assign((_, result: GateResult) => ({
      pendingConfirmation: 'isGreen' in result && result.isGreen ? 'none' : 'suite',
      mayBeBehaviourChange: result.kind === 'weakened' && result.isSourceChanged && !result.isCommandChanged,
    })),
    noteException: assign((_, exception: Exception) => ({ exception })),
    excuse: assign(({ context: { exception, lacksChange } }) => ({
      exception: null,
      failure: null,
      lacksChange: lacksChange && exception !== 'noChange',
    })),
    leaveToPerson: assign({ pendingConfirmation: 'person' }),
    noteRefusal: assign(({ context }, { detail: refusal }: Ruling) => ({
      failure: { ...Failure.parse(context.failure), refusal },
    })),
    tellChild: enqueueActions(({ event, enqueue }, child: string) => enqueue.sendTo(child, event)),
    pauseRun: sendParent((_, reason: Reason) => ({ type: 'PAUSE', reason })),
  },
});
