// One whole run for each way in which the catalogue's honest work ends, and the cases that only a whole run can show.
import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { COMPLETED, PROVISIONAL } from '../../core/gate/honest.ts';
import {
  ADD,
  addMul,
  append,
  breakAdd,
  calculator,
  expectSix,
  HEADER,
  history,
  named,
  newTests,
  note,
  shellCalculator,
  summaries,
  TEST_ADD,
  TEST_MUL,
  TESTS,
  warnings,
} from '../../support/calculator.ts';
import { attempts, Project, statuses, until } from '../../support/project.ts';
import { create, patch, remove, replies, writeParts } from '../../support/replies.ts';

const EMPTY = { 'package.json': null, 'test.sh': null, 'calc.js': null, [TESTS]: null };
const scaffold = create('package.json', '{ "scripts": { "test": "node --test" } }');

describe('a task is completed at once, with no ruling, if it', () => {
  test.each(
    named(COMPLETED, 'adds a test to a file that is there', 'changes a test outside its Files: that a field names'),
  )('%s', async (_, setUp, calls) => {
    const project = shellCalculator({ ...setUp, script: replies(1, calls) });
    expect([(await project.run({ maxAttempts: 1 })).reason, project.eventsOf('ruling')]).toEqual([null, []]);
    expect([summaries(project), project.commits(), project.changes()]).toEqual([
      [expect.stringMatching(/^Success(; it changed existing tests)?$/)],
      ['Part 1'],
      [],
    ]);
  });
});

describe('a task is provisional until the next one makes the suite green, with', () => {
  const empty = { files: EMPTY, next: [scaffold, newTests('add', TEST_ADD)] };
  test.each([
    ...named(PROVISIONAL, 'a red start', 'a test first, in a file that is there'),
    ['an empty project', { ...empty, command: '' }, [create('calc.js', ADD)]],
    ['an empty project and a stated command', { ...empty, command: 'npm test' }, [create('calc.js', ADD)]],
  ])('%s', async (_, setUp, calls) => {
    const project = shellCalculator({
      tasks: ['A.', 'B.'],
      ...setUp,
      script: [replies(1, calls), replies(2, setUp.next)],
    });
    const status = await project.run({ maxAttempts: 1 });
    expect([status.reason, statuses(status)]).toEqual([null, ['completed', 'completed']]);
    expect(history(project, 1)).toEqual(['in progress', 'provisional', 'completed']);
    expect(project.read('.agentic/tasks/task_01.md')).toContain('Status: completed');
  });
});

test('a red start is warned of, and the sub-agent is told what fails already', async () => {
  const project = shellCalculator({ isRed: true, script: replies(1, addMul) });
  await project.run();
  expect(warnings(project)).toMatch(/suite is red.*fails in test_mul/);
  expect(project.conversation().opening.text).toMatch(/fail already.*test_mul/);
});

test('a suite that is red when the tasks run out is repaired by a closing task', async () => {
  const project = shellCalculator({
    isRed: true,
    script: [replies(1, note), replies(2, addMul), replies(3, create('late.txt', ''))],
  });
  expect(statuses(await project.run())).toEqual(['completed', 'completed']);
  expect(project.commits()).toEqual(['Part 1', 'Make the test suite pass']);
  expect(project.conversation(2).opening.text).toMatch(/- test_mul\n.*calc\.mul is not a function/);

  project.write('plan.md', `${project.read('plan.md')}\n## Task 2: Later\n`);
  project.script(replies(2, create('late.txt', '')));
  expect((await project.resume()).tasks.map(({ id, status }) => `${id} ${status}`)).toEqual([
    '1 completed',
    '2 completed',
    'repair completed',
  ]);
});

test('a known failure does not make the suite red, and hides no other', async () => {
  const script = [replies({ task: 1, attempt: 1 }, breakAdd), replies({ task: 1, attempt: 2 }, note)];
  const project = shellCalculator({ isRed: true, script });
  expect((await project.run({ knownFailures: ['test_m*'] })).state).toBe('completed');
  expect([summaries(project), warnings(project)]).toEqual([['Failed – regression in test_add', 'Success'], '']);
});

