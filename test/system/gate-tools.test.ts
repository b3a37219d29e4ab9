// The gate in projects whose dependencies, builds and further suites need the real npm and Python.
import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import {
  addMul,
  append,
  breakAdd,
  calculator,
  check,
  manifest,
  newTests,
  TEST_ADD,
  TEST_MUL,
  TEST_NEG,
  TESTS,
  testFile,
  warnings,
} from '../support/calculator.ts';
import { attempts, statuses } from '../support/project.ts';
import { create, patch, replace, replies, runTests } from '../support/replies.ts';

describe('a new dependency from a local tarball', () => {
  const depend = patch(
    'package.json',
    '@@',
    '   "name": "calc",',
    '+  "dependencies": { "seven": "file:vendor/seven.tgz" },',
  );
  const use = newTests('seven', check('test_seven', 'add(3, 4)', "require('seven')"));

  function withTarball(options) {
    const lock = manifest({ name: 'calc', lockfileVersion: 3, requires: true, packages: { '': { name: 'calc' } } });
    const project = calculator({
      ...options,
      files: { '.gitignore': 'node_modules\n', 'package-lock.json': lock, 'vendor/.keep': '' },
    });
    project.write('../package/package.json', manifest({ name: 'seven', version: '1.0.0' }));
    project.write('../package/index.js', 'module.exports = 7;');
    execFileSync('tar', ['czf', project.at('vendor/seven.tgz'), 'package'], { cwd: project.outside });
    project.commit('Vendor');
    project.env.npm_config_offline = 'true';
    return project;
  }

  test.each([
    ['before the gate', 'A.', [depend, use]],
    ["before the sub-agent's tests", 'A.', [depend, use, runTests('node --test')]],
    [
      'by a command that the plan names',
      'Run `npm install ./vendor/seven.tgz`.',
      [use, runTests('npm install ./vendor/seven.tgz')],
    ],
  ])('is installed %s, and committed with its lock file', async (_, body, calls) => {
    const project = withTarball({ tasks: [body], script: replies(1, calls) });
    expect((await project.run({ maxAttempts: 1 })).reason).toBe(null);
    expect([project.filesOf(), project.changes(), warnings(project)]).toEqual([
      ['package-lock.json', 'package.json', 'test/seven.test.js'],
      [],
      expect.stringMatching(/^Files that git ignores .* Run `npm install.*there\.$/),
    ]);
    expect(project.results().join('\n')).not.toMatch(/failed|Refused/);
  });

  test.each([
    ['auto', 1],
    ['in-place', 2],
  ])('goes again with an attempt that fails, with the workspace %s', async (workspace, runs) => {
    const project = withTarball({ script: replies(1, [depend, breakAdd]) });
    await project.run({ workspace, maxAttempts: 1 });
    expect([project.changes(), project.has('node_modules/seven'), project.eventsOf('setup.ran').length]).toEqual([
      [],
      false,
      runs,
    ]);
  });

  test("waits for a lock file that holds the user's changes", async () => {
    const project = withTarball({ script: replies(1, [depend, use]) });
    project.edit('package-lock.json', 'true', 'false');
    expect((await project.run()).reason).toMatchObject({
      code: 'USER_CHANGES',
      message: expect.stringContaining('package-lock.json'),
    });
    project.git('checkout', 'package-lock.json');
    expect(attempts(await project.resume())).toEqual([1]);
  });

  test('is not looked for when only the name has changed', async () => {
    const project = withTarball({
      script: replies(1, [addMul, replace('package.json', '  "name": "calc",', '  "name": "sums",')]),
    });
    await project.run();
    expect([project.eventsOf('setup.ran'), project.filesOf()]).toEqual([[], ['calc.js', 'package.json']]);
  });
});

describe.each([
  ['detected', null],
  ['stated', 'npm test'],
])('tests that load built output, with a %s command,', (_, command) => {
  const building = (...calls) =>
    calculator({
      command,
      script: replies(1, calls),
      files: {
        '.gitignore': 'dist\n',
        'package.json': manifest({ scripts: { build: 'mkdir -p dist && cp calc.js dist', test: 'node --test' } }),
        [TESTS]: `${testFile(TEST_ADD, TEST_NEG).join('\n').replace('../calc', '../dist/calc')}\n`,
      },
    });

  test('prove honest work', async () => {
    const status = await building(addMul, append(TEST_MUL)).run({ maxAttempts: 1 });
    expect([status.state, status.tasks.map(({ evidence }) => evidence)]).toEqual(['completed', ['proven']]);
  });

  test('fail a change that breaks them, although the last build passes', async () => {
    expect(statuses(await building(breakAdd).run({ maxAttempts: 1 }))).toEqual(['failed']);
  });
});

describe.each(['api/', ''])('a further suite in "./%s" whose runner is not installed', (folder) => {
  function withoutPytest(...calls) {
    const project = calculator({
      command: null,
      script: replies(1, [addMul, append(TEST_MUL), ...calls]),
      files: { [`${folder}pytest.ini`]: '', [`${folder}test_a.py`]: '', '.gitignore': '.venv\n' },
    });
    execFileSync('python3', ['-m', 'venv', '--without-pip', '.venv'], { cwd: project.root });
    return project;
  }

  test('is left out', async () => {
    const project = withoutPytest();
    expect(statuses(await project.run({ maxAttempts: 1 }))).toEqual(['completed']);
    expect(warnings(project)).toContain('tasks need only make it no worse');
  });

  test('keeps a task that edits its code from being completed', async () => {
    const status = await withoutPytest(create(`${folder}shop.py`, 'PRICE = 2')).run({ maxAttempts: 1 });
    expect(statuses(status)[0]).toBe('provisional');
    expect(status.state).not.toBe('completed');
  });
});
