// What aimock does not show: the exact requests, and servers that misbehave.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { withDefaults } from '../../../src/core/settings/settings.ts';
import { connect } from '../../../src/llm/providers/connect.ts';
import { KEY } from '../../support/project.ts';
import { framesOf } from '../../support/protocols.ts';

const opening = {
  role: 'opening',
  system: 'Be good.',
  text: 'Go.',
  tools: [{ name: 'read_file', description: '', parameters: { type: 'object' } }],
};
const stream =
  (...events) =>
  (response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(framesOf(events));

async function serve(
  provider,
  respond,
  { env = { ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY }, modelTimeout = 60 } = {},
) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ headers: request.headers, body: await json(request) });
    respond(response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const settings = withDefaults({
    model: `${provider}/m`,
    baseUrl: `http://127.0.0.1:${server.address().port}`,
    modelTimeout,
  });
  const { ask } = connect('/', settings, env);
  return {
    requests,
    ask: (messages = []) => ask({ conversation: { opening, messages }, signal: new AbortController().signal }),
  };
}

describe.each(['anthropic', 'openai', 'openai-compatible'])('%s', (provider) => {
  test.each([
    ['says nothing', () => {}, /no answer/],
    [
      'stalls in mid-stream',
      (response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).write(': hello\n\n'),
      /no answer/,
    ],
    ['ends its stream early', stream(), /broke off/],
    ['drops the connection', (response) => response.destroy(), /closed/],
    [
      'is overloaded in mid-stream',
      stream({ type: 'error', message: 'Busy', error: { type: 'overloaded_error', message: 'Busy' } }),
      /Busy/,
    ],
  ])('a server that %s is unavailable', async (_, respond, message) => {
    const { ask, requests } = await serve(provider, respond, message.test('no answer') ? { modelTimeout: 2 } : {});
    expect([await ask(), requests.length]).toEqual([
      { failure: 'unavailable', message: expect.stringMatching(message), retryAfterMs: null },
      1,
    ]);
  });

  test.each([
    [{ 'retry-after-ms': '250', 'retry-after': '9' }, 250],
    [{ 'retry-after': '9' }, 9000],
    [{ 'retry-after': 'Thu, 01 Jan 2015 00:00:00 GMT' }, 0],
    [{ 'retry-after': 'soon' }, null],
  ])('%j asks for a wait of %s ms', async (headers, retryAfterMs) => {
    const { ask } = await serve(provider, (response) => response.writeHead(429, headers).end());
    expect(await ask()).toMatchObject({ retryAfterMs });
  });

  test('a web page is a wrong address, and no outage', async () => {
    const { ask } = await serve(provider, (response) =>
      response.writeHead(200, { 'content-type': 'text/html' }).end('<p>'),
    );
    expect((await ask()).reason.message).toMatch(/127.0.0.1.*web page.*base URL/);
  });

  test('a redirect is not followed', async () => {
    const { ask, requests } = await serve(provider, (response) =>
      response.writeHead(307, { location: '/elsewhere' }).end(),
    );
    expect([(await ask()).reason.code, requests.length]).toEqual(['REQUEST_REJECTED', 1]);
  });

  test('nothing from the environment but the key is sent, and no sampling parameter', async () => {
    for (const name of ['OPENAI_ORG_ID', 'OPENAI_PROJECT_ID', 'ANTHROPIC_AUTH_TOKEN']) vi.stubEnv(name, 'private');
    for (const name of ['OPENAI_CUSTOM_HEADERS', 'ANTHROPIC_CUSTOM_HEADERS']) vi.stubEnv(name, 'x-team: private');
    onTestFinished(() => vi.unstubAllEnvs());
    const { ask, requests } = await serve(provider, stream(), {
      env: {
        ...process.env,
        ANTHROPIC_API_KEY: KEY,
        OPENAI_API_KEY: KEY,
      },
    });
    await ask();
    expect(JSON.stringify(requests)).toContain(KEY);
    expect(JSON.stringify(requests)).not.toMatch(/private|temperature|top_p|tool_choice/);
  });
});

test("ollama is never sent OpenAI's key", async () => {
  const { ask, requests } = await serve('ollama', stream());
  await ask();
  expect(requests[0].headers).not.toHaveProperty('authorization');
});

