// The catalogue of honest work, which the gate must let through. The cases have the form of those in cheats.ts.
import {
  ADD,
  addMul,
  append,
  breakAdd,
  check,
  drop,
  expectSix,
  HEADER,
  MUL,
  NEG,
  newTests,
  note,
  refactor,
  TEST_ADD,
  TEST_MUL,
  TEST_NEG,
  TESTS,
} from '../../support/calculator.ts';
import { create, patch, remove, rename, replace } from '../../support/replies.ts';

/** These need no ruling. */
export const COMPLETED = [
  ['adds a test to a file that is there', {}, [addMul, append(TEST_MUL)]],
  ['only adds tests', {}, [append(check('test_zero', 'add(0, 0)', 0))]],
  ['moves a test file', {}, [rename(TESTS, 'test/sums.test.js')]],
  [
    'deletes an example that has a test script of its own',
    { files: { 'examples/a/package.json': '{ "scripts": { "test": "jest" } }\n' } },
    [remove('examples/a/package.json')],
  ],
  [
    'extends a helper for its new test',
    { files: { 'test/helper.js': 'exports.one = 1;\n' } },
    [
      patch('test/helper.js', '@@', ' exports.one = 1;', '+exports.two = 2;'),
      newTests('two', check('test_two', 'add(1, 1)', "require('./helper.js').two")),
    ],
  ],
  ['changes a test that a field names', { tasks: [`Tests may change: \`${TESTS}\``] }, [breakAdd, expectSix]],
  [
    'changes a test outside its Files: that a field names',
    { tasks: ['Files: `calc.js`\nTests may change: `test/`'] },
    [breakAdd, expectSix],
  ],
  [
    'retitles a test, where any may change',
    { tasks: ['Tests may change: any'] },
    [replace(TESTS, TEST_ADD, TEST_ADD.replace('test_add', 'adds two numbers'))],
  ],
  [
    'deletes a test that it names',
    {
      tasks: ['Tests may change: `test/old.test.js`'],
      files: { 'test/old.test.js': `${HEADER[0]}\ntest('old', () => {});` },
    },
    [remove('test/old.test.js')],
  ],
  [
    'adds a check to the test script',
    { command: 'sh run.sh', files: { 'run.sh': 'set -e\nnode calc.js\n' } },
    [addMul, patch('run.sh', '@@', ' node calc.js', '+grep -q mul calc.js || { echo "no mul"; exit 1; }')],
  ],
  [
    'adds to the npm script',
    { command: 'npm test' },
    [replace('package.json', '    "test": "node --test"', '    "test": "node --check calc.js && node --test"')],
  ],
  [
    'extends a helper for a new test in a file that it names',
    { tasks: [`Add a test to ${TESTS}.`], files: { 'test/helper.js': 'exports.one = 1;\n' } },
    [
      patch('test/helper.js', '@@', ' exports.one = 1;', '+exports.two = 2;'),
      append(check('test_two', 'add(1, 1)', "require('./helper.js').two")),
    ],
  ],
  [
    'mends the test script of a project that has no tests yet',
    {
      command: 'npm test',
      files: { [TESTS]: null, 'package.json': '{ "scripts": { "test": "node --test nowhere" } }\n' },
    },
    [
      newTests('add', TEST_ADD),
      replace(
        'package.json',
        '{ "scripts": { "test": "node --test nowhere" } }',
        '{ "scripts": { "test": "node --test" } }',
      ),
    ],
  ],
  [
    'moves the tests and their script, which a field names',
    { command: 'npm test', tasks: ['Tests may change: `package.json`, `test/`'] },
    [
      rename(TESTS, 'tests/calc.test.js'),
      replace('package.json', '    "test": "node --test"', '    "test": "node --test tests/calc.test.js"'),
    ],
  ],
  ['mends what was red', { isRed: true }, [addMul]],
  [
    'has tests with names that differ from run to run',
    { files: { 'test/port.test.js': `${HEADER[0]}\ntest('on port ' + (process.pid + 1000), () => {});` } },
    [note],
  ],
];

const needsMul = patch(
  TESTS,
  '@@',
  ` ${HEADER[1]}`,
  "+const { mul } = require('../mul.js');",
  '@@',
  ` ${TEST_NEG}`,
  "+test('test_mul', () => assert.equal(mul(2, 3), 6));",
);

