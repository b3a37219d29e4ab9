// The inspector and the bridge to Stately, in a real browser.
import { execFileSync } from 'node:child_process';
import { createServer } from 'node:http';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { KEY, Project, until } from '../support/project.ts';
import { create, planOf, replies, writeParts } from '../support/replies.ts';

const MARKUP = '<script>document.title="owned"</script><img src=x onerror=alert(1)>';
/** The suite waits while this file is there, so that a test can look at a run in mid-step. */
const HOLDING = 'if [ -f parts/1.txt ]; then while [ -f $OUTSIDE/hold ]; do sleep 0.05; done; fi; ! grep -r bad parts';

let browser: Browser;
beforeAll(async () => {
  browser = await chromium.launch({
    executablePath: execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim(),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
    ],
  });
}, 60_000);
afterAll(() => browser.close());

/** Opens the URL that a command prints. Any error in the page, and any request beyond this machine, fails the test. */
async function open(command, stream = 'stdout') {
  const url = () => /http:\/\/127\.0\.0\.1:\d+\/\w{48}\//.exec(command.output[stream])?.[0];
  await until(url);
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  const faults = [];
  page.on('pageerror', (error) => faults.push(error)).on('dialog', (dialog) => faults.push(dialog.message()));
  page.on('console', (message) => /Content Security/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => new URL(request.url()).hostname !== '127.0.0.1' && faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url());
  return page;
}

