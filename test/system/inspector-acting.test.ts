// Steering a run from the page, in a real browser.
import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { look, open, press, sees } from '../support/browser.ts';
import { withPullRequest } from '../support/forge.ts';
import { startGitHub } from '../support/github.ts';
import { Project } from '../support/project.ts';
import { DONE, provider, writes } from '../support/provider.ts';
import { create, planOf, replies, writeParts } from '../support/replies.ts';

const confirm = (page, name) => page.getByRole('dialog').getByRole('button', { name }).click();
const independent = (count) => planOf(count, () => 'Depends: none');
const attempt = (task, number, line) => replies({ task, attempt: number }, create(`parts/${task}.txt`, line));
const PHONE = { width: 390, height: 844 };

async function completes(page, project) {
  await sees(page, '[role=status]', 'completed');
  await project.cli('watch');
}

describe.each([
  [
    'a model',
    {
      script: [
        attempt(1, 1, 'bad'),
        attempt(1, 2, 'good'),
        { task: 2, attempt: 1, text: 'QUESTION: Which unit?' },
        attempt(2, 2, 'good'),
      ].flat(),
    },
    {},
    (project, task) => project.conversation(task, 2).opening.text,
  ],
  [
    'an outside agent',
    {},
    {
      model: undefined,
      agentCommand: `cat > "$OUTSIDE/prompt-$AGENTIC_FLOW_TASK"
        if grep -q 'Say good\\|Metres' "$OUTSIDE/prompt-$AGENTIC_FLOW_TASK"; then echo good > parts/$AGENTIC_FLOW_TASK.txt
        elif [ $AGENTIC_FLOW_TASK = 1 ]; then echo bad > parts/1.txt; else echo 'QUESTION: Which unit?'; fi`,
    },
    (project, task) => project.read(`../prompt-${task}`),
  ],
])('with %s', (_, made, settings, promptOf) => {
  test('Resume is refused until the tasks are decided, and then their hint and answer arrive', async () => {
    const project = new Project({ files: { 'plan.md': independent(2) }, ...made });
    await project.run({ maxAttempts: 1, keepGoing: true, ...settings });
    const page = await open(project.start(['inspect']));
    await press(page, 'Resume');
    await sees(page, '.receipt.refused', /Not done\. Nothing could start\. A task has no attempt left/);
    await look(page, 'refused');

    await page.getByLabel('A hint for task 1').fill('Say god.');
    await press(page, 'Retry task 1');
    await page.getByLabel('Your answer for task 2').fill('Metres.');
    await press(page, 'Answer task 2');
    await page.locator('#task-2.pending').waitFor();
    await page.click('#task-1');
    await page.getByLabel('A hint for task 1').fill('Say good.');
    await press(page, "Change task 1's hint");
    await sees(page, '.record', 'Hint: Say good.');
    await press(page, 'Resume');
    await completes(page, project);
    expect([promptOf(project, 1), promptOf(project, 2)]).toEqual([
      expect.stringContaining('Say good.'),
      expect.stringContaining('Metres.'),
    ]);
    expect(promptOf(project, 1)).not.toContain('Say god.');
  });
});

test('on a phone, a second tap does nothing however slow the first, and marking a task done asks first', async () => {
  const project = new Project({ script: attempt(1, 1, 'bad') });
  await project.run({ maxAttempts: 1 });
  const page = await open(project.start(['inspect']), PHONE);
  const sent = [];
  page.on('request', (request) => request.method() === 'POST' && sent.push(request.postDataJSON().kind));
  await page.getByRole('link', { name: 'Open task 1' }).click();
  await page.getByLabel('A hint for task 1').fill('Again.');
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.route(
    '**/api/action',
    async (route) => {
      await page.clock.runFor(5000);
      await route.continue();
    },
    { times: 1 },
  );
  await press(page, 'Retry task 1');
  await sees(page, '.receipt', 'gets fresh attempts');
  await page.clock.runFor(800);
  for (const button of await page.locator('.record form button').all()) await button.dispatchEvent('click');
  expect(sent).toEqual(['retry']);

  await page.clock.resume();
  await press(page, 'Mark task 1 done, without its change');
  await sees(page, 'dialog', /none of its work.*attempt 1 is left out/);
  await look(page, 'phone-question');
  await confirm(page, 'Mark task 1 done');
  await page.getByRole('link', { name: 'Summary' }).click();
  await sees(page, '.caution', 'A person marked it done');
});

test('an earlier attempt is committed from its own page, and then taken back alone', async () => {
  const script = [attempt(1, 1, 'good'), attempt(2, 1, 'bad first'), attempt(2, 2, 'bad second')].flat();
  const project = new Project({ tasks: 2, script });
  await project.run({ maxAttempts: 2 });
  const page = await open(project.start(['inspect']));
  await page.click('#task-2');
  await page.locator('.attempts button', { hasText: 'Attempt 1' }).click();
  await press(page, 'Commit attempt 1 of task 2 anyway');
  await page.locator('#task-2.completed').waitFor();
  await page.click('#task-1');
  await press(page, 'Take task 1 back');
  await sees(page, 'dialog', 'The work of tasks 1, 2 is reverted');
  await confirm(page, 'Cancel');
  await press(page, 'Take back task 1 alone');
  await confirm(page, 'Take back task 1 alone');
  await page.locator('#task-1.pending').waitFor();
  expect([project.has('parts/1.txt'), project.read('parts/2.txt')]).toEqual([false, 'bad first\n']);
});

