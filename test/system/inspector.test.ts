// The inspector, in a real browser.
import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { GOOD, withAgent } from '../support/agents.ts';
import { look, open, press, sees, visit } from '../support/browser.ts';
import { addMul, calculator, newTests, TEST_MUL } from '../support/calculator.ts';
import { Project, statuses } from '../support/project.ts';
import { DONE, provider, writes } from '../support/provider.ts';
import { create, planOf, replies, writeParts } from '../support/replies.ts';

const MARKUP = '<script>document.title="owned"</script><img src=x onerror=alert(1)>';
/** The suite waits while this file is there, so that a test can look at a run in mid-step. */
const HOLDING = 'if [ -f parts/1.txt ]; then while [ -f $OUTSIDE/hold ]; do sleep 0.05; done; fi; ! grep -r bad parts';

const isIn = (page, machine, state) => page.locator(`[data-machine="${machine}"][data-states~="${state}"]`).waitFor();
const confirm = (page, name) => page.getByRole('dialog').getByRole('button', { name }).click();
const figure = (page, name) => page.locator('.figures div', { hasText: name }).locator('dd').textContent();
const independent = (count) => planOf(count, (n) => `Depends on: none\nFiles: \`parts/${n}.txt\``);
const attempt = (task, number, line) => replies({ task, attempt: number }, create(`parts/${task}.txt`, line));

test('a run is watched through a retry, a kill and a resume, scrubbed back, and given a hint', async () => {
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
  await sees(page, 'main', /No run has been started[\s\S]*agentic-flow run plan\.md/);
  await look(page, 'empty');

  project.write('../hold', '');
  const run = project.start(['run', '--model', project.model, '--max-attempts', '2']);
  await visit(page, 'Charts');
  await Promise.all([
    isIn(page, 'run', 'scheduler.idle'),
    isIn(page, 'sub-agent', 'reported'),
    page.locator('.chart .active[data-state=testing]').waitFor(),
    sees(page, '.caption', "Task 1's attempt machine is in testing. The gate runs the tests"),
  ]);
  await look(page, 'charts');
  const timeShown = () => page.locator('#task-1 .facts').textContent();
  await expect.poll(timeShown, { timeout: 30_000 }).not.toBe(await timeShown());
  await run.kill();
  await Promise.all([sees(page, '#task-1', 'Stopped while running the tests'), sees(page, '.flag', 'crash')]);

  rmSync(project.at('../hold'));
  await press(page, 'Resume');
  await Promise.all([sees(page, '.banner', /^A task has no attempt left/), isIn(page, 'attempt', 'failed')]);
  expect(await page.locator('.flag').allTextContents()).toEqual(['crash', 'resume']);
  await page.click('#task-1');
  await sees(page, '.caption', "Task 1's attempt machine ended in passed");

  await page.locator('.flag.crash').click();
  await Promise.all([isIn(page, 'attempt', 'testing'), sees(page, '#task-2', 'Not started')]);
  await visit(page, 'Task 1');
  await sees(page, '.steps', 'apply_patch parts/1.txt');
  await look(page, 'past');
  for (const [view, text] of [
    ['Task 1', 'Attempt 1'],
    ['Summary', '0 of 2 tasks done'],
    ['Changes', 'Nothing has been changed'],
  ]) {
    await visit(page, view);
    await sees(page, '.record', text);
    expect(await page.locator('.banner, .record, .plan').allInnerTexts().then(String)).not.toMatch(
      /fail|Attempt 2|Retry|Resume|Needs you/i,
    );
  }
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

  await page.getByLabel('A hint for task 2').fill('Write "good".');
  await page.locator('.flag.crash').click();
  await page.locator('.attempt').waitFor({ state: 'detached' });
  await press(page, 'Now');
  await press(page, 'Retry task 2');
  await Promise.all([sees(page, '.receipt', 'Resume the run'), sees(page, '.record', 'Hint: Write "good".')]);
  await press(page, 'Resume');
  await sees(page, '[role=status]', 'completed');
  expect(project.conversation(2, 3).opening.text).toContain('Write "good".');
  await project.cli('watch');
});

async function withTwoFailures() {
  const script = [
    attempt(1, 1, 'bad'),
    attempt(2, 1, 'good'),
    attempt(3, 1, 'bad'),
    { task: 4, text: 'QUESTION: Which unit?' },
  ];
  const project = new Project({ files: { 'plan.md': independent(4) }, script: script.flat() });
  await project.run({ maxAttempts: 1, keepGoing: true });
  return project;
}

