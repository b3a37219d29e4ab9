// A real Temporal server on loopback, a git remote, and workers that are processes of the built command.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { devServerIn } from '../../scripts/temporal-server.mjs';
import { BIN, scratchFolder, until } from './project.ts';

function start(program, args, options) {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  const running = { output: '', ended: once(child, 'close') };
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (chunk) => {
      running.output += chunk;
    });
  running.kill = (signal = 'SIGKILL') => {
    child.kill(signal);
    return running.ended;
  };
  return running;
}

/** It is not started yet, and keeps its state in `folder` from one start to the next. */
export async function temporalServer(folder) {
  const { address, args, sign } = await devServerIn(folder);
  let running = null;
  return {
    address,
    async start() {
      running = start('temporal', args);
      await Promise.race([running.ended, until(() => running.output.includes(sign), 60_000)]);
    },
    kill: () => running?.kill(),
  };
}

/** Gives the project a remote that is empty, so that a worker has nothing but what a run sends it. */
export function addRemote(project) {
  const url = join(scratchFolder(), 'remote.git');
  execFileSync('git', ['init', '-q', '--bare', url]);
  project.git('remote', 'add', 'origin', url);
  return { url, refs: () => project.git('ls-remote', url) };
}

export function startWorker(name, flags, env = {}) {
  const folder = scratchFolder();
  const worker = start(process.execPath, [BIN, 'worker', '--name', name, '--dir', folder, ...flags], {
    cwd: folder,
    env: { ...process.env, ...env },
  });
  onTestFinished(() => worker.kill());
  return Object.assign(worker, { ready: () => until(() => worker.output.includes('Ready'), 60_000) });
}
