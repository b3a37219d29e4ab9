import { assign, enqueueActions, raise, setup } from 'xstate';
import { z } from 'zod';
import type { Kind } from '../src/plan/plan.ts';
import { decisionMachine } from './decision.ts';
import { effect, outcomeIs, reasonOf } from './effect.ts';
import { stagesMachine } from './stages.ts';
import { type TaskOutput, taskMachine } from './task.ts';
import { Decision, type PauseEvent, Policy, Reason, type ResumeEvent } from './vocabulary.ts';

/** `reason` is why the task has failed, if it has. `isSurveyed` is unset if the suite has not run on this commit. */
type NextTask = { kind: 'task'; task: number; taskKind: Kind; spent: number; isSurveyed: boolean; reason?: Reason };

/** What is next: a task that nothing blocks; or only tasks that a person holds up; or the end, with whatever still waits. */
export type Outlook = NextTask | { kind: 'needsPerson'; reason: Reason } | { kind: 'finished'; reason?: Reason };

export const runEffects = {
  findNextTask: effect<undefined, Outlook>(),
  tickPlan: effect<undefined>(),
  surveySuite: effect<undefined>(),
  confirmSuite: effect<{ isSecondTry: boolean }, { kind: 'green' | 'red' } | { kind: 'untested'; reason: Reason }>(),
  findRepair: effect<undefined, NextTask | { kind: 'noRepair'; reason: Reason }>(),
};

export const RunContext = z.strictObject({
  policy: Policy,
  /** The tasks that have a child machine. */
  running: z.array(z.int()),
  /** Under `--step`, the task that a person is being asked about. */
  steered: z.int().nullable(),
  decisions: z.array(Decision),
  /** Set while a process has taken the run up only to carry out decisions. */
  isHeld: z.boolean(),
  /** Set once a person has asked for a pause, which comes when the running tasks have ended. */
  isWindingDown: z.boolean(),
  isTickDue: z.boolean(),
  /** Whether the suite has run since a person could last have changed the project. */
  isSurveyed: z.boolean(),
  /** Whether the last thing that happened to the project was a green suite. */
  isGreen: z.boolean(),
  isSecondTry: z.boolean(),
  reason: Reason.nullable(),
});
type Context = z.infer<typeof RunContext>;

export type RunEvent =
  | ResumeEvent
  | PauseEvent
  | { type: 'DECIDE'; decision: Decision }
  | { type: 'STUCK'; reason: Reason }
  | { type: 'HOLD' }
  | { type: 'WIND_DOWN' }
  | { type: 'WITHDRAW'; task: number }
  | { type: 'RETHINK' }
  | { type: 'SAY'; text: string }
  | { type: 'xstate.done.actor.stages' }
  | { type: `xstate.done.actor.task.${number}`; output: TaskOutput };

const DECIDED: Reason = {
  code: 'DECIDED',
  message: 'A decision has been carried out, and no task has been started since.',
};

const PAUSE_REQUESTED: Reason = { code: 'PAUSE_REQUESTED', message: 'A pause was asked for.' };

const childId = (task: number): string => `task.${task}`;

/** A decision that changes files needs the whole project to itself. Any other needs only its own task to stop. */
const tasksInTheWayOf = ({ task, kind, withChanges }: Decision, running: number[]): number[] =>
  kind === 'rewind' || withChanges ? running : running.filter((other) => other === task);

/** A higher limit reopens a task that ran out of attempts, but not one that broke the rules. */
const mayStart = ({ policy }: Context, next: Partial<Omit<NextTask, 'kind'>> & { kind: string }): next is NextTask =>
  next.kind === 'task' &&
  (next.spent ?? 0) < policy.maxAttempts &&
  [undefined, 'ATTEMPTS_EXHAUSTED', 'SUITE_RED'].includes(next.reason?.code);

function endSteering(enqueue: { stopChild(id: string): void; assign(changes: { steered: null }): void }): void {
  enqueue.stopChild('stages');
  enqueue.assign({ steered: null });
}

const haltFor = {
  target: 'halted',
  actions: {
    type: 'noteReason',
    params: ({ event }: { event: { output: { kind: string } } }): Reason =>
      reasonOf({ reason: { code: 'ATTEMPTS_EXHAUSTED', message: 'No attempt is left.' }, ...event.output }),
  },
} as const;

