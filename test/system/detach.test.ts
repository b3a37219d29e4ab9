// What ends a run that nobody attends, and what does not.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { detached, held, noteEngines } from '../support/detached.ts';
import { BIN, isRunning, until } from '../support/project.ts';

test.each(['supervisor', 'engine'])('a detached run stays stopped once its %s is asked to end', async (whom) => {
  const project = held();
  const engines = noteEngines(project);
  const pid = await detached(project);
  process.kill(whom === 'engine' ? engines()[0] : pid);
  await until(() => !isRunning(pid));
  expect([(await project.status()).state, engines().length]).toEqual(['interrupted', 1]);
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
