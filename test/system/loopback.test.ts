import { request } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { serveInspector } from '../../src/ui/inspector/server.ts';
import { nth, Project } from '../support/project.ts';
import { create, replies, writeParts } from '../support/replies.ts';

async function inspecting(project) {
  const server = await serveInspector({ cwd: project.root });
  onTestFinished(server.close);
  const { port, pathname } = new URL(server.url);
  const ask = (path, { body, ...options } = {}) =>
    new Promise((resolve, reject) => {
      const target = {
        host: '127.0.0.1',
        port,
        path: path.startsWith('/') ? path : pathname + path,
        method: body ? 'POST' : 'GET',
      };
      request({ ...target, ...options }, async (response) => {
        resolve({ status: response.statusCode, headers: response.headers, text: (await response.toArray()).join('') });
      })
        .on('error', reject)
        .end(body);
    });
  return {
    ask,
    port,
    overview: async (at, task) => JSON.parse((await ask(`api/overview?at=${at}&task=${task}`)).text).overview,
  };
}

test('only a request with the token, from the page itself, is let in', async () => {
  const project = new Project({ script: replies(1, create('parts/1.txt', 'bad')) });
  const { runId } = await project.run({ maxAttempts: 1 });
  const { ask, port } = await inspecting(project);
  const body = JSON.stringify({ runId, kind: 'accept', seen: { key: 1, number: 1, status: 'failed', attempts: 1 } });
  const refusals = [
    ask('/'),
    ask(`/${'0'.repeat(48)}/api/action`, { body }),
    ask('api/action', { body, headers: { host: `example.invalid:${port}` } }),
    ask('api/action', { body, headers: { origin: 'http://example.invalid' } }),
    ask('api/action', { body, headers: { origin: 'http://127.0.0.1:1' } }),
    ask('api/action', { body, headers: { origin: 'null' } }),
    ask('../../package.json'),
    ask('api/action', { body: body.replace(runId, 'another') }),
    ask('api/action', { body: body.replace('accept', 'delete') }),
    ask('api/action', { body: ' '.repeat(2 ** 20) + body }),
  ];
  expect((await Promise.all(refusals)).map(({ status }) => status)).toEqual([
    401, 401, 403, 403, 403, 403, 404, 400, 400, 400,
  ]);
  expect((await project.status()).tasks[0].status).toBe('failed');
  expect((await ask('')).headers['content-security-policy']).toMatch(
    /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
  );
});

test('every step of a long log shows the states that were stored then, and an interruption is no crash', async () => {
  const project = new Project({ tasks: 12, script: writeParts(12) });
  await project.run({ stopAt: nth(3, 'tool.used') });
  await project.resume();
  const { overview } = await inspecting(project);
  const steps = project
    .stored(({ journal }) => journal.eventsAfter(0, 10_000))
    .filter(({ type, state }) => type === 'state' && typeof state === 'string');
  expect(steps.at(-1).seq).toBeGreaterThan(256);
  for (const { seq, actor, state } of steps) {
    const { present } = await overview(seq, /task\.(\d+)/.exec(actor)?.[1]);
    expect(present).toContainEqual(expect.objectContaining({ actor, state }));
    expect(new Set(present.map(({ machine }) => machine)).size).toBe(present.length);
  }
  expect((await overview()).run.marks.map(({ kind }) => kind).filter((kind) => kind !== 'commit')).toEqual([
    'stop',
    'resume',
    'stop',
  ]);
});
