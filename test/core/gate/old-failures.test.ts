import { expect, test } from 'vitest';
import { failsAsBefore, oldFailuresOf, outsideOf, stillOld, verdictOn } from '../../../src/core/gate/old-failures.ts';
import { unplanned } from '../../../src/core/plan/plan.ts';
import { mayStopAtFailure } from '../../../src/core/results/commands.ts';

const failure = (name) => ({ name: name.replace('!', ''), message: '', isLoadError: name.startsWith('!') });
/** A name with `!` before it has failed to load. */
const ran = (passes, ...failed) => ({
  exitCode: failed.length > 0 ? 1 : 0,
  results: { passed: [], unnamedPasses: passes, skipped: [], failed: failed.map(failure) },
});
const nameless = (exitCode) => ({ exitCode, results: null });

const FILES = Object.entries({
  'test/fee.test.js': "describe('fees', () => it('rounds', f))",
  'test/tax.test.js': "describe('taxes', () => it('rounds', f))",
  'packages/ui/src/menu.test.tsx': "test('opens', f)",
  'tests/test_api.py': 'def test_get(kind): pass',
  'net/dial_test.go': 'func TestDial(t *testing.T) {}',
}).map(([path, text]) => ({ path, text }));
const oldIn = ({ results }) => oldFailuresOf(results?.failed ?? [], FILES);

test.each([
  ['fees > rounds', ['test/fee.test.js']],
  ['rounds', ['test/fee.test.js', 'test/tax.test.js']],
  ['src/menu.test.tsx > opens', ['packages/ui/src/menu.test.tsx']],
  ['tests/test_api.py::test_get[json]', ['tests/test_api.py']],
  ['ApiTest > test_get (kind=1)', ['tests/test_api.py']],
  ['example.org/m/net > TestDial > no_route', ['net/dial_test.go']],
  ['!test/tax.test.js', ['test/tax.test.js']],
  ['!TestDial', []],
  ['made up at run time', []],
])('%s is looked for in %j', (name, files) => {
  expect(oldIn(ran(0, name)).tests[0].files).toEqual(files);
});

test.each([
  ['its path', { body: 'See `test/fee.test.js`.' }, 0],
  ['its name', { title: 'Tidy fee.test.js' }, 0],
  ['its Files:', { files: ['test/fee.test.js'] }, 0],
  ['its Test:', { tests: ['node --test test/fee.test.js'] }, 0],
  ['another file', { body: 'See `test/coffee.test.js`.' }, 1],
  ['only its folder', { files: ['test/'] }, 1],
])('of a file that a task names by %s, so many old failures are left to excuse', (_, fields, left) => {
  const task = { ...unplanned({ number: 1, id: '1', title: 'Do it', body: '', kind: 'edit' }), ...fields };
  expect(outsideOf([task], oldIn(ran(9, 'fees > rounds')))).toHaveLength(left);
});

test.each([
  ['a tenth of the tests', ran(9, 'rounds'), 'known'],
  ['more than a tenth', ran(8, 'rounds'), 'tooRed'],
  ['a test file that does not load', ran(99, '!test/tax.test.js'), 'known'],
  ['a package that does not load', ran(99, '!example.org/m/net'), 'tooRed'],
  ['failures that are only counted', ran(99, '3 unnamed'), 'tooRed'],
  ['an exit code', nameless(1), 'tooRed'],
])('in a suite, %s is %s', (_, result, verdict) => {
  const { tests } = oldIn(result);
  expect([false, true].map((isCheck) => verdictOn(tests, result, { isCheck, mayStop: false }))).toEqual([
    verdict,
    verdict === 'known' ? verdict : 'leftOut',
  ]);
});

test.each([
  ['still fails', ran(9, 'rounds', 'opens'), ['rounds', 'opens']],
  ['has passed', ran(9, 'opens'), ['opens']],
  ['may not have run', ran(9, '!test/fee.test.js'), ['rounds', 'opens']],
  ['has passed, as all have', ran(11), undefined],
])('an old failure that %s', (_, now, names) => {
  expect(stillOld(oldIn(ran(9, 'rounds', 'opens')), now)?.tests.map(({ name }) => name)).toEqual(names);
});

test.each([
  [ran(1, 'a', 'b'), ran(2, 'a'), true],
  [ran(1, 'a'), ran(1, 'a', 'b'), false],
  [ran(1, 'a'), ran(1, 'a', 'a'), false],
  [ran(1, 'a'), nameless(1), false],
  [nameless(1), nameless(1), true],
  [nameless(1), nameless(2), false],
  [nameless(0), nameless(1), false],
  [undefined, nameless(1), false],
])('a failure is new unless the baseline had it (%#)', (before, now, isOld) => {
  expect(failsAsBefore(before, now)).toBe(isOld);
});

const scripts = (all) => ({ 'package.json': JSON.stringify({ scripts: all }) });

test.each([
  ['node --test', {}, false],
  ['cd api && .venv/bin/python -m pytest', {}, false],
  ['cmake -S . -B build && cmake --build build && ctest --test-dir build', {}, false],
  ['npm test', scripts({ pretest: 'tsc', test: 'eslint . && vitest run' }), false],
  ['npm test', scripts({ test: 'ava' }), false],
  ['sh test.sh', { 'test.sh': 'set -e\necho Testing\ngo vet ./...\ngo test ./... | tee log' }, false],
  ['npm test', scripts({ test: 'jest && tsc' }), true],
  ['npm test', scripts({ test: 'xo && ava && tsd' }), true],
  ['npm test', scripts({ test: 'jest', posttest: 'eslint .' }), true],
  [
    'npm test',
    scripts({ test: 'npm run test:unit && npm run test:api', 'test:unit': 'jest a', 'test:api': 'jest b' }),
    true,
  ],
  ['sh test.sh', { 'test.sh': 'set -e\nsh unit.sh\nsh api.sh' }, true],
  ['python3 -m pytest -x', {}, true],
  ['npm test', scripts({ test: 'mocha --bail' }), true],
  ['npx jest', { 'jest.config.js': 'module.exports = { bail: 1 };' }, true],
  ['pnpm test', scripts({ test: 'pnpm -r test' }), true],
  ['make test', {}, true],
])('whether %s, with %j, may stop at a failure', (command, files, mayStop) => {
  expect(mayStopAtFailure(command, '', (path) => files[path])).toBe(mayStop);
});
