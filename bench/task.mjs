// A whole task with an instant model, against the three commands that any runner would have to start for it.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inScratch, medians, report, timeMs } from './measure.mjs';
import { isCompletion, makeProject, watch } from './project.mjs';

const TASKS = 60;

async function bare(folder) {
  const { cwd, env } = makeProject(folder, 0);
  const ms = await timeMs(() => {
    for (let task = 1; task <= TASKS; task++) {
      writeFileSync(join(cwd, 'count.txt'), `${task}\n`);
      execFileSync('sh', ['-c', 'true'], { cwd, env });
      execFileSync('git', ['add', 'count.txt'], { cwd, env });
      execFileSync('git', ['commit', '-qm', 'Count'], { cwd, env });
    }
  });
  return ms / TASKS;
}

async function ours(folder) {
  const project = makeProject(folder, TASKS + 1);
  const times = [];
  await watch(
    project,
    ['run', '--model', project.model],
    (event) => void (isCompletion(event) && times.push(event.atMs)),
  );
  return (times.at(-1) - times[0]) / TASKS;
}

export default async function task() {
  const ms = await medians(5, { bare: () => inScratch(bare), ours: () => inScratch(ours) });
  report(
    'a task: time against sh -c true, git add and git commit',
    ms.ours / ms.bare,
    { atMost: 6 },
    `${ms.ours.toFixed(1)} and ${ms.bare.toFixed(1)} ms`,
  );
}
