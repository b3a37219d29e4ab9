// `npm run bench [-- NAME...]`. Each figure is a ratio of medians from interleaved rounds, or a size.
import context from './context.mjs';
import instances from './instances.mjs';
import jobs from './jobs.mjs';
import large from './large.mjs';
import reading from './reading.mjs';
import recall from './recall.mjs';
import { scale, status, ticking } from './scale.mjs';
import task from './task.mjs';
import todo from './todo.mjs';
import workers from './workers.mjs';
import workspace from './workspace.mjs';

// LangGraph is loaded last and only when wanted: it makes this process, and so each spawn from it, heavier.
const BENCHMARKS = {
  task,
  status,
  scale,
  reading,
  ticking,
  todo,
  workspace,
  large,
  jobs,
  workers,
  context,
  recall,
  instances,
  steps: async () => (await import('./steps.mjs')).default(),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
for (const name of names) {
  if (!(name in BENCHMARKS))
    throw new Error(`There is no benchmark ${name}. There are ${Object.keys(BENCHMARKS).join(', ')}.`);
  await BENCHMARKS[name]();
}
