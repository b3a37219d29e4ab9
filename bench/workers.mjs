// What a command costs on a Temporal worker, and what more workers save on tests that wait. Needs `temporal` on the PATH.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { devServerIn } from '../scripts/temporal-server.mjs';
import { inScratch, median, report, timeMs } from './measure.mjs';
import { BIN, independentTasks, makeProject, watch } from './project.mjs';

const COMMANDS = 30;

/** Starts a program, and gives it once it has printed `word`. */
function started(program, args, env, word) {
  const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'ignore'] });
  return new Promise((ready, failed) => {
    child.stdout.on('data', (chunk) => String(chunk).includes(word) && ready(child));
    child.on('error', failed).on('exit', () => failed(new Error(`${program} has ended`)));
  });
}

/** The time from one test run to the next, where a sub-agent asks for many in a row. */
async function commandMs(project, flags) {
  const calls = Array(COMMANDS).fill({ tool: 'run_tests', args: { command: 'true' } });
  writeFileSync(
    `${project.cwd}.json`,
    JSON.stringify([
      { task: 1, calls },
      { task: 1, calls: [{ tool: 'apply_patch', args: { path: 'count.txt', diff: '@@\n-0\n+1' } }] },
      { task: 1, text: 'Done.' },
    ]),
  );
  const times = [];
  await watch(
    project,
    ['run', '--model', project.model, ...flags],
    ({ type, atMs }) => void (type === 'tests.ran' && times.push(atMs)),
  );
  return median(times.slice(1, COMMANDS).map((atMs, index) => atMs - times[index]));
}

export default () =>
  inScratch(async (folder) => {
    const { address, args, sign } = await devServerIn(folder);
    const env = { PATH: process.env.PATH, HOME: folder };
    const [remote, temporal] = [join(folder, 'remote.git'), ['--temporal', address]];
    const flags = [...temporal, '--remote', remote];
    const fresh = (name) => mkdirSync(join(folder, name), { recursive: true });
    execFileSync('git', ['init', '-q', '--bare', remote], { env });
    const children = [await started('temporal', args, env, sign)];
    try {
      const planMs = {};
      for (const workers of [1, 2, 4]) {
        while (children.length <= workers)
          children.push(
            await started(
              process.execPath,
              [BIN, 'worker', ...temporal, '--repo', remote, '--sandbox', 'off'],
              env,
              'Ready',
            ),
          );
        if (workers === 1) {
          const here = await commandMs(makeProject(fresh('here'), 1), []);
          const there = await commandMs(makeProject(fresh('there'), 1), flags);
          report('A command that does nothing: on a worker, against here', there / here, {}, `${there} and ${here} ms`);
        }
        const project = independentTasks(fresh(`workers-${workers}`), { test: 'sleep 5', modelMs: 0 });
        planMs[workers] = await timeMs(() =>
          watch(project, ['run', '--model', project.model, '--jobs', '8', ...flags], () => false),
        );
        if (workers > 1)
          report(
            `12 tasks with tests of 5 s: how much sooner on ${workers} workers`,
            planMs[1] / planMs[workers],
            {},
            `${(planMs[1] / 1000).toFixed(1)} and ${(planMs[workers] / 1000).toFixed(1)} s`,
          );
      }
    } finally {
      await Promise.all(children.map((child) => child.kill('SIGKILL') && once(child, 'close')));
    }
  });
