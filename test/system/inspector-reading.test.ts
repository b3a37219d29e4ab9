// What the inspector says of a run is true and can be found, in a real browser.
import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readSummary } from '../../src/engine/queries/summary/summary.ts';
import { look, open, press, sees, visit } from '../support/browser.ts';
import { Project, until } from '../support/project.ts';
import { planOf, shell, writeParts } from '../support/replies.ts';

/** The tests of a task wait while the file `hold` with its number is there. */
const HOLDING = 'for n in $(ls parts); do while [ -f $OUTSIDE/hold$n ]; do sleep 0.05; done; done';
const hold = (project, task) => project.write(`../hold${task}.txt`, '');
const release = (project, task) => rmSync(project.at(`../hold${task}.txt`));

test('the report is copied as it is at that moment, also when no commit marks the progress', async () => {
  const project = new Project({ tasks: 2, files: { 'test.sh': HOLDING }, script: writeParts(2) });
  for (const task of [1, 2]) hold(project, task);
  project.start(['run', '--model', project.model, '--no-commit']);
  const page = await open(project.start(['inspect']));
  await sees(page, '#task-1', 'Running the tests');
  await page.getByText('The report, for a pull request').click();
  await sees(page, 'details[open] pre', '0 of 2 tasks done');
  release(project, 1);
  await sees(page, '#task-2', 'Running the tests');
  await press(page, 'Copy the report');
  await sees(page, '.receipt', 'copied');
  expect(await page.evaluate('navigator.clipboard.readText()')).toMatch(/1 of 2 tasks done[\s\S]*Running the tests/);
  await sees(page, 'details[open] pre', '1 of 2 tasks done');
});

test('each run is listed with its title and outcome, and "Current" goes on to the next run', async () => {
  const project = new Project({ script: writeParts(1) });
  const start = (title) => {
    project.write(`${title}-plan.md`, `# ${title}\n\n## Task 1: Check it\n\nKind: manual\n`);
    return project.run({ plan: `${title}-plan.md`, restart: true });
  };
  const { runId } = await project.run();
  await start('Second');
  const page = await open(project.start(['inspect', runId]));
  const runs = page.getByLabel('Run', { exact: true });
  await sees(page, 'h1', 'Parts');
  await expect
    .poll(() => runs.locator('option').allTextContents(), { timeout: 30_000 })
    .toEqual(['Current · Second · paused · 0 of 1 task done', `Parts · completed · 1 of 1 task done · ${runId}`]);
  await look(page, 'archived');
  await runs.selectOption({ index: 0 });
  await sees(page, 'h1', 'Second');
  await start('Third');
  await sees(page, 'h1', 'Third');
  expect((await project.command('runs')).stdout).toContain('Parts (plan.md), completed: 1 of 1 task done');
});

test('a long command is named, and after a crash nothing is shown as running and the times stand', async () => {
  const project = new Project({ files: { 'test.sh': HOLDING }, script: writeParts(1) });
  const summary = () => readSummary({ cwd: project.root });
  hold(project, 1);
  const run = project.start(['run', '--model', project.model]);
  const inspector = project.start(['inspect']);
  const page = await open(inspector);
  await sees(page, '#task-1', /Running the tests: sh test.sh, for/);
  await until(() => summary().tasks[0].durationMs > 4000);
  await look(page, 'long-command');
  const before = summary();
  await run.kill();
  await sees(page, '[role=status]', 'interrupted');
  const after = summary();
  expect(after.workedMs).toBeGreaterThanOrEqual(before.workedMs);
  expect(after.tasks[0].durationMs - before.tasks[0].durationMs).toBe(after.workedMs - before.workedMs);

  for (const view of ['Summary', 'Task 1', 'Charts']) {
    await (view === 'Task 1' ? page.click('#task-1') : visit(page, view));
    await sees(page, '.record, .caption', /stopped (while running the tests: sh test.sh|in testing)/i);
    if (view === 'Charts') await page.locator('.chart svg').waitFor();
    expect(await page.locator('.in-progress, .running, .alive').count()).toBe(0);
    await look(page, `dead-${view.split(' ')[0]}`);
  }
  for (const command of ['status', 'report'])
    expect((await project.command(command)).stdout).not.toMatch(/in progress|▸/);

  project.start(['resume']);
  await sees(page, '[role=status]', 'running');
  await inspector.kill();
  await sees(page, '[role=status]', 'unknown');
  release(project, 1);
  await project.cli('watch');
  const { workedMs, tasks, state } = summary();
  expect([state, tasks[0].durationMs > after.tasks[0].durationMs, tasks[0].durationMs < workedMs]).toEqual([
    'completed',
    true,
    true,
  ]);
});

test("a sub-agent's own long command is named too, until it has ended", async () => {
  const script = [
    { task: 1, calls: [shell('sh wait.sh')] },
    { task: 1, delayMs: 600_000, text: 'Never.' },
  ];
  const project = new Project({ files: { 'wait.sh': 'sleep 4' }, script });
  project.start(['run', '--model', project.model, '--sandbox', 'on']);
  const sentence = async () => (await project.command('status')).stdout;
  await until(async () => (await sentence()).includes('Using a tool: `sh wait.sh`, for'));
  await until(async () => (await sentence()).includes('Asking the model, after'));
  expect(await sentence()).not.toContain('`sh wait.sh`, for');
});

test.each([
  ['a desk', {}],
  ['a phone', { width: 390, height: 844 }],
])('in a plan of 300 on %s, the running task is in sight, and Back finds the place again', async (name, size) => {
  const plan = planOf(300, (n) => (n === 218 ? 'Call `slugify(a)`:\n\n```sh\nnpm test -- `x`\n```' : ''));
  const done = plan.replace(/^## Task (\d+):.*/gm, (line, n) => (n < 217 ? `${line} [x]` : line));
  const script = [{ task: 217, delayMs: 600_000, text: 'Never.' }];
  const project = new Project({ files: { 'plan.md': done }, script });
  project.start(['run', '--model', project.model]);
  const page = await open(project.start(['inspect']), size);
  const isInSight = (locator) =>
    locator.evaluate((one) => {
      const { left, top, height } = one.getBoundingClientRect();
      return one.contains(document.elementFromPoint(left + 5, top + height / 2));
    });
  await sees(page, '.result', 'Asking the model');
  expect(await isInSight(page.getByRole('link', { name: '217. Write part 217' }))).toBe(true);
  await look(page, `300-on-${name.slice(2)}`);

  await page.getByRole('button', { name: 'Show more' }).click();
  const link = page.getByRole('link', { name: '100. Write part 100' });
  await link.click();
  await sees(page, 'h2', 'Task 100');
  await page.goBack();
  expect(await isInSight(link)).toBe(true);

  if (size.width) await visit(page, 'Tasks');
  await expect.poll(() => isInSight(page.locator(size.width ? '#task-217' : '#task-100'))).toBe(true);
  await page.getByLabel('Search tasks').fill('#218');
  await sees(page, '.found', '1 of 300');
  await page.click('#task-218');
  await sees(page, '.body', 'slugify');
  expect(await page.locator('.body code').allTextContents()).toEqual(['slugify(a)', 'npm test -- `x`']);
  await look(page, `pending-on-${name.slice(2)}`);
  await visit(page, 'Charts');
  await sees(page, '.caption', "Task 218's task machine has not started");
});
