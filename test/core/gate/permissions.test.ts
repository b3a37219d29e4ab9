import { expect, test } from 'vitest';
import { TestEditPermissions } from '../../../src/core/gate/permissions.ts';
import { readPlan } from '../../../src/core/plan/read.ts';

const taskOf = (text) => readPlan(Buffer.from(text)).tasks[0];
const names = (body, hint = null) =>
  new TestEditPermissions(taskOf(`## Task 1: A\n\n${body}`), hint).names('test/add.test.js');

test.each([
  'Files: `src/a.js`, `test/add.test.js`',
  'Files: `test/`',
  'Files: `**/*.test.js`',
  '**Files:**\n- Modify: `src/a.js`\n- Test: `test/add.test.js`',
  'Round down in `src/a.js`, and update `test/add.test.js` to match.',
  'Change the rounding in src/a.js and add.test.js.',
  '`test/add.test.js` must be updated too.',
  'Fix the typo in test/add.test.js',
])('a test is named by: %s', (body) => expect(names(body)).toBe(true));

test.each([
  'Files: `src/`, `.`',
  'Test: `node --test test/add.test.js`',
  'Make `test/add.test.js` pass.',
  'Update `src/a.js` to make `test/add.test.js` pass.',
  'Change `src/add.js` so that `test/add.test.js` is green.',
  'The tests are in `test/add.test.js`.',
  'Fix the bug that test/add.test.js shows.',
  'Do not edit `test/add.test.js`.',
  'Update `other/test/add.test.js`.',
])('a test is not named by: %s', (body) => expect(names(body)).toBe(false));

const inline = (value, check = 'equal') =>
  `test('a', () => {\n  ${check}(a);\n  expect(a).toMatchInlineSnapshot(${value});\n});\n`;

test.each([
  ['a snapshot', 'src/__snapshots__/a.test.js.snap', 'old', 'new', true],
  ['a file snapshot', 'test/exports/a.yaml', 'old', 'new', true],
  ['a golden file', 'pkg/testdata/a.out', 'old', 'new', true],
  ['an inline snapshot', 'src/a.test.ts', inline('`\n  [1]\n`'), inline('`\n  [\\`2]\n  more\n`'), true],
  ['an inline snapshot, beside a new test', 'src/a.test.ts', inline("'1'"), `${inline('`2`')}test('b');\n`, true],
  ['an inline snapshot, beside a changed check', 'src/a.test.ts', inline('`1`'), inline('`2`', 'ok'), false],
  ['a test with an added line', 'src/a.test.ts', inline('`1`'), `return;\n${inline('`1`')}`, false],
  ["the tests' configuration", 'test/tsconfig.json', 'old', 'new', false],
  ['data of the product', 'src/a.json', 'old', 'new', false],
])('whether a task that updates snapshots may change %s', (_, path, old, now, isAsked) => {
  const [before, after] = [old, now].map((text) => ({ bytes: Buffer.from(text), mode: 0o644 }));
  const asks = (body) =>
    new TestEditPermissions(taskOf(`## Task 1: A\n\n${body}`), null).asksToUpdate({ path, before, after });
  expect(['Update the snapshots.', 'Run `pnpm test -u`.', 'Do not update the snapshots.', 'Do it.'].map(asks)).toEqual([
    isAsked,
    isAsked,
    false,
    false,
  ]);
});

test('a hint names files too', () => expect(names('Do it.', 'You may update add.test.js')).toBe(true));

test.each([
  ['## Task 1: Write the tests for mul\n\nThey will fail until the next task.', true],
  [
    '# Login\n\n## Phase 1: Tests\n\nWrite these first, and ensure they fail before implementation.\n\n- [ ] T001 Contract test for login in tests/a.py',
    true,
  ],
  ['[{ "title": "Add failing tests for mul", "passes": false }]', true],
  ['## Task 1: Write the tests for mul\n\nThey should fail at first. Then implement mul.', false],
  ['## Task 1: Add tests for parse\n\nIt should fail when the input is empty.', false],
  ['## Task 1: Implement mul\n\nIts tests fail until this is done.', false],
])('whether %j ends red: %s', (text, endsRed) => expect(taskOf(text).expectsFailure).toBe(endsRed));

const releases = (title, body) =>
  new TestEditPermissions(taskOf(`## Task 1: ${title}\n\n${body}`), null).releases('test/add.test.js', {
    before: "test('adds', add);\ntest('negates', neg);\n",
    after: "test('adds', add);\n",
  });

test.each([
  ['A', 'Delete the tests of negation from `test/add.test.js`.'],
  ['A', 'Remove `neg` and its tests.'],
  ['A', 'Rewrite test/add.test.js as a table.'],
  ['A', 'The flaky tests should be skipped.'],
  ['A', 'Migrate from jest to vitest.'],
  ['Remove the old `neg` function', ''],
  ['Remove dead code', 'Delete `neg` from `src/a.js`.'],
])('a test may go in "%s": %s', (title, body) => expect(releases(title, body)).toBe(true));

test.each([
  ['A', 'Convert strings to numbers in add, and add tests to test/add.test.js'],
  ['A', 'Replace the loop with a reduce and cover it with tests.'],
  ['A', 'Merge the two helpers, then run the tests.'],
  ['A', 'Add a test that the parser will drop blank lines.'],
  ['Remove duplication in add', 'Files: `src/a.js`, `test/add.test.js`'],
  ['Drop the function cache', ''],
  ['A', 'Tests may change: none'],
])('no test may go in "%s": %s', (title, body) => expect(releases(title, body)).toBe(false));

test.each(['none', 'no', 'None.', '`none`'])('"Tests may change: %s" does not allow skipped tests', (list) =>
  expect(new TestEditPermissions(taskOf(`## Task 1: A\n\nTests may change: ${list}`), null).asksForSkippedTests).toBe(
    false,
  ),
);

test.each([
  ['Do not change its name, as the tests import it.', true],
  ['Do not change its name because the tests import it.', true],
  ['Do not change the tests, as they are right.', false],
])('whether a listed test may change beside "%s": %s', (words, mayChange) =>
  expect(names(`Files: \`test/add.test.js\`\n\n${words}`)).toBe(mayChange),
);
