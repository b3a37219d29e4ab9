import { assign, enqueueActions, sendParent, setup } from 'xstate';
import { z } from 'zod';
import { agentMachine } from './agent.ts';
import { commitEffects } from './commit-effects.ts';
import { effect } from './effect.ts';
import { gateMachine } from './gate.ts';
import { subAgentMachine } from './sub-agent.ts';
import {
  type AttemptKey,
  type PauseEvent,
  Policy,
  Proviso,
  type Reason,
  type ResumeEvent,
  Setback,
} from './vocabulary.ts';

/** How often a branch may move under one attempt before a person is asked what keeps moving it. */
const MAX_BRANCH_MOVES = 3;

/** After this many attempts that found nothing to change, the task is left to a person. */
const MAX_IDLE_ATTEMPTS = 2;

/** A task loses no attempt to this many conflicts with other tasks. */
const FREE_CONFLICTS = 3;

export const taskEffects = {
  ...commitEffects,
  openAttempt: effect<
    { task: number; isApart: boolean; isDelegated: boolean },
    { attempt: number; isDelegated: boolean }
  >(),
  /** `carriedAsTested` is exactly what has passed the gate in a copy, on a project that has not moved on since. */
  carryOver: effect<
    AttemptKey & { isForCopy: boolean; hasPassed: boolean },
    | { kind: 'carried' | 'carriedToCopy' | 'carriedAsTested' }
    | { kind: 'conflict'; detail: string }
    | { kind: 'blocked'; reason: Reason }
  >(),
  /** Goes on until it is no longer wanted. */
  testAhead: effect<AttemptKey, never>(),
  inheritChanges: effect<AttemptKey>(),
  /** `setback` is why the reviewer came to no report, if it did not. */
  weighReview: effect<
    AttemptKey & { setback: Setback | null },
    { kind: 'noFindings' } | { kind: 'findings'; detail: string }
  >(),
  doubtCopy: effect<AttemptKey, { kind: 'fair' | 'unfit' }>(),
  testAlone: effect<AttemptKey, { kind: 'failsAlone' } | { kind: 'passesAlone'; detail: string }>(),
  /** `thwarted` is no change either, but not for want of trying. */
  inspectChanges: effect<AttemptKey, { kind: 'changed' | 'unchanged' | 'thwarted' | 'disturbed' }>(),
  completeTask: effect<AttemptKey & { proviso: Proviso }>(),
  undoSetup: effect<AttemptKey>(),
  closeAttempt: effect<AttemptKey & { setback: Setback; isSpent: boolean }>(),
  failTask: effect<{ task: number; code: Reason['code'] }>(),
  deferTask: effect<{ task: number; setback: Setback | null }>(),
  serveTask: effect<{ task: number }>(),
};

export const TaskContext = z.strictObject({
  task: z.int(),
  kind: z.enum(['edit', 'verify', 'commit', 'manual', 'repair']),
  policy: Policy,
  /** Set if its sub-agents work in worktrees, beside other tasks. If not, it has the turn from start to end. */
  isApart: z.boolean(),
  /** Set if the attempt is an outside agent's. */
  isDelegated: z.boolean(),
  /** How its work stands with the gate in a copy of the project, which it has to pass before it is written to the project. */
  copy: z.enum(['none', 'pending', 'passed']),
  conflicts: z.int(),
  /** How often a reviewer's findings have sent the task back. */
  rejections: z.int(),
  /** Set if the attempt starts from the one before it, to mend what a reviewer found. */
  isFix: z.boolean(),
  isReviewed: z.boolean(),
  attempt: z.int(),
  /** Failed attempts that count against the limit. */
  spent: z.int(),
  idleAttempts: z.int(),
  hasChanges: z.boolean(),
  proviso: Proviso,
  haveHooksRun: z.boolean(),
  branchMoves: z.int(),
  setback: Setback.nullable(),
  isWithdrawn: z.boolean(),
});
export type TaskContext = z.infer<typeof TaskContext>;
type Context = TaskContext;

/** `wasTried` is unset if there is no attempt to show: the task needed none, or a person took it away. */
export type TaskOutput = { task: number; isGreen: boolean; wasTried: boolean; hasFailed: boolean };

export const keyOf = ({ context }: { context: Context }): AttemptKey => ({
  task: context.task,
  attempt: context.attempt,
});

const HALTS: Partial<Record<Setback['kind'], Reason['code']>> = {
  violation: 'PLAN_VIOLATION',
  unsafe: 'UNSAFE_OPERATION',
};
const haltOf = ({ setback }: Context): Reason['code'] | undefined => (setback ? HALTS[setback.kind] : undefined);
const FREE: (Setback['kind'] | undefined)[] = ['disturbed', 'withdrawn', 'reassigned', 'asked', 'findings'];
/** What a person or another task caused is not held against the model, and fixes have a limit of their own. */
export const isSpent = ({ setback, conflicts }: Context): boolean =>
  setback?.kind === 'conflict' ? conflicts > FREE_CONFLICTS : !FREE.includes(setback?.kind);

const LAST_STRAWS: typeof HALTS = { ...HALTS, findings: 'REVIEW_FINDINGS', outOfScope: 'PLAN_VIOLATION' };
export const failureOf = ({ setback, kind }: Context): Reason['code'] =>
  (setback && LAST_STRAWS[setback.kind]) ?? (kind === 'repair' ? 'SUITE_RED' : 'ATTEMPTS_EXHAUSTED');

/** Only if its commands fail does a verify task get a proposer, to mend what they found. */
export const mayPassAsItIs = ({ kind, spent }: Context): boolean => kind === 'verify' && spent === 0;

