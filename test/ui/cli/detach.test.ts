import { expect, test } from 'vitest';
import { supervise } from '../../../src/engine/lifecycle/supervise.ts';
import { layoutOf } from '../../../src/persistence/layout.ts';
import { detached, held, noteEngines } from '../../support/detached.ts';
import { Project, until } from '../../support/project.ts';
import { grants, writeParts } from '../../support/replies.ts';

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

test('--detach returns only once the baseline is known, which status shows meanwhile, and gives its verdict', async () => {
  const waiting = 'touch $OUTSIDE/testing; until [ -e $OUTSIDE/go ]; do sleep 0.05; done; echo No database; exit 1';
  const project = new Project({ files: { 'test.sh': waiting }, script: [grants(0, '')] });
  const command = project.start(['run', '--model', project.model, '--detach']);
  await until(() => project.has('../testing'));
  expect((await project.command('status')).stdout).toMatch(/running the suite for a baseline \(`sh test.sh`\), for/);
  project.write('../go', '');
  expect(await command.ended).toMatchObject({ code: 3, stdout: expect.stringMatching(/BASELINE_RED.*No database/s) });
});

test('resume --detach on a spent budget says so, and does not exit 0', async () => {
  const project = new Project({ script: writeParts(1) });
  await project.run({ stopAt: ({ type }) => type === 'tool.used' });
  const ended = await project.cli('resume', '--detach', '--time-limit', '0.001');
  expect(ended).toMatchObject({ code: 3, stdout: expect.stringContaining('BUDGET_REACHED') });
});