test('with two failed tasks, each action is for the task that it names', async () => {
  const project = await withTwoFailures();
  const page = await open(project.start(['inspect']));
  await sees(page, '.need', 'Tasks 1, 3 failed every attempt');
  await look(page, 'two-failed');
  await page.getByLabel('Your answer for task 4').fill('Metres.');
  await press(page, 'Answer task 4');
  await page.locator('#task-4.pending').waitFor();

  await page.click('#task-3');
  await sees(page, 'h2', 'Task 3');
  expect(await page.getByRole('button', { name: /task [124]/ }).count()).toBe(0);
  await page.getByLabel('A hint for task 3').press('Enter');
  await sees(page, 'dialog', 'no new hint');
  await page.keyboard.press('Enter');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  expect(statuses(await project.status())).toEqual(['failed', 'completed', 'failed', 'pending']);
  await press(page, 'Retry task 3');
  await confirm(page, 'Retry task 3');
  await page.locator('#task-3.pending').waitFor();

  await page.click('#task-1');
  await press(page, 'Skip task 1');
  await project.cli('retry', '1');
  await confirm(page, 'Skip task 1');
  await sees(page, '.receipt', 'Task 1 has changed since you looked');
  expect(statuses(await project.status())).toEqual(['pending', 'completed', 'pending', 'pending']);
});

test.each([
  ["Commit task 1's change anyway", ['parts/1.txt']],
  ['Mark task 1 done, without its change', []],
])('after findings, "%s" does just that', async (button, files) => {
  const finding = { task: 1, role: 'reviewer', text: 'VERDICT: findings\n- parts/1.txt is a stub.' };
  const project = new Project({ script: [...writeParts(1), finding] });
  await project.run({ review: 'fix', reviewFixes: 0 });
  const page = await open(project.start(['inspect']));
  await page.click('#task-1');
  await sees(page, '.diff .added', 'good');
  await press(page, button);
  if (files.length === 0) {
    await sees(page, 'dialog', 'is left out');
    await look(page, 'accepting');
    await confirm(page, button);
  }
  await page.locator('#task-1.completed').waitFor();
  expect(project.commits().flatMap(() => project.filesOf())).toEqual(files);
});

test('three jobs can be told apart, and a note and a coming pause outlast a reload', async () => {
  const slow = { task: 3, delayMs: 600_000, text: 'Never.' };
  const script = [
    ...writeParts(1),
    ...replies(2, create('parts/2.txt', 'good')).map((reply) => ({ ...reply, delayMs: 1000 })),
    slow,
  ];
  const project = new Project({ files: { 'plan.md': independent(3), 'test.sh': HOLDING }, script });
  project.write('../hold', '');
  project.start(['run', '--model', project.model, '--jobs', '3']);
  const page = await open(project.start(['inspect']));
  await Promise.all([
    sees(page, '#task-1', 'Running the tests: sh test.sh'),
    sees(page, '#task-2', 'speculatively'),
    sees(page, '#task-3', 'Asking the model'),
  ]);
  await page.getByLabel('Words for the run').fill('Use tabs.');
  await press(page, 'Leave note');
  await sees(page, '.banner', 'Use tabs.');
  await page.getByLabel('Words for the run').fill(MARKUP);
  await press(page, 'Add task');
  await sees(page, '#task-4', MARKUP);
  await press(page, 'Pause');
  await sees(page, '.receipt', 'will pause');
  await page.reload();
  await sees(page, '.banner', /will pause.*Use tabs\./);
  await look(page, 'three-jobs');
  await visit(page, 'Charts');
  await page.click('#task-3');
  await sees(page, '.caption', "Task 3's attempt machine is in proposing");
  await page.getByRole('slider').press('Home');
  await page.locator('#task-4').waitFor({ state: 'detached' });
});

test('the buttons answer a live run under --step, and accept and skip what waits for a person', async () => {
  const plan = `${planOf(1)}\n## Task 2: Check it\n\nKind: manual\n\n## Task 3: Try it\n\nKind: manual\n`;
  const project = new Project({ files: { 'plan.md': plan }, script: writeParts(1) });
  const run = project.start(['run', '--model', project.model, '--step']);
  const page = await open(project.start(['inspect']));
  await press(page, 'Undo that');
  await press(page, 'No');
  await sees(page, '.banner', 'Nothing has changed');
  await look(page, 'step');
  const body = JSON.stringify({ runId: (await project.status()).runId, kind: 'say', task: 2, words: 'go on' });
  const stale = await page.evaluate(
    (body) => fetch('api/action', { method: 'POST', body }).then((got) => got.text()),
    body,
  );
  expect(stale).toContain('asks about task 1');
  await press(page, 'Go on');
  expect((await run.ended).code).toBe(3);
  await press(page, 'Mark task 2 done');
  await page.locator('#task-2.completed').waitFor();
  await press(page, 'Skip task 3');
  await sees(page, 'h2', '2 of 3 tasks done, 1 skipped');
  expect(await figure(page, 'Done')).toBe('2 of 3');
});

