import { assign, forwardTo, sendParent, setup } from 'xstate';
import { z } from 'zod';
import { commitEffects } from './commit-effects.ts';
import { detailOf, effect, outcomeIs, reasonOf } from './effect.ts';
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

const { writePatch: _, ...landingEffects } = commitEffects;

export const taskEffects = {
  ...landingEffects,
  openAttempt: effect<{ task: number }, { attempt: number }>(),
  /** `thwarted` is no change either, but not for want of trying. */
  inspectChanges: effect<AttemptKey, { kind: 'changed' | 'unchanged' | 'thwarted' | 'disturbed' }>(),
  completeTask: effect<AttemptKey & { proviso: Proviso }>(),
  undoSetup: effect<AttemptKey>(),
  closeAttempt: effect<AttemptKey & { setback: Setback; isSpent: boolean }>(),
  failTask: effect<{ task: number; code: Reason['code'] }>(),
  deferTask: effect<{ task: number; isManual: boolean }>(),
  serveTask: effect<{ task: number }>(),
};

export const TaskContext = z.strictObject({
  task: z.int(),
  kind: z.enum(['edit', 'verify', 'commit', 'manual', 'repair']),
  policy: Policy,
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
type Context = z.infer<typeof TaskContext>;

/** `wasTried` is unset if there is no attempt to show: the task needed none, or a person took it away. */
export type TaskOutput = { task: number; isGreen: boolean; wasTried: boolean; hasFailed: boolean };

const keyOf = ({ context }: { context: Context }): AttemptKey => ({ task: context.task, attempt: context.attempt });

const HALTS: Partial<Record<Setback['kind'], Reason['code']>> = {
  violation: 'PLAN_VIOLATION',
  unsafe: 'UNSAFE_OPERATION',
};
const haltOf = ({ setback }: Context): Reason['code'] | undefined => (setback ? HALTS[setback.kind] : undefined);
/** What a person caused is not held against the model. */
const isSpent = ({ setback }: Context): boolean => setback?.kind !== 'disturbed' && setback?.kind !== 'withdrawn';

const succeeded = ({ event }: { event: { output: { setback: Setback | null } } }): boolean =>
  event.output.setback === null;

const rollBackFor = (kind: Setback['kind']) =>
  ({ target: '#task.rollingBack', actions: { type: 'noteSetback', params: { kind, detail: '' } } }) as const;

export const taskMachine = setup({
  types: {} as {
    context: Context;
    input: Pick<Context, 'task' | 'kind' | 'policy' | 'spent'>;
    output: TaskOutput;
    events: ResumeEvent | PauseEvent | { type: 'WITHDRAW' };
  },
  actors: { ...taskEffects, proposer: subAgentMachine, gate: gateMachine },
  guards: {
    hasAttemptsLeft: ({ context }) => context.spent < context.policy.maxAttempts,
    isManual: ({ context }) => context.kind === 'manual',
    isCommitTask: ({ context }) => context.kind === 'commit',
    // Only if its commands fail does a verify task get a sub-agent, to mend what they found.
    mayPassAsItIs: ({ context }) => context.kind === 'verify' && context.spent === 0,
    needsNoChange: ({ context: { kind, hasChanges } }) => (kind === 'verify' || kind === 'repair') && !hasChanges,
    hasNoChanges: ({ context }) => !context.hasChanges,
    findsNothingToChange: ({ context: { idleAttempts, policy } }) =>
      idleAttempts >= Math.min(MAX_IDLE_ATTEMPTS, policy.maxAttempts),
    leavesGitAlone: ({ context }) => !context.policy.shouldCommit,
    haveHooksRun: ({ context }) => context.haveHooksRun,
    hasBranchMovedTooOften: ({ context }) => context.branchMoves >= MAX_BRANCH_MOVES,
    brokeTheRules: ({ context }) => haltOf(context) !== undefined,
    wasDisturbed: ({ context }) => context.setback?.kind === 'disturbed',
    isWithdrawn: ({ context }) => context.isWithdrawn,
  },
  actions: {
    adoptPolicy: assign(({ event }) => (event.type === 'RESUME' ? { policy: event.policy } : {})),
    beginAttempt: assign((_, attempt: number) => ({ attempt, haveHooksRun: false, branchMoves: 0, setback: null })),
    beginGate: assign((_, hasChanges: boolean) => ({ hasChanges })),
    noteProviso: assign((_, proviso: Proviso) => ({ proviso })),
    countBranchMove: assign({ branchMoves: ({ context }) => context.branchMoves + 1 }),
    countAttempt: assign(({ context }) => ({
      spent: context.spent + (isSpent(context) ? 1 : 0),
      idleAttempts: context.idleAttempts + (context.setback?.kind === 'nothingToChange' ? 1 : 0),
    })),
    noteHooksRan: assign({ haveHooksRun: true }),
    noteSetback: assign((_, setback: Setback | null) => ({ setback })),
    // A failure on files that somebody else was editing says nothing about the attempt. A broken rule stands.
    noteKeptFiles: assign(({ context }, detail: string) =>
      haltOf(context) ? {} : { setback: { kind: 'disturbed' as const, detail } },
    ),
    noteWithdrawn: assign({ isWithdrawn: true }),
    pauseRun: sendParent((_, reason: Reason) => ({ type: 'PAUSE', reason })),
  },
}).createMachine({
  id: 'task',
  description: 'One task: attempts are made until one passes the gate and is committed, or none is left.',
  context: ({ input }) => ({
    ...input,
    attempt: 0,
    idleAttempts: 0,
    hasChanges: false,
    proviso: 'suite',
    haveHooksRun: false,
    branchMoves: 0,
    setback: null,
    isWithdrawn: false,
  }),
  output: ({ context }) => ({
    task: context.task,
    isGreen: context.setback === null && context.proviso === 'none',
    wasTried: context.attempt > 0 && !context.isWithdrawn,
    hasFailed: context.setback !== null,
  }),
  on: { RESUME: { actions: 'adoptPolicy' }, WITHDRAW: { actions: 'noteWithdrawn' } },
  initial: 'sorting',
  states: {
    sorting: {
      description: 'Is this a task for the engine at all?',
      always: [
        { guard: 'isManual', target: 'deferring' },
        { guard: 'isCommitTask', target: 'serving' },
        { target: 'opening' },
      ],
    },
    opening: {
      description: 'The next attempt gets its number.',
      on: { WITHDRAW: 'withdrawn' },
      invoke: {
        id: 'openAttempt',
        src: 'openAttempt',
        input: ({ context }) => ({ task: context.task }),
        onDone: {
          target: 'attempting',
          actions: { type: 'beginAttempt', params: ({ event }) => event.output.attempt },
        },
      },
    },
    attempting: {
      description: 'The change set lies in the project, and can still be taken back.',
      always: { guard: 'isWithdrawn', ...rollBackFor('withdrawn') },
      initial: 'beginning',
      states: {
        beginning: {
          description: 'Does the attempt need a sub-agent?',
          always: [
            { guard: 'mayPassAsItIs', target: 'testing', actions: { type: 'beginGate', params: false } },
            { target: 'proposing' },
          ],
        },
        proposing: {
          description: 'A fresh sub-agent works on the task.',
          on: {
            PAUSE: { actions: { type: 'pauseRun', params: ({ event }) => event.reason } },
            RESUME: { actions: ['adoptPolicy', forwardTo('proposer')] },
          },
          invoke: {
            id: 'proposer',
            src: 'proposer',
            input: ({ context }) => ({ ...keyOf({ context }), policy: context.policy }),
            onDone: [
              { guard: succeeded, target: 'inspecting' },
              {
                target: '#task.rollingBack',
                actions: { type: 'noteSetback', params: ({ event }) => event.output.setback },
              },
            ],
          },
        },
        inspecting: {
          description: 'Is there a change, and is it still as the proposer left it?',
          invoke: {
            id: 'inspectChanges',
            src: 'inspectChanges',
            input: keyOf,
            onDone: [
              { guard: outcomeIs('thwarted'), ...rollBackFor('noChange') },
              { guard: outcomeIs('disturbed'), ...rollBackFor('disturbed') },
              {
                target: 'testing',
                actions: { type: 'beginGate', params: ({ event }) => event.output.kind === 'changed' },
              },
            ],
          },
        },
        testing: {
          description: 'The gate judges the work.',
          on: {
            PAUSE: { actions: { type: 'pauseRun', params: ({ event }) => event.reason } },
            RESUME: { actions: ['adoptPolicy', forwardTo('gate')] },
          },
          invoke: {
            id: 'gate',
            src: 'gate',
            input: ({ context }) => ({ ...keyOf({ context }), policy: context.policy }),
            onDone: [
              {
                guard: succeeded,
                target: 'tested',
                actions: { type: 'noteProviso', params: ({ event }) => event.output.proviso },
              },
              {
                target: '#task.rollingBack',
                actions: { type: 'noteSetback', params: ({ event }) => event.output.setback },
              },
            ],
          },
        },
        tested: {
          description: 'The work has passed. Is there anything to commit?',
          always: [
            { guard: 'needsNoChange', target: '#task.completing' },
            { guard: 'hasNoChanges', ...rollBackFor('nothingToChange') },
            { guard: 'leavesGitAlone', target: '#task.completing' },
            { guard: 'haveHooksRun', target: 'preparingCommit' },
            { target: 'runningHooks' },
          ],
        },
        runningHooks: {
          description: "The repository's commit hooks see the change. What they alter is tested again.",
          invoke: {
            id: 'runHooks',
            src: 'runHooks',
            input: keyOf,
            onDone: [
              {
                guard: outcomeIs('refused'),
                target: '#task.rollingBack',
                actions: {
                  type: 'noteSetback',
                  params: ({ event }) => ({ kind: 'hookRefused', detail: detailOf(event.output) }),
                },
              },
              { guard: outcomeIs('disturbed'), ...rollBackFor('disturbed') },
              { guard: outcomeIs('changedTree'), target: 'inspecting', actions: 'noteHooksRan' },
              { target: 'preparingCommit', actions: 'noteHooksRan' },
            ],
          },
        },
        preparingCommit: {
          description: 'The commit is made off the branch, and its id is stored.',
          invoke: {
            id: 'prepareCommit',
            src: 'prepareCommit',
            input: keyOf,
            onDone: [
              { guard: outcomeIs('disturbed'), ...rollBackFor('disturbed') },
              { guard: outcomeIs('branchMoved'), target: 'catchingUp' },
              {
                guard: outcomeIs('blocked'),
                target: 'pausedBeforeCommit',
                actions: { type: 'pauseRun', params: ({ event }) => reasonOf(event.output) },
              },
              { target: '#task.landing' },
            ],
          },
        },
        catchingUp: {
          description: 'Somebody else has committed since the gate ran, so it runs again.',
          always: [
            {
              guard: 'hasBranchMovedTooOften',
              target: 'pausedBeforeCommit',
              actions: {
                type: 'pauseRun',
                params: { code: 'GIT_BLOCKED', message: 'The branch keeps moving while the tests run.' },
              },
            },
            { target: 'inspecting', actions: 'countBranchMove' },
          ],
        },
        pausedBeforeCommit: {
          description: 'The repository is in no state to take a commit.',
          tags: 'waitsForPerson',
          on: { RESUME: { target: 'inspecting', actions: 'adoptPolicy' } },
        },
      },
    },
    landing: {
      description: 'The branch moves to the stored commit, unless it is there already.',
      invoke: {
        id: 'landCommit',
        src: 'landCommit',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('branchMoved'), target: 'attempting.catchingUp' },
          {
            guard: outcomeIs('blocked'),
            target: 'pausedBeforeLanding',
            actions: { type: 'pauseRun', params: ({ event }) => reasonOf(event.output) },
          },
          { target: 'completing' },
        ],
      },
    },
    pausedBeforeLanding: {
      description: 'Git would not move the branch or update the index.',
      tags: 'waitsForPerson',
      // The commit may be on the branch already, so it has to be finished even if the task is withdrawn.
      on: {
        RESUME: { target: 'landing', actions: 'adoptPolicy' },
        WITHDRAW: { target: 'landing', actions: 'noteWithdrawn' },
      },
    },
    completing: {
      description: 'The task is recorded as completed, or as provisional. A green suite confirms earlier tasks too.',
      invoke: {
        id: 'completeTask',
        src: 'completeTask',
        input: ({ context }) => ({ ...keyOf({ context }), proviso: context.proviso }),
        onDone: 'completed',
      },
    },
    rollingBack: {
      description: 'Each file gets its old bytes back, unless somebody else has changed it.',
      invoke: {
        id: 'rollBack',
        src: 'rollBack',
        input: keyOf,
        onDone: [
          {
            guard: outcomeIs('keptFiles'),
            target: 'closing',
            actions: { type: 'noteKeptFiles', params: ({ event }) => detailOf(event.output) },
          },
          { target: 'undoingSetup' },
        ],
      },
    },
    undoingSetup: {
      description: 'If the attempt changed what is installed, set-up runs again for the old manifests.',
      invoke: { id: 'undoSetup', src: 'undoSetup', input: keyOf, onDone: 'closing' },
    },
    closing: {
      description: 'The attempt is written up, for the user and for the next attempt.',
      entry: 'countAttempt',
      invoke: {
        id: 'closeAttempt',
        src: 'closeAttempt',
        input: ({ context }) => ({
          ...keyOf({ context }),
          setback: context.setback ?? { kind: 'withdrawn', detail: '' },
          isSpent: isSpent(context),
        }),
        onDone: [
          { guard: 'isWithdrawn', target: 'withdrawn' },
          { guard: 'brokeTheRules', target: 'failing' },
          { guard: 'wasDisturbed', target: 'pausedForUserChanges' },
          { guard: 'findsNothingToChange', target: 'deferring' },
          { guard: 'hasAttemptsLeft', target: 'opening' },
          { target: 'failing' },
        ],
      },
    },
    pausedForUserChanges: {
      description: "Somebody else changed the attempt's files. They were left alone, and a person should look.",
      tags: 'waitsForPerson',
      entry: {
        type: 'pauseRun',
        params: ({ context }) => ({
          code: 'USER_CHANGES',
          message: context.setback?.detail || 'A file was changed by something else while the task was editing it.',
        }),
      },
      on: { RESUME: { target: 'opening', actions: 'adoptPolicy' }, WITHDRAW: 'withdrawn' },
    },
    failing: {
      description: 'The task is recorded as failed.',
      invoke: {
        id: 'failTask',
        src: 'failTask',
        input: ({ context }) => ({
          task: context.task,
          code: haltOf(context) ?? (context.kind === 'repair' ? 'SUITE_RED' : 'ATTEMPTS_EXHAUSTED'),
        }),
        onDone: 'failed',
      },
    },
    deferring: {
      description: 'The task is left to a person, with the reason. The run goes on.',
      invoke: {
        id: 'deferTask',
        src: 'deferTask',
        input: ({ context }) => ({ task: context.task, isManual: context.kind === 'manual' }),
        onDone: 'waiting',
      },
    },
    serving: {
      description: 'A task that only asks for a commit has had it: each task is committed.',
      invoke: {
        id: 'serveTask',
        src: 'serveTask',
        input: ({ context }) => ({ task: context.task }),
        onDone: 'completed',
      },
    },
    waiting: { description: 'Only a person can say that this task is done.', type: 'final' },
    completed: { description: 'The task is done, at least provisionally.', type: 'final' },
    failed: { description: 'No attempt passed, and none of their changes is left.', type: 'final' },
    withdrawn: { description: 'A person took the task away from the run.', type: 'final' },
  },
});
