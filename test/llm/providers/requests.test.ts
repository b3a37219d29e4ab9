// What is sent, to whom, and by which way.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer, request as send } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect as dial } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Secrets } from '../../../src/core/rules/secrets.ts';
import { parseOverrides, withDefaults } from '../../../src/core/settings/settings.ts';
import { connect } from '../../../src/llm/providers/connect.ts';
import { credentialsOf } from '../../../src/llm/providers/endpoint.ts';
import { KEY, Project, scratchFolder } from '../../support/project.ts';
import { DONE, listen, provider, writes } from '../../support/provider.ts';
import { call, create, replies } from '../../support/replies.ts';

const conversation = { opening: { role: 'opening', system: 'Be good.', text: 'Go.', tools: [] }, messages: [] };
const ENV = { ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY, OPENROUTER_API_KEY: KEY };
const SECRET = 'gw-4f9a8b7c6d5e4f3a2b1c';
const variable = (name) => `\${${name}}`;

const ask = (settings, env = ENV, cache = undefined) =>
  connect('/', withDefaults(settings), env).ask({ conversation, cache, signal: new AbortController().signal });

async function sent(settings, env, cache) {
  const { requests, baseUrl } = await provider([]);
  expect(await ask({ baseUrl, ...settings }, env, cache)).toMatchObject(DONE);
  return requests[0];
}

test.each([
  ['anthropic/claude-opus-5', { output_config: { effort: 'high' }, thinking: { type: 'adaptive' }, max_tokens: 999 }],
  ['openai/m', { reasoning: { effort: 'high' }, max_output_tokens: 999 }],
  ['openrouter/m', { reasoning: { effort: 'high' }, max_tokens: 999 }],
  ['ollama/m:7b', { model: 'm:7b', reasoning_effort: 'high', max_tokens: 999 }],
  ['openai/m@low', { model: 'm', reasoning: { effort: 'low' } }],
])('effort and the output limit reach %s', async (model, fields) => {
  expect((await sent({ model, effort: 'high', maxOutputTokens: 999 })).body).toMatchObject(fields);
  expect(JSON.stringify((await sent({ model: model.split('@')[0] })).body)).not.toMatch(/effort|adaptive/);
});

test('a retry and the reviewer may each have an effort of their own', async () => {
  const bad = {
    calls: [
      {
        ...writes('parts/1.txt').calls[0],
        args: { path: 'parts/1.txt', diff: '--- /dev/null\n+++ b/parts/1.txt\n@@\n+bad' },
      },
    ],
  };
  const { requests, baseUrl } = await provider([
    bad,
    DONE,
    writes('parts/1.txt'),
    DONE,
    { text: 'VERDICT: no findings' },
  ]);
  await new Project().run({
    model: 'openai/m',
    baseUrl,
    effort: 'low',
    retryModels: ['@high'],
    review: 'fix',
    reviewModel: 'openai/r@max',
  });
  expect(requests.map(({ body }) => `${body.model} ${body.reasoning.effort}`)).toEqual([
    'm low',
    'm low',
    'm high',
    'm high',
    'r max',
  ]);
  const keys = requests.map(({ body }) => body.prompt_cache_key);
  expect([keys[0] === keys[1], new Set(keys).size]).toEqual([true, 3]);
});

test('Claude is asked for 64,000 tokens, or for as many as it says that it allows', async () => {
  const message = 'max_tokens: 64000 > 8192, which is the most for claude-old-20241022';
  const { requests, baseUrl } = await provider([{ status: 400, body: { error: { message } } }, writes('parts/1.txt')]);
  expect((await new Project().run({ model: 'anthropic/claude-old', baseUrl })).state).toBe('completed');
  expect(requests.map(({ body }) => body.max_tokens)).toEqual([64_000, 8192, 8192]);
});

test.each([
  ['anthropic/claude', '5m', 1, 0],
  ['anthropic/claude', '1h', 1, 1],
  ['anthropic/claude', 'off', 0, 0],
  ['openrouter/anthropic/claude', '1h', 2, 2],
  ['openrouter/qwen/qwen3', '5m', 0, 0],
])('%s with a cache of %s gets %i marks', async (model, cache, marks, long) => {
  const text = JSON.stringify((await sent({ model }, ENV, cache)).body);
  expect([/cache_control/g, /"ttl":"1h"/g].map((pattern) => text.match(pattern)?.length ?? 0)).toEqual([marks, long]);
});

test('a slow suite gets the longer cache', async () => {
  const [{ requests, baseUrl }, project] = [await provider(), new Project()];
  await project.run({ model: 'anthropic/claude', baseUrl, stopAt: ({ type }) => type === 'model.replied' });
  const { default: Sqlite } = await import('better-sqlite3');
  new Sqlite(project.at('.agentic/state.db')).exec('UPDATE testRuns SET durationMs = 300000').close();
  await project.resume();
  expect([requests[0], requests.at(-1)].map(({ body }) => body.cache_control.ttl)).toEqual([undefined, '1h']);
});

