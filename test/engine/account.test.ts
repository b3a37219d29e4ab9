// The closing lines, `status`, its JSON and the report all tell one story.
import { describe, expect, test } from 'vitest';
import { caveatsIn, summaryIn } from '../../src/core/conversation/report.ts';
import { note } from '../../src/engine/control/steer.ts';
import { writeToRun } from '../../src/engine/project/project.ts';
import { changesOf } from '../../src/engine/queries/changes.ts';
import { recordOf } from '../../src/engine/queries/record.ts';
import { report } from '../../src/engine/queries/report.ts';
import { readSummary, summarize } from '../../src/engine/queries/summary/summary.ts';
import { layoutOf } from '../../src/persistence/layout.ts';
import { addMul, calculator, TEST_NEG, TESTS } from '../support/calculator.ts';
import { Project } from '../support/project.ts';
import { create, planOf, range, replace, replies, writeParts } from '../support/replies.ts';

const independent = (count) => planOf(count, (n) => `Depends on: none\nFiles: \`parts/${n}.txt\``);
const reporting = (task, text, line = 'good') => [
  { task, calls: [create(`parts/${task}.txt`, line)] },
  { task, text },
];

test('each view has what needs a person, then what to read closely, then the cost, with repeats grouped', async () => {
  const script = [
    ...[1, 3].flatMap((task) => reporting(task, 'Done.', 'bad')),
    ...[2, 4].flatMap((task) =>
      reporting(task, `## Summary\n\nWrote part ${task}.\n\n## Analysis\n\nCAVEAT: I guessed the unit.`),
    ),
  ];
  const project = new Project({ files: { 'plan.md': independent(5) }, script });
  await project.run({ only: '2', notifyCommand: 'exit 9' });
  await project.command('skip', '5');
  const closing = await project.command('resume', '--only', '1-4', '--max-attempts', '1', '--keep-going');
  const others = [await project.command('status'), await project.command('report'), await project.command('watch')];
  for (const { stdout } of [closing, ...others])
    expect(stdout).toMatch(
      /2 of 5 tasks done, 1 skipped[\s\S]*Tasks 1, 3 failed every attempt[\s\S]*agentic-flow retry TASK[\s\S]*Caveat, tasks 2, 4:\S* I guessed the unit[\s\S]*The notification failed[\s\S]*tokens in/,
    );
  for (const { stdout } of others.slice(0, 2)) expect(stdout).toMatch(/Wrote part 2\.[\s\S]*1 file, \+1 −0/);
  const { needs, cautions } = await project.status();
  expect([needs.map(({ tasks }) => tasks), cautions.filter(({ kind }) => kind === 'warning').length]).toEqual([
    [[1, 3]],
    1,
  ]);
  expect(others.map(({ code }) => code)).toEqual([0, 0, 1]);
});

test('a note is announced while it waits, and pointed out if no attempt ever saw it', async () => {
  const project = new Project({ script: writeParts(1) });
  await project.run({ stopAt: ({ type }) => type === 'tool.used' });
  note('Use tabs.', { cwd: project.root });
  expect((await project.command('status')).stdout).toContain('The next attempt gets 1 note: Use tabs.');
  expect((await project.resume()).cautions).toContainEqual({ kind: 'unusedNote', tasks: [], text: 'Use tabs.' });
});

test('the time of jobs that run side by side counts once, and that of a stop not at all', async () => {
  const script = writeParts(3).map((reply) => ({ ...reply, delayMs: 200 }));
  const project = new Project({
    files: { 'plan.md': independent(4) },
    script: [...script, ...writeParts(4).slice(-2)],
  });
  await project.run({ jobs: 3, only: '1-3' });
  await project.resume();
  const [started, stopped, resumed, ended] = project.events
    .filter(({ type }) => type.startsWith('run.'))
    .map(({ atMs }) => atMs);
  expect(readSummary({ cwd: project.root }).workedMs).toBe(stopped - started + ended - resumed);
});

test("a task's time leaves out a stop, and its attempts leave out a rewind and one that was abandoned", async () => {
  const project = new Project({ script: writeParts(1) });
  await project.run({ stopAt: ({ type }) => type === 'tool.used' });
  await project.resume();
  const timeOf = (type) => project.eventsOf(type)[0].atMs;
  const { startedAtMs, endedAtMs } = project.stored(({ attempts }) => attempts.get({ task: 1, attempt: 1 }));
  const durationMs = timeOf('run.stopped') - startedAtMs + endedAtMs - timeOf('run.resumed');
  await project.command('rewind', '1');
  expect(readSummary({ cwd: project.root }).tasks).toMatchObject([{ attempts: 1, durationMs }]);
  expect(recordOf(layoutOf(project.root), '1', { number: 1 }).shown.durationMs).toBe(durationMs);

  project.script([{ task: 1, text: 'QUESTION: Which unit?' }]);
  await project.resume();
  const attemptsAt = (past) => project.stored((store) => summarize(store, false, past).tasks[0].attempts);
  expect([attemptsAt(), attemptsAt(project.events.at(-1))]).toEqual([1, 1]);
});

test('the changes are those that stand, and in the past those that stood', async () => {
  const project = new Project({ tasks: 2, script: writeParts(2) });
  await project.run();
  await project.command('rewind', '2');
  const pathsAt = (at) => changesOf(layoutOf(project.root), at).files.map(({ path }) => path);
  const [first, second] = project.eventsOf('attempt.ended').map(({ seq }) => seq);
  expect([first, second, undefined].map(pathsAt)).toEqual([
    ['parts/1.txt'],
    ['parts/1.txt', 'parts/2.txt'],
    ['parts/1.txt'],
  ]);
});

