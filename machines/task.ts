import { detailOf, outcomeIs, reasonOf } from './effect.ts';
import { attempting } from './task-attempt.ts';
import { failureOf, isSpent, keyOf, mayPassAsItIs, taskSetup } from './task-setup.ts';

export const taskMachine = taskSetup.createMachine({
  id: 'task',
  description: 'One task: attempts are made until one passes the gate and is committed, or none is left.',
  context: ({ input }) => ({
    ...input,
    attempt: 0,
    idleAttempts: 0,
    isDelegated: false,
    copy: 'none',
    conflicts: 0,
    rejections: 0,
    isFix: false,
    isReviewed: false,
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
        input: ({ context }) => ({
          task: context.task,
          isApart: context.isApart,
          isDelegated: context.policy.hasAgent && !mayPassAsItIs(context),
        }),
        onDone: {
          target: 'attempting',
          actions: { type: 'beginAttempt', params: ({ event }) => event.output },
        },
      },
    },
    attempting,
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
      invoke: {
        id: 'undoSetup',
        src: 'undoSetup',
        input: keyOf,
        onDone: [{ guard: 'mayHaveFailedTogether', target: 'testingAlone' }, { target: 'closing' }],
      },
    },
    testingAlone: {
      description: 'Did the work fail by itself, or only together with what has landed meanwhile?',
      entry: 'endTurn',
      invoke: {
        id: 'testAlone',
        src: 'testAlone',
        input: keyOf,
        onDone: [
          {
            guard: outcomeIs('passesAlone'),
            target: 'closing',
            actions: { type: 'noteConflict', params: ({ event }) => detailOf(event.output) },
          },
          { target: 'closing' },
        ],
      },
    },
    closing: {
      description: 'The attempt is written up, for the user and for the next attempt.',
      entry: ['countAttempt', 'endTurn'],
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
          { guard: 'hasAsked', target: 'deferring' },
          { guard: 'hasNoFixLeft', target: 'failing' },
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
        input: ({ context }) => ({ task: context.task, code: failureOf(context) }),
        onDone: 'failed',
      },
    },
    deferring: {
      description: 'The task is left to a person, with the reason. The run goes on.',
      invoke: {
        id: 'deferTask',
        src: 'deferTask',
        input: ({ context }) => ({ task: context.task, setback: context.setback }),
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
    waiting: { description: 'Only a person can do this task, or answer its question.', type: 'final' },
    completed: { description: 'The task is done, at least provisionally.', type: 'final' },
    failed: { description: 'No attempt passed, and none of their changes is left.', type: 'final' },
    withdrawn: { description: 'A person took the task away from the run.', type: 'final' },
  },
});