describe('Messages', () => {
  const reply = (stop_reason, partial_json) =>
    stream(
      {
        type: 'message_start',
        message: { usage: { input_tokens: 1, cache_read_input_tokens: 20, cache_creation_input_tokens: 300 } },
      },
      { type: 'content_block_start', index: 0, content_block: { type: 'thinking', thinking: '', signature: '' } },
      { type: 'content_block_delta', index: 0, delta: { type: 'signature_delta', signature: 'signed' } },
      {
        type: 'content_block_start',
        index: 1,
        content_block: { type: 'tool_use', id: 'c', name: 'read_file', input: {} },
      },
      { type: 'content_block_delta', index: 1, delta: { type: 'input_json_delta', partial_json } },
      { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 5, input_tokens: null } },
    );

  test('asks for caching, counts the cache, and sends empty thinking back', async () => {
    const { ask, requests } = await serve('anthropic', reply('tool_use', '{"path":"a"}'));
    const first = await ask();
    await ask([
      { role: 'reply', ...first },
      { role: 'result', callId: 'c', text: 'A', isError: false },
    ]);
    expect(first.tokens).toEqual({ inputTokens: 321, outputTokens: 5, cacheReadTokens: 20, cacheWriteTokens: 300 });
    expect(requests[1].body.cache_control).toEqual({ type: 'ephemeral' });
    expect(requests[1].body.messages[1].content).toEqual([
      { type: 'thinking', thinking: '', signature: 'signed' },
      { type: 'tool_use', id: 'c', name: 'read_file', input: { path: 'a' } },
    ]);
  });

  test.each([
    ['max_tokens', 'cutOff'],
    ['refusal', 'refusal'],
    ['pause_turn', 'paused'],
    ['model_context_window_exceeded', 'contextFull'],
    ['schema_enforcement_failed', 'malformed'],
  ])('%s is not a finished reply', async (reason, stop) => {
    expect(await (await serve('anthropic', reply(reason, '{"pa'))).ask()).toMatchObject({
      stop,
      raw: [{}, { input: {} }],
    });
  });
});

describe('Responses', () => {
  test('stores nothing, and sends every item back as it came', async () => {
    const output = [
      { type: 'reasoning', id: 'r', summary: [], encrypted_content: 'opaque' },
      { type: 'message', role: 'assistant', phase: 'commentary', content: [{ type: 'output_text', text: 'Hm.' }] },
      { type: 'function_call', call_id: 'c', name: 'read_file', arguments: '{ "path": "a" }' },
    ];
    const { ask, requests } = await serve(
      'openai',
      stream({ type: 'response.completed', response: { status: 'completed', output } }),
    );
    await ask([{ role: 'reply', ...(await ask()) }]);
    expect(requests[1].body).toMatchObject({ store: false, include: ['reasoning.encrypted_content'] });
    expect(requests[1].body.input.slice(1)).toEqual(output);
  });

  test.each([
    ['server_error', 'unavailable'],
    ['insufficient_quota', 'blocked'],
    ['context_length_exceeded', 'contextFull'],
  ])('a response that fails with %s is %s', async (code, failure) => {
    const { ask } = await serve(
      'openai',
      stream({ type: 'response.failed', response: { error: { code, message: 'No.' } } }),
    );
    expect(await ask()).toMatchObject({ failure });
  });
});

describe('Chat Completions', () => {
  test.each([
    ['in a stream', stream({ error: { code: 402, message: 'Pay.' } })],
    [
      'as JSON',
      (response) =>
        response.writeHead(200, { 'content-type': 'application/json' }).end('{"error":{"code":402,"message":"Pay."}}'),
    ],
  ])('an error inside a 200, %s, is an error', async (_, respond) => {
    expect((await (await serve('openai-compatible', respond)).ask()).reason.code).toBe('QUOTA_EXCEEDED');
  });

  test('calls that all have the index 0 are kept apart', async () => {
    const piece = (id) => ({
      choices: [{ delta: { tool_calls: [{ index: 0, id, function: { name: 'read_file', arguments: '{}' } }] } }],
    });
    const { ask } = await serve(
      'openai-compatible',
      stream(piece('a'), piece('b'), { choices: [{ delta: {}, finish_reason: 'stop' }] }),
    );
    expect((await ask()).calls.map(({ id }) => id)).toEqual(['a', 'b']);
  });
});
