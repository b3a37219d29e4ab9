// A run outlives its terminal, and its engine.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { supervise } from '../../../src/engine/lifecycle/supervise.ts';
import { layoutOf } from '../../../src/persistence/layout.ts';
import { BIN, isRunning, Project, until } from '../../support/project.ts';
import { writeParts } from '../../support/replies.ts';

/** The first task's gate says that it has begun, and waits while `hold` is there. */
const HOLDING = '[ -f parts/1.txt ] || exit 0; touch $OUTSIDE/testing; while [ -f $OUTSIDE/hold ]; do sleep 0.05; done';

function held() {
  const project = new Project({ tasks: 2, files: { 'test.sh': HOLDING }, script: writeParts(2) });
  project.write('../hold', '');
  return Object.assign(project, { release: () => rmSync(project.at('../hold')) });
}

async function detached(project, ...flags) {
  const { code, stdout } = await project.cli('run', '--model', project.model, '--detach', '--json', ...flags);
  const { pid } = JSON.parse(stdout);
  onTestFinished(() => isRunning(pid) && process.kill(pid));
  await until(() => project.has('../testing'));
  expect([code, (await project.status()).state]).toEqual([0, 'running']);
  return pid;
}

/** Has each engine leave its process id in `engines`. */
function noteEngines(project) {
  project.write(
    '../note.cjs',
    `if (['run', 'resume'].includes(process.argv[2]) && !process.argv.includes('--detach')) { require('fs').appendFileSync(process.env.OUTSIDE + '/engines', process.pid + '\\n'); }`,
  );
  project.env.NODE_OPTIONS = `--require ${project.at('../note.cjs')}`;
  return () => project.read('../engines').trim().split('\n').map(Number);
}

test('a detached run keeps its flags, is resumed when its engine is killed, and is watched to its end', async () => {
  const project = held();
  const engines = noteEngines(project);
  await detached(project, '--branch', 'night', '--only', '1', '--retry-models', `${project.model},${project.model}`);
  const second = await project.cli('resume', '--detach');
  expect([second.code, second.stderr]).toEqual([2, expect.stringContaining('already running')]);
  const watch = project.start(['watch']);
  await until(() => watch.output.stdout.includes('Watching'));

  process.kill(engines()[0], 'SIGKILL');
  await until(async () => {
    expect((await project.status()).state).toBe('running');
    return engines().length === 2;
  });
  project.release();
  const { code, stdout } = await watch.ended;
  expect([code, stdout]).toEqual([
    3,
    expect.stringMatching(
      /Task 1: completed[\s\S]*SELECTION_DONE.*branch night[\s\S]*killed by SIGKILL, and was resumed/,
    ),
  ]);
  expect([project.commits(), engines().length]).toEqual([['Write part 1'], 2]);
});

test.each(['supervisor', 'engine'])('a detached run stays stopped once its %s is asked to end', async (whom) => {
  const project = held();
  const engines = noteEngines(project);
  const pid = await detached(project);
  process.kill(whom === 'engine' ? engines()[0] : pid);
  await until(() => !isRunning(pid));
  expect([(await project.status()).state, engines().length]).toEqual(['interrupted', 1]);
});

test('an engine that keeps dying is given up on, and the user is told', async () => {
  const project = new Project({ script: writeParts(1) });
  await project.run({ notifyCommand: `cat > "${project.outside}/told"`, stopAt: ({ type }) => type === 'tool.used' });
  project.write('../dies.cjs', "require('fs').appendFileSync('../deaths', '.'); process.kill(process.pid, 'SIGKILL')");
  const { signal } = new AbortController();
  const code = await supervise(layoutOf(project.root), {
    program: project.at('../dies.cjs'),
    args: [],
    signal,
    delaysMs: [1, 1],
  });
  expect([code, project.read('../deaths'), JSON.parse(project.read('../told'))]).toMatchObject([
    1,
    '...',
    { state: 'interrupted', text: expect.stringContaining('resumed 2 times') },
  ]);
});

test.each([
  [['nope.md'], /nope\.md/],
  [['--stately'], /cannot go with --detach/],
])('a refusal of run --detach %s reaches the terminal', async (args, message) => {
  const project = new Project();
  expect(await project.cli('run', '--model', project.model, '--detach', ...args)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});

test.each([
  ['into a file', 'exec nohup "$@" 0> /dev/null > ../log 2>&1', 0],
  ['into a pipe', 'exec nohup "$@" 0> /dev/null', 0],
  ['but not without it', 'exec "$@" < /dev/null', 129],
])('a hang-up is ignored under nohup, %s', async (_, line, code) => {
  const project = held();
  const args = ['-c', line, 'sh', process.execPath, BIN, 'run', '--model', project.model, '--sandbox', 'off'];
  const engine = spawn('sh', args, { cwd: project.root, env: project.env });
  onTestFinished(() => void engine.kill('SIGKILL'));
  const ended = once(engine, 'exit');
  await until(() => project.has('../testing'));
  engine.kill('SIGHUP');
  project.release();
  expect((await ended)[0]).toBe(code);
});
