// Runs that are held in their first gate, and left to a supervisor.
import { rmSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { isRunning, Project, until } from './project.ts';
import { writeParts } from './replies.ts';

/** The first task's gate says that it has begun, and waits while `hold` is there. */
const HOLDING = '[ -f parts/1.txt ] || exit 0; touch $OUTSIDE/testing; while [ -f $OUTSIDE/hold ]; do sleep 0.05; done';

export function held() {
  const project = new Project({ tasks: 2, files: { 'test.sh': HOLDING }, script: writeParts(2) });
  project.write('../hold', '');
  return Object.assign(project, { release: () => rmSync(project.at('../hold')) });
}

export async function detached(project, ...flags) {
  const { code, stdout } = await project.cli('run', '--model', project.model, '--detach', '--json', ...flags);
  const { pid } = JSON.parse(stdout);
  onTestFinished(() => isRunning(pid) && process.kill(pid));
  await until(() => project.has('../testing'));
  expect([code, (await project.status()).state]).toEqual([0, 'running']);
  return pid;
}

/** Has each engine leave its process id in `engines`. */
export function noteEngines(project) {
  project.write(
    '../note.cjs',
    `if (['run', 'resume'].includes(process.argv[2]) && !process.argv.includes('--detach')) { require('fs').appendFileSync(process.env.OUTSIDE + '/engines', process.pid + '\\n'); }`,
  );
  project.env.NODE_OPTIONS = `--require ${project.at('../note.cjs')}`;
  return () => project.read('../engines').trim().split('\n').map(Number);
}
