// Models that the installed @pydantic/genai-prices does not list yet. Delete a row once it does.
// The figures are from that project's Python release 0.4.2, and for Mythos 5 and 5.1 from LiteLLM 1.115.1.
import type { Provider } from '@pydantic/genai-prices';

/** Dollars per million tokens: input, output, cache read, cache write, and cache write for an hour. */
const PRICES = {
  'claude-opus-5-6': [4, 20, 0.2, 5, 8],
  'claude-sonnet-5-6': [2, 10, 0.1, 2.5, 4],
  'claude-fable-5-2': [8, 40, 0.2, 10, 16],
  'claude-mythos-5-2': [8, 40, 0.2, 10, 16],
  'claude-mythos-5-1': [10, 50, 0.25, 12.5, 20],
  'claude-mythos-5': [10, 50, 1, 12.5, 20],
};

export const NEW_MODELS: Provider = {
  id: 'anthropic',
  name: 'Anthropic',
  api_pattern: '',
  models: Object.entries(PRICES).map(
    ([id, [input_mtok, output_mtok, cache_read_mtok, cache_write_mtok, cache_write_1h_mtok]]) => ({
      id,
      match: { regex: `^${id}(-\\d{8})?$` },
      context_window: 1_000_000,
      prices: { input_mtok, output_mtok, cache_read_mtok, cache_write_mtok, cache_write_1h_mtok },
    }),
  ),
};
