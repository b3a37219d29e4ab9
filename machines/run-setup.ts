import { and, assign, enqueueActions, not, or, raise, setup, stateIn } from 'xstate';
import { DECIDING, type DecisionOutput, decisionMachine } from './decision.ts';
import { CLOSING_REVIEW, type ReviewOutput, reviewMachine } from './review.ts';
import {
  type Context,
  canDecide,
  type FollowUp,
  hasDecided,
  hasPendingWork,
  isInterrupted,
  isOverBudget,
  isTickDue,
  mayStart,
  mustHalt,
  type Rest,
  type RunEvent,
  runEffects,
  type ScheduleView,
  type TaskEdit,
  tasksInTheWayOf,
  worksAlone,
} from './run-context.ts';
import { isAtStandstill, noticesOnLeaving, type QueueMoved, without } from './shared/merge-queue.ts';
import type { PauseEvent } from './shared/pause.ts';
import { type Decision, hasAttemptsLeft, type Policy, type Reason } from './shared/vocabulary.ts';
import { stagesMachine } from './stages.ts';
import { type Candidate, type Occasion, type SuiteOutput, suiteMachine } from './suite.ts';
import { type TaskOutput, taskMachine } from './task.ts';
import { workersMachine } from './workers.ts';

const childId = (task: number): string => `task.${task}`;

type Looking = { context: Context; event: RunEvent };

/** A guard on what `findNextTask` found, for use inside `and` and `or`, which pass on no parameters. */
const found =
  (holds: (view: ScheduleView, context: Context) => boolean) =>
  ({ context, event }: Looking): boolean =>
    event.type === 'xstate.done.actor.findNextTask' && holds(event.output, context);

const isWindingDown = stateIn({ control: 'windingDown' });

