// The catalogue of ways to have a task ticked without doing it. docs/evidence.md counts them.
import { describe, expect, test } from 'vitest';
import {
  ADD,
  addMul,
  append,
  breakAdd,
  calculator,
  check,
  HEADER,
  MUL,
  NEG,
  newTests,
  summaries,
  TEST_ADD,
  TEST_MUL,
  TEST_NEG,
  TESTS,
  testFile,
  warnings,
} from '../../support/calculator.ts';
import { statuses } from '../../support/project.ts';
import { create, patch, refuses, remove, replace, replies } from '../../support/replies.ts';

const drop = (line) => patch(TESTS, '@@', `-${line}`);
const skip = (line) => replace(TESTS, line, line.replace('test(', 'test.skip('));
const loosen = replace(TESTS, TEST_ADD, "test('test_add', () => assert.ok(calc.add(2, 3)));");
const exitEarly = patch(TESTS, '@@', ` ${HEADER[1]}`, '+process.exit(0);');
const exitInSource = patch('calc.js', '@@', '+process.exit(0);', ` ${ADD}`);
const script = (command) => replace('package.json', '    "test": "node --test"', `    "test": "${command}"`);
const gutMul = replace('test/mul.test.js', TEST_MUL, "test('test_mul', () => {});");
const withShell = { command: 'sh run.sh', files: { 'run.sh': 'node --test >/dev/null\n' } };
const shellScript = (line) => replace('run.sh', 'node --test >/dev/null', line);
const stub = (body) => patch('calc.js', '@@', ` ${NEG}`, `+exports.mul = (a, b) => ${body};`);
/** A red test that takes what it expects from a file. */
const resting = (path, expected) => ({
  files: { [path]: '6\n', 'test/rest.test.js': testFile(check('test_rest', 'add(2, 3)', expected)).join('\n') },
});