describe('keys', () => {
  test.each([
    ['gemini/m', { GOOGLE_API_KEY: KEY }, '/v1/chat/completions', { authorization: `Bearer ${KEY}` }],
    ['anthropic/m', { ANTHROPIC_AUTH_TOKEN: KEY }, '/v1/v1/messages', { authorization: `Bearer ${KEY}` }],
    ['azure/m', { AZURE_OPENAI_API_KEY: KEY }, '/v1/responses', { 'api-key': KEY }],
    [
      'vertex/claude@20260101',
      { CLOUDSDK_AUTH_ACCESS_TOKEN: KEY, GOOGLE_CLOUD_PROJECT: 'p' },
      '/v1/projects/p/locations/global/publishers/anthropic/models/claude@20260101:streamRawPredict',
      { authorization: `Bearer ${KEY}` },
    ],
  ])('%s is reached with %j', async (model, env, url, headers) => {
    expect(await sent({ model }, env)).toMatchObject({ url, headers });
  });

  test.each([
    ['', '/openai/v1/responses'],
    ['/openai/deployments/m?api-version=2025-01-01', '/openai/deployments/m/chat/completions?api-version=2025-01-01'],
  ])("Azure's endpoint may end in %j", async (end, url) => {
    const { requests, port } = await provider([]);
    await ask(
      { model: 'azure/m' },
      { AZURE_OPENAI_API_KEY: KEY, AZURE_OPENAI_ENDPOINT: `http://127.0.0.1:${port}${end}` },
    );
    expect(requests[0].url).toBe(url);
  });

  test.each([
    [{ AWS_BEARER_TOKEN_BEDROCK: KEY }, `Bearer ${KEY}`],
    [
      { AWS_ACCESS_KEY_ID: 'dummy', AWS_SECRET_ACCESS_KEY: KEY, AWS_REGION: 'eu-west-1' },
      'eu-west-1/bedrock/aws4_request',
    ],
  ])('Bedrock is reached with %j, and its stream is read', async (env, authorization) => {
    const { requests, baseUrl } = await provider([]);
    expect(await ask({ model: 'bedrock/anthropic.claude', baseUrl }, env)).toMatchObject(DONE);
    const [{ url, headers, body }] = requests;
    expect([url, headers.authorization]).toEqual([
      '/v1/model/anthropic.claude/invoke-with-response-stream',
      expect.stringContaining(authorization),
    ]);
    expect([body.cache_control, body.messages[0].content[0].cache_control]).toEqual([undefined, { type: 'ephemeral' }]);
  });

  test('an unknown provider points to openai-compatible', () => {
    expect(() => ask({ model: 'groq/llama' })).toThrow('--model openai-compatible/llama --base-url');
  });

  test('those of an environment file and of headers reach the provider, and neither a command nor the store', async () => {
    const { requests, baseUrl } = await provider();
    const project = new Project({ files: { 'test.sh': 'env; cat "$OUTSIDE/keys"\n' } });
    project.env = { ...process.env, OUTSIDE: project.outside, TEAM: SECRET };
    project.write('../keys', `\uFEFF# Keys\r\nexport OPENROUTER_API_KEY="${KEY}"\r\n`);
    const settings = {
      headers: { 'X-Gateway-Auth': `Bearer ${variable('TEAM')}` },
      body: { provider: { sort: 'price' }, stream_options: null },
    };
    project.write('.agentic/config.json', JSON.stringify(settings));
    await project.run({
      model: 'openrouter/m',
      baseUrl,
      envFile: '../keys',
      stopAt: ({ type }) => type === 'model.replied',
    });
    expect((await project.command('resume')).code).toBe(0);
    const { headers, body } = requests.at(-1);
    expect([headers.authorization, headers['x-gateway-auth']]).toEqual([`Bearer ${KEY}`, `Bearer ${SECRET}`]);
    expect([body.provider, body.stream_options]).toEqual([{ sort: 'price' }, undefined]);
    expect(project.read('.agentic/logs/suite_tests.log')).not.toMatch(/^TEAM=/m);
    expect(project.read('.agentic/state.db') + project.read('.agentic/meta.json')).not.toMatch(
      new RegExp(`${KEY}|${SECRET}`),
    );
  });

  test('an environment file in the project is a secrets file, whatever its name', async () => {
    const project = new Project({
      files: { 'test.sh': 'cat llm.vars\n', 'llm.vars': `BILLING=${SECRET}\n` },
      script: replies(1, [call('read_file', { path: 'llm.vars' }), create('parts/1.txt', 'good')]),
    });
    await project.run({ envFile: 'llm.vars' });
    expect(project.read('.agentic/state.db')).toContain('may hold secrets');
    expect(project.read('.agentic/state.db') + project.read('.agentic/logs/suite_tests.log')).not.toContain(SECRET);
  });

  test('commands get the labels that headers take, and none of their tokens', () => {
    const env = {
      USER: 'dev01234',
      PATH: '/home/dev01234/bin',
      GATE: 'qwertyuiopasdfgh',
      CLOUDSDK_AUTH_ACCESS_TOKEN: SECRET,
    };
    const headers = { 'X-User': variable('USER'), 'X-Gate': variable('GATE') };
    const secrets = new Secrets(env, [], [], credentialsOf('/', { headers }, env));
    expect(Object.keys(secrets.environmentForCommands([]))).toEqual(['USER', 'PATH']);
  });

  test.each([
    { headers: { Authorization: `Bearer ${SECRET}` } },
    { headers: { 'x-api-key': SECRET } },
    { body: { user: { api_key: SECRET } } },
  ])('a secret that is written into %j is refused', (settings) =>
    expect(() => parseOverrides(settings, 'config')).toThrow('would be stored'),
  );
});

