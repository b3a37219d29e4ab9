// The real opencode, from npm, against a mock model. It runs in a network namespace in which there is nothing else.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, inject, onTestFinished, test } from 'vitest';
import { attempts, Project, scratchFolder, until } from '../support/project.ts';

const BUILD = `opencode-linux-${process.arch}`;
const MOCK = 'http://127.0.0.1:4096';
const SWITCHED_OFF = 'AUTOUPDATE MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD CLAUDE_CODE EXTERNAL_SKILLS PROJECT_CONFIG';
const CONFIG = {
  provider: {
    mock: {
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: `${MOCK}/v1`, apiKey: 'dummy' },
      models: { any: {} },
    },
  },
  enabled_providers: ['mock'],
  model: 'mock/any',
  small_model: 'mock/any',
  share: 'disabled',
  lsp: false,
  formatter: false,
  permission: { edit: 'ask', bash: 'ask' },
};

/** Gives the environment in which `opencode` is found, and reaches only the server at `socket`. */
function install(folder, socket) {
  execFileSync('npm', ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', `${BUILD}@1.19.5`], {
    env: { ...process.env, ...inject('npmEnvironment') },
  });
  const program = join(folder, 'node_modules', BUILD, 'bin/opencode');
  const bwrap = execFileSync('sh', ['-c', 'command -v bwrap'], { encoding: 'utf8' }).trim();
  const only = `node "${resolve('test/support/only-loopback.mjs')}" ${MOCK} "${socket}"`;
  // The engine's own sandbox leaves an agent's network open, so it is started inside one that does not.
  const line = `exec ${bwrap} --dev-bind / / --unshare-net --die-with-parent ${only} ${bwrap} "$@"`;
  fs.writeFileSync(join(folder, 'bwrap'), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
  fs.symlinkSync(program, join(folder, 'opencode'));
  return {
    ...process.env,
    ...Object.fromEntries(SWITCHED_OFF.split(' ').map((name) => [`OPENCODE_DISABLE_${name}`, '1'])),
    PATH: `${folder}:${process.env.PATH}`,
    OPENCODE_PURE: '1',
    OPENCODE_CONFIG_CONTENT: JSON.stringify(CONFIG),
    OPENCODE_MODELS_URL: MOCK,
    npm_config_registry: MOCK,
    npm_config_offline: 'true',
  };
}

/** A Chat Completions server. `callFor(prompt)` gives the one call of a session, after which the model reports. */
async function serveModel(socket, callFor) {
  const server = createServer(async (request, response) => {
    const { messages, tools } = await json(request).catch(() => ({}));
    if (!messages) return response.writeHead(404).end();
    const prompt = JSON.stringify(messages.filter(({ role }) => role === 'user'));
    const call = tools?.length > 0 && messages.at(-1).role !== 'tool' && callFor(prompt);
    const delta = call
      ? {
          tool_calls: [
            { index: 0, id: 'call', type: 'function', function: { name: call[0], arguments: JSON.stringify(call[1]) } },
          ],
        }
      : { content: 'It is done.' };
    const usage = { prompt_tokens: 1000, completion_tokens: 20, total_tokens: 1020 };
    const chunk = { choices: [{ index: 0, delta, finish_reason: call ? 'tool_calls' : 'stop' }], usage };
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  await new Promise((listening) => server.listen(socket, listening));
  onTestFinished(() => server.close().closeAllConnections());
}

test('opencode finishes three tasks, with a retry and a kill', { timeout: 400_000 }, async () => {
  const [project, folder] = [new Project({ tasks: 3 }), scratchFolder()];
  const [socket, sleeper] = [join(folder, 'model.sock'), `sleep 600.${process.pid}`];
  const env = install(folder, socket);
  const sessions = [];
  await serveModel(socket, (prompt) => {
    const task = Number(/The body of part (\d)/.exec(prompt)[1]);
    const isFirst = !sessions.includes(task);
    sessions.push(task);
    if (task === 3 && isFirst) return ['bash', { command: `touch half; exec ${sleeper}`, description: 'Wait' }];
    const content = task === 2 && !prompt.includes('FAIL: a part is bad') ? 'bad\n' : 'good\n';
    return ['write', { filePath: `parts/${task}.txt`, content }];
  });

  const run = project.start(['run', '--agent', 'opencode', '--sandbox', 'on'], env, '');
  const hasSleeper = () => execFileSync('ps', ['-eo', 'args'], { encoding: 'utf8' }).split('\n').includes(sleeper);
  const early = await Promise.race([run.ended, until(hasSleeper, 300_000)]);
  expect(early).toBeUndefined();
  await run.kill();
  await until(() => !hasSleeper());

  const resumed = await project.start(['resume', '--sandbox', 'on'], env, '').ended;
  expect(resumed).toMatchObject({ code: 0, stderr: '' });
  const status = await project.status();
  expect([attempts(status), sessions]).toEqual([
    [1, 2, 1],
    [1, 2, 2, 3, 3],
  ]);
  expect([project.commits().length, project.filesOf(), project.changes()]).toEqual([3, ['parts/3.txt'], []]);
  expect(run.output.stdout).toMatch(/may edit parts\/1\.txt[\s\S]*> It is done\.[\s\S]*may execute/);
  expect(status.usage.inputTokens).toBeGreaterThanOrEqual(4000);
});
