import { assign, enqueueActions, sendParent, setup } from 'xstate';
import { z } from 'zod';
import { attemptMachine } from './attempt.ts';
import { type AttemptOutput, breaksTheRules } from './attempt-setup.ts';
import { effect, succeeded, withOutput } from './shared/effect.ts';
import { type AttemptKey, keyOf } from './shared/keys.ts';
import type { QueueMoved, QueueRequest } from './shared/merge-queue.ts';
import { isControlOnly, type PauseEvent, paused, relayingTo, type WakeEvent } from './shared/pause.ts';
import { Failure, PendingConfirmation, type Reason, type WithPolicy } from './shared/vocabulary.ts';

/** After this many attempts that changed nothing and got no ruling on that, the task is left to a person. */
const MAX_IDLE_ATTEMPTS = 2;

/** A task loses no attempt to this many conflicts with other tasks. */
const FREE_CONFLICTS = 3;

export const taskEffects = {
  openAttempt: effect<{ task: number; isDelegated: boolean }, { attempt: number }>(),
  /** `isConfirmed` says that the gate has been the suite on a fresh workspace of the last commit. */
  completeTask: effect<AttemptKey & { pendingConfirmation: PendingConfirmation }, { isConfirmed: boolean }>(),
  closeAttempt: effect<AttemptKey & { failure: Failure; isSpent: boolean; hasFailed: boolean }>(),
  failTask: effect<{ task: number; code: Reason['code'] }>(),
  deferTask: effect<{ task: number; failure: Failure | null }>(),
  completeCommitTask: effect<{ task: number }>(),
};

export const TaskContext = z.strictObject({
  task: z.int(),
  kind: z.enum(['edit', 'verify', 'commit', 'manual', 'repair', 'merge']),
  isAlone: z.boolean(),
  attempt: z.int(),
  /** Failed attempts that count against the limit. */
  spent: z.int(),
  /** All failed attempts, conflicts included. Each moves the task on to the next of --retry-models. */
  failedAttempts: z.int(),
  conflicts: z.int(),
  idleAttempts: z.int(),
  /** How often a reviewer's findings have sent the task back. */
  rejections: z.int(),
  isWithdrawn: z.boolean(),
  isConfirmed: z.boolean(),
  pendingConfirmation: PendingConfirmation,
  failure: Failure.nullable(),
});
type Context = WithPolicy<typeof TaskContext>;

/** `wasTried` is unset if there is no attempt to show: the task needed none, or a person took it away. */
export type TaskOutput = { task: number; isConfirmed: boolean; wasTried: boolean; hasFailed: boolean };

type Kind = Failure['kind'] | undefined;
const ABANDONED: Kind[] = ['modifiedExternally', 'withdrawn', 'reassigned', 'asked'];
const CODES: Partial<Record<Failure['kind'], Reason['code']>> = {
  violation: 'PLAN_VIOLATION',
  outOfScope: 'PLAN_VIOLATION',
  unsafe: 'UNSAFE_OPERATION',
  findings: 'REVIEW_FINDINGS',
};

const countsAsFailure = ({ failure }: Context): boolean => !ABANDONED.includes(failure?.kind);

/** What a person or another task caused is not held against the model, and fixes have a limit of their own. */
const isSpent = (context: Context): boolean =>
  context.failure?.kind === 'conflict'
    ? context.conflicts > FREE_CONFLICTS
    : countsAsFailure(context) && context.failure?.kind !== 'findings';

const reasonCodeOf = ({ failure, kind }: Context): Reason['code'] =>
  (failure && CODES[failure.kind]) ?? (kind === 'repair' ? 'SUITE_RED' : 'ATTEMPTS_EXHAUSTED');

/** Only if its commands fail does a verify task get a proposer, to fix what they found. */
const mayPassAsItIs = ({ kind, spent }: Context): boolean => kind === 'verify' && spent === 0;
const startsFromAChange = ({ kind, failure }: Context): boolean => kind === 'merge' || failure?.kind === 'findings';
const isDelegated = (context: Context): boolean => context.policy.hasAgent && !mayPassAsItIs(context);

const noteResult = withOutput('noteResult');

const tellAttempt = { type: 'tellChild', params: 'attempt' } as const;

