import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { Database } from '../../../src/persistence/database.ts';
import { AT_WORK, QUESTIONS } from '../../core/intent/staying.ts';
import { chatServer } from '../../support/chat-server.ts';
import { Project, until } from '../../support/project.ts';

const taskOf = (names, timeout) =>
  JSON.stringify({
    task: 'Tea',
    description: 'A pot.',
    status: 'new',
    stages: names.map((stage) => ({ stage, description: `${stage} it.`, timeout })),
  });
const withTask = (names = ['Boil', 'Steep', 'Pour'], timeout = 600) =>
  new Project({ files: { 'tea.json': taskOf(names, timeout) } });
const shown = ({ stdout }) => Array.from(stdout.matchAll(/Stage (\d+) of \d+/g), ([, stage]) => Number(stage));
const guide = (project, ...lines) => project.typed(lines, 'guide', 'tea.json');

test('moves move, all else is answered in context, and the end is the end', async () => {
  const project = withTask();
  const result = await guide(
    project,
    'go back',
    'hi',
    '',
    'next',
    'how do I go back?',
    "I'm worried",
    'banana',
    'back',
    'done',
    'done',
    'done',
    'never read',
  );
  expect([result.code, shown(result), project.changes()]).toEqual([0, [1, 2, 1, 2, 3], []]);
  expect(result.stdout).toMatch(
    /already at the first stage[\s\S]*Hello[\s\S]*stage 2 of 3 \(Steep\)\. Steep it\.[\s\S]*no hurry[\s\S]*did not understand[\s\S]*Finished[^\n]*\n$/,
  );
  expect(shown(await guide(project))).toEqual([1]);
});

test('it takes up at the same stage after EXIT, the end of input, a kill, and an edit to the file', async () => {
  const project = withTask();
  expect((await guide(project, 'next', 'stop for today', 'next')).stdout).toMatch(/Stopping at stage 2/);
  expect(shown(await guide(project))).toEqual([2]);
  const live = project.start(['guide', 'tea.json'], process.env);
  live.type('next');
  await until(() => live.output.stdout.includes('Stage 3'));
  expect((await guide(project)).stderr).toContain('open in another guide');
  await live.kill();
  project.write('tea.json', taskOf(['Fill', 'Boil', 'Steep', 'Pour']));
  expect((await guide(project)).stdout).toContain('Stage 4 of 4: Pour');
  expect(shown(await project.typed([], 'guide', 'tea.json', '--restart'))).toEqual([1]);
});

test('a deadline reminds once, moves nobody, and survives a restart', async () => {
  const project = withTask(['Boil', 'Steep'], 2);
  const eventsOf = async () =>
    (await project.typed([], 'guide', 'tea.json', '--json')).stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  const [{ deadlineMs }] = await eventsOf();
  await until(() => Date.now() > deadlineMs);
  expect((await eventsOf())[0]).toMatchObject({ stage: 1 });
  const live = project.start(['guide', 'tea.json'], process.env);
  live.type('next');
  await until(() => live.output.stdout.includes('Reminder'));
  expect(live.output.stdout.match(/Reminder.*/g)).toEqual([expect.stringContaining('Steep')]);
  const reminders = new Database(
    project.at(`.agentic/guides/${readdirSync(project.at('.agentic/guides')).find((name) => name.endsWith('.db'))}`),
    'read',
  );
  expect(reminders.all(`SELECT 1 FROM events WHERE json LIKE '%Reminder%Boil%'`)).toHaveLength(1);
  reminders.close();
  expect((await live.kill('SIGINT')).code).toBe(130);
});

test.each([
  ['no stages', [], /no stages/],
  ['one stage', ['Boil'], /Stage 1 of 1[\s\S]*first stage[\s\S]*Finished/],
])('a task with %s is handled', async (_, names, output) => {
  expect(await guide(withTask(names), 'back', 'next')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(output),
  });
});

