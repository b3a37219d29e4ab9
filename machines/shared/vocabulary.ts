import { z } from 'zod';

/** Why a run is halted or paused. */
export const Reason = z.strictObject({
  code: z.enum([
    'ATTEMPTS_EXHAUSTED',
    'PLAN_VIOLATION',
    'UNSAFE_OPERATION',
    'SUITE_RED',
    'BASELINE_RED',
    'REVIEW_FINDINGS',
    'NO_TEST_COMMAND',
    'TESTS_CHANGED',
    'PROOF_MISSING',
    'USER_CHANGES',
    'GIT_BLOCKED',
    'STATE_REBUILT',
    'TASKS_WAITING',
    'AWAITING_ANSWER',
    'SELECTION_DONE',
    'DECIDED',
    'PAUSE_REQUESTED',
    'BUDGET_REACHED',
    'QUOTA_EXCEEDED',
    'BAD_KEY',
    'BAD_CERTIFICATE',
    'REQUEST_REJECTED',
    'PROVIDER_UNAVAILABLE',
    'CONTEXT_TOO_SMALL',
    'LOGIN_NEEDED',
    'AGENT_UNAVAILABLE',
    'WORKERS_UNAVAILABLE',
    'SUITE_TIMED_OUT',
    'ENVIRONMENT_BROKEN',
    'WORKSPACE_UNTRUSTED',
    'COMMIT_MESSAGE_REFUSED',
  ]),
  message: z.string(),
});
export type Reason = z.infer<typeof Reason>;

/** The settings that guards read. Each process gives the machines its own, so no stored context holds them. */
export type Policy = {
  maxAttempts: number;
  maxTurns: number;
  maxOutageMs: number;
  /** Set if attempts go to an outside agent, and not to a sub-agent. */
  hasAgent: boolean;
  /** Set if the run has no model, so that the outside agent is its judge too. */
  isJudgeDelegated: boolean;
  jobs: number;
  /** Set if a failed task holds up only those that depend on it. */
  keepsGoing: boolean;
  shouldCommit: boolean;
  shouldTick: boolean;
  shouldStep: boolean;
  /** Set if only a plan's field may allow weakened tests: no judge is asked, and no person afterwards. */
  hasStrictTests: boolean;
  /** Set if an unproven task is left for a person to accept. */
  requiresProof: boolean;
  /** What becomes of a reviewer's findings, if there is a reviewer. */
  review: 'off' | 'report' | 'fix';
  maxFixes: number;
  /** Set if the user vouches for a workspace that cannot be shown to be what the tests read. */
  trustsWorkspaces: boolean;
  /** Set in a process that is there only for a command such as `skip` or `say`. It moves no task forward. */
  isControlOnly: boolean;
};

/** A machine's context: what is stored, and the policy. */
export type WithPolicy<Stored extends z.ZodType> = z.infer<Stored> & { policy: Policy };

/** A higher limit reopens a task that ran out of attempts, but not one that broke the rules. */
export const hasAttemptsLeft = (
  { maxAttempts }: Policy,
  { spent, reason }: { spent: number; reason?: Reason },
): boolean => spent < maxAttempts && [undefined, 'ATTEMPTS_EXHAUSTED', 'SUITE_RED'].includes(reason?.code);

/** Why an attempt ended without completing its task. */
export const Failure = z.strictObject({
  kind: z.enum([
    'testsFailed',
    'testsWeakened',
    'setupFailed',
    'notDone',
    'unfinished',
    'findings',
    'asked',
    'conflict',
    'noChange',
    'nothingToChange',
    'hookRefused',
    'outOfTurns',
    'goingInCircles',
    'callAsText',
    'incompleteReplies',
    'outOfContext',
    'modelRefused',
    'agentFailed',
    'changesRefused',
    'outOfScope',
    'violation',
    'unsafe',
    'modifiedExternally',
    'withdrawn',
    'reassigned',
  ]),
  detail: z.string(),
  /** The judge's reason, if it was asked to allow this and would not. */
  refusal: z.string().optional(),
});
export type Failure = z.infer<typeof Failure>;

/** The ways to depart from "something changed, the old tests still pass, and the suite is green". */
export const Exception = z.enum(['changedTests', 'endsRed', 'noChange', 'oldFailures']);
export type Exception = z.infer<typeof Exception>;

/** An author makes an attempt's change, and a committer its commit message. A reviewer and a judge can only read. */
export const Role = z.enum(['author', 'reviewer', 'committer', 'judge']);
export type Role = z.infer<typeof Role>;

/** What a person has decided about a task. */
export const Decision = z.strictObject({
  task: z.int(),
  kind: z.enum(['retry', 'skip', 'accept', 'rewind']),
  /**
   * By a command, by an edit to status.md or the plan, by dropping the task's commit, by an answer under `--step`, or by
   * an agent that may not accept.
   */
  by: z.enum(['command', 'file', 'git', 'step', 'agent']),
  /** Lets the process that sent it find the answer. */
  id: z.string().optional(),
  /** An empty one withdraws the task's hint. */
  hint: z.string().optional(),
  /** For an accept: commits the change of `attempt`, or else of the last attempt that has one. */
  withChanges: z.boolean().optional(),
  attempt: z.int().optional(),
  /** For a rewind: leaves the later tasks as they are. */
  isAlone: z.boolean().optional(),
});
export type Decision = z.infer<typeof Decision>;

/** What a task that has passed its gate still waits for: a green suite, or a person to accept its changes to tests or its lack of proof. */
export const PendingConfirmation = z.enum(['none', 'suite', 'person']);
export type PendingConfirmation = z.infer<typeof PendingConfirmation>;

/** How well a task's tests show that it was done. See docs/evidence.md. */
export const Evidence = z.enum(['proven', 'weak', 'unproven', 'not needed']);
export type Evidence = z.infer<typeof Evidence>;