test('among 1,000 tasks, one is found by a search or a filter, and only the rows in view are in the page', async () => {
  const project = new Project({ tasks: 1000, script: attempt(1, 1, 'bad') });
  await project.run({ maxAttempts: 1 });
  const page = await open(project.start(['inspect']));
  const rows = page.getByRole('listbox').getByRole('option');
  await page.getByRole('listbox').press('End');
  await sees(page, '#task-1000', 'Write part 1000');
  expect(await rows.count()).toBeLessThanOrEqual(50);
  await page.getByLabel('Search tasks').fill('PART 77');
  await sees(page, '.found', '19 of 1000 tasks');
  await page.getByRole('listbox').press('End');
  await sees(page, 'h2', 'Task 977');
  await look(page, 'search');
  await page.getByLabel('Search tasks').fill('');
  await page.getByLabel('Filter tasks').selectOption('Needs you');
  await expect.poll(() => rows.allInnerTexts()).toEqual([expect.stringContaining('Write part 1\n')]);
});

test('on a phone every view fits, and a reload keeps the theme and the task', async () => {
  const project = await withTwoFailures();
  const page = await open(project.start(['inspect']), { width: 390, height: 844 });
  await sees(page, '.need', 'Retry task 1');
  await look(page, 'phone-summary');
  await visit(page, 'Tasks');
  await look(page, 'phone-tasks');
  await page.click('#task-3');
  await sees(page, '.diff', 'bad');
  await look(page, 'phone-task');
  await visit(page, 'Charts');
  await sees(page, '.caption', 'Task 3');
  await page.locator('.chart svg').waitFor();
  await look(page, 'phone-charts');
  expect((await page.locator('.chart').boundingBox()).width).toBe(390);
  await visit(page, 'Task 3');
  await press(page, 'Switch between light and dark');
  await page.reload();
  await sees(page, 'h2', 'Task 3');
  expect(await page.locator('html').getAttribute('data-theme')).toBe('dark');
});

test("a provider's wait is shown, and then the totals that it reported", async () => {
  const usage = { input: 100_000, cached: 0, output: 10_000 };
  const limited = { status: 429, body: { error: { message: 'Rate limit reached.' } } };
  let isLimited = true;
  const { baseUrl } = await provider((_, nth) =>
    nth === 0 ? writes('parts/1.txt', { usage }) : isLimited ? limited : { ...DONE, usage },
  );
  const project = new Project();
  const page = await open(project.start(['inspect']));
  const run = project.run({ model: 'anthropic/claude-sonnet-4-6', baseUrl });
  await Promise.all([
    sees(page, '.banner', /waiting .* for the provider/),
    sees(page, '#task-1', /Waiting .* for the provider/),
  ]);
  await look(page, 'waiting');
  isLimited = false;
  expect((await run).usage).toMatchObject({ inputTokens: 200_000, outputTokens: 20_000 });
  await sees(page, '[role=status]', 'completed');
  expect([await figure(page, 'Tokens'), await figure(page, 'Cost')]).toEqual(['220.0k', '$0.90']);
  await look(page, 'usage');
});

test("an outside agent's attempt has its diff, its words and its cost", async () => {
  const project = withAgent([
    [{ usage: { used: 300, cost: { amount: 0.25, currency: 'USD' } } }, GOOD, { say: 'Wrote the part.' }],
  ]);
  await project.run();
  const page = await open(project.start(['inspect']));
  await page.click('#task-1');
  await Promise.all([
    sees(page, '.attempt', /by an outside agent.*\$0\.25/),
    sees(page, '.diff .added', 'good'),
    sees(page, '#task-1', 'Wrote the part.'),
  ]);
  await look(page, 'agent');
});

test('the whole diff is coloured by file, the report is copied, and an archived run can only be read', async () => {
  const report = { task: 1, text: '## Summary\n\nAdded mul.\n\n## Analysis\n\nCAVEAT: It overflows past 2^53.' };
  const project = calculator({ script: [{ task: 1, calls: [addMul, newTests('mul', TEST_MUL)] }, report] });
  await project.run();
  const page = await open(project.start(['inspect']));
  await sees(page, '.caution', 'It overflows');
  await press(page, 'Copy the report');
  await sees(page, '.receipt', 'copied');
  expect(await page.evaluate('navigator.clipboard.readText()')).toBe((await project.cli('report')).stdout.trimEnd());
  await visit(page, 'Changes');
  await Promise.all([sees(page, 'h2', '2 files changed'), sees(page, '.added .hljs-string', 'test_mul')]);
  await look(page, 'changes');

  const { runId } = await project.status();
  project.write('other.md', '# Other\n\n## Task 1: Check it by hand\n');
  await project.run({ plan: 'other.md' });
  await sees(page, 'h1', 'Other');
  await page.getByLabel('Run', { exact: true }).selectOption(runId);
  await Promise.all([sees(page, '.banner', 'archived'), sees(page, '.result', 'Added mul.')]);
  expect(await page.locator('form').count()).toBe(0);
});