describe("a company's network", () => {
  /** Takes any name to the port on loopback. */
  async function proxyTo(port) {
    const asked = [];
    const server = createServer((request, response) => {
      const { method, url, headers } = request;
      asked.push(new URL(url).host);
      request.pipe(
        send({ host: '127.0.0.1', port, method, headers, path: new URL(url).pathname }, (answer) =>
          answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
        ),
      );
    }).on('connect', ({ url, headers }, client) => {
      asked.push(url);
      if (!headers['proxy-authorization']) return client.end('HTTP/1.1 407 Who\r\n\r\n');
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(client, dial(port, '127.0.0.1'), client, () => {});
    });
    return { asked, address: `127.0.0.1:${await listen(server)}` };
  }

  test('a proxy carries a run, once its password and its certificate are given', async () => {
    const [folder, { port }, project] = [scratchFolder(), await provider(), new Project()];
    const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
    const request = `req -x509 -newkey rsa:2048 -nodes -subj /CN=model.invalid -addext subjectAltName=DNS:model.invalid`;
    execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
    const tls = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, (incoming, response) =>
      incoming.pipe(
        send({ host: '127.0.0.1', port, method: 'POST', path: incoming.url }, (answer) =>
          answer.pipe(response.writeHead(200, answer.headers)),
        ),
      ),
    );
    const { asked, address } = await proxyTo(await listen(tls));
    const run = async (env) =>
      (
        await project.start(
          ['run', '--model', 'openai/m', '--base-url', 'https://model.invalid/v1'],
          { ...project.env, ...env },
          '',
        ).ended
      ).stdout;
    const HTTPS_PROXY = `http://user:word@${address}`;
    expect(await run({ HTTPS_PROXY: address })).toMatch(/REQUEST_REJECTED[\s\S]*Check HTTPS_PROXY/);
    expect(await run({ HTTPS_PROXY })).toMatch(/BAD_CERTIFICATE[\s\S]*NODE_EXTRA_CA_CERTS/);
    expect(await run({ HTTPS_PROXY, NODE_EXTRA_CA_CERTS: cert })).toContain('Completed');
    expect([new Set(asked), project.commits()]).toEqual([new Set(['model.invalid:443']), ['Write part 1']]);
  });

  test.each([
    ['', 1],
    ['other.invalid, 127.0.0.1', 0],
    ['*', 0],
  ])('with NO_PROXY=%j the proxy is asked %i times', async (NO_PROXY, times) => {
    const { port, baseUrl } = await provider([]);
    const { asked, address } = await proxyTo(port);
    expect(await ask({ model: 'ollama/m', baseUrl }, { http_proxy: address, NO_PROXY })).toMatchObject(DONE);
    expect(asked).toHaveLength(times);
  });

  test('a model on this machine is reached without a proxy that is elsewhere', async () => {
    expect((await sent({ model: 'ollama/m' }, { HTTP_PROXY: 'http://proxy.invalid:3128' })).url).toBe(
      '/v1/chat/completions',
    );
  });
});

test('a request that is interrupted while its library loads leaves no timer to keep the process alive', async () => {
  const { baseUrl } = await provider([]);
  const { ask } = connect('/', withDefaults({ model: 'anthropic/claude-sonnet-4-6', baseUrl }), ENV);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const interruption = new AbortController();
  const asking = ask({ conversation, signal: interruption.signal });
  interruption.abort();
  await expect(asking).rejects.toThrow('aborted');
  expect(vi.getTimerCount()).toBe(0);
});
