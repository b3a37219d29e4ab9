import { expect, test } from 'vitest';
import { calculator } from '../../support/calculator.ts';
import { Project } from '../../support/project.ts';
import { call, replies } from '../../support/replies.ts';

const CALLS = replies(1, call('read_file', { path: 'README.md' }));

/** A bubblewrap that fails as it does where user namespaces are forbidden. */
function withoutSandbox(project) {
  project.write('../bin/bwrap', '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied"; exit 1\n', 0o755);
  project.env.PATH = `${project.outside}/bin:${project.env.PATH}`;
  return project;
}

const doctor = (project) => ['doctor', '--json', '--model', project.model, '--sandbox', 'off'];

function findingsIn({ code, stdout }) {
  const lines = JSON.parse(stdout).checks.map(
    ({ name, status, message, remedy }) => `${name} ${status}: ${message} ${remedy ?? ''}`,
  );
  return { code, text: lines.join('\n') };
}

const findings = async (project, ...args) =>
  findingsIn(await withoutSandbox(project).command(...doctor(project), ...args));

test('doctor runs the tests, asks the model for a tool call, and leaves nothing behind', async () => {
  const project = calculator({ script: CALLS });
  const { code, text } = findingsIn(await withoutSandbox(project).cli(...doctor(project)));
  expect(text).toMatch(
    /^git ok.*\nsqlite ok.*\nsandbox warning.*switched off.*\ntests ok.*with 2 tests.*\nkey ok.*\nmodel ok.*tool call/,
  );
  expect([code, project.git('status', '--porcelain', '--ignored')]).toEqual([0, '']);
});

test.each([
  ['a red suite', { isRed: true }, [], 0, /tests warning.*test_mul.*knownFailures/],
  ['no test command', { command: '', files: { 'package.json': null } }, [], 0, /tests warning.*--test/],
  ['no repository', { git: false }, [], 0, /git warning.*git init/],
  ['a test command that is not there', {}, ['--test', 'no-such-runner'], 1, /tests problem.*127.*--test/],
  ['a plan that cannot be read', {}, ['missing.md'], 1, /tests problem.*missing\.md/],
  ['a sandbox that is asked for', {}, ['--sandbox', 'on'], 1, /sandbox problem/],
  ['a missing key', {}, ['--model', 'openai/x'], 1, /key problem.*OPENAI_API_KEY/],
  ['a model that calls no tool', { script: replies(1) }, [], 1, /model problem.*called no tool/],
])('doctor says how to mend %s', async (_, setUp, args, code, text) => {
  const project = calculator({ script: CALLS, ...setUp });
  project.env = { ...process.env };
  expect(await findings(project, ...args)).toEqual({ code, text: expect.stringMatching(text) });
});

/** Has the built command run `program` before its own code. */
function preloading(project, program) {
  project.write('../preload.cjs', program);
  project.env.NODE_OPTIONS = `--require ${project.outside}/preload.cjs`;
  return project;
}

test.each([
  ['was never built', 'Could not locate the bindings file. Tried: ...'],
  [
    'was built for another Node',
    'The module was compiled against a different Node.js version using NODE_MODULE_VERSION 1',
  ],
])('doctor and run say how to mend an SQLite that %s', async (_, message) => {
  const project = preloading(
    calculator({ script: CALLS }),
    `process.dlopen = () => { throw new Error('${message}'); };`,
  );
  expect(findingsIn(await withoutSandbox(project).cli(...doctor(project)))).toEqual({
    code: 1,
    text: expect.stringMatching(/^sqlite problem.*allow-scripts/),
  });
  expect(await project.cli('run', '--model', project.model)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^agentic-flow: SQLite is not built/),
  });
});

test('on Windows, any command says to use WSL', async () => {
  const project = preloading(new Project(), "Object.defineProperty(process, 'platform', { value: 'win32' });");
  expect(await project.cli('check')).toMatchObject({ code: 2, stderr: expect.stringContaining('Use WSL') });
});

test("doctor's tests do not run in the checkout", async () => {
  const project = new Project({ files: { '.gitignore': 'data\n', 'test.sh': 'rm data' }, script: CALLS });
  project.write('data', 'mine');
  expect([(await findings(project)).text, project.has('data')]).toEqual([expect.stringMatching(/tests ok/), true]);
});
