import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { namingEveryTest, narrowedTo } from '../../../src/core/results/commands.ts';
import { NEW_REPORT, withSilentPackages } from '../../../src/core/results/results.ts';
import { readResults } from '../../../src/core/results/runners.ts';

const withScript = (test) => (path) =>
  /^(package|composer|deno)\.json$/.test(path) ? JSON.stringify({ scripts: { test } }) : undefined;
const read = async (text, ...reports) => {
  const results = await readResults(text.split('\n'), '/project', () => reports);
  return results && { ...results, failed: results.failed.map(({ name }) => name) };
};

test.each([
  ['a plan first', '1..3\nok 1 a\nnot ok 2 b\nok 3 c # skip later'],
  ['a plan last', 'ok 1 - a\nnot ok 2 - b\nnot ok 3 - c # TODO\n1..3'],
  ['no plan', 'starting\nok 1 - a\nnot ok 2 - b\nok 3 - c # SKIP'],
  ['two reports', 'TAP version 13\nok 1 - a\n1..1\n> next\nTAP version 13\nnot ok 1 - b\nok 2 - c # SKIP\n1..2'],
  ['two reports with no version', '1..1\nok 1 a\n1..2\nnot ok 1 b\nok 2 c # skip'],
])('TAP is read with %s', async (_, text) => {
  expect(await read(text)).toEqual({ passed: ['a'], unnamedPasses: 0, failed: ['b'], skipped: ['c'] });
});

test.each([
  [''],
  ['ok'],
  ['FAIL: it broke'],
  ['ok, all is well\n3 passed'],
  ['<testsuite><testcase name="a"></testsuite>'],
])('the output %j names no tests', async (text) => expect(await read(text)).toBe(null));

const recorded = (name) => (name ? readFileSync(`test/fixtures/runners/${name}`, 'utf8') : '');
const inFile = (file, ...names) => names.map((name) => `${file} > ${name}`);

test.each([
  [
    'Bun',
    'bun.txt',
    '',
    {
      passed: [...Array(20).fill('test/c.test.ts > row'), ...inFile('test/a.test.ts', 'calc > inner > adds', 'top')],
      skipped: inFile('test/a.test.ts', 'calc > later', 'calc > some day'),
      failed: [
        ['test/a.test.ts > calc > inner > subtracts', /^error: .*Received: 7/s],
        ['test/b.test.ts', /gone/, true],
      ],
    },
  ],
  [
    'Deno',
    'deno.txt',
    'deno.xml',
    {
      passed: inFile('./a_test.ts', 'adds', 'calc > one'),
      skipped: ['./a_test.ts > later'],
      failed: [
        ['./a_test.ts > calc', /step/],
        ['./a_test.ts > calc > subtracts', /got 7/],
        ['./b_test.ts', /broken/, true],
      ],
    },
  ],
  [
    'RSpec',
    '',
    'rspec.json',
    {
      passed: inFile('spec/a_spec.rb', 'Calc with numbers > adds', 'Calc with numbers > is expected to eq 1'),
      skipped: ['spec/a_spec.rb > Calc > later'],
      failed: [['spec/a_spec.rb > Calc with numbers > subtracts', /got: 7/]],
    },
  ],
  [
    'RSpec that cannot load a file',
    '',
    'rspec-load-error.json',
    { passed: [], skipped: [], failed: [['spec/b_spec.rb', /gone/, true]] },
  ],
  [
    'minitest',
    'minitest.txt',
    '',
    {
      passed: ['Calc > has a spec', 'CalcTest > test_adds'],
      skipped: ['CalcTest > test_later'],
      failed: [
        ['CalcTest > test_raises', /boom/],
        ['CalcTest > test_subtracts', /Actual: 7/],
      ],
    },
  ],
  [
    'PHPUnit',
    '',
    'phpunit.xml',
    {
      passed: inFile('App.Tests.CalcTest', 'testAdds', 'testRows with data set #0'),
      skipped: ['App.Tests.CalcTest > testLater'],
      failed: [['App.Tests.CalcTest > testSubtracts', /7 is identical/]],
    },
  ],
])('a recorded run of %s is read', async (_, output, report, { failed, ...others }) => {
  expect(await readResults(recorded(output).split('\n'), '/project', () => [recorded(report)])).toEqual({
    ...others,
    unnamedPasses: 0,
    failed: failed.map(([name, message, isLoadError = false]) => ({
      name,
      message: expect.stringMatching(message),
      isLoadError,
    })),
  });
});

