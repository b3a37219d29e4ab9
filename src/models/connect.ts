import { resolve } from 'node:path';
import type { Environment, Secrets } from '../rules/secrets.ts';
import type { Settings } from '../settings/settings.ts';
import { defaultModel, resolveEndpoint } from './endpoint.ts';
import { type Endpoint, type Model, NO_TOKENS, type Tokens } from './model.ts';
import { scriptedModel } from './scripted.ts';

const SCRIPTED = 'scripted/';

export type Connection = {
  /** As `--model` takes it. */
  name: string;
  baseUrl: string | undefined;
  /** The variable that its key is from, if it has one. */
  keyVariable?: string;
  ask: Model;
  /** Null if the price is not known. */
  costUsd(tokens: Tokens): Promise<number | null>;
  contextTokens(): Promise<number | undefined>;
};

/** A model of the same name on somebody else's server has another price, so such a server is looked up by its URL. */
async function quote(
  { provider, name, baseUrl }: Endpoint,
  tokens: Tokens,
): Promise<{ usd: number; contextTokens?: number } | undefined> {
  const isOwnApi = provider === 'anthropic' || provider === 'openai';
  if (!isOwnApi && !baseUrl.startsWith('https:')) return undefined;
  const { calcPrice } = await import('@pydantic/genai-prices');
  const usage = {
    input_tokens: tokens.inputTokens,
    output_tokens: tokens.outputTokens,
    cache_read_tokens: tokens.cacheReadTokens,
    cache_write_tokens: tokens.cacheWriteTokens,
  };
  try {
    const price = calcPrice(usage, name, isOwnApi ? { providerId: provider } : { providerApiUrl: baseUrl });
    return price ? { usd: price.total_price, contextTokens: price.model.context_window } : undefined;
  } catch {
    // It throws on counts that do not add up. A reply that has been paid for is not thrown away over that.
    return undefined;
  }
}

/** Checks the model's settings and key. Nothing is sent, and no SDK is loaded, until the first request. */
export function connect(root: string, settings: Settings, env: Environment, secrets: Secrets): Connection {
  const name = settings.model ?? defaultModel(env);
  if (name.startsWith(SCRIPTED)) {
    const ask = scriptedModel(resolve(root, name.slice(SCRIPTED.length)));
    return { name, baseUrl: undefined, ask, costUsd: async () => 0, contextTokens: async () => undefined };
  }
  const endpoint = resolveEndpoint(name, settings, env);
  return {
    name,
    baseUrl: endpoint.baseUrl,
    keyVariable: endpoint.apiKey && endpoint.keyVariable,
    ask: async (request) => (await import('./remote.ts')).remoteModel(endpoint, secrets)(request),
    costUsd: async (tokens) => (await quote(endpoint, tokens))?.usd ?? null,
    contextTokens: async () => (await quote(endpoint, NO_TOKENS))?.contextTokens,
  };
}