const PAUSED = paused(
  "Somebody else has changed the last attempt's files in place, and a person should look.",
  'opening',
);

export const taskMachine = setup({
  types: {} as {
    context: Context;
    input: Pick<Context, 'task' | 'kind' | 'policy' | 'spent' | 'failedAttempts' | 'isAlone'>;
    output: TaskOutput;
    events: WakeEvent | PauseEvent | QueueMoved | QueueRequest | { type: 'WITHDRAW' };
  },
  actors: { ...taskEffects, attempt: attemptMachine },
  guards: {
    isControlOnly,
    isManual: ({ context }) => context.kind === 'manual',
    isCommitTask: ({ context }) => context.kind === 'commit',
    isWithdrawn: ({ context }) => context.isWithdrawn,
    brokeTheRules: ({ context }) => breaksTheRules(context.failure),
    wasModifiedExternally: ({ context }) => context.failure?.kind === 'modifiedExternally',
    hasAsked: ({ context }) => context.failure?.kind === 'asked',
    hasNoFixLeft: ({ context: { failure, rejections, policy } }) =>
      failure?.kind === 'findings' && rejections > policy.maxFixes,
    findsNothingToChange: ({ context: { idleAttempts, policy } }) =>
      idleAttempts >= Math.min(MAX_IDLE_ATTEMPTS, policy.maxAttempts),
    // The judge may be wrong, so a person gets the last word. A repair has no task after it to go on with.
    wasRefused: ({ context: { failure, kind } }) => failure?.refusal !== undefined && kind !== 'repair',
    hasAttemptsLeft: ({ context }) => context.spent < context.policy.maxAttempts,
  },
  actions: {
    noteAttempt: assign((_, attempt: number) => ({ attempt })),
    noteResult: assign(({ context }, { failure, pendingConfirmation }: AttemptOutput) => ({
      failure,
      pendingConfirmation,
      conflicts: context.conflicts + Number(failure?.kind === 'conflict'),
      idleAttempts: context.idleAttempts + Number(failure?.kind === 'nothingToChange' && failure.refusal === undefined),
      rejections: context.rejections + Number(failure?.kind === 'findings'),
    })),
    countAttempt: assign(({ context }) => ({
      spent: context.spent + Number(isSpent(context)),
      failedAttempts: context.failedAttempts + Number(countsAsFailure(context)),
    })),
    noteConfirmed: assign((_, isConfirmed: boolean) => ({ isConfirmed })),
    noteWithdrawn: assign({ isWithdrawn: true }),
    tellChild: enqueueActions(({ event, enqueue }, child: string) => enqueue.sendTo(child, event)),
    tellRun: sendParent(({ event }) => event),
    pauseRun: sendParent(({ context: { task } }, reason: Reason) => ({ type: 'PAUSE', reason, task })),
    leaveQueue: enqueueActions(({ context: { task, isAlone }, enqueue }) => {
      if (!isAlone) enqueue.sendParent({ type: 'UNQUEUE', task });
    }),
  },
}).createMachine({
  id: 'task',
  description: 'One task: attempts are made until one lands, or none is left.',
  context: ({ input }) => ({
    ...input,
    attempt: 0,
    conflicts: 0,
    idleAttempts: 0,
    rejections: 0,
    isWithdrawn: false,
    isConfirmed: false,
    pendingConfirmation: 'suite',
    failure: null,
  }),
  output: ({ context }) => ({
    task: context.task,
    isConfirmed: context.isConfirmed,
    wasTried: context.attempt > 0 && !context.isWithdrawn,
    hasFailed: context.failure !== null,
  }),
  on: { WITHDRAW: { actions: 'noteWithdrawn' } },
  initial: 'triaging',
  states: {
    triaging: {
      description: 'Is this a task for the engine at all?',
      always: [
        { guard: 'isManual', target: 'deferring' },
        { guard: 'isCommitTask', target: 'completingCommitTask' },
        { target: 'opening' },
      ],
    },
    opening: {
      description: 'The next attempt gets its number.',
      always: [
        { guard: 'isWithdrawn', target: 'withdrawn' },
        { guard: 'isControlOnly', target: 'paused' },
      ],
      invoke: {
        id: 'openAttempt',
        src: 'openAttempt',
        input: ({ context }) => ({ task: context.task, isDelegated: isDelegated(context) }),
        onDone: { target: 'attempting', actions: { type: 'noteAttempt', params: ({ event }) => event.output.attempt } },
      },
    },
    attempting: {
      description: 'A change is proposed, tested and landed, or else discarded.',
      on: {
        ...relayingTo('attempt'),
        WITHDRAW: { actions: ['noteWithdrawn', tellAttempt] },
        QUEUE_MOVED: { actions: tellAttempt },
        QUEUE: { actions: 'tellRun' },
        UNQUEUE: { actions: 'tellRun' },
      },
      invoke: {
        id: 'attempt',
        src: 'attempt',
        input: ({ context }) => ({
          ...keyOf({ context }),
          policy: context.policy,
          retryModelIndex: context.failedAttempts,
          isAlone: context.isAlone,
          isDelegated: isDelegated(context),
          mayPassUnchanged: context.kind === 'verify' || context.kind === 'repair',
          next: startsFromAChange(context) ? 'inherit' : mayPassAsItIs(context) ? 'rebase' : 'propose',
        }),
        onDone: [
          { guard: succeeded, target: 'completing', actions: noteResult },
          { target: 'closing', actions: [noteResult, 'countAttempt', 'leaveQueue'] },
        ],
      },
    },
    completing: {
      description: 'The task is recorded as completed, or as provisional. A green suite confirms earlier tasks too.',
      invoke: {
        id: 'completeTask',
        src: 'completeTask',
        input: ({ context }) => ({ ...keyOf({ context }), pendingConfirmation: context.pendingConfirmation }),
        onDone: {
          target: 'completed',
          actions: { type: 'noteConfirmed', params: ({ event }) => event.output.isConfirmed },
        },
      },
    },
    closing: {
      description:
        'The failure is recorded, for the user and for the next attempt. The first three conflicts cost no attempt.',
      invoke: {
        id: 'closeAttempt',
        src: 'closeAttempt',
        input: ({ context }) => ({
          ...keyOf({ context }),
          failure: Failure.parse(context.failure),
          isSpent: isSpent(context),
          hasFailed: countsAsFailure(context),
        }),
        onDone: [
          { guard: 'isWithdrawn', target: 'withdrawn' },
          { guard: 'brokeTheRules', target: 'failing' },
          {
            guard: 'wasModifiedExternally',
            target: 'paused',
            actions: {
              type: 'pauseRun',
              params: ({ context }) => ({
                code: 'USER_CHANGES',
                message:
                  context.failure?.detail || 'A file was changed by something else while the task was editing it.',
              }),
            },
          },
          { guard: 'hasAsked', target: 'deferring' },
          { guard: 'hasNoFixLeft', target: 'failing' },
          { guard: 'findsNothingToChange', target: 'deferring' },
          { guard: 'hasAttemptsLeft', target: 'opening' },
          { guard: 'wasRefused', target: 'deferring' },
          { target: 'failing' },
        ],
      },
    },
    paused: { ...PAUSED, on: { ...PAUSED.on, WITHDRAW: { target: 'withdrawn', actions: 'noteWithdrawn' } } },
    failing: {
      description: 'The task is recorded as failed.',
      invoke: {
        id: 'failTask',
        src: 'failTask',
        input: ({ context }) => ({ task: context.task, code: reasonCodeOf(context) }),
        onDone: 'failed',
      },
    },
    deferring: {
      description: 'The task is left to a person, with the reason. The run goes on.',
      invoke: {
        id: 'deferTask',
        src: 'deferTask',
        input: ({ context }) => ({ task: context.task, failure: context.failure }),
        onDone: 'waiting',
      },
    },
    completingCommitTask: {
      description: 'A task that only asks for a commit has had it: each task is committed.',
      invoke: {
        id: 'completeCommitTask',
        src: 'completeCommitTask',
        input: ({ context }) => ({ task: context.task }),
        onDone: 'completed',
      },
    },
    waiting: {
      description: 'Only a person can do this task, answer its question, or overrule the judge.',
      type: 'final',
    },
    completed: { description: 'The task is done, at least provisionally.', type: 'final' },
    failed: { description: 'No attempt passed, and none of their changes is left.', type: 'final' },
    withdrawn: { description: 'A person took the task away from the run.', type: 'final' },
  },
});
