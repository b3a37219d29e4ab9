import { detailOf, outcomeIs, reasonOf } from './effect.ts';
import type { ProposerOutput } from './sub-agent-setup.ts';
import { keyOf, rollBackFor, succeeded, type TaskContext, taskSetup } from './task-setup.ts';
import type { PauseEvent } from './vocabulary.ts';

/** A run that is resumed with another kind of proposer begins the attempt again. */
const proposingBy = <Src extends 'proposer' | 'agent'>(src: Src, description: string) =>
  ({
    description,
    always: { guard: 'isReassigned', ...rollBackFor('reassigned') },
    on: {
      PAUSE: { actions: { type: 'pauseRun', params: ({ event }: { event: PauseEvent }) => event.reason } },
      RESUME: { actions: ['adoptPolicy', { type: 'resumeChild', params: src }] },
    },
    invoke: {
      id: src,
      src,
      input: ({ context }: { context: TaskContext }) => ({ ...keyOf({ context }), policy: context.policy }),
      onDone: [
        { guard: succeeded, target: 'proposed' },
        {
          target: '#task.rollingBack',
          actions: {
            type: 'noteSetback',
            params: ({ event }: { event: { output: ProposerOutput } }) => event.output.setback,
          },
        },
      ],
    },
  }) as const;

/** The part of the task machine in which one attempt is made, tested and made ready to land. */
export const attempting = taskSetup.createStateConfig({
  description: 'The change set lies in a worktree, a copy or the project, and can still be taken back.',
  always: { guard: 'isWithdrawn', ...rollBackFor('withdrawn') },
  initial: 'beginning',
  states: {
    beginning: {
      description: 'Does the attempt need a proposer?',
      always: [
        { guard: 'isFix', target: 'inheriting' },
        { guard: 'mayPassAsItIs', target: 'testing', actions: { type: 'beginGate', params: false } },
        { target: 'assigning' },
      ],
    },
    inheriting: {
      description: "The last attempt's change is made again, and stored, for a proposer to mend.",
      invoke: { id: 'inheritChanges', src: 'inheritChanges', input: keyOf, onDone: 'writingInherited' },
    },
    writingInherited: {
      description: 'The stored bytes are written to where the attempt works.',
      invoke: {
        id: 'writeInherited',
        src: 'writePatch',
        input: keyOf,
        onDone: [{ guard: outcomeIs('disturbed'), ...rollBackFor('disturbed') }, { target: 'assigning' }],
      },
    },
    assigning: {
      description: 'Who proposes the change?',
      always: [{ guard: 'isDelegated', target: 'delegating' }, { target: 'proposing' }],
    },
    proposing: proposingBy('proposer', 'A fresh sub-agent works on the task.'),
    delegating: proposingBy('agent', 'An outside agent works on the task.'),
    proposed: {
      description: 'Is the change in the project already?',
      always: [
        { guard: 'isApart', target: 'awaitingTurn' },
        { guard: 'isDelegated', target: 'carryingOver' },
        { target: 'inspecting' },
      ],
    },
    awaitingTurn: {
      description:
        'Tasks that have worked apart come into the project one at a time. Workers begin on the likely tree meanwhile.',
      entry: 'askForTurn',
      invoke: { id: 'testAhead', src: 'testAhead', input: keyOf },
      on: { TURN: 'carryingOver' },
    },
    carryingOver: {
      description: 'The change is made again on top of what has landed meanwhile, and stored.',
      invoke: {
        id: 'carryOver',
        src: 'carryOver',
        input: ({ context }) => ({
          ...keyOf({ context }),
          isForCopy: context.copy === 'pending',
          hasPassed: context.copy === 'passed',
        }),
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
          { guard: outcomeIs('carriedToCopy'), target: 'inspecting' },
          { guard: outcomeIs('carriedAsTested'), target: 'writingTested' },
          { target: 'writingOver', actions: { type: 'leaveCopy', params: 'none' } },
        ],
      },
    },
    pausedBeforeCarryOver: {
      description: "The change is for a file that holds the user's uncommitted work.",
      tags: 'waitsForPerson',
      entry: 'endTurn',
      on: { RESUME: { target: 'proposed', actions: 'adoptPolicy' } },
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
    writingTested: {
      description: 'What has passed in a copy is written to the project, and needs no second gate.',
      invoke: {
        id: 'writeTested',
        src: 'writePatch',
        input: keyOf,
        onDone: [{ guard: outcomeIs('disturbed'), ...rollBackFor('disturbed') }, { target: 'tested' }],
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
        RESUME: { actions: ['adoptPolicy', { type: 'resumeChild', params: 'gate' }] },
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
            guard: { type: 'hasFailedInCopy', params: ({ event }) => event.output.setback },
            target: 'doubtingCopy',
            actions: { type: 'noteSetback', params: ({ event }) => event.output.setback },
          },
          {
            target: '#task.rollingBack',
            actions: { type: 'noteSetback', params: ({ event }) => event.output.setback },
          },
        ],
      },
    },
    doubtingCopy: {
      description: 'If the tests fail in a copy even without the change, only the project itself can judge it.',
      invoke: {
        id: 'doubtCopy',
        src: 'doubtCopy',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('unfit'), target: 'carryingOver', actions: { type: 'leaveCopy', params: 'none' } },
          { target: '#task.rollingBack' },
        ],
      },
    },
    tested: {
      description: 'The work has passed. Is there anything to commit?',
      always: [
        { guard: 'needsNoChange', target: '#task.completing' },
        { guard: 'hasNoChanges', ...rollBackFor('nothingToChange') },
        { guard: 'needsReview', target: 'reviewing' },
        { guard: 'isInCopy', target: 'carryingOver', actions: { type: 'leaveCopy', params: 'passed' } },
        { guard: 'leavesGitAlone', target: '#task.completing' },
        { guard: 'haveHooksRun', target: 'preparingCommit' },
        { target: 'runningHooks' },
      ],
    },
    reviewing: {
      description: 'A fresh sub-agent, which can only read, compares the change with the task.',
      on: {
        PAUSE: { actions: { type: 'pauseRun', params: ({ event }) => event.reason } },
        RESUME: { actions: ['adoptPolicy', { type: 'resumeChild', params: 'reviewer' }] },
      },
      invoke: {
        id: 'reviewer',
        src: 'reviewer',
        input: ({ context }) => ({ ...keyOf({ context }), role: 'reviewer', policy: context.policy }),
        onDone: {
          target: 'weighingReview',
          actions: { type: 'noteSetback', params: ({ event }) => event.output.setback },
        },
      },
    },
    weighingReview: {
      description: 'Findings can send the work back. Their absence passes nothing that the gate has not.',
      invoke: {
        id: 'weighReview',
        src: 'weighReview',
        input: ({ context }) => ({ ...keyOf({ context }), setback: context.setback }),
        onDone: [
          {
            guard: { type: 'mustBeFixed', params: ({ event }) => event.output },
            target: '#task.rollingBack',
            actions: { type: 'noteFindings', params: ({ event }) => detailOf(event.output) },
          },
          { target: 'tested', actions: 'noteReviewed' },
        ],
      },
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
});
