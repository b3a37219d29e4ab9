// A signal reaches the command while a process of the run is at work.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import { isAlive } from '../../src/workspace/exec/orphans.ts';
import { isRunning, Project, until } from '../support/project.ts';
import { create, replies } from '../support/replies.ts';

describe.each([
  ['the tests', (project, body) => project.write('test.sh', body)],
  [
    'a commit hook that has rewritten a file',
    (project, body) => project.hook('pre-commit', `echo tidy >> parts/1.txt; ${body}`),
  ],
])('during %s', (during, install) => {
  test.each([
    ['SIGINT', 130],
    ['SIGTERM', 143],
    ['SIGKILL', null],
  ])('%s ends every process, and resume asks for no reply again', async (signal, code) => {
    const project = new Project({ script: replies(1, create('parts/1.txt', 'good')) });
    install(
      project,
      '[ -e $OUTSIDE/pid ] || [ ! -e parts/1.txt ] || { sleep 600 & echo $! > $OUTSIDE/new; mv $OUTSIDE/new $OUTSIDE/pid; wait; }',
    );
    const engine = project.start(['run', '--model', project.model]);
    await until(() => project.has('../pid'));
    expect((await project.status()).state).toBe('running');
    await expect(project.resume()).rejects.toMatchObject({ code: 'RUN_IS_LIVE' });

    expect((await engine.kill(signal)).code).toBe(code);
    expect((await project.status()).state).toBe('interrupted');
    await until(() => !isRunning(project.read('../pid')));
    expect((await project.resume()).state).toBe('completed');
    expect([project.eventsOf('model.replied'), project.commits()]).toEqual([[], ['Write part 1']]);
    expect(project.read('parts/1.txt')).toBe(during === 'the tests' ? 'good\n' : 'good\ntidy\n');
  });
});

test('a resume does not wait for processes that have ended, but that nobody has reaped', async () => {
  const parent = spawn('sh', ['-c', 'setsid sleep 600 & echo $!; exec sleep 600']);
  onTestFinished(() => parent.kill());
  const group = Number(await once(parent.stdout, 'data'));
  await until(() => isAlive(group));
  process.kill(group);
  await until(() => !isAlive(group));
  expect(process.kill(-group, 0)).toBe(true);
});