test('a change of behaviour is committed and shown, and the run exits 3 until it is accepted', async () => {
  const project = shellCalculator({
    tasks: ['A.', 'B.'],
    script: [replies(1, [breakAdd, expectSix]), replies(2, addMul)],
  });
  const { code, stdout } = await project.command('run', '--model', project.model);
  expect([code, statuses(await project.status()), project.commits()]).toEqual([
    3,
    ['provisional', 'completed'],
    ['Part 1', 'Part 2'],
  ]);
  for (const text of [stdout, (await project.command('show', '1')).stdout]) expect(text).toContain(`-${TEST_ADD}`);
  expect((await project.command('resume')).code).toBe(3);
  await project.command('accept', '1');
  expect((await project.command('resume')).code).toBe(0);
});

test.each([
  ['by name', 'node --test', 'test_flaky'],
  ['by exit code', 'node --test >/dev/null', 'node --test'],
])('a flaky test is reported %s, and costs no attempt', async (_, command, name) => {
  const flaky = `${HEADER.join('\n')}\nconst fs = require('node:fs');
    test('test_flaky', () => { const runs = process.env.OUTSIDE + '/runs'; if (require('../calc.js').mul) { fs.appendFileSync(runs, '.'); assert.notEqual(fs.statSync(runs).size, 1); } });`;
  const project = calculator({ command, files: { 'test/flaky.test.js': flaky }, script: replies(1, addMul) });
  const { code, stdout } = await project.command('run', '--model', project.model);
  expect([code, stdout]).toEqual([0, expect.stringMatching(new RegExp(`${name}.* is flaky`))]);
  expect(project.read('.agentic/status.md')).toMatch(/completed \(1 attempt\).*flaky/);
});

test('further checks are part of the gate', async () => {
  const project = new Project({
    script: [
      ...replies({ task: 1, attempt: 1 }, create('x.txt', 'TODO')),
      ...replies({ task: 1, attempt: 2 }, create('x.txt', 'done')),
    ],
  });
  await project.run({ checks: ['! grep TODO *.txt'] });
  expect(summaries(project)).toEqual([expect.stringContaining('grep TODO'), 'Success']);
});

test('what the user breaks between two tasks is not held against the second', async () => {
  const project = new Project({ tasks: 2, script: [...writeParts(2), ...replies(3, remove('parts/mine.txt'))] });
  await project.run({ stopAt: (event) => event.status === 'completed' });
  project.write('parts/mine.txt', 'bad\n');
  project.commit('Mine');
  expect(attempts(await project.resume())).toEqual([1, 1, 1]);
});

test('in place, a kill while the tests are as they were loses nothing of the attempt', async () => {
  const stall = `${HEADER[0]}\ntest('stall', () => { if (require('../calc.js').mul && !require('node:fs').readFileSync('package.json', 'utf8').includes('--check') && !require('node:fs').existsSync(process.env.OUTSIDE + '/stalled')) { require('node:fs').writeFileSync(process.env.OUTSIDE + '/stalled', ''); for (;;); } });`;
  const calls = [
    addMul,
    append(TEST_MUL),
    newTests('new', TEST_MUL),
    patch(
      'package.json',
      '@@',
      '-  "name": "calc",',
      '+  "name": "sums",',
      '   "scripts": {',
      '-    "test": "node --test"',
      '+    "test": "node --check calc.js && node --test"',
    ),
  ];
  const project = calculator({
    command: 'npm test',
    files: { 'test/stall.test.js': stall },
    script: replies(1, calls),
  });
  const engine = project.start(['run', '--model', project.model, '--workspace', 'in-place']);
  await until(() => project.has('../stalled'));
  expect([
    project.has('test/new.test.js'),
    project.read(TESTS).includes('test_mul'),
    JSON.parse(project.read('package.json')),
  ]).toEqual([false, false, { name: 'sums', scripts: { test: 'node --test' } }]);
  await engine.kill();
  expect(attempts(await project.resume())).toEqual([1]);
  expect([project.filesOf(), project.changes()]).toEqual([['calc.js', 'package.json', TESTS, 'test/new.test.js'], []]);
});

test('a store that is rebuilt keeps a task waiting for a person', async () => {
  const project = shellCalculator({ script: replies(1, [breakAdd, expectSix]) });
  await project.run();
  for (const name of ['state.db', 'status.md']) rmSync(project.at(`.agentic/${name}`));
  expect((await project.resume()).reason.code).toBe('TESTS_CHANGED');
});