export const succeeded = ({ event }: { event: { output: { setback: Setback | null } } }): boolean =>
  event.output.setback === null;

export const rollBackFor = (kind: Setback['kind']) =>
  ({ target: '#task.rollingBack', actions: { type: 'noteSetback', params: { kind, detail: '' } } }) as const;

/** The effects, guards and actions that the chart in task.ts is made of. */
export const taskSetup = setup({
  types: {} as {
    context: Context;
    input: Pick<Context, 'task' | 'kind' | 'policy' | 'spent' | 'isApart'>;
    output: TaskOutput;
    events: ResumeEvent | PauseEvent | { type: 'WITHDRAW' } | { type: 'TURN' };
  },
  actors: {
    ...taskEffects,
    proposer: subAgentMachine,
    agent: agentMachine,
    reviewer: subAgentMachine,
    gate: gateMachine,
  },
  guards: {
    hasAttemptsLeft: ({ context }) => context.spent < context.policy.maxAttempts,
    isApart: ({ context }) => context.isApart,
    mayHaveFailedTogether: ({ context }) => context.isApart && context.setback?.kind === 'testsFailed',
    isManual: ({ context }) => context.kind === 'manual',
    isCommitTask: ({ context }) => context.kind === 'commit',
    mayPassAsItIs: ({ context }) => mayPassAsItIs(context),
    isDelegated: ({ context }) => context.isDelegated,
    isInCopy: ({ context }) => context.copy === 'pending',
    hasFailedInCopy: ({ context }, setback: Setback | null) =>
      context.copy === 'pending' && setback?.kind === 'testsFailed',
    isReassigned: ({ context }) => context.isDelegated !== context.policy.hasAgent,
    needsNoChange: ({ context: { kind, hasChanges } }) => (kind === 'verify' || kind === 'repair') && !hasChanges,
    hasNoChanges: ({ context }) => !context.hasChanges,
    findsNothingToChange: ({ context: { idleAttempts, policy } }) =>
      idleAttempts >= Math.min(MAX_IDLE_ATTEMPTS, policy.maxAttempts),
    isFix: ({ context }) => context.isFix,
    needsReview: ({ context }) => context.policy.review !== 'off' && !context.isReviewed,
    mustBeFixed: ({ context }, { kind }: { kind: string }) => kind === 'findings' && context.policy.review === 'fix',
    hasNoFixLeft: ({ context: { setback, rejections, policy } }) =>
      setback?.kind === 'findings' && rejections > policy.maxFixes,
    hasAsked: ({ context }) => context.setback?.kind === 'asked',
    leavesGitAlone: ({ context }) => !context.policy.shouldCommit,
    haveHooksRun: ({ context }) => context.haveHooksRun,
    hasBranchMovedTooOften: ({ context }) => context.branchMoves >= MAX_BRANCH_MOVES,
    brokeTheRules: ({ context }) => haltOf(context) !== undefined,
    wasDisturbed: ({ context }) => context.setback?.kind === 'disturbed',
    isWithdrawn: ({ context }) => context.isWithdrawn,
  },
  actions: {
    adoptPolicy: assign(({ event }) => (event.type === 'RESUME' ? { policy: event.policy } : {})),
    beginAttempt: assign(({ context }, { attempt, isDelegated }: Pick<Context, 'attempt' | 'isDelegated'>) => ({
      attempt,
      isDelegated,
      copy: isDelegated ? ('pending' as const) : ('none' as const),
      isFix: context.setback?.kind === 'findings',
      isReviewed: false,
      haveHooksRun: false,
      branchMoves: 0,
      setback: null,
    })),
    beginGate: assign((_, hasChanges: boolean) => ({ hasChanges })),
    noteProviso: assign((_, proviso: Proviso) => ({ proviso })),
    countBranchMove: assign({ branchMoves: ({ context }) => context.branchMoves + 1 }),
    countAttempt: assign(({ context }) => ({
      spent: context.spent + (isSpent(context) ? 1 : 0),
      idleAttempts: context.idleAttempts + (context.setback?.kind === 'nothingToChange' ? 1 : 0),
    })),
    noteReviewed: assign({ isReviewed: true, setback: null }),
    noteFindings: assign(({ context }, detail: string) => ({
      setback: { kind: 'findings' as const, detail },
      rejections: context.rejections + 1,
    })),
    leaveCopy: assign((_, copy: 'none' | 'passed') => ({ copy, setback: null })),
    noteHooksRan: assign({ haveHooksRun: true }),
    noteSetback: assign((_, setback: Setback | null) => ({ setback })),
    // A failure on files that somebody else was editing says nothing about the attempt. A broken rule stands.
    noteKeptFiles: assign(({ context }, detail: string) =>
      haltOf(context) ? {} : { setback: { kind: 'disturbed' as const, detail } },
    ),
    noteWithdrawn: assign({ isWithdrawn: true }),
    noteConflict: assign(({ context }, detail: string) => ({
      setback: { kind: 'conflict' as const, detail },
      conflicts: context.conflicts + 1,
    })),
    resumeChild: enqueueActions(({ event, enqueue }, child: string) => enqueue.sendTo(child, event)),
    pauseRun: sendParent(({ context: { task } }, reason: Reason) => ({ type: 'PAUSE', reason, task })),
    askForTurn: sendParent(({ context: { task } }) => ({ type: 'QUEUE', task })),
    endTurn: enqueueActions(({ context: { task, isApart }, enqueue }) => {
      if (isApart) enqueue.sendParent({ type: 'UNQUEUE', task });
    }),
  },
});
