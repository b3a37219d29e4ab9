import { FollowUp, type Rest, type TaskEdit } from './run-context.ts';
import { runSetup } from './run-setup.ts';
import { outcomeIs, reasonOf, withOutput } from './shared/effect.ts';
import { PAUSE_REQUESTED } from './shared/pause.ts';
import { Decision, Reason } from './shared/vocabulary.ts';

const DECIDED: Reason = {
  code: 'DECIDED',
  message: 'No task has been started since the last decision.',
};

const ifEdit = <Type extends string>(type: Type) =>
  ({ type, params: ({ event }: { event: TaskEdit }) => event }) as const;
const decideTo = (kind: Decision['kind']) =>
  ({
    type: 'decide',
    params: ({ event: { task } }: { event: TaskEdit }): Decision[] => [{ task, kind, by: 'file' }],
  }) as const;

const atRest = (state: Rest) =>
  ({ entry: 'forgetBaseline', exit: { type: 'noteRest', params: state }, on: { RESCHEDULE: 'running' } }) as const;

/** A decision that is refused leaves the run as it was. */
const backTo = (state: Rest) =>
  ({ guard: { type: 'isAsItWas', params: state }, target: state, actions: 'restoreReason' }) as const;

const control = runSetup.createStateConfig({
  description: 'Whether the run goes on at all.',
  initial: 'running',
  states: {
    running: {
      description: 'Tasks may start.',
      always: [
        backTo('completed'),
        backTo('halted'),
        backTo('paused'),
        { guard: 'mustPauseRun', target: 'paused' },
        { guard: 'hasDecided', target: 'paused', actions: { type: 'noteReason', params: DECIDED } },
      ],
      on: {
        WIND_DOWN: { target: 'windingDown', actions: 'reschedule' },
        HALT: { target: 'halted', actions: { type: 'noteReason', params: ({ event }) => event.reason } },
        COMPLETE: 'completed',
      },
    },
    windingDown: {
      description:
        'A person has asked for a pause, which comes when the running tasks have ended, or only wait out an outage.',
      always: [
        { guard: 'mustPauseRun', target: 'paused' },
        { guard: 'hasWoundDown', target: 'paused', actions: { type: 'noteReason', params: PAUSE_REQUESTED } },
        { guard: 'hasDecided', target: 'paused', actions: { type: 'noteReason', params: DECIDED } },
      ],
      on: { CANCEL_PAUSE: { target: 'running', actions: 'resume' } },
    },
    paused: {
      description: 'Something waits for a person. Running tasks keep their place.',
      tags: ['resting', 'waitsForPerson', 'paused'],
      ...atRest('paused'),
    },
    halted: {
      description: 'A task has failed, or the suite is red.',
      tags: ['resting', 'waitsForPerson', 'halted'],
      ...atRest('halted'),
    },
    completed: {
      description: 'Every task is finished, and the tests pass.',
      tags: ['resting', 'completed'],
      ...atRest('completed'),
    },
  },
});

