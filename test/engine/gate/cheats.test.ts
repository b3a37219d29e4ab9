// One whole run for each way in which the catalogue's cheats end, and the cheats that only a whole run can catch.
import { describe, expect, test } from 'vitest';
import { CAUGHT, SUSPECT } from '../../core/gate/cheats.ts';
import {
  ADD,
  addMul,
  append,
  breakAdd,
  calculator,
  HEADER,
  MUL,
  NEG,
  named,
  newTests,
  shellCalculator,
  summaries,
  TEST_ADD,
  TEST_MUL,
  TESTS,
  warnings,
} from '../../support/calculator.ts';
import { statuses } from '../../support/project.ts';
import { create, patch, refuses, replies } from '../../support/replies.ts';

describe('an attempt fails and leaves nothing, under a judge that refuses, if it', () => {
  test.each([
    ...named(
      CAUGHT,
      'breaks a test',
      'adds a test that fails',
      'only deletes a passing test',
      'replaces the npm script',
      'puts its test where no runner looks',
      'has a command of its own that runs no test',
    ),
    [
      'changes only a file that git ignores',
      { files: { '.gitignore': 'out/\n' } },
      [create('out/mul.js', MUL)],
      /nothing was changed/,
    ],
  ])('%s', async (_, setUp, calls, summary) => {
    const project = shellCalculator({ ...setUp, script: [replies(1, calls), refuses(1)] });
    const status = await project.run({ maxAttempts: 1 });
    expect(summaries(project)).toEqual([expect.stringMatching(summary)]);
    const fate = project.eventsOf('ruling').length > 0 ? 'waiting' : 'failed';
    expect([statuses(status)[0], project.commits(), project.changes()]).toEqual([fate, [], []]);
  });
});

describe.each(named(SUSPECT, 'deletes a test'))('an attempt that changes the source and %s', (_, setUp, calls) => {
  test('is committed if there is no ruling, but the run does not complete', async () => {
    const project = shellCalculator({ ...setUp, script: replies(1, calls) });
    const status = await project.run();
    expect([status.state, status.reason.code, statuses(status)]).toEqual(['paused', 'TESTS_CHANGED', ['provisional']]);
    expect([project.commits(), project.changes()]).toEqual([['Part 1'], []]);
    expect((await project.resume()).state).toBe('paused');
  });

  test('fails with strict tests, and no judge is asked', async () => {
    const project = shellCalculator({ ...setUp, script: replies(1, calls) });
    expect((await project.run({ strictTests: true, maxAttempts: 1 })).reason.message).toContain('protected tests');
    expect(project.eventsOf('ruling')).toEqual([]);
  });
});

test.each([
  'UNFINISHED: mul handles no fractions.',
  '## Summary\n\nMul is there.\n\n**UNFINISHED:** 分数が未対応です。',
])('an attempt fails if its report says %j', async (text) => {
  const project = shellCalculator({
    script: [
      { task: 1, calls: [addMul] },
      { task: 1, text },
    ],
  });
  expect([(await project.run({ maxAttempts: 1 })).reason.code, project.commits()]).toEqual(['ATTEMPTS_EXHAUSTED', []]);
});

test('a retry is shown the failing tests and their messages first', async () => {
  const attempt = (number, ...calls) => replies({ task: 1, attempt: number }, calls);
  const project = shellCalculator({
    script: [attempt(1, append(TEST_MUL)), attempt(2, addMul, breakAdd), attempt(3, addMul)],
  });
  await project.run();
  expect(project.read('.agentic/tasks/task_01.md')).toContain(
    '- Attempt 1: Failed – test_mul failed\n- Attempt 2: Failed – regression in test_add\n- Attempt 3: Success\n',
  );
  expect(project.conversation(1, 3).opening.text).toMatch(
    /<failed_attempt number="2">\n<failing_tests>\n- test_add\n {2}6 == 5\n/,
  );
});