test("a plan's tasks are stages, from the first that is not done, and the example works", async () => {
  const project = new Project({ files: { 'list.md': '- [x] One\n- [ ] Two \x1b[2J\n- [ ] Three' } });
  const result = await project.typed(['next'], 'guide', 'list.md');
  expect([shown(result), result.stdout.includes('\x1b')]).toEqual([[2, 3], false]);
  expect(shown(await project.typed(['next'], 'guide', resolve('examples/release.json')))).toEqual([1, 2]);
});

test('a bad file or a damaged store is an error that says what to do', async () => {
  const project = withTask();
  await guide(project, 'next');
  for (const name of readdirSync(project.at('.agentic/guides')))
    project.write(`.agentic/guides/${name}`, 'rubbish'.repeat(100));
  expect(await guide(project)).toMatchObject({ code: 2, stderr: expect.stringContaining('--restart') });
  expect(shown(await project.typed([], 'guide', 'tea.json', '--restart'))).toEqual([1]);
  project.write('tea.json', '{ "task": "Tea", "stages": [] }');
  expect(await guide(project)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('missing required field: description'),
  });
});

test('a model is asked if there is one, and the offline classifier stands in when it fails', async () => {
  const server = await chatServer((prompt) => (prompt.includes('whistling') ? 'NEXT: it boils' : 500));
  const project = withTask();
  project.write('.agentic/config.json', JSON.stringify({ classifier: { ...server.options, maxRetries: 0 } }));
  const result = await guide(project, 'it is whistling', 'go on');
  expect([shown(result), result.stdout]).toEqual([[1, 2, 3], expect.stringContaining('offline classifier stands in')]);
});

test('classify answers each line with one line, and warns apart of a configuration that is invalid', async () => {
  const project = withTask();
  project.write('.agentic/config.json', '{ "classifier": { "rules": { "SIDEWAYS": ["x"] } } }');
  const { code, stdout, stderr } = await project.piped(
    ['\uFEFFnext\r', '', 'at stage 1, back'],
    'classify',
    '--lines',
    '--context',
    'tea.json',
  );
  const answers = stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([code, answers.map(({ status }) => status), stderr]).toEqual([
    0,
    ['NEXT', 'ERROR', 'PREVIOUS'],
    expect.stringContaining('defaults are used'),
  ]);
  expect(answers[2].message).toContain('first stage');
  expect(JSON.parse((await project.piped([], 'classify', 'go', '--context', 'nope.json')).stdout)).toEqual({
    status: 'ERROR',
    message: expect.stringContaining('nope.json'),
  });
});

test.each([null, 'NEXT', 'PREVIOUS', 'EXIT'])(
  'no question or acknowledgement moves a guide, if the model says %s to all',
  async (status) => {
    const project = withTask();
    await guide(project, 'next');
    const server = await chatServer(() => `${status}: surely`);
    if (status) project.write('.agentic/config.json', JSON.stringify({ classifier: server.options }));
    const texts = [...QUESTIONS, ...AT_WORK];
    // These two would be a yes to the question before them.
    const result = await guide(project, 'ok', ...texts.filter((text) => !['ok', '👍'].includes(text)), 'no');
    expect([shown(result), result.stdout]).toEqual([[2], expect.not.stringMatching(/Stopping|Finished/)]);
  },
);

test('a question is answered, and a move that it asks for is made on a yes', async () => {
  const project = withTask();
  const asked = await guide(project, "what's left?", 'ok', 'on it', 'can we move on?', 'no', "what's next");
  expect([shown(asked), asked.stdout]).toEqual([
    [1],
    expect.stringMatching(/Still to come: Steep, Pour\.[\s\S]*Staying at "Boil"[\s\S]*Next is stage 2 of 3 \(Steep\)/),
  ]);
  const resumed = await guide(project, 'yes', 'could you go back', 'yes', 'may I stop', 'yes');
  expect([shown(resumed), resumed.stdout]).toEqual([
    [1, 2, 1],
    expect.stringMatching(/Go on to it now\?[\s\S]*Go back to stage 1[\s\S]*Stop for now\?[\s\S]*Stopping/),
  ]);
});