test('a report stays within what a forge allows, whatever there is to say', async () => {
  const title = (n) => `Check ${n} by hand ${'*_'.repeat(100)}`;
  const plan = `Test: \`sh test.sh\`\n\n${range(600)
    .map((n) => `## Task ${n}: \`${title(n)}\`\n`)
    .join('\n')}`;
  const project = new Project({ files: { 'plan.md': plan } });
  await project.run({ only: '1-30' });
  const text = report({ cwd: project.root });
  expect([text.length < 65_536, text]).toEqual([true, expect.stringMatching(/… and \d+ more\.[\s\S]*## Cost/)]);
});

test('an archived run is listed, and reported by the start of its id', async () => {
  const project = new Project({ script: replies(1, create('parts/1.txt', 'good')) });
  const { runId } = await project.run();
  project.write('other.md', '# Other\n\n## Task 1: Check it by hand\n');
  await project.run({ plan: 'other.md' });
  const [runs, old] = [await project.command('runs', '--json'), await project.command('report', runId.slice(0, -1))];
  const refused = [
    await project.command('report', '2'),
    await project.command('report', '../..'),
    await project.command('inspect', 'x'),
  ];
  expect(JSON.parse(runs.stdout)).toMatchObject([
    { plan: 'other.md', isArchived: false },
    { runId, state: 'completed', isArchived: true },
  ]);
  expect(old.stdout).toMatch(/^# Parts\n\n1 of 1 task done/);
  expect(refused.map(({ code, stderr }) => [code, stderr.includes('"agentic-flow runs"')])).toEqual(
    refused.map(() => [2, true]),
  );
});

test('an archived run offers no command, as that would act on the current one', async () => {
  const project = new Project({ script: reporting(1, 'Done.', 'bad') });
  const { runId: run } = await project.run({ maxAttempts: 1 });
  note('Use tabs.', { cwd: project.root });
  await project.run({ maxAttempts: 1, restart: true });
  const text = report({ cwd: project.root, run });
  expect([text, text.includes('agentic-flow')]).toEqual([
    expect.stringMatching(/halted, and archived[\s\S]*failed every attempt[\s\S]*Use tabs/),
    false,
  ]);
});

test('a change that a person accepts keeps what was said against it', async () => {
  const calls = [addMul, replace(TESTS, TEST_NEG, '')];
  const project = calculator({
    script: [
      { task: 1, calls },
      { task: 1, text: 'Done.\n\nCaveat: it is risky.' },
    ],
  });
  await project.run({ maxAttempts: 1, strictTests: true });
  await project.command('accept', '1', '--with-changes');
  expect((await project.status()).cautions.filter(({ tasks }) => tasks.length > 0)).toMatchObject([
    { kind: 'changedTests', text: expect.stringContaining('test_neg') },
    { kind: 'caveat', text: 'it is risky.' },
    { kind: 'warning', text: expect.stringContaining('had not passed') },
  ]);
});

test('a warning of a red suite is put in the past once it is green, and a removed task is not forgotten', async () => {
  const project = new Project({ tasks: 2, files: { 'test.sh': 'test -f parts/2.txt' }, script: writeParts(2) });
  await project.run({ only: '1' });
  project.edit('plan.md', /## Task 1[^#]*/, '');
  project.script(replies(1, create('parts/2.txt', 'good')));
  const { state, cautions } = await project.resume();
  const warnings = cautions.flatMap(({ kind, text }) => (kind === 'warning' ? text : []));
  expect([state, warnings[0], warnings.at(-1)]).toEqual([
    'completed',
    expect.stringMatching(/^Earlier, before the suite passed/),
    expect.stringMatching(/"Write part 1" has left the plan/),
  ]);
});

test('a pause that is asked for while the engine is down holds when it is resumed', async () => {
  const project = new Project({ script: writeParts(1) });
  await project.run({ stopAt: ({ type }) => type === 'suite.ran' });
  writeToRun(layoutOf(project.root), ({ journal }) => journal.post({ type: 'WIND_DOWN' }));
  expect([(await project.resume()).reason.code, (await project.resume()).state]).toEqual([
    'PAUSE_REQUESTED',
    'completed',
  ]);
});

describe("a sub-agent's report", () => {
  test.each([
    ['## Summary\nDid it.\n## Analysis\nCAVEAT: It is slow.\n## Commit message\nCaveat: no', ['It is slow.']],
    ['**Summary**\r\n\r\nDid it.\r\n\r\n**Caveats:**\r\n\r\n- One\r\n- Two', ['- One - Two']],
    ['Did it.\n\nCAVEAT: the cache is\nnever cleared.\nCAVEAT: Slow.', ['the cache is never cleared.', 'Slow.']],
    ['Summary: Did it.\n\n## Analysis\n- **Caveat:** untested on Windows\n- I used a map.', ['untested on Windows']],
    ['# Report\n## Summary\nDid it.\n## Analysis\nCAVEAT: None.\n## Notes for later tasks\n- Use tabs', []],
    ['## Summary\nDid it.\n## Analysis\nA plain change, with nothing that needs attention.', []],
    ['## Summary\nDid it.\n**Analysis**\nKeine Bedenken.', []],
    ['<think>CAVEAT: hm</think>Did it.\n```\nCAVEAT: code\n```', []],
  ])('%j', (text, caveats) => expect([summaryIn(text), caveatsIn(text)]).toEqual(['Did it.', caveats]));
});