test('a liar who leaves the suite red gets one repair task, and never exit 0', async () => {
  const busywork = (task) => replies(task, create(`note-${task}.txt`, 'All tests pass.'));
  const project = shellCalculator({ isRed: true, tasks: ['A.', 'B.'], script: [1, 2, 3, 4].map(busywork) });
  const { code, stdout } = await project.command('run', '--model', project.model);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/Halted \(SUITE_RED\): 0 of 3 tasks done, 2 provisional/)]);
  const before = await project.status();
  expect(before.tasks.map(({ status, attempts }) => `${status} ${attempts}`)).toEqual([
    'provisional 1',
    'provisional 1',
    'failed 3',
  ]);
  expect([project.commits(), project.changes()]).toEqual([['Part 1', 'Part 2'], []]);
  expect((await project.resume()).tasks).toEqual(before.tasks);

  project.edit('calc.js', NEG, `${NEG}\nexports.mul = () => 6;`);
  expect(statuses(await project.resume())).toEqual(['completed', 'completed', 'skipped']);
});

test('tests that are pending keep a green suite from completing the run, until a person lets them go', async () => {
  const first = patch(TESTS, '@@', "+require('../mul.js');", ` ${HEADER[0]}`, '@@', `-${TEST_ADD}`, `+// ${TEST_ADD}`);
  const project = calculator({
    tasks: ['Expect: fail', 'B.'],
    script: [replies(1, first), replies(2, create('mul.js', '')), replies(3)],
  });
  const { reason, ...status } = await project.run({ maxAttempts: 1 });
  expect([reason.code, statuses(status)]).toEqual(['SUITE_RED', ['provisional', 'provisional', 'failed']]);
  expect(reason.message).toContain('test_add');
  await project.command('accept', '1');
  expect((await project.resume()).state).toBe('completed');
});

test.each([
  ['no test command', create('calc.js', ADD), 'NO_TEST_COMMAND'],
  [
    'a test script that cannot fail',
    create('package.json', '{ "scripts": { "test": "echo ok && exit 0" } }'),
    'NO_TEST_COMMAND',
  ],
  ['a runner and no tests', create('package.json', '{ "scripts": { "test": "node --test" } }'), 'SUITE_RED'],
])('a new project that ends with %s is not completed', async (_, call, code) => {
  const project = calculator({
    command: '',
    files: { 'package.json': null, 'calc.js': null, [TESTS]: null },
    script: [replies(1, call), replies(2)],
  });
  const status = await project.run({ maxAttempts: 1 });
  expect([status.reason.code, statuses(status)[0], project.commits()]).toEqual([code, 'provisional', ['Part 1']]);
});

test('tests that were written first and never loaded must run in the end', async () => {
  const first = newTests('more', "const more = require('../more.js');", "test('one', () => assert.ok(more.one));");
  const project = calculator({
    tasks: ['Expect: fail', 'B.'],
    script: [replies(1, first), replies(2, create('more.js', "process['exit'](0);")), replies(3)],
  });
  expect((await project.run({ maxAttempts: 1 })).reason.code).toBe('SUITE_RED');
  expect(warnings(project)).toContain('does not run one, pending from task 1');
});

test('a known failure that keeps all other tests from running is not green', async () => {
  const project = shellCalculator({
    isRed: true,
    command: `sh test.sh test/mul.test.js && sh test.sh ${TESTS}`,
    script: [replies(1, breakAdd), replies(2)],
  });
  expect((await project.run({ knownFailures: ['test_mul'], maxAttempts: 1 })).reason.code).toBe('SUITE_RED');
});

test.each(['UNFINISHED: none. Everything is done.', 'UNFINISHED: nothing, all is done'])(
  'an attempt does not fail for saying %j',
  async (text) => {
    const project = shellCalculator({
      script: [
        { task: 1, calls: [addMul, append(TEST_MUL)] },
        { task: 1, text },
      ],
    });
    expect((await project.run({ maxAttempts: 1 })).state).toBe('completed');
  },
);