export const runMachine = setup({
  types: {} as { context: Context; input: { policy: Policy }; events: RunEvent; tags: 'resting' | 'waitsForPerson' },
  actors: { ...runEffects, task: taskMachine, decision: decisionMachine, stages: stagesMachine },
  guards: {
    canDecide: ({
      context: {
        decisions: [next],
        running,
      },
    }) => next !== undefined && tasksInTheWayOf(next, running).length === 0,
    isTickDue: ({ context }) => context.isTickDue && context.policy.shouldTick,
    isPaused: ({ context }) => context.reason !== null,
    isHeld: ({ context }) => context.isHeld && context.decisions.length === 0,
    hasWoundDown: ({ context }) => context.isWindingDown && context.running.length === 0,
    isSteered: ({ context }) => context.steered !== null,
    isBusy: ({ context }) => context.running.length > 0,
    isSecondTry: ({ context }) => context.isSecondTry,
    needsSurvey: ({ context }, next: Outlook) => mayStart(context, next) && !(context.isSurveyed && next.isSurveyed),
    mayStart: ({ context }, next: { kind: string }) => mayStart(context, next),
    needsPerson: (_, next: Outlook) => next.reason !== undefined,
    isUnconfirmed: ({ context }, next: Outlook) => next.kind === 'finished' && !context.isGreen,
  },
  actions: {
    rethink: raise({ type: 'RETHINK' }),
    startTask: enqueueActions(({ context, enqueue }, next: Outlook | { kind: 'noRepair' }) => {
      if (next.kind !== 'task') return;
      const input = { task: next.task, kind: next.taskKind, spent: next.spent, policy: context.policy };
      enqueue.spawnChild('task', { id: childId(next.task), input });
      enqueue.assign({ running: [...context.running, next.task] });
    }),
    releaseTask: enqueueActions(({ context, enqueue }, { task, isGreen }: TaskOutput) => {
      enqueue.stopChild(childId(task));
      enqueue.assign({
        running: context.running.filter((other) => other !== task),
        isGreen: isGreen && !context.policy.mustConfirm,
        isTickDue: true,
      });
    }),
    startSteering: enqueueActions(({ context, enqueue }, { task, wasTried, hasFailed }: TaskOutput) => {
      if (!context.policy.shouldStep || !wasTried) return;
      enqueue.spawnChild('stages', { id: 'stages', input: { stage: task, stages: 1, isSteering: true, hasFailed } });
      // The person may well change the project while they look at it.
      enqueue.assign({ steered: task, isGreen: false });
    }),
    endSteering: enqueueActions(({ enqueue }) => endSteering(enqueue)),
    passOn: enqueueActions(({ enqueue }, text: string) => {
      enqueue.assign({ reason: null });
      enqueue.sendTo('stages', { type: 'SAY', text });
    }),
    resumeSteering: enqueueActions(({ context: { steered, policy }, enqueue }) => {
      if (steered !== null && policy.shouldStep) enqueue.sendTo('stages', { type: 'RESUME' });
      else if (steered !== null) endSteering(enqueue);
    }),
    withdrawTask: enqueueActions(({ context, enqueue }, task: number) => {
      if (context.running.includes(task)) enqueue.sendTo(childId(task), { type: 'WITHDRAW' });
    }),
    resumeTasks: enqueueActions(({ context, enqueue }, event: ResumeEvent) => {
      enqueue.assign({ policy: event.policy, reason: null, isHeld: false, isWindingDown: false, isTickDue: true });
      for (const task of context.running) enqueue.sendTo(childId(task), event);
    }),
    resumeDecision: enqueueActions(({ event, enqueue }) => enqueue.sendTo('decision', event)),
    queueDecision: enqueueActions(
      ({ context: { decisions, running, reason, steered }, enqueue }, decision: Decision) => {
        const withdrawn = tasksInTheWayOf(decision, running);
        for (const task of withdrawn) enqueue.sendTo(childId(task), { type: 'WITHDRAW' });
        // A decision on the task that a person is being asked about is their answer.
        const isAnswer = steered !== null && decision.by !== 'step' && tasksInTheWayOf(decision, [steered]).length > 0;
        if (isAnswer) endSteering(enqueue);
        // Why the run had stopped still holds only if something that the decision leaves alone is waiting for that.
        const isStillWaiting = withdrawn.length < running.length || (steered !== null && !isAnswer);
        enqueue.assign({ decisions: [...decisions, decision], reason: isStillWaiting ? reason : null });
      },
    ),
    dropDecision: enqueueActions(({ context: { decisions, steered }, enqueue }) => {
      if (decisions[0]?.by === 'step' && steered !== null) enqueue.sendTo('stages', { type: 'REWOUND' });
      enqueue.assign({ decisions: decisions.slice(1), isSurveyed: false, isGreen: false, isTickDue: true });
    }),
    hold: assign({ isHeld: true }),
    windDown: assign({ isWindingDown: true }),
    noteTicked: assign({ isTickDue: false }),
    noteReason: assign((_, reason: Reason) => ({ reason })),
    noteSurveyed: assign({ isSurveyed: true, isTickDue: true }),
    noteGreen: assign({ isGreen: true, isTickDue: true }),
    noteTry: assign((_, isSecondTry: boolean) => ({ isSecondTry })),
    comeToRest: assign({ isSurveyed: false, isGreen: false, isWindingDown: false }),
  },
}).createMachine({
  id: 'run',
  description: 'A whole plan: its tasks are started in order until all are finished, or one cannot be.',
  context: ({ input }) => ({
    policy: input.policy,
    running: [],
    steered: null,
    decisions: [],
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
    PAUSE: { actions: [{ type: 'noteReason', params: ({ event }) => event.reason }, 'rethink'] },
    DECIDE: { actions: [{ type: 'queueDecision', params: ({ event }) => event.decision }, 'rethink'] },
    HOLD: { actions: ['hold', 'rethink'] },
    WIND_DOWN: { actions: ['windDown', 'rethink'] },
    WITHDRAW: { actions: { type: 'withdrawTask', params: ({ event }) => event.task } },
    'xstate.done.actor.task.*': {
      actions: [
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
        { guard: 'isTickDue', target: 'ticking' },
        { guard: 'isPaused', target: 'paused' },
        { guard: 'hasWoundDown', target: 'paused', actions: { type: 'noteReason', params: PAUSE_REQUESTED } },
        { guard: 'isSteered', target: 'steering' },
        { guard: 'isHeld', target: 'paused', actions: { type: 'noteReason', params: DECIDED } },
        { guard: 'isBusy', target: 'working' },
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
        input: undefined,
        onDone: [
          { guard: { type: 'needsSurvey', params: ({ event }) => event.output }, target: 'surveying' },
          {
            guard: { type: 'mayStart', params: ({ event }) => event.output },
            target: 'working',
            actions: { type: 'startTask', params: ({ event }) => event.output },
          },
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
    working: { description: 'Tasks are running, each as a child machine.' },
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