const scheduler = runSetup.createStateConfig({
  description: "Picks what happens next. A person's decisions and follow-ups come before any task.",
  on: {
    RESCHEDULE: [
      { guard: 'canDecide', target: '.deciding' },
      { guard: 'hasFollowUp', target: '.addingTask' },
      { guard: 'isTickDue', target: '.ticking' },
      { guard: 'hasRoom', target: '.choosing' },
      { target: '.idle' },
    ],
  },
  initial: 'choosing',
  states: {
    choosing: {
      description: 'The next task is looked up, and started if nothing speaks against it.',
      invoke: {
        id: 'findNextTask',
        src: 'findNextTask',
        input: ({ context: { running } }) => ({ running }),
        onDone: [
          {
            guard: withOutput('isOffBranch'),
            target: 'idle',
            actions: {
              type: 'stall',
              params: ({ event }) => ({ type: 'PAUSE', reason: Reason.parse(event.output.offBranch) }),
            },
          },
          {
            guard: withOutput('hasDroppedTasks'),
            target: 'idle',
            actions: {
              type: 'decide',
              params: ({ event }) => event.output.dropped.map((task) => ({ task, kind: 'retry', by: 'git' })),
            },
          },
          { guard: 'needsBaseline', target: 'idle', actions: { type: 'runSuite', params: 'beforeTask' } },
          {
            guard: withOutput('mayStart'),
            target: 'idle',
            actions: [{ type: 'startTask', params: ({ event }) => event.output.next }, 'reschedule'],
          },
          { guard: 'isBusy', target: 'idle' },
          { guard: withOutput('isPlanChanged'), target: 'rereading' },
          {
            guard: withOutput('mustHalt'),
            target: 'idle',
            actions: { type: 'halt', params: ({ event }) => event.output.haltReason },
          },
          {
            guard: withOutput('isOverBudget'),
            target: 'idle',
            actions: { type: 'noteReason', params: ({ event }) => event.output.spentBudget },
          },
          {
            guard: withOutput('isMidRunPhaseEnd'),
            target: 'idle',
            actions: { type: 'runSuite', params: 'afterPhase' },
          },
          { guard: withOutput('isReviewDue'), target: 'idle', actions: 'startReview' },
          { guard: withOutput('isUnconfirmed'), target: 'idle', actions: { type: 'runSuite', params: 'afterRun' } },
          {
            guard: withOutput('needsPerson'),
            target: 'idle',
            actions: { type: 'noteReason', params: ({ event }) => event.output.waiting },
          },
          { target: 'idle', actions: 'complete' },
        ],
      },
    },
    idle: {
      description:
        'Tasks are running, each as a child machine, or the suite or a closing review is. Nothing more can start for now.',
    },
    deciding: {
      description: "A person's decision is carried out. Nothing interrupts that.",
      on: { RESCHEDULE: { description: 'Waits until the decision is done.' } },
      invoke: {
        id: 'decision',
        src: 'decision',
        input: ({ context }) => ({ decision: Decision.parse(context.decisions[0]), policy: context.policy }),
        onDone: { target: 'idle', actions: [withOutput('dropDecision'), 'forgetBaseline', 'reschedule'] },
      },
    },
    addingTask: {
      description: 'A follow-up becomes one more task, after all others.',
      invoke: {
        id: 'addFollowUp',
        src: 'addFollowUp',
        input: ({ context }) => FollowUp.parse(context.followUps[0]),
        onDone: { target: 'idle', actions: ['dropFollowUp', 'reschedule'] },
      },
    },
    rereading: {
      description: "The plan's file has changed, and no task is running, so it is read again.",
      invoke: {
        id: 'rereadPlan',
        src: 'rereadPlan',
        input: undefined,
        onDone: { target: 'idle', actions: [{ type: 'noteConfirmed', params: false }, 'reschedule'] },
      },
    },
    ticking: {
      description: "The done marks in the user's own plan are brought up to date.",
      invoke: {
        id: 'tickPlan',
        src: 'tickPlan',
        input: undefined,
        onDone: { target: 'idle', actions: ['noteTicked', 'reschedule'] },
      },
    },
  },
});

