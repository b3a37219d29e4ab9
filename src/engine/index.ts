import type { Overrides } from '../core/settings/settings.ts';
import { type Acknowledgement, decide } from './control/decide.ts';
import { pause as askToPause, note as leaveNote } from './control/steer.ts';
import type { ResumeRequest } from './lifecycle/run.ts';
import { goOn, start } from './lifecycle/start.ts';
import type { TrustOptions } from './project/config.ts';
import type { ProjectOptions } from './project/project.ts';
import { isPublic, type RunEvent } from './queries/events.ts';
import type { Status } from './queries/status.ts';

export { AgenticFlowError } from '../core/errors.ts';
export type { Classification } from '../core/intent/status.ts';
export { type EventsOptions, events, type RunEvent } from './queries/events.ts';
export { type Status, status } from './queries/status.ts';
export { type ClassifierOptions, classify, createClassifier } from './sessions/classify.ts';

/** Any setting of `.agentic/config.json` may be given here too, and overrides it. */
export type ResumeOptions = ProjectOptions &
  TrustOptions &
  Overrides & {
    /** Where API keys are read from, and what commands inherit. The default is `process.env`. */
    env?: Record<string, string | undefined>;
    /** Runs only these tasks: numbers, ids, ranges or phases, with commas between. */
    only?: string;
    /** Interrupts the run, as Ctrl-C does. */
    signal?: AbortSignal;
    /** Called with each event once it is stored. */
    onEvent?: (event: RunEvent) => void;
  };

export type RunOptions = ResumeOptions & {
  /** The plan's file, relative to the project. */
  plan?: string;
  /** Archives an unfinished run, and starts afresh. */
  restart?: boolean;
};

function requestOf({
  cwd,
  trust,
  env,
  only,
  signal,
  onEvent,
  ...settings
}: ResumeOptions): Omit<ResumeRequest, 'goal'> {
  return { cwd, trust, env, only, signal, settings, onEvent: (event) => isPublic(event) && onEvent?.(event) };
}

/** Runs a plan until it is completed, halted, paused or interrupted. Throws an AgenticFlowError if it cannot start. */
export const run = ({ plan, restart, ...options }: RunOptions = {}): Promise<Status> =>
  start({ ...requestOf(options), plan, restart });

/** Goes on with the project's run from the step at which it stopped. */
export const resume = (options: ResumeOptions = {}): Promise<Status> => goOn(requestOf(options));

/** A task's number, or its id. */
type TaskName = number | string;
type WithHint = ProjectOptions & { hint?: string };

/** Gives a task fresh attempts. Like each decision, it starts no task, and throws `DECISION_REFUSED` if it makes no sense. */
export const retry = (task: TaskName, { cwd, hint }: WithHint = {}): Promise<Acknowledgement> =>
  decide({ kind: 'retry', task: String(task), cwd, hint });

/** Goes on without a task. */
export const skip = (task: TaskName, { cwd }: ProjectOptions = {}): Promise<Acknowledgement> =>
  decide({ kind: 'skip', task: String(task), cwd });

/** Declares a task done. `withChanges` also commits the last change that its attempts have made. */
export const accept = (
  task: TaskName,
  { cwd, withChanges }: ProjectOptions & { withChanges?: boolean } = {},
): Promise<Acknowledgement> => decide({ kind: 'accept', task: String(task), cwd, withChanges });

/** Takes a task and all later ones back out, in a new commit. */
export const rewind = (task: TaskName, { cwd, hint }: WithHint = {}): Promise<Acknowledgement> =>
  decide({ kind: 'rewind', task: String(task), cwd, hint });

/** Asks a live run to stop once its running tasks have ended, and does not wait for that. */
export const pause = async (options: ProjectOptions = {}): Promise<Acknowledgement> => askToPause(options);

/** Leaves words for the next attempt that starts. */
export const note = async (text: string, options: ProjectOptions = {}): Promise<Acknowledgement> =>
  leaveNote(text, options);
