import { expect, test } from 'vitest';
import { mayBeSnapshotUpdate } from '../../../src/core/gate/file-kinds.ts';
import { mayChangeIn } from '../../../src/core/gate/permissions.ts';
import { unplanned } from '../../../src/core/plan/plan.ts';

const taskOf = (body, more) => unplanned({ number: 1, id: '1', title: 'A', kind: 'edit', body, ...more });
const freesTest = (...args) => mayChangeIn(...args)('test/add.test.js', 'test');

test.each([
  ['Tests may change: test/add.test.js', true],
  ['- **Tests may change:** `src/a.js`, `test/`', true],
  ['Tests may change: **/*.test.js', true],
  ['Tests may change: any.', true],
  ['Tests may change: test', true],
  ['Tests may change: a.test.js and test/add.test.js.', true],
  ['Tests may change: only the test of neg', false],
  ['Tests may change: none. Never touch test/add.test.js', false],
  ['Tests may change: all but `test/add.test.js`', false],
  ['Tests may change: `test/add.test.js`以外', false],
  ['Tests may change: all以外', false],
  ['Tests may change: ...', false],
  ['Tests may change: none', false],
  ['Tests may change: not at all .', false],
  ['Tests may change: test/other.test.js', false],
  ['Files: `test/add.test.js`', false],
  ['Delete the tests of negation from `test/add.test.js`.', false],
  ['Avoid removing tests from test/add.test.js.', false],
])('whether %j frees a test: %s', (text, isFreed) =>
  expect([freesTest(taskOf(text)), freesTest(taskOf(''), text)]).toEqual([isFreed, isFreed]),
);

test('"any" does not free what runs the tests', () =>
  expect(mayChangeIn(taskOf('Tests may change: any'))('package.json', 'definition')).toBe(false));

test.each([{ kind: 'repair' }, { isFollowUp: true, isUnapproved: true }])(
  'the field frees nothing in a task that no person wrote: %j',
  (more) => expect(freesTest(taskOf('Tests may change: any', more))).toBe(false),
);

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
])('whether updating snapshots may account for a change to %s', (_, path, old, now, mayBe) => {
  const [before, after] = [old, now].map((text) => ({ bytes: Buffer.from(text), mode: 0o644 }));
  expect(mayBeSnapshotUpdate({ path, before, after })).toBe(mayBe);
});