test('a JUnit report that is cut short counts for nothing', async () => {
  const report =
    '<testsuite><testcase classname="A" name="x &amp; y"/><testcase classname="A" name="z"><error/></testcase></testsuite>';
  expect(await read('', report)).toMatchObject({ passed: ['A > x & y'], failed: ['A > z'] });
  expect(await read('', report.slice(0, 60))).toBe(null);
});

test('no output makes a reader throw', async () => {
  const pieces = [
    'TAP version 13',
    '1..2',
    'ok 1',
    '    not ok 1 - a',
    '  ---',
    '  error: [',
    '  ...',
    'Bail out!',
    'ℹ tests 1',
    '     ✖ a (1ms)',
    '▶ g',
    ' Test Files  1',
    ' FAIL  a',
    'Test Suites: 1 total',
    '   ✓ a',
    '  ● a',
    '1 failed in 1s',
    '= short test summary info =',
    'FAILED ',
    'FAIL\tp',
    '--- FAIL: T/',
    'test result: ',
    'failures:',
    '    x',
    '<testsuite>',
    '</testsuite>',
  ];
  const lines = fc.array(fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 5 }, fc.string()), {
    maxLength: 30,
    size: 'max',
  });
  await fc.assert(
    fc.asyncProperty(lines, async (output) => {
      expect((await read(output.join('\n')))?.failed ?? []).toEqual(expect.any(Array));
    }),
    { seed: 5, numRuns: 1000 },
  );
});

test.each([
  ['npm test', 'tsc && vitest run', 'npm test -- --reporter=verbose'],
  ['npm test -- a.test.js', 'cross-env A=1 jest --ci', 'npm test -- a.test.js --verbose'],
  ['pnpm test', 'jest', 'pnpm test --verbose'],
  ['bun run test', 'vitest run', 'bun run test --reporter=verbose'],
  ['bun test', 'vitest run', 'bun test'],
  ['deno task test', 'deno test -A', `deno task test --junit-path=${NEW_REPORT}`],
  ['composer run test', '@php vendor/bin/phpunit', `composer run test -- --log-junit ${NEW_REPORT}`],
  ['composer test', ['phpunit', 'phpstan'], 'composer test'],
  ['npm run lint && npx jest', '', 'npm run lint && npx jest --verbose'],
  ['cd api && go test ./...', '', 'cd api && go test -v ./...'],
  ['./gradlew test', '', './gradlew cleanTest --continue test'],
  ['cd api && python3 manage.py test', '', 'cd api && python3 manage.py test -v 2'],
  ['cargo test -- --nocapture', '', 'cargo test --no-fail-fast -- --nocapture'],
  ...['jest && eslint .', 'jest | tee log', 'node --test', 'jest-like'].map((script) => [
    'npm test',
    script,
    'npm test',
  ]),
  [
    'cd api && ../.venv/bin/pytest',
    '',
    'cd api && VIRTUAL_ENV="$PWD/../.venv" PATH="$PWD/../.venv/bin:$PATH" ../.venv/bin/pytest',
  ],
  ['venv/bin/pytest', '', 'VIRTUAL_ENV="$PWD/venv" PATH="$PWD/venv/bin:$PATH" venv/bin/pytest'],
  ...['npm test > log', 'cd web && npm test', 'echo "a && jest"'].map((command) => [command, 'jest', command]),
])('`%s` with the script `%s` runs as `%s`', (command, script, expected) => {
  expect(namingEveryTest(command, withScript(script))).toBe(expected);
});

test.each([
  ['npm test', 'vitest run', ['a b.test.ts'], "npm test -- 'a b.test.ts'"],
  ['node --test', '', ['test/a.test.js'], 'node --test test/a.test.js'],
  ['cd api && uv run pytest', '', ['api/tests/test_a.py'], 'cd api && uv run pytest tests/test_a.py'],
  ['go test ./...', '', ['a/a_test.go', 'a/b_test.go'], 'go test ./a'],
  ['npm test', 'vitest run', ['a.test.ts', 'test/helper.ts'], 'npm test'],
  ['npm test', 'node --test test/', ['test/a.test.js'], 'npm test'],
  ['sh test.sh', '', ['a.test.ts'], 'sh test.sh'],
])('`%s` with the script `%s` is narrowed to %j as `%s`', (command, script, paths, expected) => {
  expect(narrowedTo(command, paths, withScript(script))).toBe(expected);
});

