import { type Settings, splitEffort } from '../../core/settings/settings.ts';
import type { Tokens } from './model.ts';
import { providerNamed } from './providers.ts';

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
    const price = calcPrice(usage, name, providerId ? { providerId } : { providerApiUrl: baseUrl });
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
