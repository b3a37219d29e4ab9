import { outcomeIs, reasonOf } from './effect.ts';
import { DECIDED, FollowUp, haltFor, PAUSE_REQUESTED, runSetup } from './run-setup.ts';
import { Decision } from './vocabulary.ts';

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
    isHeld: false,
    isWindingDown: false,
    isTickDue: false,
    isSurveyed: false,
    isGreen: false,
    isSecondTry: false,
    reason: null,
  }),
  on: {
    RESUME: { actions: [{ type: 'resumeTasks', params: ({ event }) => event }, 'resumeSteering', 'rethink'] },
    PAUSE: { actions: [{ type: 'stall', params: ({ event }) => event }, 'rethink'] },
    QUEUE: { actions: [{ type: 'joinQueue', params: ({ event }) => event.task }, 'rethink'] },
    UNQUEUE: { actions: [{ type: 'leaveQueue', params: ({ event }) => event.task }, 'rethink'] },
    DECIDE: { actions: [{ type: 'queueDecision', params: ({ event }) => event.decision }, 'rethink'] },
    FOLLOW_UP: { actions: [{ type: 'queueFollowUp', params: ({ event }) => event.followUp }, 'rethink'] },
    HOLD: { actions: ['hold', 'rethink'] },
    WIND_DOWN: { actions: ['windDown', 'rethink'] },
    WITHDRAW: { actions: { type: 'withdrawTask', params: ({ event }) => event.task } },
    'xstate.done.actor.task.*': {
      actions: [
        { type: 'leaveQueue', params: ({ event }) => event.output.task },
        { type: 'releaseTask', params: ({ event }) => event.output },
        { type: 'startSteering', params: ({ event }) => event.output },
        'rethink',
      ],
    },
    SAY: { guard: 'isSteered', actions: [{ type: 'passOn', params: ({ event }) => event.text }, 'rethink'] },
    'xstate.done.actor.stages': { actions: ['endSteering', 'rethink'] },
    RETHINK: '.dispatching',
  },
  initial: 'dispatching',
  states: {
    dispatching: {
      description: "Whatever has happened, what is next? A person's decision comes before any task.",
      always: [
        { guard: 'canDecide', target: 'deciding' },
        { guard: 'hasFollowUp', target: 'addingTask' },
        { guard: 'isTickDue', target: 'ticking' },
        { guard: 'isPaused', target: 'paused' },
        { guard: 'hasWoundDown', target: 'paused', actions: { type: 'noteReason', params: PAUSE_REQUESTED } },
        { guard: 'isSteered', target: 'steering' },
        { guard: 'isHeld', target: 'paused', actions: { type: 'noteReason', params: DECIDED } },
        { guard: 'startsNoMore', target: 'working' },
        { target: 'choosing' },
      ],
    },
    deciding: {
      description: "A person's decision is carried out. Nothing interrupts that.",
      on: { RETHINK: { description: 'Waits until the decision is done.' } },
      invoke: {
        id: 'decision',
        src: 'decision',
        input: ({ context }) => ({ decision: Decision.parse(context.decisions[0]), policy: context.policy }),
        onDone: { target: 'dispatching', actions: 'dropDecision' },
      },
      initial: 'underWay',
      states: {
        underWay: {
          description: 'Its machine is at work.',
          on: { STUCK: { target: 'stuck', actions: { type: 'noteReason', params: ({ event }) => event.reason } } },
        },
        stuck: {
          description: 'Its commit cannot land without a person.',
          tags: ['resting', 'waitsForPerson'],
          on: {
            SAY: { description: 'Is not listened to.' },
            RESUME: {
              target: 'underWay',
              actions: [{ type: 'resumeTasks', params: ({ event }) => event }, 'resumeSteering', 'resumeDecision'],
            },
          },
        },
      },
    },
    addingTask: {
      description: "A person's follow-up becomes one more task, after all others.",
      invoke: {
        id: 'addFollowUp',
        src: 'addFollowUp',
        input: ({ context }) => FollowUp.parse(context.followUps[0]),
        onDone: { target: 'dispatching', actions: 'dropFollowUp' },
      },
    },
    rereading: {
      description: "The plan's file has changed, and no task is running, so it is read again.",
      invoke: {
        id: 'rereadPlan',
        src: 'rereadPlan',
        input: undefined,
        onDone: { target: 'dispatching', actions: 'noteReread' },
      },
    },
    ticking: {
      description: "The done marks in the user's own plan are brought up to date.",
      invoke: {
        id: 'tickPlan',
        src: 'tickPlan',
        input: undefined,
        onDone: { target: 'dispatching', actions: 'noteTicked' },
      },
    },
    choosing: {
      description: 'The next task is looked up.',
      invoke: {
        id: 'findNextTask',
        src: 'findNextTask',
        input: ({ context: { running, policy } }) => ({ running, policy }),
        onDone: [
          { guard: { type: 'needsSurvey', params: ({ event }) => event.output }, target: 'surveying' },
          {
            guard: { type: 'mayStart', params: ({ event }) => event.output },
            target: 'dispatching',
            actions: { type: 'startTask', params: ({ event }) => event.output },
          },
          { guard: 'isBusy', target: 'working' },
          { guard: outcomeIs('planChanged'), target: 'rereading' },
          { guard: outcomeIs('task'), ...haltFor },
          {
            guard: { type: 'isUnconfirmed', params: ({ event }) => event.output },
            target: 'confirming',
            actions: { type: 'noteTry', params: false },
          },
          {
            guard: { type: 'needsPerson', params: ({ event }) => event.output },
            target: 'paused',
            actions: { type: 'noteReason', params: ({ event }) => reasonOf(event.output) },
          },
          { target: 'completed' },
        ],
      },
    },
    surveying: {
      description: 'The suite runs before a task does, so that the task can be held to how it stood.',
      invoke: {
        id: 'surveySuite',
        src: 'surveySuite',
        input: undefined,
        onDone: { target: 'dispatching', actions: 'noteSurveyed' },
      },
    },
    steering: {
      description: 'A person is shown the task that has just ended, and says what is next.',
      tags: 'waitsForPerson',
    },
    working: { description: 'Tasks are running, each as a child machine, and no other can start for now.' },
    confirming: {
      description: 'No task is left, and the suite has the last word. A failure is tried once more.',
      invoke: {
        id: 'confirmSuite',
        src: 'confirmSuite',
        input: ({ context }) => ({ isSecondTry: context.isSecondTry }),
        onDone: [
          { guard: outcomeIs('green'), target: 'dispatching', actions: 'noteGreen' },
          {
            guard: outcomeIs('untested'),
            target: 'paused',
            actions: { type: 'noteReason', params: ({ event }) => reasonOf(event.output) },
          },
          { guard: 'isSecondTry', target: 'repairing' },
          { target: 'confirming', reenter: true, actions: { type: 'noteTry', params: true } },
        ],
      },
    },
    repairing: {
      description: 'The suite is red, so one closing task gets its failures, unless that has been tried.',
      invoke: {
        id: 'findRepair',
        src: 'findRepair',
        input: undefined,
        onDone: [
          {
            guard: { type: 'mayStart', params: ({ event }) => event.output },
            target: 'working',
            actions: { type: 'startTask', params: ({ event }) => event.output },
          },
          haltFor,
        ],
      },
    },
    paused: {
      description: 'Something waits for a person. Running tasks keep their place.',
      tags: ['resting', 'waitsForPerson'],
      entry: 'comeToRest',
    },
    halted: {
      description: 'A task has failed, or the suite is red.',
      tags: ['resting', 'waitsForPerson'],
      entry: 'comeToRest',
    },
    completed: { description: 'Every task is finished, and the tests pass.', tags: 'resting', entry: 'comeToRest' },
  },
});