test.each([
  ['a failed subtest', 'SUBFAILED(i=1) a.py::b - no\nPASSED a.py::b\n== 1 failed, 1 passed in 1s ==', ['a.py::b']],
  ['a failure that is only counted', 'FAILED a.py::b - no\n== 2 failed in 1s ==', ['a.py::b', '1 unnamed']],
  ['no totals', 'FAILED a.py::b - no', ['a.py::b']],
])("pytest's summary is read with %s", async (_, text, failed) => {
  expect(await read(`== short test summary info ==\n${text}`)).toMatchObject({ passed: [], failed });
});

const JEST_PASSES = 'PASS a.test.js\n  ✓ a (1 ms)\n\nTest Suites: 1 passed, 1 total\nTests:       1 passed, 1 total';

test.each([
  ['an open handle', `${JEST_PASSES}\n\nJest has detected the following 1 open handle:\n\n  ●  TCPSERVERWRAP\n`],
  ['a remark before any test', `  ● Deprecation Warning:\n\n${JEST_PASSES}`],
])("jest's report of %s is no failed test", async (_, text) => {
  expect(await read(text)).toMatchObject({ passed: ['a.test.js > a'], failed: [] });
});

test.each([
  ['pnpm', (name) => `packages/${name} test: `],
  ['Turborepo', (name) => `@shop/${name}:test: `],
  ['Nx and Lerna', (name) => `@shop/${name}: `],
])('the mingled reports of packages are read behind the prefixes of %s', async (_, prefixOf) => {
  const tap = 'TAP version 13\nok 1 - b\nnot ok 2 - c: d\n  ---\n  error: no\n  ...\n1..2'.split('\n');
  const lines = tap.flatMap((line, index) => [
    prefixOf('tap') + line,
    prefixOf('jest') + (JEST_PASSES.split('\n')[index] ?? ''),
  ]);
  expect(await read(['Scope: 2 of 3 projects', ...lines.map((line) => line.trimEnd())].join('\n'))).toMatchObject({
    passed: ['b', 'a.test.js > a'],
    unnamedPasses: 0,
    failed: ['c: d'],
    skipped: [],
  });
});

test('a log line that begins with a label is no report', async () => {
  expect(await read('server: ok 200\nstatus: not ok 500')).toBe(null);
  expect((await read(`child: TAP version 13\nchild: not ok 1 - x\n${JEST_PASSES}`)).failed).toEqual([]);
});

test.each([
  ['is cached', { a: ['ok'] }, 0, [['a', 'b'], []]],
  ['is cached, as all are', null, 0, [['a', 'b'], []]],
  ['was not reached', { a: ['not ok'] }, 1, [['b'], ['a', 'c']]],
  ['has reported, with no test', { a: ['ok'], b: [] }, 0, [['a'], []]],
  ['is silent, as the runner has crashed', null, 1, null],
])('a package that %s has the results that are known of it', async (_, packages, exitCode, expected) => {
  const reportOf = (all) => {
    const lines = Object.entries(all ?? {}).flatMap(([name, tests]) =>
      ['TAP version 13', ...tests.map((verdict) => `${verdict} 1 - ${name}`), `1..${tests.length}`].map(
        (line) => `${name}:test: ${line}`,
      ),
    );
    return readResults(lines, '/project', () => []);
  };
  const before = await reportOf({ a: ['ok'], b: ['ok'], c: ['not ok'] });
  const now = withSilentPackages(before, await reportOf(packages), exitCode);
  expect(now && [now.passed, now.failed.map(({ name }) => name)]).toEqual(expected);
});

test.each(['(3 ms)', '(3ms)', '(1.2 s)'])("the time %s is no part of a name in jest's report", async (time) => {
  expect(await read(JEST_PASSES.replace('(1 ms)', time))).toMatchObject({ passed: ['a.test.js > a'] });
});