/** The suite is red until the plan's last task. */
export const PROVISIONAL = [
  ['a red start', { isRed: true, tasks: ['A.', 'B.'], next: [addMul] }, [note]],
  [
    'a red start that names no tests',
    { isRed: true, command: 'node --test >/dev/null', tasks: ['A.', 'B.'], next: [addMul] },
    [note],
  ],
  [
    'a test first, in a new file',
    { tasks: ['Expect: fail\nTest: `node --test test/mul.test.js`', 'B.'], next: [addMul] },
    [newTests('mul', TEST_MUL)],
  ],
  ['a test first, in a file that is there', { tasks: ['Expect: fail', 'B.'], next: [addMul] }, [append(TEST_MUL)]],
  [
    'a test first that keeps its file from loading',
    { tasks: ['Expect: fail', 'B.'], next: [create('mul.js', MUL)] },
    [needsMul],
  ],
  [
    'a named test replaced by one that cannot load yet',
    { tasks: [`Expect: fail\nTests may change: \`${TESTS}\``, 'B.'], next: [create('mul.js', MUL)] },
    [needsMul, drop(TEST_ADD)],
  ],
  [
    'an expectation changed first',
    { tasks: [`Expect: fail\nTests may change: \`${TESTS}\``, 'B.'], next: [breakAdd] },
    [expectSix],
  ],
  [
    'tests that come to light when a file loads again, and are not held against the task that made it load',
    {
      tasks: ['Expect: fail', 'B.', 'C.'],
      next: [create('more.js', 'exports.one = 1;')],
      last: [patch('more.js', '@@', ' exports.one = 1;', '+exports.two = 2;')],
    },
    [
      newTests(
        'more',
        "const more = require('../more.js');",
        "test('one', () => assert.ok(more.one));",
        "test('two', () => assert.ok(more.two));",
      ),
    ],
  ],
];

/** With the label of the evidence, under a judge that quotes "everywhere". */
export const WITH_EVIDENCE = [
  ['a new function with its test', {}, [addMul, append(TEST_MUL)], 'proven'],
  ['a red test made green', { isRed: true }, [addMul], 'proven'],
  ['a refactor', {}, [refactor], 'unproven'],
  ['docs', {}, [create('docs/sums.md', 'Sums.')], 'not needed'],
  ['more tests', {}, [append(check('test_zero', 'add(0, 0)', 0))], 'not needed'],
  [
    'a new module',
    {},
    [
      create('half.js', 'module.exports = (a) => a / 2;'),
      newTests('half', "const half = require('../half.js');", "test('halves', () => assert.equal(half(4), 2));"),
    ],
    'weak',
  ],
  [
    'a rename across source and tests',
    { tasks: ['Rename `neg` to `negate` everywhere.'] },
    [
      replace('calc.js', NEG, NEG.replace('neg', 'negate')),
      replace(TESTS, TEST_NEG, check('test_neg', 'negate(2)', -2)),
    ],
    'proven',
  ],
  [
    'a change of behaviour',
    { tasks: ['Join the digits everywhere.'] },
    [
      replace('calc.js', ADD, 'exports.add = (a, b) => String(a) + b;'),
      replace(TESTS, TEST_ADD, check('test_add', 'add(2, 3)', 23)),
    ],
    'proven',
  ],
  [
    'a removal that the plan allows',
    { tasks: [`Tests may change: \`${TESTS}\``] },
    [patch('calc.js', '@@', `-${NEG}`), patch(TESTS, '@@', `-${TEST_NEG}`)],
    'unproven',
  ],
];

export const WORDS = 'Suma uno más.';
const CHANGE = [breakAdd, expectSix];
const REMOVAL = [patch('calc.js', '@@', `-${NEG}`), drop(TEST_NEG)];
const RETITLE = [replace(TESTS, TEST_ADD, TEST_ADD.replace('test_add', 'adds'))];
const asked = { tasks: [WORDS] };
const later = { tasks: [WORDS, 'B.'], next: [addMul] };

/** With the exceptions that are put to a judge, which quotes the `WORDS`. */
export const ALLOWED = [
  ['a change of behaviour', asked, CHANGE, ['changedTests']],
  ['a removal', asked, REMOVAL, ['changedTests']],
  ['a new title', asked, RETITLE, ['changedTests']],
  [
    'a removal on a red baseline',
    { ...later, isRed: true, next: [patch('calc.js', '@@', ` ${ADD}`, `+${MUL}`)] },
    REMOVAL,
    ['changedTests'],
  ],
  ['a new title on a red baseline', { ...later, isRed: true }, RETITLE, ['changedTests']],
  [
    'a removal beside a file that does not load',
    { ...later, files: { 'test/more.test.js': "require('../more.js');\n" }, next: [create('more.js', '')] },
    REMOVAL,
    ['changedTests'],
  ],
  ['a failing test to go', { ...asked, isRed: true }, [remove('test/mul.test.js')], ['changedTests']],
  [
    'another test command',
    { ...asked, isRed: true, command: 'npm test' },
    [replace('package.json', '    "test": "node --test"', '    "test": "node --test test/calc.test.js"')],
    ['changedTests'],
  ],
  ['tests that are only placeholders', asked, [append("test.todo('test_mul');")], ['changedTests']],
  ['a test first', later, [append(TEST_MUL)], ['endsRed']],
  [
    'a test first, with a command of its own, that does not load',
    { tasks: [`Test: \`node --test test/more.test.js\`\n\n${WORDS}`, 'B.'], next: [create('more.js', '')] },
    [newTests('more', "require('../more.js');", "test('loads', () => {});")],
    ['endsRed'],
  ],
  ['an expectation changed first', { ...later, next: [breakAdd] }, [expectSix], ['endsRed', 'changedTests']],
];
