import type { Environment } from '../../core/rules/secrets.ts';
import type { Wrapper } from '../../workspace/exec/runner.ts';

/** A tool that an agent uses, or asks to use. `paths` are the files that it says are concerned. */
export type ToolUse = { kind: string; title: string; paths: string[] };

/** What an agent has used so far, as far as it says. */
export type Reported = { inputTokens?: number; outputTokens?: number; cacheReadTokens?: number; costUsd?: number };

/** Is told of an agent's work while it goes. */
export type Observer = {
  /** A sign of life. */
  stirred(): void;
  said(text: string): void;
  used(tool: ToolUse): void;
  /** A call has been carried out, with or without leave. */
  ran(tool: ToolUse): void;
  reported(usage: Reported): void;
  /** The session is open, and could be resumed under this id. */
  opened(session: string): void;
  warned(message: string): void;
  /** `mayBeOnce` is unset if the agent would take a permission only for good. */
  permits(tool: ToolUse, mayBeOnce: boolean): boolean;
};

export type Assignment = {
  root: string;
  /** A folder outside `root`, and where the mark of the agent's processes goes. */
  scratch: string;
  mark?: string;
  /** The sandbox, in which its workspace is at `root`. */
  wrapper?: Wrapper;
  /** With none, the agent is only started and greeted. */
  prompt: string | undefined;
  /** An earlier session, and what to say instead of `prompt` if it can be resumed. */
  earlier?: { session: string; prompt: string };
  /** Added to the engine's own. */
  env: Environment;
  timeoutMs: number;
  signal: AbortSignal;
  observer: Observer;
};

/** `error` is in the agent's own words, and is never an ordinary reply. `hasBegun` is unset if it never got the prompt. */
export type AgentError = {
  kind: 'failed';
  what: string;
  error: string;
  hasBegun: boolean;
  /** What the error's structure shows, whatever its words. */
  cause?: 'login' | 'outage' | 'quota' | 'settings';
};
export type Ending = { kind: 'finished' | 'refusal' } | AgentError;

/** What the user has chosen for the agent. */
export type Choices = { model?: string; effort?: string; mode?: string; denies: readonly string[] };

export type Agent = {
  name: string;
  /** How a person logs in to it. */
  login: string;
  /** What the sandbox is to show it: its own programs, and where it keeps its login. */
  needs: { programs: string[]; writable: string[] };
  /** How long it may give no sign of life. */
  silenceMs: number;
  /** Settles once none of the agent's processes is left. Rejects only if `signal` aborts. */
  work(assignment: Assignment): Promise<Ending>;
};