test('the chosen tasks are accepted and the run is resumed, in one step', async () => {
  const finding = (task) => ({ task, role: 'reviewer', text: `FINDINGS: part ${task} is a stub.` });
  const project = new Project({
    files: { 'plan.md': independent(3) },
    script: [...writeParts(3), ...[1, 2, 3].map(finding)],
  });
  await project.run({ review: 'fix', reviewFixes: 0, keepGoing: true });
  await project.command('skip', '2');
  const page = await open(project.start(['inspect']), PHONE);
  for (const task of [1, 3]) await page.getByRole('checkbox', { name: `Write part ${task}` }).check();
  await look(page, 'accept-several');
  await press(page, 'Accept the chosen tasks and resume');
  await completes(page, project);
  expect(project.commits()).toEqual(['Write part 1', 'Write part 3']);
});

test('the button names the attempt that it commits, when a refused one is on show', async () => {
  const project = new Project({ script: [...attempt(1, 1, 'bad first'), ...attempt(1, 2, 'bad second')] });
  await project.run({ maxAttempts: 2 });
  project.hook('pre-commit', '! grep -q first parts/1.txt');
  expect((await project.command('accept', '1', '--attempt', '1')).code).toBe(2);
  const page = await open(project.start(['inspect']));
  await page.click('#task-1');
  await sees(page, '.record', 'bad first');
  await press(page, 'Commit attempt 2 of task 1 anyway');
  await page.locator('#task-1.completed').waitFor();
  expect(project.read('parts/1.txt')).toBe('bad second\n');
});

test('a task that is accepted is said to be, although the run cannot go on', async () => {
  const script = [...attempt(1, 1, 'bad'), ...attempt(2, 1, 'bad')];
  const project = new Project({ files: { 'plan.md': independent(2) }, script });
  await project.run({ maxAttempts: 1, keepGoing: true });
  const page = await open(project.start(['inspect']), PHONE);
  await page.getByRole('checkbox', { name: 'Write part 1' }).check();
  await press(page, 'Accept the chosen tasks and resume');
  await sees(page, '.receipt.refused', /^Task 1 .* is accepted .* The rest was not done\. Nothing could start/);
  await look(page, 'partly-done');
});

test('a spent budget is raised on the page, but not to less than was used', async () => {
  const usage = { input: 1000, cached: 0, output: 0 };
  const { baseUrl } = await provider((_, count) => (count === 0 ? writes('parts/1.txt', { usage }) : DONE));
  const project = new Project();
  await project.run({ model: 'anthropic/claude-sonnet-4-6', baseUrl, budgetTokens: 500 });
  const page = await open(project.start(['inspect']), PHONE);
  for (const [budget, refusal] of [
    ['lots', '--budget-tokens'],
    ['600', 'Nothing could start. The budget is spent'],
  ]) {
    await page.getByLabel('A higher budget, in tokens').fill(budget);
    await press(page, 'Resume');
    await sees(page, '.receipt.refused', refusal);
  }
  await look(page, 'budget');
  await page.getByLabel('A higher budget, in tokens').fill('100000');
  await press(page, 'Resume');
  await completes(page, project);
});

test('a note is withdrawn to be corrected, a pause is cancelled, and the run is stopped', async () => {
  const files = { 'test.sh': '[ ! -e parts/1.txt ] || while [ -e "$OUTSIDE/hold" ]; do sleep 0.05; done' };
  const project = new Project({ tasks: 2, files, script: writeParts(2) });
  project.write('../hold', '');
  await project.cli('run', '--detach', '--model', project.model);
  const page = await open(project.start(['inspect']));
  await page.getByLabel('Words for the run').fill('Use tabs.');
  await press(page, 'Leave note');
  await press(page, 'Withdraw the note: Use tabs.');
  await page.locator('.note').waitFor({ state: 'detached' });
  await expect.poll(() => page.getByLabel('Words for the run').inputValue()).toBe('Use tabs.');
  for (const button of ['Pause', 'Cancel the pause', 'Pause', 'Stop now']) await press(page, button);
  await sees(page, '[role=status]', 'interrupted');
  rmSync(project.at('../hold'));
  await press(page, 'Resume');
  await completes(page, project);
});

test('the page links to the pull request, and follows what becomes of it', async () => {
  const { project, forge, ends } = await withPullRequest(startGitHub);
  const page = await open(project.start(['inspect']), PHONE);
  const link = page.getByRole('link', { name: 'Pull request #100, open' });
  expect(await link.getAttribute('href')).toBe((await forge.pulls())[0].url);
  await look(page, 'pull-request');
  await forge.merge();
  await ends(0, 'pr');
  await sees(page, 'header', 'Pull request #100, merged');
});
