// Twelve independent tasks whose time is the model's, on four jobs against one.
import { inScratch, report, timeMs } from './measure.mjs';
import { independentTasks, watch } from './project.mjs';

function run(folder, jobs) {
  const project = independentTasks(folder, { test: 'node -e 0', modelMs: 6000 });
  return timeMs(() => watch(project, ['run', '--model', project.model, '--jobs', `${jobs}`], () => false));
}

export default async function jobs() {
  const [one, four] = [await inScratch((folder) => run(folder, 1)), await inScratch((folder) => run(folder, 4))];
  report(
    '12 tasks of 6 s: how much sooner on 4 jobs',
    one / four,
    { atLeast: 3.4 },
    `${(one / 1000).toFixed(1)} and ${(four / 1000).toFixed(1)} s`,
  );
}
