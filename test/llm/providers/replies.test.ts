// What real providers answer, and friendly mocks do not.
import { describe, expect, test } from 'vitest';
import { summaries, warnings } from '../../support/calculator.ts';
import { attempts, Project } from '../../support/project.ts';
import { DONE, provider, writes } from '../../support/provider.ts';
import { call } from '../../support/replies.ts';

const MODELS = ['anthropic/claude-sonnet-4-6', 'openai/gpt-5.4', 'openai-compatible/mistral-large'];
const CHAT = 'openai-compatible/any';
const [FIRST, SECOND] = [writes('parts/1.txt'), writes('parts/2.txt')];
const failure = (status, body) => ({ status, body });

async function night(model, script, options = {}) {
  const [{ requests, baseUrl }, project] = [await provider(script), new Project({ git: false })];
  const status = await project.run({ model, baseUrl, maxAttempts: 1, workspace: 'in-place', ...options });
  return { project, status, bodies: requests.map(({ body }) => body) };
}

describe.each(MODELS)('from %s', (model) => {
  test('neither an empty reply nor an unknown stop reason is a report', async () => {
    const { project, status } = await night(model, [FIRST, {}, { text: 'Next I will', stop: 'new_reason' }, SECOND]);
    expect([status.state, project.has('parts/2.txt')]).toEqual(['completed', true]);
  });

  test('replies that keep being cut off end the attempt with their cause', async () => {
    const { project, bodies } = await night(model, () => ({ stop: 'cutOff' }));
    expect([bodies.length, summaries(project)]).toEqual([4, [expect.stringContaining('cut off at the output limit')]]);
  });

  test('the note on the last turns rides in a result, and the share from the cache is shown', async () => {
    const { project, bodies } = await night(model, [FIRST, SECOND], { maxTurns: 6 });
    expect(JSON.stringify(bodies[2])).toMatch(/Created[^"]*5 replies left/);
    for (const command of ['status', 'report'])
      expect((await project.command(command)).stdout).toContain('(60% from the cache)');
  });

  test('usage that is not reported is unknown, and a budget says that it cannot bind', async () => {
    const silent = [FIRST, DONE].map((reply) => ({ ...reply, usage: null }));
    const { project, status } = await night(model, silent, {
      budgetUsd: 1,
      prices: { [model]: { input: 1, output: 1 } },
    });
    expect(status).toMatchObject({ state: 'completed', usage: { costUsd: null }, unreportedReplies: 2 });
    expect(warnings(project).match(/reported no usage/g)).toHaveLength(1);
    expect((await project.command('status')).stdout).toContain('tokens unknown');
  });
});

test.each([
  ["DeepSeek's lack of resources", { text: 'Next I', stop: 'insufficient_system_resource' }],
  ["Groq's garbled call", failure(400, { error: { code: 'tool_use_failed', message: 'No.' } })],
  ["Mistral's overload, which has no error key", failure(503, { message: 'Busy.' })],
])('%s is asked for again', async (_, trouble) => {
  const { project, status } = await night('openai-compatible/deepseek-chat', [FIRST, trouble, SECOND]);
  expect([attempts(status), project.has('parts/2.txt'), project.results().length]).toEqual([[1], true, 2]);
});

test.each([
  [
    'an array',
    failure(400, [{ error: { message: 'The input token count exceeds the maximum number of tokens allowed.' } }]),
  ],
  ['a 429', failure(429, { error: { code: 'rate_limit_exceeded', message: 'Request too large for this tier.' } })],
  ['a 500', failure(500, { error: { message: 'Context size has been exceeded.' } })],
  ['a stop reason', { stop: 'model_length' }],
  ['words that no list has', failure(400, { detail: 'Zu lang.' })],
])('a full context that is told by %s opens a new conversation', async (_, trouble) => {
  const { project, status } = await night(CHAT, [FIRST, trouble]);
  expect([status.state, project.conversation(1, 1, 2).opening.text]).toEqual([
    'completed',
    expect.stringContaining('+good'),
  ]);
});

test('a bad request that comes back in the new conversation pauses the run, at no cost', async () => {
  const bad = failure(400, { message: 'No such field.' });
  const { status, bodies } = await night(CHAT, [FIRST, bad, SECOND, bad]);
  expect([status.reason, bodies.length]).toEqual([
    { code: 'REQUEST_REJECTED', message: expect.stringContaining('No such field') },
    4,
  ]);
});

test('a conversation that outgrows its limit is begun anew, with no request that fails', async () => {
  const big = { ...FIRST, usage: { input: 250_000, cached: 0, output: 1 } };
  const { status, bodies } = await night(CHAT, [big]);
  expect([status.state, bodies.map(({ messages }) => messages.length)]).toEqual(['completed', [2, 2]]);
});

test.each([
  [
    MODELS[0],
    { stop: 'refusal', details: { category: 'cyber', explanation: 'It is an exploit.' } },
    'cyber: It is an exploit.',
  ],
  [MODELS[1], failure(400, { error: { code: 'bio_policy', message: 'It is a toxin.' } }), 'bio_policy: It is a toxin.'],
  [CHAT, { deltas: [{ refusal: 'I will not.' }] }, 'I will not.'],
])('a refusal from %s shows its reason', async (model, refusal, reason) => {
  expect(summaries((await night(model, [refusal])).project)).toEqual([`Failed – the model refused: ${reason}`]);
});

const detail = (fields) => ({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] });
const thought = (text) => ({ type: 'thinking', thinking: [{ type: 'text', text }] });
const sealed = (data) => ({ type: 'reasoning.encrypted', index: 0, data });

test.each([
  [
    "OpenRouter's",
    [detail({ text: 'A ' }), detail({ text: 'b.' }), detail({ signature: 's' })],
    detail({ text: 'A b.', signature: 's' }),
  ],
  [
    'encrypted',
    [{ reasoning_details: [sealed('x')] }, { reasoning_details: [sealed('y')] }],
    { reasoning_details: [sealed('x'), sealed('y')] },
  ],
  ["vLLM's", [{ reasoning: 'A ' }, { reasoning: 'b.' }], { reasoning: 'A b.' }],
  ["Mistral's", [{ content: [thought('A ')] }, { content: [thought('b.')] }], { content: [thought('A b.')] }],
])('%s reasoning goes back whole', async (_, deltas, sent) => {
  const { bodies } = await night(CHAT, [{ calls: [call('read_file', { path: 'test.sh' })], deltas }, FIRST]);
  expect(bodies[1].messages[2]).toMatchObject(sent);
});

test("thinking that is only in the total is counted, and a gateway's own price is taken", async () => {
  const usage = { input: 100, cached: 0, output: 10, more: { total_tokens: 150, cost: 0.25 } };
  const { status } = await night(CHAT, [
    { ...FIRST, usage },
    { ...DONE, usage },
  ]);
  expect(status.usage).toEqual({ inputTokens: 200, outputTokens: 100, costUsd: 0.5 });
});
