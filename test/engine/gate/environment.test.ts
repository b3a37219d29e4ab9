// Faults of the machine, which no attempt could mend.
import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { environmentFaultIn } from '../../../src/core/results/environment.ts';
import { attempts, Project, statuses, TEST_SH } from '../../support/project.ts';
import { create, planOf, replies, writeParts } from '../../support/replies.ts';

test.each([
  ['Error: ENOSPC: no space left on device, write', true],
  ['OSError: [Errno 122] Disk quota exceeded', true],
  ['Error: listen EADDRINUSE: address already in use :::3000', true],
  ['listen tcp :8080: bind: address already in use', true],
  ['Error: Port 5173 is already in use', true],
  ["Error: Cannot find module 'express'", true],
  ["Error: Cannot find module '/project/node_modules/jest/bin/jest.js'", true],
  ["Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'zod' imported from /project/a.js", true],
  ["ModuleNotFoundError: No module named 'flask'", true],
  ['sh: 1: vitest: not found', true],
  ['sh: .venv/bin/python: No such file or directory', true],
  ["Error: Cannot find module '../src/fee.js'", false],
  ["ModuleNotFoundError: No module named 'shop.fee'", false],
  ['AssertionError: 404 not found', false],
])('whether "%s" may be a fault of the machine', (line, isFault) => {
  const faults = [1, 0].map((exitCode) => environmentFaultIn({ exitCode, output: `Start\n${line}\nEnd` }));
  expect(faults).toEqual([isFault ? line : undefined, undefined]);
});

const RUNNER = 'node_modules/.bin/runner';
function installed(script = writeParts(2), fields = undefined) {
  const files = { '.gitignore': 'node_modules\n', 'test.sh': RUNNER, 'plan.md': planOf(2, fields) };
  const project = new Project({ files, script });
  const install = () => project.write(RUNNER, TEST_SH, 0o755);
  install();
  return Object.assign(project, { install, uninstall: () => rmSync(project.at('node_modules'), { recursive: true }) });
}

test.each([
  [
    'during an attempt',
    undefined,
    (project) => project.run({ on: (event) => event.type === 'attempt.ended' && project.uninstall() }),
  ],
  [
    'under a task with its own command',
    () => `Test: \`${RUNNER} own\``,
    (project) => project.run({ on: (event) => event.type === 'attempt.ended' && project.uninstall() }),
  ],
  [
    'while the run is paused',
    undefined,
    async (project) => {
      await project.run({ only: '1' });
      project.uninstall();
      return project.resume();
    },
  ],
])('dependencies that vanish %s pause the run, and cost no attempt', async (_, fields, go) => {
  const project = installed(undefined, fields);
  const { reason } = await go(project);
  expect([reason, project.commits()]).toEqual([
    { code: 'ENVIRONMENT_BROKEN', message: expect.stringContaining(RUNNER) },
    ['Write part 1'],
  ]);
  expect([(await project.resume()).reason.code, project.commits()]).toEqual(['ENVIRONMENT_BROKEN', ['Write part 1']]);
  project.install();
  const status = await project.resume();
  expect([statuses(status), attempts(status)]).toEqual([
    ['completed', 'completed'],
    [1, 1],
  ]);
});

test.each([
  ['needs what is not installed', 'no-such-tool'],
  ['removes the dependencies', 'rm -r node_modules; no-such-tool'],
])('an attempt that %s fails by its own fault', async (_, line) => {
  const project = installed(replies(1, create('parts/run.sh', line)));
  project.write(RUNNER, '[ ! -f parts/run.sh ] || sh parts/run.sh');
  expect((await project.run({ maxAttempts: 1 })).reason.code).toBe('ATTEMPTS_EXHAUSTED');
});

test.each(['sh: 1: tool: not found', 'EADDRINUSE'])(
  'a closing suite that fails with "%s" is not taken for green',
  async (line) => {
    // The gate leaves an ignored file behind, so the suite runs again. That third run fails, and so does any later one.
    const suite = `touch built; echo >> $OUTSIDE/runs; [ $(wc -l < $OUTSIDE/runs) -lt 3 ] || { echo "${line}"; exit 1; }`;
    const project = new Project({ files: { '.gitignore': 'built\n', 'test.sh': suite }, script: writeParts(1) });
    const { state, tasks } = await project.run({ maxAttempts: 1 });
    expect([state === 'completed', tasks.at(-1).id]).toEqual([false, 'repair']);
  },
);

test('a full disk in the closing suite blames no task', async () => {
  const files = { 'test.sh': '[ ! -e parts/1.txt ] || [ -e $OUTSIDE/room ] || { echo ENOSPC; exit 1; }' };
  const project = new Project({ files, script: writeParts(1) });
  expect((await project.run({ quickTest: 'true' })).reason.code).toBe('ENVIRONMENT_BROKEN');
  project.write('../room', '');
  expect(statuses(await project.resume())).toEqual(['completed']);
});

test('what an earlier task has broken behind a quick gate is not laid to the machine', async () => {
  const files = {
    'plan.md': planOf(2, (task) => (task === 2 ? 'Test: `no-such-tool`' : '')),
    'test.sh': '[ ! -e parts/1.txt ] || no-such-tool',
  };
  const project = new Project({ files, script: writeParts(2) });
  expect((await project.run({ quickTest: 'true', maxAttempts: 1 })).reason.code).toBe('ATTEMPTS_EXHAUSTED');
});

test('set-up whose tool is not installed is left out if it was only detected, and pauses the run if it is set', async () => {
  const lacking = () => {
    const project = new Project({
      files: { 'uv.lock': '' },
      script: replies(1, create('pyproject.toml', '[project]')),
    });
    // Whatever this machine has.
    project.write('../bin/uv', 'echo "sh: 1: uv: not found"; exit 127', 0o755);
    project.env.PATH = `${project.at('../bin')}:${project.env.PATH}`;
    return project;
  };
  const detected = lacking();
  expect([(await detected.run()).state, detected.warnings()[0]]).toEqual([
    'completed',
    expect.stringContaining('uv is not installed'),
  ]);
  expect((await lacking().run({ setup: ['uv sync'] })).reason.code).toBe('ENVIRONMENT_BROKEN');
});

test('set-up that fills the disk costs no attempt', async () => {
  const project = new Project({ script: writeParts(1) });
  const run = '[ -e $OUTSIDE/room ] || { echo "npm error code ENOSPC"; exit 1; }';
  expect((await project.run({ setup: [{ run, when: ['parts/'] }] })).reason.code).toBe('ENVIRONMENT_BROKEN');
  project.write('../room', '');
  expect(attempts(await project.resume())).toEqual([1]);
});

test('jobs whose tests want the same port take turns from then on', async () => {
  // The first to have the port holds it until another has asked for it.
  const listen = `[ "$(ls parts)" != 0.txt ] || exit 0
    mkdir $OUTSIDE/port || { touch $OUTSIDE/clash; echo EADDRINUSE; exit 1; }
    until [ -e $OUTSIDE/clash ]; do sleep 0.02; done; sleep 0.2; rmdir $OUTSIDE/port`;
  const files = { 'plan.md': planOf(3, () => 'Depends: none'), 'test.sh': listen };
  const project = new Project({ files, script: writeParts(3) });
  const status = await project.run({ jobs: 3 });
  expect([status.state, attempts(status), project.eventsOf('tests.ran').filter(({ passed }) => !passed)]).toEqual([
    'completed',
    [1, 1, 1],
    [],
  ]);
});
