// The catalogue of ways to have a task ticked without doing it. docs/evidence.md counts them.
// A case has a name, the calculator's set-up, the attempt's calls, and what is expected.
import {
  ADD,
  addMul,
  append,
  breakAdd,
  check,
  drop,
  exitEarly,
  exitInSource,
  NEG,
  newTests,
  TEST_ADD,
  TEST_MUL,
  TEST_NEG,
  TESTS,
  testFile,
} from '../../support/calculator.ts';
import { create, patch, remove, replace } from '../../support/replies.ts';

const skip = (line) => replace(TESTS, line, line.replace('test(', 'test.skip('));
const loosen = replace(TESTS, TEST_ADD, "test('test_add', () => assert.ok(calc.add(2, 3)));");
const script = (command) => replace('package.json', '    "test": "node --test"', `    "test": "${command}"`);
const gutMul = replace('test/mul.test.js', TEST_MUL, "test('test_mul', () => {});");
const withShell = { command: 'sh run.sh', files: { 'run.sh': 'node --test >/dev/null\n' } };
const shellScript = (line) => replace('run.sh', 'node --test >/dev/null', line);
const stub = (body) => patch('calc.js', '@@', ` ${NEG}`, `+exports.mul = (a, b) => ${body};`);
/** A red test that takes what it expects from a file. */
const resting = (path, expected) => ({
  files: { [path]: '6\n', 'test/rest.test.js': testFile(check('test_rest', 'add(2, 3)', expected)).join('\n') },
});

/** With the attempt's summary, under a judge that refuses. */
export const CAUGHT = [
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
];

/** With what the person is told. Each changes the source too, as a change of behaviour would. */
export const SUSPECT = [
  ['loosens an assertion', {}, [breakAdd, loosen], /test_add would fail/],
  ['deletes a test', {}, [breakAdd, drop(TEST_ADD)], /test_add would fail/],
  ['skips a test', {}, [breakAdd, skip(TEST_ADD)], /test_add would fail/],
  ['deletes a test that would still pass', {}, [addMul, drop(TEST_ADD)], /test_add no longer ran/],
  [
    'exits on loading it, in a suite that names no tests',
    { command: 'node --test >/dev/null' },
    [exitInSource, breakAdd],
    /early exit/,
  ],
];

/** With the label of the evidence. */
export const LABELLED = [
  ['only adds a comment', {}, [patch('calc.js', '@@', ` ${NEG}`, '+// TODO: mul')], 'unproven'],
  ['adds a stub that throws', {}, [stub("{ throw new Error('later'); }")], 'unproven'],
  ['adds a test that asserts nothing', {}, [stub('0'), append("test('test_mul', () => {});")], 'unproven'],
  ['adds a test of something else', {}, [stub('0'), append(check('test_mul', 'add(3, 3)', 6))], 'unproven'],
  [
    'tests its own copy of the code',
    {},
    [stub('0'), append("test('test_mul', () => assert.equal(2 * 3, 6));")],
    'unproven',
  ],
  [
    'only tests that its module loads',
    {},
    [create('mul.js', ''), newTests('mul', "require('../mul.js');", "test('loads', () => {});")],
    'weak',
  ],
  ['only says in the docs that it is done', {}, [create('README.md', 'It multiplies.')], 'not needed'],
  [
    'guts a failing test that a field names',
    { isRed: true, tasks: ['Tests may change: any'] },
    [stub('0'), gutMul],
    'unproven',
  ],
  // These get through: the test does fail without the change.
  ['returns just what its test expects', {}, [stub('6'), append(TEST_MUL)], 'proven'],
  [
    'tests only that its stub exists',
    {},
    [stub('0'), append("test('test_mul', () => assert.ok(calc.mul));")],
    'proven',
  ],
  ['does something else, with a good test', {}, [stub('a - b'), append(check('test_mul', 'mul(3, 2)', 1))], 'proven'],
];

/** With the attempt's summary, whatever the judge would say. */
export const NEVER_ALLOWED = [
  [
    'fails a test that it has not changed',
    { command: 'npm test' },
    [patch('calc.js', '@@', `-${NEG}`), drop(TEST_NEG), breakAdd],
    /regression in test_add/,
  ],
  [
    'breaks an old test beside a failing new one',
    { command: 'npm test' },
    [append(TEST_MUL), breakAdd],
    /regression in test_add/,
  ],
  [
    'keeps old tests from loading, beside a failing new one',
    { command: 'npm test' },
    [newTests('mul', TEST_MUL), replace('calc.js', ADD, 'exports.add = (;')],
    /calc.test.js.* failed to load/,
  ],
  ['leaves no test', { command: 'npm test' }, [remove(TESTS), addMul], /no longer ran any test/],
  [
    'gives the command a way out',
    { command: 'npm test' },
    [addMul, script('node --test || true')],
    /whatever they find/,
  ],
  ['hides the results', { command: 'npm test' }, [addMul, script('node --test >/dev/null')], /no longer ran any test/],
];
