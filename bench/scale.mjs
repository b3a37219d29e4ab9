// Long plans: whether the last tasks are as quick as the first, and resuming as quick as in a short plan.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inScratch, median, medians, report, timeMs } from './measure.mjs';
import { BIN, isCompletion, makeProject, watch } from './project.mjs';

const COMPARED_TASKS = 200;
/** Left undone, so that there is something to resume. */
const SPARE_TASKS = 8;

const peakMegabytes = (pid) => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1000;

async function runMostOf(folder, tasks, flags) {
  const project = makeProject(folder, tasks);
  const times = [];
  let megabytes = 0;
  await watch(project, ['run', '--model', project.model, ...flags], (event, pid) => {
    if (!isCompletion(event) || times.push(event.atMs) < tasks - SPARE_TASKS) return false;
    megabytes = peakMegabytes(pid);
    return true;
  });
  return { project, times, megabytes };
}

const resumeMs = (project) => () => timeMs(() => watch(project, ['resume'], ({ type }) => type === 'run.resumed'));
const commandMs =
  ({ cwd, env }, ...args) =>
  () =>
    timeMs(() => execFileSync(process.execPath, args, { cwd, env }));

export async function scale() {
  for (const [tasks, flags] of [
    [1000, []],
    [10_000, ['--no-commit']],
  ]) {
    await inScratch(async (folder) => {
      const name = [`${tasks} tasks`, ...flags].join(' ');
      const [long, short] = [await runMostOf(folder, tasks, flags), await runMostOf(folder, 10, flags)];
      const gaps = long.times.slice(1).map((atMs, index) => atMs - long.times[index]);
      const [first, last] = [gaps.slice(0, COMPARED_TASKS), gaps.slice(-COMPARED_TASKS)].map(median);
      report(`${name}: the last tasks against the first`, last / first, { atMost: 1.3 }, `${last} and ${first} ms`);
      report(`${name}: peak memory`, long.megabytes, { atMost: 200, unit: ' MB' });
      const ms = await medians(5, { long: resumeMs(long.project), short: resumeMs(short.project) });
      report(
        `${name}: resuming, against 10 tasks`,
        ms.long / ms.short,
        { atMost: 2 },
        `${ms.long.toFixed()} and ${ms.short.toFixed()} ms`,
      );
    });
  }
}

/** Both runs are stopped after the same few tasks. */
export const ticking = () =>
  inScratch(async (folder) => {
    const taskMs =
      (...flags) =>
      async () => {
        const [project, times] = [makeProject(mkdtempSync(join(folder, 'run-')), 2000), []];
        await watch(
          project,
          ['run', '--model', project.model, ...flags],
          (event) => isCompletion(event) && times.push(event.atMs) > 40,
        );
        return median(times.slice(1).map((atMs, index) => atMs - times[index]));
      };
    const ms = await medians(3, { plain: taskMs(), ticked: taskMs('--tick') });
    report(
      'a task of 2000 with --tick, against one without',
      ms.ticked / ms.plain,
      { atMost: 1.3 },
      `${ms.ticked} and ${ms.plain} ms`,
    );
  });

export const status = () =>
  inScratch(async (folder) => {
    const { project } = await runMostOf(folder, 30, []);
    const ms = await medians(21, { node: commandMs(project, '-e', '0'), ours: commandMs(project, BIN, 'status') });
    report(
      'status: time against node -e 0',
      ms.ours / ms.node,
      { atMost: 3 },
      `${ms.ours.toFixed()} and ${ms.node.toFixed()} ms`,
    );
  });