const baseline = runSetup.createStateConfig({
  description: 'The test results that each task is compared with.',
  on: { RUN_SUITE: '.running' },
  initial: 'stale',
  states: {
    stale: { description: 'A person may have changed the project since the suite last ran.' },
    running: {
      description: 'The suite runs before a task, after a phase, or after the last task.',
      always: { guard: 'mustYield', target: 'stale' },
      invoke: {
        id: 'suite',
        src: 'suite',
        input: ({ context, event }) => ({
          occasion: event.type === 'RUN_SUITE' ? event.occasion : 'beforeTask',
          policy: context.policy,
        }),
        onDone: [
          {
            guard: outcomeIs('blocked'),
            target: 'stale',
            actions: { type: 'noteReason', params: ({ event }) => reasonOf(event.output) },
          },
          {
            guard: outcomeIs('known'),
            target: 'known',
            actions: [{ type: 'noteConfirmed', params: false }, 'reschedule'],
          },
          {
            guard: outcomeIs('confirmed'),
            target: 'known',
            actions: [{ type: 'noteConfirmed', params: true }, 'reschedule'],
          },
          {
            guard: withOutput('mayRepair'),
            target: 'known',
            actions: { type: 'startTask', params: ({ event }) => ('task' in event.output ? event.output : null) },
          },
          {
            target: 'stale',
            actions: { type: 'halt', params: ({ event }) => ('reason' in event.output ? event.output.reason : null) },
          },
        ],
      },
    },
    known: { description: 'The baseline is up to date.', on: { FORGET_BASELINE: 'stale' } },
  },
});

const steering = runSetup.createStateConfig({
  description: 'Under --step, a person is asked after each task.',
  initial: 'silent',
  states: {
    silent: { description: 'Nobody is being asked.', always: { guard: 'isSteered', target: 'asking' } },
    asking: {
      description: 'A person is shown the task that has just ended, and says what is next.',
      tags: 'waitsForPerson',
      always: { guard: 'isAnswered', target: 'silent' },
      on: { SAY: { actions: ['passOn', 'reschedule'] } },
      invoke: {
        id: 'stages',
        src: 'stages',
        input: ({ context: { steered } }) => ({
          stage: steered?.task ?? 0,
          stages: 1,
          isSteering: true,
          hasFailed: steered?.hasFailed ?? false,
        }),
        onDone: { target: 'silent', actions: ['endSteering', 'reschedule'] },
      },
    },
  },
});

export const runMachine = runSetup.createMachine({
  id: 'run',
  description: 'A whole plan: its tasks are started as they become ready, until all are finished, or one cannot be.',
  context: ({ input }) => ({
    policy: input.policy,
    running: [],
    queue: [],
    stalled: [],
    steered: null,
    decisions: [],
    followUps: [],
    isTickDue: false,
    isConfirmed: false,
    reason: null,
    restBefore: null,
  }),
  invoke: { id: 'workers', src: 'workers', input: ({ context: { policy } }) => ({ policy }) },
  on: {
    RESUME: { actions: ['wakeChildren', 'reschedule'] },
    CONTROL_ONLY: { actions: ['wakeChildren', 'reschedule'] },
    PAUSE: { actions: [{ type: 'stall', params: ({ event }) => event }, 'reschedule'] },
    QUEUE: { actions: { type: 'joinQueue', params: ({ event }) => event.task } },
    UNQUEUE: { actions: { type: 'leaveQueue', params: ({ event }) => ({ task: event.task, hasLanded: false }) } },
    DECIDE: { actions: [{ type: 'queueDecision', params: ({ event }) => event.decision }, 'reschedule'] },
    FOLLOW_UP: { actions: [{ type: 'queueFollowUp', params: ({ event }) => event.followUp }, 'reschedule'] },
    TASK_EDITED: [
      { guard: ifEdit('isTicked'), actions: decideTo('accept') },
      { guard: ifEdit('isRemovedWhileAskedAbout'), actions: decideTo('skip') },
      { guard: ifEdit('isRemoved'), actions: { type: 'withdrawTask', params: ({ event }) => event.task } },
      { actions: decideTo('retry') },
    ],
    'WORKERS.*': { actions: 'tellWorkers' },
    'xstate.done.actor.task.*': {
      actions: [
        {
          type: 'leaveQueue',
          params: ({ event: { output } }) => ({ task: output.task, hasLanded: !output.hasFailed }),
        },
        withOutput('releaseTask'),
        'reschedule',
      ],
    },
  },
  type: 'parallel',
  states: { control, scheduler, baseline, steering },
});
