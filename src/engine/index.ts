import type { Choices } from '../settings/settings.ts';
import { isPublic, type RunEvent } from './events.ts';
import type { ProjectOptions } from './project.ts';
import { type ResumeRequest, resumeRun, runPlan } from './run.ts';
import type { Status } from './status.ts';

export { AgenticFlowError } from '../errors/error.ts';
export type { Classification } from '../stages/status.ts';
export { type ClassifierOptions, classify, createClassifier } from './classify.ts';
export { type EventsOptions, events, type RunEvent } from './events.ts';
export { type Status, status } from './status.ts';

/** Any setting of `.agentic/config.json` may be given here too, and overrides it. */
export type ResumeOptions = ProjectOptions &
  Choices & {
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
