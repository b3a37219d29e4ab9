import { assign, enqueueActions, raise, setup } from 'xstate';
import { z } from 'zod';
import type { Kind } from '../src/plan/plan.ts';
import { decisionMachine } from './decision.ts';
import { effect, reasonOf } from './effect.ts';
import { stagesMachine } from './stages.ts';
import { taskMachine } from './task.ts';
import type { TaskOutput } from './task-setup.ts';
import { isAtStandstill, Turns, without } from './turns.ts';
import { Decision, hasAttemptsLeft, type PauseEvent, Policy, Reason, type ResumeEvent } from './vocabulary.ts';

/**
 * `reason` is why the task has failed, if it has. `isSurveyed` is unset if the suite has not run on this commit, and
 * `hasBase` if there is no commit yet that a worktree could be made of.
 */
type NextTask = {
  kind: 'task';
  task: number;
  taskKind: Kind;
  spent: number;
  isSurveyed: boolean;
  hasBase: boolean;
  reason?: Reason;
};

/** What is next: a task that nothing blocks; or only tasks that a person holds up; the plan's reading; or the end, with whatever still waits. */
type Outlook =
  | NextTask
  | { kind: 'planChanged'; reason?: undefined }
  | { kind: 'needsPerson'; reason: Reason }
  | { kind: 'finished'; reason?: Reason };

type Next = Outlook | { kind: 'noRepair' };

/** One more task, in a person's words. `id` lets the process that sent it find the answer. */
export const FollowUp = z.strictObject({ id: z.string(), text: z.string() });
type FollowUp = z.infer<typeof FollowUp>;

export const runEffects = {
  findNextTask: effect<{ running: number[]; policy: Policy }, Outlook>(),
  tickPlan: effect<undefined>(),
  rereadPlan: effect<undefined>(),
  addFollowUp: effect<FollowUp>(),
  surveySuite: effect<undefined>(),
  confirmSuite: effect<{ isSecondTry: boolean }, { kind: 'green' | 'red' } | { kind: 'untested'; reason: Reason }>(),
  findRepair: effect<undefined, NextTask | { kind: 'noRepair'; reason: Reason }>(),
};

