import { resolve } from 'node:path';
import { type Environment, Secrets } from '../../core/rules/secrets.ts';
import { type Settings, splitEffort } from '../../core/settings/settings.ts';
import { credentialsOf, defaultModel, resolveEndpoint, withEnvFile } from './endpoint.ts';
import { type Model, NO_TOKENS, type Tokens } from './model.ts';
import { NEW_MODELS } from './new-models.ts';
import { providerNamed } from './providers.ts';
import { scriptedModel } from './scripted.ts';

const PER = 1_000_000;

type Quote = { usd: number; contextTokens?: number };

/** A model of the same name on somebody else's server has another price, so such a server is looked up by its URL. */
async function listed(model: string, baseUrl: string | undefined, tokens: Tokens): Promise<Quote | undefined> {
  const [, provider = '', name = ''] = /^([^/]*)\/(.*)$/.exec(model) ?? [];
  if (provider === 'scripted') return { usd: 0 };
  const providerId = providerNamed(provider)?.priceId;
  if (!providerId && !baseUrl?.startsWith('https:')) return undefined;
  const { calcPrice } = await import('@pydantic/genai-prices');
  const usage = {
    input_tokens: tokens.inputTokens,
    output_tokens: tokens.outputTokens,
    cache_read_tokens: tokens.cacheReadTokens,
    cache_write_tokens: tokens.cacheWriteTokens,
    ...(tokens.longCacheWriteTokens && { cache_write_1h_tokens: tokens.longCacheWriteTokens }),
  };
  try {
    const price =
      calcPrice(usage, name, providerId ? { providerId } : { providerApiUrl: baseUrl }) ??
      (providerId === NEW_MODELS.id && calcPrice(usage, name, { provider: NEW_MODELS }));
    return price ? { usd: price.total_price, contextTokens: price.model.context_window } : undefined;
  } catch {
    // It throws on counts that do not add up. A reply that has been paid for is not thrown away over that.
    return undefined;
  }
}

/** What some tokens cost with a model: by the user's own prices, else the provider's word, else the price list. Nothing, if none knows it. */
export async function quote(
  choice: string,
  { baseUrl, prices }: Pick<Settings, 'baseUrl' | 'prices'>,
  tokens: Tokens,
): Promise<Quote | undefined> {
  const { model } = splitEffort(choice);
  const known = await listed(model, baseUrl, tokens);
  const own = prices && Object.hasOwn(prices, model) ? prices[model] : undefined;
  if (!own) return tokens.costUsd === undefined ? known : { ...known, usd: tokens.costUsd };
  const { input, output, cacheRead = input, cacheWrite = input } = own;
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = tokens;
  const fresh = Math.max(0, inputTokens - cacheReadTokens - cacheWriteTokens);
  return {
    ...known,
    usd: (fresh * input + cacheReadTokens * cacheRead + cacheWriteTokens * cacheWrite + outputTokens * output) / PER,
  };
}

const SCRIPTED = 'scripted/';

export type Connection = {
  /** As `--model` takes it. */
  name: string;
  baseUrl: string | undefined;
  /** The variable that its key is from, if it has one. */
  keyVariable?: string;
  /** Unset for one that only stands in, as nothing is to ask it. */
  isConnected: boolean;
  ask: Model;
  /** Null if the price is not known. */
  costUsd(tokens: Tokens): Promise<number | null>;
  contextTokens(): Promise<number | undefined>;
};

/** Checks the model's settings and key. Nothing is sent, and no SDK is loaded, until the first request. */
export function connect(root: string, settings: Settings, own: Environment): Connection {
  const env = withEnvFile(root, settings, own);
  const name = settings.model ?? defaultModel(env);
  const pricing = (baseUrl: string | undefined): Pick<Connection, 'costUsd' | 'contextTokens'> => ({
    costUsd: async (tokens) => (await quote(name, { ...settings, baseUrl }, tokens))?.usd ?? null,
    contextTokens: async () => (await quote(name, { ...settings, baseUrl }, NO_TOKENS))?.contextTokens,
  });
  if (name.startsWith(SCRIPTED)) {
    const ask = scriptedModel(resolve(root, splitEffort(name).model.slice(SCRIPTED.length)));
    return { name, baseUrl: undefined, isConnected: true, ask, ...pricing(undefined) };
  }
  const endpoint = resolveEndpoint(name, settings, env);
  const secrets = new Secrets(credentialsOf(root, settings, own));
  let remote: Promise<Model> | undefined;
  return {
    name,
    baseUrl: endpoint.baseUrl,
    keyVariable: endpoint.apiKey && endpoint.keyVariable,
    isConnected: true,
    ask: async (request) => {
      remote ??= import('./remote.ts').then(({ remoteModel }) => remoteModel(endpoint, secrets));
      return (await remote)(request);
    },
    ...pricing(endpoint.baseUrl),
  };
}
