// A project with 60,000 files and 500 MB of dependencies, against one `cp -a` of them.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { inScratch, median, report, timeMs } from './measure.mjs';
import { independentTasks, isCompletion, watch } from './project.mjs';

const ROUNDS = 3;
const range = (count) => Array.from({ length: count }, (_, index) => index);
const seconds = (ms) => `${(ms / 1000).toFixed(2)} s`;

/** Each round starts on a disk with nothing left to write. */
const settle = () => execFileSync('sync');

const diskKib = (folder) => Number.parseInt(execFileSync('du', ['-sk', folder]), 10);

function install(folder) {
  const text = 'x'.repeat(8192);
  for (const name of range(2000))
    for (const part of ['src', 'lib', 'types']) {
      fs.mkdirSync(join(folder, `package-${name}`, part), { recursive: true });
      for (const file of range(10)) fs.writeFileSync(join(folder, `package-${name}`, part, `${file}.js`), text);
    }
}

/** How long it takes the command to bring the event that `isAwaited` accepts, and how long to end after `signal` then. */
async function until(project, args, isAwaited, signal) {
  const startedMs = performance.now();
  let seenMs;
  await watch(project, args, (event, pid) => {
    if (seenMs || !isAwaited(event)) return;
    seenMs = performance.now();
    process.kill(pid, signal);
  });
  return { ms: seenMs - startedMs, endMs: performance.now() - seenMs };
}

const isTest = ({ type }) => type === 'tests.ran' || type === 'suite.ran';

async function round(folder, modules, { sandbox, jobs }) {
  const project = { ...independentTasks(folder, { test: 'true', modelMs: 0 }), sandbox };
  fs.writeFileSync(join(project.cwd, '.git/info/exclude'), 'node_modules\n');
  fs.renameSync(modules, join(project.cwd, 'node_modules'));
  settle();
  const copyMs = await timeMs(() =>
    execFileSync('cp', ['-a', join(project.cwd, 'node_modules'), join(folder, 'copy')]),
  );
  settle();

  const tasks = new Set();
  const hasAllAsked = ({ type, task }) => type === 'model.replied' && tasks.add(task).size === jobs;
  const start = await until(
    project,
    ['run', '--model', project.model, '--jobs', `${jobs}`, '--only', `1-${jobs}`],
    hasAllAsked,
    'SIGINT',
  );
  const disk = diskKib(join(folder, '.local/state')) / diskKib(join(folder, 'copy'));
  settle();
  const afterInterrupt = await until(project, ['resume', '--only', '1-12'], isTest, 'SIGKILL');
  const afterKill = await until(project, ['resume', '--only', '1-12'], isTest, 'SIGKILL');
  const times = [];
  await watch(project, ['resume', '--jobs', '1'], (event) => isCompletion(event) && times.push(event.atMs) > 6);
  fs.renameSync(join(project.cwd, 'node_modules'), modules);
  return {
    copyMs,
    disk,
    start: start.ms / copyMs,
    exitMs: start.endMs,
    afterInterrupt: afterInterrupt.ms / copyMs,
    afterKill: afterKill.ms / copyMs,
    taskMs: median(times.slice(-3).map((atMs, index) => atMs - times.at(index - 4))),
  };
}

export default function large() {
  return inScratch(async (top) => {
    const modules = join(top, 'node_modules');
    install(modules);
    for (const [name, setup] of Object.entries({
      '4 jobs in the sandbox': { sandbox: 'auto', jobs: 4 },
      '1 job in the sandbox': { sandbox: 'auto', jobs: 1 },
      '4 jobs, no sandbox': { sandbox: 'off', jobs: 4 },
    })) {
      const rounds = [];
      // Nothing is deleted until the end, as a file system is slow to reuse what has just been freed.
      for (const _ of range(ROUNDS)) rounds.push(await round(fs.mkdtempSync(join(top, 'round-')), modules, setup));
      const of = (figure) => median(rounds.map((one) => one[figure]));
      // Without overlays or clones, each job has to make a copy.
      const shared = (atMost) => (setup.sandbox === 'off' ? {} : { atMost });
      report(`${name}: the first requests, against cp -a`, of('start'), shared(1.5), `cp -a: ${seconds(of('copyMs'))}`);
      report(`${name}: disk, against the folder`, of('disk'), shared(1.3));
      report(`${name}: resume after Ctrl-C, against cp -a`, of('afterInterrupt'), { atMost: 0.3 });
      report(`${name}: resume after a kill, against cp -a`, of('afterKill'), { atMost: 0.3 });
      report(`${name}: Ctrl-C to exit`, of('exitMs') / 1000, { atMost: 2, unit: ' s' });
      report(`${name}: a later task`, of('taskMs') / 1000, { atMost: 1, unit: ' s' });
    }
  });
}
