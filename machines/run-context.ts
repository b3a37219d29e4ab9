// What the run knows and hears, and the questions that its guards ask of that.
import { z } from 'zod';
import { DECIDING } from './decision.ts';
import type { ReviewOutput } from './review.ts';
import { effect } from './shared/effect.ts';
import { MergeQueue, type QueueRequest } from './shared/merge-queue.ts';
import type { PauseEvent, WakeEvent } from './shared/pause.ts';
import { Decision, type Policy, Reason, type WithPolicy } from './shared/vocabulary.ts';
import type { Candidate, Occasion } from './suite.ts';
import type { TaskOutput } from './task.ts';
import type { WorkersEvent } from './workers.ts';

/** What `findNextTask` reports. The scheduler decides what follows from it. */
export type ScheduleView = {
  /** Set if the checkout has left the run's branch. */
  offBranch: Reason | null;
  /** The finished tasks whose commits the user has dropped. */
  dropped: number[];
  isPlanChanged: boolean;
  /** A task that nothing stands before, and that has attempts left. */
  next: Candidate | null;
  /** Why a task that has no attempt left has failed. */
  haltReason: Reason | null;
  spentBudget: Reason | null;
  /** Unset if the suite has not run on this commit. */
  isBaselineCurrent: boolean;
  /** Set if tasks have passed a quick gate, and the whole suite is due. */
  hasPhaseEnded: boolean;
  /** Set if no task is left, and a closing review has not seen all of their work. */
  isReviewDue: boolean;
  /** Set if no task is left to run, although some may wait for a person. */
  isFinished: boolean;
  /** What waits for a person, once no task is next. */
  waiting: Reason | null;
};

/** One more task, from a person, a closing review or a pull request. `id` lets the process that sent it find the answer. */
export const FollowUp = z.strictObject({
  id: z.string(),
  text: z.string(),
  isUnapproved: z.boolean(),
  feedback: z.string().optional(),
  merges: z.string().optional(),
});
export type FollowUp = z.infer<typeof FollowUp>;

/** What an edit to the plan has done to a task. One that is `reworded` has been worked on in its old words. */
export type TaskEdit = { type: 'TASK_EDITED'; task: number; edit: 'ticked' | 'unticked' | 'reworded' | 'removed' };

export const runEffects = {
  findNextTask: effect<{ running: number[] }, ScheduleView>(),
  tickPlan: effect<undefined>(),
  rereadPlan: effect<undefined>(),
  addFollowUp: effect<FollowUp>(),
};

const Rest = z.enum(['paused', 'halted', 'completed']);
export type Rest = z.infer<typeof Rest>;

export const RunContext = z.strictObject({
  ...MergeQueue.shape,
  /** Under `--step`, the task that a person is being asked about. */
  steered: z.strictObject({ task: z.int(), hasFailed: z.boolean() }).nullable(),
  decisions: z.array(Decision),
  followUps: z.array(FollowUp),
  isTickDue: z.boolean(),
  /** Whether the last thing that happened was a green suite on a fresh workspace of the last commit. */
  isConfirmed: z.boolean(),
  reason: Reason.nullable(),
  /** How the run stood when it was woken for a person's command, until that has changed anything. */
  restBefore: z.strictObject({ state: Rest, reason: Reason.nullable() }).nullable(),
});
export type Context = WithPolicy<typeof RunContext>;

/** The regions tell one another of these. */
type InnerEvent =
  | { type: 'RESCHEDULE' }
  | { type: 'RUN_SUITE'; occasion: Occasion }
  | { type: 'FORGET_BASELINE' }
  | { type: 'HALT'; reason: Reason }
  | { type: 'COMPLETE' };

export type RunEvent =
  | WakeEvent
  | PauseEvent
  | QueueRequest
  | WorkersEvent
  | TaskEdit
  | InnerEvent
  | { type: 'DECIDE'; decision: Decision }
  | { type: 'FOLLOW_UP'; followUp: FollowUp }
  | { type: 'WIND_DOWN' }
  | { type: 'CANCEL_PAUSE' }
  | { type: 'SAY'; text: string }
  | { type: 'xstate.done.actor.findNextTask'; output: ScheduleView }
  | { type: `xstate.done.actor.task.${number}`; output: TaskOutput | ReviewOutput };

/** A rewind of all later tasks needs the whole project to itself. Any other decision needs only its own task to stop. */
export const tasksInTheWayOf = ({ task, kind, isAlone }: Decision, running: readonly number[]): number[] =>
  kind === 'rewind' && !isAlone ? [...running] : running.filter((other) => other === task);

export const canDecide = ({ decisions: [next], running }: Context): boolean =>
  next !== undefined && tasksInTheWayOf(next, running).length === 0;

export const isTickDue = ({ isTickDue, policy }: Context): boolean => isTickDue && policy.shouldTick;

/** Whether the scheduler has something to do that comes before any rest. */
export const hasPendingWork = (context: Context): boolean =>
  !context.stalled.includes(DECIDING) && (canDecide(context) || context.followUps.length > 0 || isTickDue(context));

/** Whether a process that is there only for a person's command has nothing left to do. */
export const hasDecided = (context: Context): boolean =>
  context.policy.isControlOnly &&
  context.decisions.length === 0 &&
  context.steered === null &&
  !hasPendingWork(context);

/** Whether a person's command, or a wait for one, comes before any new task and any run of the suite. */
export const isInterrupted = ({ reason, decisions, followUps, steered, policy }: Context): boolean =>
  reason !== null || decisions.length + followUps.length > 0 || steered !== null || policy.isControlOnly;

export const worksAlone = ({ jobs }: Policy, { taskKind }: Candidate): boolean =>
  jobs === 1 || ['verify', 'repair', 'merge'].includes(taskKind);

/** A failed task stops the run at once; or, if that is to keep going, only after all that does not depend on it. */
export const mustHalt = ({ keepsGoing }: Policy, { haltReason, next }: ScheduleView): boolean =>
  haltReason !== null && (!keepsGoing || haltReason.code === 'UNSAFE_OPERATION' || next === null);

/** A spent budget stops only the tasks that would ask a model. */
export const isOverBudget = ({ spentBudget, next }: ScheduleView): boolean =>
  spentBudget !== null && next?.taskKind === 'edit';

export function mayStart({ policy, running }: Context, view: ScheduleView): boolean {
  const { next, isPlanChanged, hasPhaseEnded } = view;
  if (next === null || isPlanChanged || hasPhaseEnded || mustHalt(policy, view) || isOverBudget(view)) return false;
  return running.length === 0 || !worksAlone(policy, next);
}
