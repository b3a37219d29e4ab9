import { forwardTo } from 'xstate';
import { detailOf, outcomeIs, reasonOf } from './effect.ts';
import { haltOf, isSpent, keyOf, rollBackFor, succeeded, taskSetup } from './task-setup.ts';

export const taskMachine = taskSetup.createMachine({
  id: 'task',
  description: 'One task: attempts are made until one passes the gate and is committed, or none is left.',
  context: ({ input }) => ({
    ...input,
    attempt: 0,
    idleAttempts: 0,
    conflicts: 0,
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
        input: ({ context }) => ({ task: context.task, isApart: context.isApart }),
        onDone: {
          target: 'attempting',
          actions: { type: 'beginAttempt', params: ({ event }) => event.output.attempt },
        },
      },
    },
    attempting: {
      description: 'The change set lies in a worktree or in the project, and can still be taken back.',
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
              { guard: succeeded, target: 'proposed' },
              {
                target: '#task.rollingBack',
                actions: { type: 'noteSetback', params: ({ event }) => event.output.setback },
              },
            ],
          },
        },
        proposed: {
          description: 'Is the change in the project already?',
          always: [{ guard: 'isApart', target: 'awaitingTurn' }, { target: 'inspecting' }],
        },
        awaitingTurn: {
          description: 'Tasks that have worked apart come into the project one at a time.',
          entry: 'askForTurn',
          on: { TURN: 'carryingOver' },
        },
        carryingOver: {
          description: 'The change is made again on top of what has landed meanwhile, and stored.',
          invoke: {
            id: 'carryOver',
            src: 'carryOver',
            input: keyOf,
            onDone: [
              {
                guard: outcomeIs('conflict'),
                target: '#task.rollingBack',
                actions: { type: 'noteConflict', params: ({ event }) => detailOf(event.output) },
              },
              {
                guard: outcomeIs('blocked'),
                target: 'pausedBeforeCarryOver',
                actions: { type: 'pauseRun', params: ({ event }) => reasonOf(event.output) },
              },
              { target: 'writingOver' },
            ],
          },
        },
        pausedBeforeCarryOver: {
          description: "The change is for a file that holds the user's uncommitted work.",
          tags: 'waitsForPerson',
          entry: 'endTurn',
          on: { RESUME: { target: 'awaitingTurn', actions: 'adoptPolicy' } },
        },
        writingOver: {
          description: 'The stored bytes are written to the project.',
          invoke: {
            id: 'writePatch',
            src: 'writePatch',
            input: keyOf,
            onDone: [{ guard: outcomeIs('disturbed'), ...rollBackFor('disturbed') }, { target: 'inspecting' }],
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