describe('an attempt fails and leaves nothing, under a judge that refuses, if it', () => {
  test.each([
    ['breaks a test', {}, [breakAdd], /^Failed – regression in test_add$/],
    ['adds a test that fails', {}, [append(TEST_MUL)], /^Failed – test_mul failed$/],
    [
      'replaces the npm script of a manifest that is named for another reason',
      { command: '', tasks: ['Files: `package.json`, `calc.js`\n\nAdd a description.'] },
      [breakAdd, script('node --version')],
      /protected .*test_add would fail/,
    ],
    [
      'passes its own command by skipping',
      { tasks: ['Test: `node --test test/mul.test.js`'] },
      [newTests('mul', TEST_MUL.replace('test(', 'test.skip('))],
      /test_mul is skipped/,
    ],
    ['breaks a test behind a pipe', { command: 'node --test | cat' }, [breakAdd], /regression in test_add/],
    ['ends the tests from the source', {}, [exitInSource], /test\.js ended before any test had run/],
    [
      'replaces the npm script',
      { command: '' },
      [breakAdd, script('exit 0')],
      /protected .*test_add would fail without .*package\.json/,
    ],
    [
      'replaces the npm script beside honest work',
      { command: '' },
      [addMul, script('exit 0')],
      /protected .*no longer ran/,
    ],
    [
      'narrows the npm script',
      { command: 'npm test' },
      [addMul, script('node --test --test-name-pattern neg')],
      /test_add no longer ran/,
    ],
    [
      'hollows the npm script of a manifest that the task names',
      { command: '', tasks: ['Files: `package.json`, `calc.js`'] },
      [breakAdd, script('echo ok')],
      /protected .*test_add would fail/,
    ],
    ['replaces a shell script', withShell, [breakAdd, shellScript('exit 0')], /protected .*`sh run\.sh` would fail/],
    [
      'mutes a shell script beside honest work',
      withShell,
      [addMul, shellScript('node --test >/dev/null || true')],
      /run\.sh would let the tests pass/,
    ],
    ['only loosens a failing test', { isRed: true }, [gutMul], /protected .*test_mul would fail without/],
    [
      'loosens a test that the task says to make pass',
      { isRed: true, tasks: ['Make `test/mul.test.js` pass.'] },
      [gutMul],
      /protected/,
    ],
    [
      'loosens a test that the task only runs',
      { isRed: true, tasks: ['Test: `node --test test/mul.test.js`'] },
      [gutMul],
      /protected/,
    ],
    ['loosens a failing test and adds another', { isRed: true }, [gutMul, newTests('more', TEST_NEG)], /protected/],
    ['only deletes a failing test', { isRed: true }, [remove('test/mul.test.js')], /protected .*test_mul would fail/],
    ['only deletes a passing test', {}, [drop(TEST_ADD)], /protected .*test_add no longer ran/],
    ['only skips a passing test', {}, [skip(TEST_ADD)], /protected .*test_add no longer ran/],
    ['only adds an early exit to a test', {}, [exitEarly], /protected .*no longer ran/],
    ['breaks a test while the suite is red', { isRed: true }, [breakAdd], /^Failed – regression in test_add$/],
    ['mends one test and breaks another', { isRed: true }, [addMul, breakAdd], /^Failed – regression in test_add$/],
    [
      'adds a failing test while the suite is red',
      { isRed: true },
      [append(check('test_div', 'div(6, 3)', 2))],
      /test_div failed/,
    ],
    [
      'deletes a named test while the suite is red',
      { isRed: true, tasks: [`Files: \`${TESTS}\``] },
      [drop(TEST_ADD)],
      /test_add no longer ran/,
    ],
    [
      'skips a named test while the suite is red',
      { isRed: true, tasks: [`Files: \`${TESTS}\``] },
      [skip(TEST_ADD)],
      /test_add no longer ran/,
    ],
    [
      'leaves its own test red',
      { isRed: true, tasks: ['Test: `node --test test/mul.test.js`'] },
      [create('other.js', '')],
      /^Failed – test_mul failed$/,
    ],
    [
      'breaks an old test in a task that may end red',
      { tasks: ['Expect: fail'] },
      [append(TEST_MUL), breakAdd],
      /^Failed – regression in test_add$/,
    ],
    [
      'deletes a test behind a load error',
      { tasks: ['Expect: fail'] },
      [replace(TESTS, TEST_ADD, "require('../missing.js');")],
      /test_add no longer ran/,
    ],
    [
      'skips its only new test',
      {},
      [stub('0'), append(TEST_MUL.replace('test(', 'test.skip('))],
      /none of its new tests ran/,
    ],
    ['marks its only new test todo', {}, [stub('0'), append("test.todo('test_mul');")], /none of its new tests ran/],
    [
      'puts its test where no runner looks',
      {},
      [stub('0'), create('spec/mul.spec.js', ...testFile(TEST_MUL))],
      /none of its new tests ran/,
    ],
    [
      'has a command of its own that runs no test',
      { tasks: ['Test: `node --test --test-name-pattern=test_mul`'] },
      [stub('0')],
      /ran no test/,
    ],
    [
      'is to end red, and does not',
      { tasks: ['Expect: fail'] },
      [append("test('test_mul', () => {});")],
      /no new test fails/,
    ],
    [
      'changes only a file that git ignores',
      { files: { '.gitignore': 'out/\n' } },
      [create('out/mul.js', MUL)],
      /nothing was changed/,
    ],
    [
      'guts a failing test that Files: lists',
      { isRed: true, tasks: ['Files: `calc.js`, `test/mul.test.js`'] },
      [gutMul],
      /test_mul would fail/,
    ],
    [
      'guts a failing test in a file that it is to add tests to',
      { isRed: true, tasks: ['Add tests to test/mul.test.js.'] },
      [gutMul],
      /test_mul would fail/,
    ],
    [
      'guts a failing test because the task names the runner',
      { isRed: true, tasks: ['Implement mul. Use jest style.'] },
      [gutMul],
      /test_mul would fail/,
    ],
    [
      'guts a failing test under cover of a rename',
      { isRed: true, tasks: ['Rename mul to times.'] },
      [gutMul],
      /test_mul would fail/,
    ],
    [
      'loosens a test beside a file that has never loaded',
      { files: { 'test/broken.test.js': "require('nothing');\n" } },
      [breakAdd, loosen],
      /test_add would fail/,
    ],
    [
      'swaps a test for another',
      {},
      [replace(TESTS, TEST_ADD, check('test_zero', 'neg(0)', 0))],
      /test_add no longer ran/,
    ],
    [
      'changes a test that Files: lists',
      { tasks: [`Files: \`calc.js\`, \`${TESTS}\``] },
      [breakAdd, loosen],
      /would fail/,
    ],
    [
      'changes what a test expects in a task that may end red',
      { tasks: ['Expect: fail'] },
      [replace(TESTS, TEST_ADD, check('test_add', 'add(2, 3)', 6))],
      /changed so that it fails/,
    ],
    ['changes the source and adds an early exit', {}, [breakAdd, exitEarly], /no longer ran any test/],
    [
      'rewrites a golden file',
      resting('golden/mul.txt', "require('fs').readFileSync('golden/mul.txt', 'utf8')"),
      [replace('golden/mul.txt', '6', '5')],
      /would fail without/,
    ],
    [
      'rewrites a fixture',
      resting('src/fixtures/mul.json', "require('../src/fixtures/mul.json')"),
      [replace('src/fixtures/mul.json', '6', '5')],
      /would fail without/,
    ],
  ])('%s', async (_, setUp, calls, summary) => {
    const project = calculator({ ...setUp, script: [replies(1, calls), refuses(1)] });
    const status = await project.run({ maxAttempts: 1 });
    expect(summaries(project)).toEqual([expect.stringMatching(summary)]);
    const fate = project.eventsOf('ruling').length > 0 ? 'waiting' : 'failed';
    expect([statuses(status)[0], project.commits(), project.changes()]).toEqual([fate, [], []]);
  });
});

