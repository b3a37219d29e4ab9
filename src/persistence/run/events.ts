import type { Decision, Evidence, Reason } from '../../../machines/shared/vocabulary.ts';
import type { Intent } from '../../core/intent/status.ts';
import type { Logged } from '../runtime/journal.ts';
import type { RunState, TaskStatus } from './progress.ts';
import type { Outcome, ReviewVerdict } from './tables/attempts.ts';
import type { StoredRuling } from './tables/rulings.ts';

/** `task` is the task's number in the plan at the time. */
type InAttempt = { task: number; attempt: number };

/** `worker` is null for a command that ran on this machine. */
type Ran = { command: string; passed: boolean; durationMs: number; worker: string | null };

/** A step of a sub-agent's conversation. */
export type ConversationEvent =
  | { type: 'model.replied'; inputTokens: number; outputTokens: number }
  | { type: 'model.waiting'; untilMs: number; message: string }
  | { type: 'tool.used'; tool: string; subject: string; isRefused: boolean };

/** A talk with a person, in a guide or under `--step`, where a stage is a task. */
export type StageEvent =
  /** A warning that `isOfRedSuite` no longer holds once the run is completed. */
  | { type: 'warning'; message: string; isOfRedSuite?: true }
  | { type: 'stage.shown'; stage: number; stages: number; title: string; text: string; deadlineMs: number | null }
  | { type: 'stage.heard'; text: string; status: Intent }
  | { type: 'stage.said'; message: string };

/** A step of the pull request's machine, which has a log of its own. */
export type PullRequestEvent = {
  type: 'pullRequest';
  step: 'pushed' | 'opened' | 'tookIn' | 'replied' | 'noted' | 'watching' | 'waiting';
  message: string;
};

/** What has happened in a run, in the order in which it was stored. */
export type LogEvent =
  | { type: 'run.started' | 'run.resumed'; runId: string; plan: string; model: string; tasks: number }
  /** A process has locked the run only to carry out a command such as `skip`. */
  | { type: 'run.controlOnly' }
  | { type: 'run.stopped'; state: RunState; reason: Reason | null }
  | { type: 'plan.revised'; changes: string[] }
  | { type: 'task.added'; id: string; task: number; title: string }
  | { type: 'decision'; id?: string; kind: Decision['kind']; task: number; isRefused: boolean; message: string }
  | StageEvent
  | PullRequestEvent
  /** `attempt` is the number of one that starts. Unlike `attempts`, it counts those that were abandoned. */
  | {
      type: 'task.status';
      task: number;
      title: string;
      status: TaskStatus;
      attempts: number;
      attempt?: number;
      note: string | null;
    }
  | (InAttempt & { type: 'attempt.started' })
  | (InAttempt & ConversationEvent)
  | (InAttempt & { type: 'agent.said'; text: string })
  /** `denial` is why an outside agent was not given the permission that it asked for. */
  | (InAttempt & { type: 'agent.asked'; tool: string; subject: string; denial: string | null })
  | (InAttempt & Ran & { type: 'tests.ran'; asTheyWere: boolean })
  /** `tests` fail without the attempt's change. */
  | (InAttempt & { type: 'evidence'; evidence: Evidence; tests: string[] })
  | (InAttempt & StoredRuling & { type: 'ruling' })
  | { type: 'tests.flaky'; command: string; tests: string[] }
  | (InAttempt & Ran & { type: 'setup.ran' })
  | (InAttempt & { type: 'review.ended'; verdict: ReviewVerdict; text: string })
  /** The steps between these two have the task number 0. */
  | { type: 'closingReview.started'; name: string }
  | { type: 'closingReview.ended'; name: string; verdict: ReviewVerdict; text: string }
  /** A person's note has reached an attempt, or a finished one has left notes for later tasks. */
  | (InAttempt & { type: 'notes.shown' | 'notes.left'; notes: string[] })
  | (InAttempt & { type: 'attempt.ended'; outcome: Outcome; summary: string; commit: string | null })
  | (Ran & { type: 'suite.ran' })
  /** A copy that takes over a second has come this far. `files` and `bytes` are those of all of it. */
  | { type: 'workspace.copying'; percent: number; files: number; bytes: number }
  /** A task's command has not ended at once. Like a machine's step, this names the task by its key. */
  | { type: 'command.running'; key: number; command: string; sinceMs: number }
  /** These two are of a command that has gone to the workers. The suite's `task` is null. */
  | { type: 'command.started'; task: number | null; command: string; worker: string }
  | { type: 'command.waiting'; task: number | null; command: string; message: string; untilMs: number };

export type LoggedEvent = Logged<LogEvent>;

/** Whether a list of `known` tasks is out of date after an event. The closing task is added with no event of its own. */
export const changesTasks = (event: LoggedEvent, known: number): boolean =>
  event.type === 'plan.revised' || event.type === 'task.added' || (event.type === 'task.status' && event.task > known);