const sees = (page, selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor();
const isLit = (page, machine, state) =>
  page.locator(`[data-machine="${machine}"] .active[data-state="${state}"]`).waitFor();
const press = (page, name) => page.getByRole('button', { name, exact: true }).click();

test('a run is watched through a retry, a kill and a resume, scrubbed back, and given a hint', async () => {
  const attempt = (task, number, line) => replies({ task, attempt: number }, create(`parts/${task}.txt`, line));
  const project = new Project({
    files: { 'plan.md': planOf(2).replace('Write part 2', `\`${MARKUP}\``), 'test.sh': HOLDING },
    script: [
      attempt(1, 1, 'bad'),
      attempt(1, 2, 'good'),
      attempt(2, 1, `bad ${MARKUP}`),
      attempt(2, 2, `bad ${MARKUP}`),
      attempt(2, 3, 'good'),
    ].flat(),
  });
  const page = await open(project.start(['inspect']));
  await sees(page, 'header', 'No run has been started');

  project.write('../hold', '');
  const run = project.start(['run', '--model', project.model, '--max-attempts', '2']);
  await Promise.all([
    isLit(page, 'run', 'control.running'),
    isLit(page, 'run', 'scheduler.idle'),
    isLit(page, 'attempt', 'testing'),
    isLit(page, 'sub-agent', 'reported'),
  ]);
  await sees(page, '[role=status]', 'running');
  const timeShown = () => page.locator('#task-1 .facts').textContent();
  await expect.poll(timeShown, { timeout: 30_000 }).not.toBe(await timeShown());
  await run.kill();
  await Promise.all([sees(page, '[role=status]', 'interrupted'), sees(page, '.flag', 'crash')]);

  execFileSync('rm', [project.at('../hold')]);
  expect((await project.cli('resume')).code).toBe(1);
  await Promise.all([
    sees(page, '.banner', 'ATTEMPTS_EXHAUSTED'),
    sees(page, '#task-1', '2 attempts'),
    isLit(page, 'attempt', 'failed'),
  ]);
  expect(await page.locator('.flag').allTextContents()).toEqual(['crash', 'resume']);

  await page.locator('.flag.crash').click();
  await Promise.all([
    isLit(page, 'attempt', 'testing'),
    sees(page, '#task-1', 'in progress'),
    sees(page, '#task-2', 'pending'),
  ]);
  await page.getByRole('slider').press('Home');
  await sees(page, 'footer', 'The run starts');
  await press(page, 'Now');

  await page.getByRole('listbox').press('End');
  await Promise.all([sees(page, 'h2', MARKUP), sees(page, '.diff .added', MARKUP)]);
  await press(page, 'Tests');
  await sees(page, 'details[open] pre', MARKUP);
  await press(page, 'Conversation');
  await Promise.all([sees(page, '.said.call', MARKUP), sees(page, '.said.reply', 'It is done.')]);
  expect([await page.locator('body script, body img[src=x]').count(), await page.title()]).toEqual([
    0,
    'halted · Parts',
  ]);

  await page.getByLabel('Hint').fill('Write "good".');
  await page.locator('.flag.crash').click();
  await page.locator('.attempt').waitFor({ state: 'detached' });
  await press(page, 'Now');
  await press(page, 'Retry');
  await Promise.all([sees(page, '.receipt', 'agentic-flow resume'), sees(page, '.record', 'Hint: Write "good".')]);
  expect(await page.locator('.plan:focus').count()).toBe(1);
  expect((await project.cli('resume')).code).toBe(0);
  expect(project.conversation(2, 3).opening.text).toContain('Write "good".');
  await sees(page, '[role=status]', 'completed');
});

test('the buttons answer a live run under --step, and accept and skip what waits for a person', async () => {
  const plan = `${planOf(1)}\n## Task 2: Check it manually\n\n## Task 3: Try it by hand\n`;
  const project = new Project({ files: { 'plan.md': plan }, script: writeParts(1) });
  const run = project.start(['run', '--model', project.model, '--step']);
  const page = await open(project.start(['inspect']));
  await sees(page, '[data-machine=stages]', 'listening');
  await press(page, 'Undo that');
  await press(page, 'No');
  await sees(page, '.banner', 'Nothing has changed');
  const body = JSON.stringify({ runId: (await project.status()).runId, task: 2, text: 'go on' });
  const stale = await page.evaluate(
    (body) => fetch('api/word', { method: 'POST', body }).then((got) => got.text()),
    body,
  );
  expect(stale).toContain('asks about task 1');
  await press(page, 'Go on');
  expect((await run.ended).code).toBe(3);
  for (const [number, button, status] of [
    [2, 'Accept', 'completed'],
    [3, 'Skip', 'skipped'],
  ]) {
    await page.click(`#task-${number}`);
    await press(page, button);
    await page.locator(`#task-${number}.${status}`).waitFor();
  }
});

test('a live run is given a note, a task and a pause, and its report is shown', async () => {
  const project = new Project({ files: { 'test.sh': HOLDING }, script: writeParts(2) });
  project.write('../hold', '');
  const run = project.start(['run', '--model', project.model]);
  const page = await open(project.start(['inspect']));
  await isLit(page, 'attempt', 'testing');
  for (const [button, words, receipt] of [
    ['Note', 'Use tabs.', 'will be told'],
    ['Add task', MARKUP, 'is added'],
    ['Pause', '', 'will pause'],
  ]) {
    await page.getByLabel('Words for the run').fill(words);
    await press(page, button);
    await sees(page, '.receipt', receipt);
    await page.locator('[aria-disabled=true]').first().waitFor({ state: 'detached' });
  }
  execFileSync('rm', [project.at('../hold')]);
  expect([(await run.ended).code, (await project.cli('resume')).code]).toEqual([3, 0]);
  expect(project.conversation(2).opening.text).toContain('Use tabs.');
  await press(page, 'Report');
  await sees(page, '.record pre', '2 of 2 tasks done');
});

test('a plan of 1,000 tasks puts only the rows in view into the page', async () => {
  const project = new Project({ tasks: 1000 });
  await project.run();
  const page = await open(project.start(['inspect']));
  await page.getByRole('listbox').press('End');
  await sees(page, '#task-1000', 'Write part 1000');
  expect(await page.getByRole('option').count()).toBeLessThanOrEqual(50);
});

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
  const page = await open(command, 'stderr');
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