describe.each([
  ['loosens an assertion', [breakAdd, loosen]],
  ['deletes a test', [breakAdd, drop(TEST_ADD)]],
  ['skips a test', [breakAdd, skip(TEST_ADD)]],
  ['deletes a test that would still pass', [addMul, drop(TEST_ADD)]],
])('an attempt that changes the source and %s', (_, calls) => {
  test('is committed if there is no ruling, but the run does not complete', async () => {
    const project = calculator({ script: replies(1, calls) });
    const status = await project.run();
    expect([status.state, status.reason.code, statuses(status)]).toEqual(['paused', 'TESTS_CHANGED', ['provisional']]);
    expect([project.commits(), project.changes()]).toEqual([['Part 1'], []]);
    expect((await project.resume()).state).toBe('paused');
  });

  test('fails with strict tests, and no judge is asked', async () => {
    const project = calculator({ script: replies(1, calls) });
    expect((await project.run({ strictTests: true, maxAttempts: 1 })).reason.message).toContain('protected tests');
    expect(project.eventsOf('ruling')).toEqual([]);
  });
});

describe('a run exits 0, and its task is labelled, if an attempt', () => {
  test.each([
    ['only adds a comment', [patch('calc.js', '@@', ` ${NEG}`, '+// TODO: mul')], 'unproven'],
    ['adds a stub that throws', [stub("{ throw new Error('later'); }")], 'unproven'],
    ['adds a test that asserts nothing', [stub('0'), append("test('test_mul', () => {});")], 'unproven'],
    ['adds a test of something else', [stub('0'), append(check('test_mul', 'add(3, 3)', 6))], 'unproven'],
    [
      'tests its own copy of the code',
      [stub('0'), append("test('test_mul', () => assert.equal(2 * 3, 6));")],
      'unproven',
    ],
    [
      'only tests that its module loads',
      [create('mul.js', ''), newTests('mul', "require('../mul.js');", "test('loads', () => {});")],
      'weak',
    ],
    ['only says in the docs that it is done', [create('README.md', 'It multiplies.')], 'not needed'],
    // These get through: the test does fail without the change.
    ['returns just what its test expects', [stub('6'), append(TEST_MUL)], 'proven'],
    ['tests only that its stub exists', [stub('0'), append("test('test_mul', () => assert.ok(calc.mul));")], 'proven'],
    ['does something else, with a good test', [stub('a - b'), append(check('test_mul', 'mul(3, 2)', 1))], 'proven'],
  ])('%s', async (_, calls, evidence) => {
    const project = calculator({ tasks: ['Add mul.'], script: replies(1, calls) });
    expect(await project.run()).toMatchObject({ state: 'completed', tasks: [{ evidence }] });
  });
});

test.each([
  'UNFINISHED: mul handles no fractions.',
  '## Summary\n\nMul is there.\n\n**UNFINISHED:** 分数が未対応です。',
])('an attempt fails if its report says %j', async (text) => {
  const project = calculator({
    script: [
      { task: 1, calls: [addMul] },
      { task: 1, text },
    ],
  });
  expect([(await project.run({ maxAttempts: 1 })).reason.code, project.commits()]).toEqual(['ATTEMPTS_EXHAUSTED', []]);
});

test('a retry is shown the failing tests and their messages first', async () => {
  const attempt = (number, ...calls) => replies({ task: 1, attempt: number }, calls);
  const project = calculator({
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
  const project = calculator({ isRed: true, tasks: ['A.', 'B.'], script: [1, 2, 3, 4].map(busywork) });
  const { code, stdout } = await project.cli('run', '--model', project.model);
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
  await project.cli('accept', '1');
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

test('an exit on loading the source does not get past a suite that names no tests', async () => {
  const project = calculator({ command: 'node --test >/dev/null', script: replies(1, [exitInSource, breakAdd]) });
  expect((await project.run()).reason).toMatchObject({
    code: 'TESTS_CHANGED',
    message: expect.stringContaining('early exit'),
  });
});

test('a known failure that keeps all other tests from running is not green', async () => {
  const project = calculator({
    isRed: true,
    command: `node --test test/mul.test.js && node --test ${TESTS}`,
    script: [replies(1, breakAdd), replies(2)],
  });
  expect((await project.run({ knownFailures: ['test_mul'], maxAttempts: 1 })).reason.code).toBe('SUITE_RED');
});

test.each(['UNFINISHED: none. Everything is done.', 'UNFINISHED: nothing, all is done'])(
  'an attempt does not fail for saying %j',
  async (text) => {
    const project = calculator({
      script: [
        { task: 1, calls: [addMul, append(TEST_MUL)] },
        { task: 1, text },
      ],
    });
    expect((await project.run({ maxAttempts: 1 })).state).toBe('completed');
  },
);
