import type { Overrides } from '../core/settings/settings.ts';
import { type ResumeRequest, resumeRun, runPlan } from './lifecycle/run.ts';
import type { ProjectOptions } from './project/project.ts';
import { isPublic, type RunEvent } from './queries/events.ts';
import type { Status } from './queries/status.ts';

export { AgenticFlowError } from '../core/errors/error.ts';
export type { Classification } from '../core/intent/status.ts';
export { type EventsOptions, events, type RunEvent } from './queries/events.ts';
export { type Status, status } from './queries/status.ts';
export { type ClassifierOptions, classify, createClassifier } from './sessions/classify.ts';

/** Any setting of `.agentic/config.json` may be given here too, and overrides it. */
export type ResumeOptions = ProjectOptions &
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

function requestOf({ cwd, env, only, signal, onEvent, ...settings }: ResumeOptions): ResumeRequest {
  return { cwd, env, only, signal, settings, onEvent: (event) => isPublic(event) && onEvent?.(event) };
}

/** Runs a plan until it is completed, halted, paused or interrupted. Throws an AgenticFlowError if it cannot start. */
export const run = ({ plan, restart, ...options }: RunOptions = {}): Promise<Status> =>
  runPlan({ ...requestOf(options), plan, restart });

/** Goes on with the project's run from the step at which it stopped. */
export const resume = (options: ResumeOptions = {}): Promise<Status> => resumeRun(requestOf(options));
