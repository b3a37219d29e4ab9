import type { Reason, Role } from '../../../machines/shared/vocabulary.ts';
import type { Conversation, ToolCall } from '../../core/conversation/conversation.ts';

/** `inputTokens` includes the tokens read from and written to the cache, whichever way the provider counts. */
export type Tokens = { inputTokens: number; outputTokens: number; cacheReadTokens: number; cacheWriteTokens: number };

export type Completion = {
  /** `finished` alone means that the reply is whole, and that its calls may be run. */
  stop: 'finished' | 'cutOff' | 'malformed' | 'paused' | 'refusal' | 'contextFull';
  text: string;
  calls: ToolCall[];
  raw: unknown;
  tokens: Tokens;
};

export type RequestError =
  | { failure: 'contextFull' }
  | { failure: 'unavailable'; message: string; retryAfterMs: number | null }
  | { failure: 'blocked'; reason: Reason };

type Request = {
  conversation: Conversation;
  /** The task's number, and how many attempts and replies came before. Only a scripted model looks at it. */
  position: { task: number; attempt: number; role?: Role; turn: number };
  signal: AbortSignal;
};

/** Makes one request, and never retries: waiting and trying again is the sub-agent machine's business. */
export type Model = (request: Request) => Promise<Completion | RequestError>;

/** Where a provider is, and how to get in. */
export type Endpoint = {
  provider: 'anthropic' | 'openai' | 'openai-compatible' | 'ollama';
  name: string;
  baseUrl: string;
  apiKey: string | undefined;
  /** The variable that the key came from, or should. */
  keyVariable: string;
  headers: Record<string, string>;
  silenceMs: number;
};

/** What is to be given to an SDK's client so that it uses our transport, and keeps its own policies to itself. */
export type ClientOptions = {
  baseURL: string;
  apiKey: string;
  defaultHeaders: Record<string, string | null>;
  fetch: typeof fetch;
  maxRetries: 0;
  timeout: number;
  logLevel: 'off';
};

/** One wire protocol. It throws what its SDK throws. */
export type Adapter = (options: ClientOptions, name: string, request: Request) => Promise<Completion>;

export const NO_TOKENS: Tokens = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };
