// Twelve independent tasks on four jobs against one: when their time is the model's, and when it is the tests'.
import { inScratch, report, timeMs } from './measure.mjs';
import { independentTasks, watch } from './project.mjs';

async function compare(what, tasks, target) {
  const run = (jobs) =>
    inScratch((folder) => {
      const project = independentTasks(folder, tasks);
      return timeMs(() => watch(project, ['run', '--model', project.model, '--jobs', `${jobs}`], () => false));
    });
  const [one, four] = [await run(1), await run(4)];
  const detail = `${(one / 1000).toFixed(1)} and ${(four / 1000).toFixed(1)} s`;
  report(`12 tasks ${what}: how much sooner on 4 jobs`, one / four, { atLeast: target }, detail);
}

export default async function jobs() {
  await compare('with a model of 6 s', { test: 'node -e 0', modelMs: 6000 }, 3.4);
  await compare('with tests of 5 s', { test: 'sleep 5', modelMs: 0 }, 3);
}
