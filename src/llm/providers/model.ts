import type { Reason, Role } from '../../../machines/shared/vocabulary.ts';
import type { Conversation, ToolCall } from '../../core/conversation/conversation.ts';
import type { Environment } from '../../core/rules/secrets.ts';
import type { Provider } from './providers.ts';

/**
 * `inputTokens` includes the tokens read from and written to the cache, whichever way the provider counts.
 * `longCacheWriteTokens` are those of `cacheWriteTokens` that are kept for an hour. `costUsd` is set if the provider says it.
 */
export type Tokens = {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  longCacheWriteTokens?: number;
  costUsd?: number;
};

export type Completion = {
  /** `finished` alone means that the reply is whole, and that its calls may be run. */
  stop: 'finished' | 'cutOff' | 'malformed' | 'paused' | 'refusal' | 'contextFull';
  /** Of a refusal, this is its reason. */
  text: string;
  calls: ToolCall[];
  raw: unknown;
  /** Null if the provider has not said. */
  tokens: Tokens | null;
};

export type RequestError =
  | { failure: 'contextFull' }
  | { failure: 'unavailable'; message: string; retryAfterMs: number | null }
  /** `mayBeTooLong` is set for a bad request, since servers word a full context in too many ways to list. */
  | { failure: 'blocked'; reason: Reason; mayBeTooLong?: boolean };

export type Request = {
  conversation: Conversation;
  /** How long the provider is asked to cache the conversation. */
  cache?: '5m' | '1h' | 'off';
  /** The task's number, and how many attempts and replies came before. Only a scripted model looks at it. */
  position: { task: number; attempt: number; role?: Role; turn: number };
  signal: AbortSignal;
  /** Told the usage so far whenever the provider reports it, since a reply that breaks off is paid for too. */
  onUsage?: (tokens: Tokens | null) => void;
};

/** Makes one request, and never retries: waiting and trying again is the sub-agent machine's business. */
export type Model = (request: Request) => Promise<Completion | RequestError>;

/** Where a provider is, and how to get in. */
export type Endpoint = {
  provider: Provider;
  protocol: Provider['protocol'];
  name: string;
  baseUrl: string;
  apiKey: string | undefined;
  /** The variable that the key came from, or should. */
  keyVariable: string;
  headers: Record<string, string>;
  /** Further fields of each request. */
  body: object;
  effort: string | undefined;
  maxOutputTokens: number | undefined;
  silenceMs: number;
  env: Environment;
};

/** What is to be given to an SDK's client so that it uses our transport, and keeps its own policies to itself. */
export type ClientOptions = {
  baseURL: string;
  defaultQuery: Record<string, string>;
  apiKey: string;
  defaultHeaders: Record<string, string | null>;
  fetch: typeof fetch;
  maxRetries: 0;
  timeout: number;
  logLevel: 'off';
};

/** One wire protocol. It throws what its SDK throws. */
export type Adapter = (options: ClientOptions, endpoint: Endpoint, request: Request) => Promise<Completion>;

export const NO_TOKENS: Tokens = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };

/**
 * Builds an SDK's client out of sight of the environment. Left to themselves, both SDKs read account ids and custom
 * headers from it, and send them to whichever server the base URL names.
 */
export function withoutEnvironment<Client>(create: () => Client): Client {
  const { env } = process;
  process.env = {};
  try {
    return create();
  } finally {
    process.env = env;
  }
}

const isObject = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A call's arguments as an object. Those of a call that was cut off are not JSON, and no API takes them back. */
export function argumentsOrEmpty(json: string): object {
  try {
    const value: unknown = JSON.parse(json);
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}

/** Arguments to send back as text: unchanged if they are sound. */
export const soundArguments = (json: string): string => (Object.keys(argumentsOrEmpty(json)).length > 0 ? json : '{}');

/** Claude caches only up to a mark. */
export const cacheMarkOf = ({
  cache = '5m',
}: Request): { cache_control: { type: 'ephemeral'; ttl?: '1h' } } | undefined =>
  cache === 'off' ? undefined : { cache_control: { type: 'ephemeral', ...(cache === '1h' && { ttl: '1h' }) } };

/** The user's own fields win. One that is null takes ours away, and an object adds to ours. */
export function withFields<Body extends object>(body: Body, { body: fields }: Endpoint): Body {
  const all = new Map<string, unknown>(Object.entries(body));
  for (const [name, value] of Object.entries(fields)) {
    const ours = all.get(name);
    if (value === null) all.delete(name);
    else all.set(name, isObject(ours) && isObject(value) ? { ...ours, ...value } : value);
  }
  return Object.fromEntries(all) as Body;
}
