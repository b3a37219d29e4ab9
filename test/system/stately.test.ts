// The bridge to Stately's inspector, in a real browser.
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { open } from '../support/browser.ts';
import { KEY, Project, until } from '../support/project.ts';
import { writeParts } from '../support/replies.ts';

/** A page that speaks the protocol of Stately's inspector, and keeps what it is sent. */
async function standIn() {
  const html = `<script>got = []; onmessage = ({ data }) => got.push(data); parent.postMessage({ type: '@statelyai.connected' }, '*')</script>`;
  const server = createServer((_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(html));
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/inspect`;
}

test.each([
  ['run', ['--step'], 'go on', { run: { control: 'completed' }, 'run/stages': 'finished' }],
  ['guide', ['plan.md'], 'next', { stages: 'finished' }],
  ['todo', [], `add The body ${KEY}`, { todo: 'idle' }],
])('%s --stately streams its machines, and no text', async (name, args, line, ends) => {
  const project = new Project({ script: writeParts(1) });
  const hosted = await standIn();
  const model = name === 'todo' ? [] : ['--model', name === 'run' ? project.model : 'offline'];
  const command = project.start([name, ...args, ...model, '--stately-url', hosted]);
  const page = await open(command, { stream: 'stderr' });
  expect(command.output.stderr).toMatch(/will see the machines/);
  const got = async () => (await page.frame({ url: hosted })?.evaluate('globalThis.got')) ?? [];
  const states = async () =>
    Object.fromEntries(
      (await got()).flatMap(({ sessionId, snapshot }) => (snapshot ? [[sessionId, snapshot.value]] : [])),
    );
  if (name === 'todo') command.type('list');
  await until(async () => (await got()).length > 0);
  command.type(line);
  await expect.poll(states, { timeout: 30_000 }).toMatchObject(ends);

  const events = await got();
  expect(events[0]).toMatchObject({
    type: '@xstate.actor',
    _version: expect.any(String),
    definition: expect.stringContaining('"states"'),
  });
  expect(JSON.stringify(events.map(({ definition: _, ...event }) => event))).not.toMatch(
    /\bpart|body|sk-dummy|go on|test\.sh/i,
  );
});