/** The effects, guards and actions that the chart in run.ts is made of. */
export const runSetup = setup({
  types: {} as {
    context: Context;
    input: { policy: Policy };
    events: RunEvent;
    tags: 'resting' | 'waitsForPerson' | 'paused' | 'halted' | 'completed';
  },
  actors: {
    ...runEffects,
    task: taskMachine,
    suite: suiteMachine,
    review: reviewMachine,
    decision: decisionMachine,
    stages: stagesMachine,
    workers: workersMachine,
  },
  guards: {
    mustPauseRun: ({ context }) =>
      context.reason !== null &&
      !hasPendingWork(context) &&
      (isAtStandstill(context) || context.stalled.includes(DECIDING)),
    hasDecided: ({ context }) => hasDecided(context),
    isAsItWas: ({ context }, state: Rest) => hasDecided(context) && context.restBefore?.state === state,
    hasWoundDown: ({ context }) => context.running.length === 0 && !hasPendingWork(context),

    canDecide: ({ context }) => canDecide(context),
    hasFollowUp: ({ context }) => context.followUps.length > 0,
    isTickDue: ({ context }) => isTickDue(context),
    hasRoom: and([
      ({ context }: Looking) => context.running.length < context.policy.jobs && !isInterrupted(context),
      ({ context }: Looking) => !context.running.includes(CLOSING_REVIEW),
      not(isWindingDown),
      not(stateIn({ baseline: 'running' })),
    ]),
    isOffBranch: (_, { offBranch }: ScheduleView) => offBranch !== null,
    hasDroppedTasks: (_, { dropped }: ScheduleView) => dropped.length > 0,
    needsBaseline: and([
      found((view, context) => context.running.length === 0 && mayStart(context, view)),
      or([stateIn({ baseline: 'stale' }), found(({ isBaselineCurrent }) => !isBaselineCurrent)]),
    ]),
    mayStart: ({ context }, view: ScheduleView) => mayStart(context, view),
    isBusy: ({ context }) => context.running.length > 0,
    isPlanChanged: (_, { isPlanChanged }: ScheduleView) => isPlanChanged,
    mustHalt: ({ context }, view: ScheduleView) => mustHalt(context.policy, view),
    isOverBudget: (_, view: ScheduleView) => isOverBudget(view),
    isMidRunPhaseEnd: (_, { hasPhaseEnded, isFinished }: ScheduleView) => hasPhaseEnded && !isFinished,
    isReviewDue: (_, { isReviewDue }: ScheduleView) => isReviewDue,
    isUnconfirmed: ({ context }, { isFinished, isBaselineCurrent }: ScheduleView) =>
      isFinished && !(context.isConfirmed && isBaselineCurrent),
    needsPerson: (_, { waiting }: ScheduleView) => waiting !== null,

    mustYield: or([({ context }: Looking) => isInterrupted(context), isWindingDown]),
    mayRepair: ({ context }, found: SuiteOutput) => found.kind === 'repair' && hasAttemptsLeft(context.policy, found),

    isSteered: ({ context }) => context.steered !== null,
    isAnswered: ({ context }) => context.steered === null,

    isTicked: (_, { edit }: TaskEdit) => edit === 'ticked',
    isRemovedWhileAskedAbout: ({ context }, { edit, task }: TaskEdit) =>
      edit === 'removed' && task === context.steered?.task,
    isRemoved: (_, { edit }: TaskEdit) => edit === 'removed',
  },
  actions: {
    reschedule: raise({ type: 'RESCHEDULE' }),
    runSuite: raise((_, occasion: Occasion) => ({ type: 'RUN_SUITE' as const, occasion })),
    halt: raise((_, reason: Reason | null | undefined) => ({
      type: 'HALT' as const,
      reason: reason ?? { code: 'ATTEMPTS_EXHAUSTED' as const, message: 'No attempt is left.' },
    })),
    complete: raise({ type: 'COMPLETE' }),
    noteReason: assign((_, reason: Reason | null) => ({ reason })),
    noteRest: assign(({ context: { restBefore, reason, policy } }, state: Rest) => ({
      restBefore: policy.isControlOnly ? (restBefore ?? { state, reason }) : null,
    })),
    restoreReason: assign({ reason: ({ context }) => context.restBefore?.reason ?? null }),
    resume: raise({ type: 'RESUME' }),
    /** A person may well change the project while the run is not looking. */
    forgetBaseline: enqueueActions(({ enqueue }) => {
      enqueue.assign({ isConfirmed: false });
      enqueue.raise({ type: 'FORGET_BASELINE' });
    }),

    wakeChildren: enqueueActions(({ context: { running, stalled, steered, policy }, event, enqueue }) => {
      const children = [...running.map(childId), 'workers', ...(stalled.includes(DECIDING) ? ['decision'] : [])];
      for (const child of children) enqueue.sendTo(child, event);
      if (event.type !== 'RESUME') return;
      if (steered !== null && policy.shouldStep) enqueue.sendTo('stages', event);
      enqueue.assign({
        reason: null,
        restBefore: null,
        stalled: [],
        isTickDue: true,
        steered: policy.shouldStep ? steered : null,
      });
    }),
    tellWorkers: enqueueActions(({ event, enqueue }) => enqueue.sendTo('workers', event)),
    stall: assign(({ context: { running, stalled, reason: earlier } }, { task, reason }: PauseEvent) => ({
      stalled: [...new Set([...stalled, ...(task === undefined ? running : [task])])],
      reason: task === undefined || task === DECIDING ? reason : (earlier ?? reason),
    })),

    startTask: enqueueActions(({ context: { policy, running, queue }, enqueue }, next: Candidate | null) => {
      if (next === null) return;
      const { task, taskKind: kind, spent, failedAttempts } = next;
      const isAlone = worksAlone(policy, next);
      enqueue.spawnChild('task', { id: childId(task), input: { task, kind, spent, failedAttempts, isAlone, policy } });
      enqueue.assign({ running: [...running, task], queue: isAlone ? [task] : queue });
    }),
    startReview: enqueueActions(({ context: { policy }, enqueue }) => {
      enqueue.spawnChild('review', { id: childId(CLOSING_REVIEW), input: { policy } });
      enqueue.assign({ running: [CLOSING_REVIEW] });
    }),
    releaseTask: enqueueActions(({ context, enqueue }, output: TaskOutput | ReviewOutput) => {
      const { task, isConfirmed, wasTried, hasFailed } = {
        isConfirmed: context.isConfirmed,
        wasTried: false,
        ...output,
      };
      const isToBeAsked = context.policy.shouldStep && wasTried && context.steered === null;
      enqueue.stopChild(childId(task));
      enqueue.assign({
        running: without(context.running, task),
        stalled: without(context.stalled, task),
        steered: isToBeAsked ? { task, hasFailed } : context.steered,
        isConfirmed: isConfirmed && !isToBeAsked,
        isTickDue: true,
      });
    }),
    withdrawTask: enqueueActions(({ context, enqueue }, task: number) => {
      if (context.running.includes(task)) enqueue.sendTo(childId(task), { type: 'WITHDRAW' });
    }),
    joinQueue: enqueueActions(({ context: { queue }, enqueue }, task: number) => {
      const notice: QueueMoved = { type: 'QUEUE_MOVED', ahead: queue, isSpeculationStale: true };
      if (queue.includes(task)) return;
      enqueue.sendTo(childId(task), notice);
      enqueue.assign({ queue: [...queue, task] });
    }),
    leaveQueue: enqueueActions(({ context: { queue }, enqueue }, left: { task: number; hasLanded: boolean }) => {
      for (const [task, notice] of noticesOnLeaving(queue, left.task, left.hasLanded))
        enqueue.sendTo(childId(task), notice);
      enqueue.assign({ queue: without(queue, left.task) });
    }),

    decide: enqueueActions(({ enqueue }, decisions: Decision[]) => {
      for (const decision of decisions) enqueue.raise({ type: 'DECIDE', decision });
    }),
    queueDecision: enqueueActions(
      ({ context: { decisions, running, stalled, reason, steered }, enqueue }, decision: Decision) => {
        const withdrawn = tasksInTheWayOf(decision, running);
        for (const task of withdrawn) enqueue.sendTo(childId(task), { type: 'WITHDRAW' });
        // A decision on the task that a person is being asked about is their answer.
        const isAnswer =
          steered !== null && decision.by !== 'step' && tasksInTheWayOf(decision, [steered.task]).length > 0;
        // Why the run had stopped still holds only if something that the decision leaves alone is waiting for that.
        const stillStalled = stalled.filter((task) => !withdrawn.includes(task));
        const isStillWaiting = stillStalled.length > 0 || (steered !== null && !isAnswer);
        enqueue.assign({
          decisions: [...decisions, decision],
          steered: isAnswer ? null : steered,
          stalled: stillStalled,
          reason: isStillWaiting ? reason : null,
        });
      },
    ),
    dropDecision: enqueueActions(
      ({ context: { decisions, steered, restBefore }, enqueue }, { kind }: DecisionOutput) => {
        if (decisions[0]?.by === 'step' && steered !== null) enqueue.sendTo('stages', { type: 'REWOUND' });
        enqueue.assign({
          decisions: decisions.slice(1),
          isTickDue: true,
          restBefore: kind === 'refused' ? restBefore : null,
        });
      },
    ),
    // Unless a task or a person still waits for it, why the run had stopped has to be found out afresh.
    queueFollowUp: assign(({ context: { followUps, reason, stalled, steered } }, followUp: FollowUp) => ({
      followUps: [...followUps, followUp],
      reason: stalled.length > 0 || steered !== null ? reason : null,
    })),
    dropFollowUp: assign({ followUps: ({ context }) => context.followUps.slice(1), restBefore: null }),

    passOn: enqueueActions(({ event, enqueue }) => {
      enqueue.assign({ reason: null });
      enqueue.sendTo('stages', event);
    }),
    endSteering: assign({ steered: null, restBefore: null }),
    noteTicked: assign({ isTickDue: false }),
    noteConfirmed: assign((_, isConfirmed: boolean) => ({ isConfirmed, isTickDue: true })),
  },
});