export const RunContext = z.strictObject({
  policy: Policy,
  ...Turns.shape,
  /** Under `--step`, the task that a person is being asked about. */
  steered: z.int().nullable(),
  decisions: z.array(Decision),
  followUps: z.array(FollowUp),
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
  | { type: 'FOLLOW_UP'; followUp: FollowUp }
  | { type: 'STUCK'; reason: Reason }
  | { type: 'HOLD' }
  | { type: 'WIND_DOWN' }
  | { type: 'WITHDRAW' | 'QUEUE' | 'UNQUEUE'; task: number }
  | { type: 'RETHINK' }
  | { type: 'SAY'; text: string }
  | { type: 'xstate.done.actor.stages' }
  | { type: `xstate.done.actor.task.${number}`; output: TaskOutput };

export const DECIDED: Reason = {
  code: 'DECIDED',
  message: 'A decision has been carried out, and no task has been started since.',
};

export const PAUSE_REQUESTED: Reason = { code: 'PAUSE_REQUESTED', message: 'A pause was asked for.' };

const childId = (task: number): string => `task.${task}`;

/** A decision that changes files needs the whole project to itself. Any other needs only its own task to stop. */
const tasksInTheWayOf = ({ task, kind, withChanges }: Decision, running: number[]): number[] =>
  kind === 'rewind' || withChanges ? running : running.filter((other) => other === task);

const worksApart = ({ jobs }: Policy, { taskKind, hasBase }: NextTask): boolean =>
  jobs > 1 && hasBase && taskKind !== 'verify' && taskKind !== 'repair';

/** A task that works in the project itself begins only when no other is running. */
const mayStart = ({ policy, running }: Context, next: Next): next is NextTask =>
  next.kind === 'task' && hasAttemptsLeft(policy, next) && (running.length === 0 || worksApart(policy, next));

function endSteering(enqueue: { stopChild(id: string): void; assign(changes: { steered: null }): void }): void {
  enqueue.stopChild('stages');
  enqueue.assign({ steered: null });
}

export const haltFor = {
  target: 'halted',
  actions: {
    type: 'noteReason',
    params: ({ event }: { event: { output: { kind: string } } }): Reason =>
      reasonOf({ reason: { code: 'ATTEMPTS_EXHAUSTED', message: 'No attempt is left.' }, ...event.output }),
  },
} as const;

/** The effects, guards and actions that the chart in run.ts is made of. */
export const runSetup = setup({
  types: {} as { context: Context; input: { policy: Policy }; events: RunEvent; tags: 'resting' | 'waitsForPerson' },
  actors: { ...runEffects, task: taskMachine, decision: decisionMachine, stages: stagesMachine },
  guards: {
    canDecide: ({
      context: {
        decisions: [next],
        running,
      },
    }) => next !== undefined && tasksInTheWayOf(next, running).length === 0,
    hasFollowUp: ({ context }) => context.followUps.length > 0,
    isTickDue: ({ context }) => context.isTickDue && context.policy.shouldTick,
    isPaused: ({ context }) => context.reason !== null && isAtStandstill(context),
    isHeld: ({ context }) => context.isHeld && context.decisions.length === 0,
    hasWoundDown: ({ context }) => context.isWindingDown && context.running.length === 0,
    isSteered: ({ context }) => context.steered !== null,
    isBusy: ({ context }) => context.running.length > 0,
    startsNoMore: ({ context: { running, policy, reason, isWindingDown, decisions } }) =>
      running.length >= policy.jobs || reason !== null || isWindingDown || decisions.length > 0,
    isSecondTry: ({ context }) => context.isSecondTry,
    needsSurvey: ({ context }, next: Outlook) =>
      context.running.length === 0 && mayStart(context, next) && !(context.isSurveyed && next.isSurveyed),
    mayStart: ({ context }, next: Next) => mayStart(context, next),
    needsPerson: (_, next: Outlook) => next.reason !== undefined,
    isUnconfirmed: ({ context }, next: Outlook) => next.kind === 'finished' && !context.isGreen,
  },
  actions: {
    rethink: raise({ type: 'RETHINK' }),
    startTask: enqueueActions(({ context, enqueue }, next: Next) => {
      if (next.kind !== 'task') return;
      const { policy, running, queue } = context;
      const input = {
        task: next.task,
        kind: next.taskKind,
        spent: next.spent,
        policy,
        isApart: worksApart(policy, next),
      };
      enqueue.spawnChild('task', { id: childId(next.task), input });
      enqueue.assign({ running: [...running, next.task], queue: input.isApart ? queue : [next.task] });
    }),
    joinQueue: enqueueActions(({ context: { queue }, enqueue }, task: number) => {
      if (queue.length === 0) enqueue.sendTo(childId(task), { type: 'TURN' });
      enqueue.assign({ queue: [...queue, task] });
    }),
    leaveQueue: enqueueActions(({ context: { queue }, enqueue }, task: number) => {
      const [holder, next] = queue;
      if (holder === task && next !== undefined) enqueue.sendTo(childId(next), { type: 'TURN' });
      enqueue.assign({ queue: without(queue, task) });
    }),
    stall: assign(({ context: { running, stalled }, context }, { task, reason }: PauseEvent) => ({
      stalled: task === undefined ? running : [...without(stalled, task), task],
      reason: task === undefined ? reason : (context.reason ?? reason),
    })),
    releaseTask: enqueueActions(({ context, enqueue }, { task, isGreen }: TaskOutput) => {
      enqueue.stopChild(childId(task));
      enqueue.assign({
        running: without(context.running, task),
        stalled: without(context.stalled, task),
        isGreen: isGreen && !context.policy.mustConfirm,
        isTickDue: true,
      });
    }),
    startSteering: enqueueActions(({ context, enqueue }, { task, wasTried, hasFailed }: TaskOutput) => {
      if (!context.policy.shouldStep || !wasTried || context.steered !== null) return;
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
      enqueue.assign({
        policy: event.policy,
        reason: null,
        stalled: [],
        isHeld: false,
        isTickDue: true,
      });
      for (const task of context.running) enqueue.sendTo(childId(task), event);
    }),
    resumeDecision: enqueueActions(({ event, enqueue }) => enqueue.sendTo('decision', event)),
    queueDecision: enqueueActions(
      ({ context: { decisions, running, stalled, reason, steered }, enqueue }, decision: Decision) => {
        const withdrawn = tasksInTheWayOf(decision, running);
        for (const task of withdrawn) enqueue.sendTo(childId(task), { type: 'WITHDRAW' });
        // A decision on the task that a person is being asked about is their answer.
        const isAnswer = steered !== null && decision.by !== 'step' && tasksInTheWayOf(decision, [steered]).length > 0;
        if (isAnswer) endSteering(enqueue);
        // Why the run had stopped still holds only if something that the decision leaves alone is waiting for that.
        const stillStalled = stalled.filter((task) => !withdrawn.includes(task));
        const isStillWaiting = stillStalled.length > 0 || (steered !== null && !isAnswer);
        enqueue.assign({
          decisions: [...decisions, decision],
          stalled: stillStalled,
          reason: isStillWaiting ? reason : null,
        });
      },
    ),
    dropDecision: enqueueActions(({ context: { decisions, steered }, enqueue }) => {
      if (decisions[0]?.by === 'step' && steered !== null) enqueue.sendTo('stages', { type: 'REWOUND' });
      enqueue.assign({ decisions: decisions.slice(1), isSurveyed: false, isGreen: false, isTickDue: true });
    }),
    // Unless a task or a person still waits for it, why the run had stopped has to be found out afresh.
    queueFollowUp: assign(({ context: { followUps, reason, stalled, steered } }, followUp: FollowUp) => ({
      followUps: [...followUps, followUp],
      reason: stalled.length > 0 || steered !== null ? reason : null,
    })),
    dropFollowUp: assign({ followUps: ({ context }) => context.followUps.slice(1) }),
    noteReread: assign({ isGreen: false }),
    hold: assign({ isHeld: true }),
    windDown: assign({ isWindingDown: true }),
    noteTicked: assign({ isTickDue: false }),
    noteReason: assign((_, reason: Reason) => ({ reason })),
    noteSurveyed: assign({ isSurveyed: true, isTickDue: true }),
    noteGreen: assign({ isGreen: true, isTickDue: true }),
    noteTry: assign((_, isSecondTry: boolean) => ({ isSecondTry })),
    comeToRest: assign({ isSurveyed: false, isGreen: false, isWindingDown: false }),
  },
});
