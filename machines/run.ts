import { assign, enqueueActions, setup } from 'xstate';
import { z } from 'zod';
import { detailOf, effect, outcomeIs } from './effect.ts';
import { type TaskOutput, taskMachine } from './task.ts';
import { Decision, type PauseEvent, Policy, Reason, type ResumeEvent } from './vocabulary.ts';

/** The first task in order that is not finished, with why it failed if it did. */
export type NextTask = { task: number; spent: number; failure: Reason | null };

export const runEffects = {
  findNextTask: effect<undefined, { next: NextTask | null }>(),
  applyDecision: effect<Decision>(),
  runSuite: effect<undefined, { kind: 'green' } | { kind: 'red'; detail: string }>(),
};

export const RunContext = z.strictObject({
  policy: Policy,
  /** The tasks that have a child machine. */
  running: z.array(z.int()),
  decisions: z.array(Decision),
  /** Whether the last thing that happened to the project was a passing gate. */
  isGreen: z.boolean(),
  reason: Reason.nullable(),
});
type Context = z.infer<typeof RunContext>;

export type RunEvent =
  | ResumeEvent
  | PauseEvent
  | { type: 'DECIDE'; decision: Decision }
  | { type: 'WITHDRAW'; task: number }
  | { type: `xstate.done.actor.task.${number}`; output: TaskOutput };

const childId = (task: number): string => `task.${task}`;

export const runMachine = setup({
  types: {} as { context: Context; input: { policy: Policy }; events: RunEvent; tags: 'resting' },
  actors: { ...runEffects, task: taskMachine },
  guards: {
    isBusy: ({ context }) => context.running.length > 0,
    isGreen: ({ context }) => context.isGreen && !context.policy.mustConfirm,
    isPaused: ({ context }) => context.reason !== null,
    canDecide: ({
      context: {
        decisions: [next],
        running,
      },
    }) => next !== undefined && !running.includes(next.task),
    // A higher limit reopens a task that ran out of attempts, but not one that broke the rules.
    mayStart: ({ context }, next: NextTask | null) =>
      next !== null &&
      next.spent < context.policy.maxAttempts &&
      (next.failure === null || next.failure.code === 'ATTEMPTS_EXHAUSTED'),
    isTaskLeft: (_, next: NextTask | null) => next !== null,
  },
  actions: {
    startTask: enqueueActions(({ context, enqueue }, next: NextTask | null) => {
      if (!next) return;
      const input = { task: next.task, spent: next.spent, policy: context.policy };
      enqueue.spawnChild('task', { id: childId(next.task), input });
      enqueue.assign({ running: [...context.running, next.task] });
    }),
    releaseTask: enqueueActions(({ context, enqueue }, { task, isCompleted }: TaskOutput) => {
      enqueue.stopChild(childId(task));
      enqueue.assign({ running: context.running.filter((other) => other !== task), isGreen: isCompleted });
    }),
    withdrawTask: enqueueActions(({ context, enqueue }, task: number) => {
      if (context.running.includes(task)) enqueue.sendTo(childId(task), { type: 'WITHDRAW' });
    }),
    queueDecision: assign(({ context }, decision: Decision) => ({ decisions: [...context.decisions, decision] })),
    dropDecision: assign(({ context }) => ({ decisions: context.decisions.slice(1), isGreen: false })),
    resumeTasks: enqueueActions(({ context, enqueue }, event: ResumeEvent) => {
      enqueue.assign({ policy: event.policy, reason: null });
      for (const task of context.running) enqueue.sendTo(childId(task), event);
    }),
    forgetGreen: assign({ isGreen: false }),
    noteReason: assign((_, reason: Reason) => ({ reason })),
  },
}).createMachine({
  id: 'run',
  description: 'A whole plan: its tasks are started in order until all are finished, or one cannot be.',
  context: ({ input }) => ({ policy: input.policy, running: [], decisions: [], isGreen: false, reason: null }),
  on: {
    RESUME: { target: '.dispatching', actions: { type: 'resumeTasks', params: ({ event }) => event } },
    PAUSE: { target: '.dispatching', actions: { type: 'noteReason', params: ({ event }) => event.reason } },
    DECIDE: {
      target: '.dispatching',
      actions: [
        { type: 'queueDecision', params: ({ event }) => event.decision },
        { type: 'withdrawTask', params: ({ event }) => event.decision.task },
      ],
    },
    WITHDRAW: { actions: { type: 'withdrawTask', params: ({ event }) => event.task } },
    'xstate.done.actor.task.*': {
      target: '.dispatching',
      actions: { type: 'releaseTask', params: ({ event }) => event.output },
    },
  },
  initial: 'dispatching',
  states: {
    dispatching: {
      description: "Whatever has happened, what is next? A person's decision comes before any task.",
      always: [
        { guard: 'canDecide', target: 'deciding' },
        { guard: 'isPaused', target: 'paused' },
        { guard: 'isBusy', target: 'working' },
        { target: 'choosing' },
      ],
    },
    deciding: {
      description: "A person's decision is carried out.",
      invoke: {
        id: 'applyDecision',
        src: 'applyDecision',
        input: ({ context }) => Decision.parse(context.decisions[0]),
        onDone: { target: 'dispatching', actions: 'dropDecision' },
      },
    },
    choosing: {
      description: 'The next task is looked up.',
      invoke: {
        id: 'findNextTask',
        src: 'findNextTask',
        input: undefined,
        onDone: [
          {
            guard: { type: 'mayStart', params: ({ event }) => event.output.next },
            target: 'working',
            actions: { type: 'startTask', params: ({ event }) => event.output.next },
          },
          {
            guard: { type: 'isTaskLeft', params: ({ event }) => event.output.next },
            target: 'halted',
            actions: {
              type: 'noteReason',
              params: ({ event }) =>
                event.output.next?.failure ?? { code: 'ATTEMPTS_EXHAUSTED', message: 'No attempt is left.' },
            },
          },
          { guard: 'isGreen', target: 'completed' },
          { target: 'confirming' },
        ],
      },
    },
    working: { description: 'Tasks are running, each as a child machine.' },
    confirming: {
      description: 'No task is left, but no gate has just passed, so the test suite has the last word.',
      invoke: {
        id: 'runSuite',
        src: 'runSuite',
        input: undefined,
        onDone: [
          { guard: outcomeIs('green'), target: 'completed' },
          {
            target: 'halted',
            actions: {
              type: 'noteReason',
              params: ({ event }) => ({ code: 'SUITE_RED', message: detailOf(event.output) }),
            },
          },
        ],
      },
    },
    paused: {
      description: 'Something waits for a person. Running tasks keep their place.',
      tags: 'resting',
      entry: 'forgetGreen',
    },
    halted: { description: 'A task has failed, or the suite is red.', tags: 'resting', entry: 'forgetGreen' },
    completed: { description: 'Every task is finished, and the tests pass.', tags: 'resting', entry: 'forgetGreen' },
  },
});
