// The real claude, codex and gemini adapters, from npm, against a mock model. Each runs in a network namespace in which
// there is nothing else. They need Node 22 or later, which NEWER_NODE names.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { beforeAll, expect, inject, onTestFinished, test } from 'vitest';
import { attempts, KEY, Project, scratchFolder } from '../support/project.ts';
import { framesOf, PROTOCOLS } from '../support/protocols.ts';

const MOCK = 'http://127.0.0.1:4096';
const PATH = `${dirname(process.env.NEWER_NODE ?? process.execPath)}:${process.env.PATH}`;
const installed = fs.mkdtempSync(join(tmpdir(), 'agentic-flow-agents-'));

const geminiEvents = (_, { text, calls = [] }) => [
  {
    candidates: [
      {
        content: {
          role: 'model',
          parts: text ? [{ text }] : calls.map(({ tool, args }) => ({ functionCall: { name: tool, args } })),
        },
        finishReason: 'STOP',
      },
    ],
  },
];

const AGENTS = {
  claude: {
    npm: '@agentclientprotocol/claude-agent-acp@0.101.0',
    program: ['claude-agent-acp'],
    env: { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: MOCK, CLAUDE_CODE_MAX_RETRIES: '0' },
    choices: { agentModel: 'sonnet', effort: 'high' },
    asksFor: /"claude-sonnet.*"effort":"high"/,
    events: PROTOCOLS.messages.events,
    write: (path) => ({ tool: 'Bash', args: { command: `echo good > ${path}` } }),
  },
  codex: {
    npm: '@agentclientprotocol/codex-acp@2.13.0',
    program: ['codex-acp'],
    env: { OPENAI_API_KEY: KEY },
    settings: [
      '.codex/config.toml',
      `model_provider = "mock"\n[model_providers.mock]\nname = "mock"\nbase_url = "${MOCK}/v1"\nrequires_openai_auth = true\nrequest_max_retries = 0\nstream_max_retries = 0\n`,
    ],
    choices: { agentModel: 'gpt-5.5', effort: 'high' },
    asksFor: /"gpt-5.5".*"effort":"high"/,
    events: PROTOCOLS.responses.events,
    write: (path) => ({ tool: 'exec_command', args: { cmd: `echo good > ${path}` } }),
  },
  gemini: {
    npm: '@google/gemini-cli@0.72.0',
    program: ['gemini', '--acp'],
    env: { GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: MOCK },
    settings: [
      '.gemini/settings.json',
      '{ "general": { "maxAttempts": 1 }, "security": { "auth": { "selectedType": "gemini-api-key" } } }',
    ],
    choices: { agentModel: 'gemini-2.5-pro' },
    asksFor: /gemini-2.5-pro/,
    events: geminiEvents,
    write: (file_path) => ({ tool: 'write_file', args: { file_path, content: 'good\n' } }),
  },
};

beforeAll(() => {
  const packages = Object.values(AGENTS).map(({ npm }) => npm);
  execFileSync('npm', ['install', '--prefix', installed, '--ignore-scripts', '--no-audit', ...packages], {
    env: { ...process.env, ...inject('npmEnvironment'), PATH },
  });
  return () => fs.rmSync(installed, { recursive: true });
}, 600_000);

test.each(Object.entries(AGENTS))(
  '%s sits out an outage in mid-task, and finishes in the same session',
  { timeout: 400_000 },
  async (name, agent) => {
    const [project, home] = [new Project(), scratchFolder()];
    const socket = join(home, 'model.sock');
    const script = [
      { calls: [agent.write('parts/first.txt')] },
      'outage',
      { calls: [agent.write('parts/second.txt')] },
    ];
    const seen = [];
    const server = createServer(async (request, response) => {
      const body = await json(request).catch(() => ({}));
      if (!body.tools?.length) return response.writeHead(404).end();
      seen.push(request.url + JSON.stringify(body));
      if (script[0] === 'outage')
        return response
          .writeHead(503, { 'content-type': 'application/json' })
          .end('{"error":{"code":503,"message":"Try later."}}');
      const { calls, text } = script.shift() ?? { text: 'It is done.' };
      const reply = { text, calls: calls?.map((call) => ({ id: `call_${seen.length}`, ...call })) };
      response.writeHead(200, { 'content-type': 'text/event-stream' }).end(framesOf(agent.events(body, reply)));
    });
    await new Promise((listening) => server.listen(socket, listening));
    onTestFinished(() => server.close().closeAllConnections());

    if (agent.settings) fs.mkdirSync(dirname(join(home, agent.settings[0])));
    if (agent.settings) fs.writeFileSync(join(home, agent.settings[0]), agent.settings[1]);
    const [program, ...rest] = agent.program;
    const confined = [
      '--dev-bind',
      '/',
      '/',
      '--unshare-net',
      'node',
      resolve('test/support/only-loopback.mjs'),
      MOCK,
      socket,
    ];
    const args = [...confined, join(installed, 'node_modules/.bin', program), ...rest];
    project.env = process.env;
    const status = await project.run({
      model: undefined,
      agent: name,
      agents: { [name]: { command: 'bwrap', args, env: { ...agent.env, HOME: home, PATH } } },
      ...agent.choices,
      on: ({ type }) => type === 'model.waiting' && script[0] === 'outage' && script.shift(),
    });

    expect([status.reason, attempts(status), project.eventsOf('model.waiting').length]).toEqual([null, [1], 1]);
    expect(project.filesOf()).toEqual(['parts/first.txt', 'parts/second.txt']);
    expect(seen[0]).toMatch(agent.asksFor);
    expect(seen.at(-1)).toMatch(/The body of part 1.*parts\/first\.txt.*You stopped before your report/);
  },
);
