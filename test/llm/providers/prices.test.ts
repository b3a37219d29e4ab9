import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { quote } from '../../../src/llm/providers/connect.ts';
import { NO_TOKENS } from '../../../src/llm/providers/model.ts';

const TOKENS = { ...NO_TOKENS, inputTokens: 1000, outputTokens: 1000 };
/** It is retired, and the price list has no context size for it. */
const RETIRED = 'gpt-3.5-turbo-0301';

test.each([
  ['anthropic', '@anthropic-ai/sdk/resources/messages/messages.d.ts', 'Model'],
  ['openai', 'openai/resources/shared.d.ts', 'ChatModel'],
  ['openai', 'openai/resources/shared.d.ts', 'ResponsesModel'],
])('every model of %s in %s (%s) has a price and a context size', async (provider, file, type) => {
  const [union] = new RegExp(`export type ${type} =[^;]*`).exec(readFileSync(`node_modules/${file}`, 'utf8'));
  const ids = Array.from(union.matchAll(/'([^']+)'/g), ([, id]) => id).filter((id) => id !== RETIRED);
  const quotes = await Promise.all(ids.map((id) => quote(`${provider}/${id}`, {}, TOKENS)));
  expect(ids.length).toBeGreaterThan(5);
  expect(ids.filter((_, index) => !(quotes[index]?.usd > 0 && quotes[index].contextTokens > 0))).toEqual([]);
});

test('a new model is priced by the kind of each token', async () => {
  const tokens = {
    ...TOKENS,
    inputTokens: 4000,
    cacheReadTokens: 1000,
    cacheWriteTokens: 2000,
    longCacheWriteTokens: 1000,
  };
  expect((await quote('anthropic/claude-opus-5-6', {}, tokens)).usd).toBeCloseTo((4 + 20 + 0.2 + 5 + 8) / 1000, 6);
});

test.each(['anthropic/claude-mythos-5-9', 'ollama/claude-opus-5-6'])('%s has no price', async (model) =>
  expect(await quote(model, {}, TOKENS)).toBeUndefined(),
);
