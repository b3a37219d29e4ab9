// Twelve independent tasks whose time is the model's, on four jobs against one.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inScratch, report, timeMs } from './measure.mjs';
import { makeProject, watch } from './project.mjs';

const MODEL_MS = 6000;
const TASKS = Array.from({ length: 12 }, (_, index) => index + 1);

function run(folder, jobs) {
  const project = makeProject(folder, 0);
  const creating = (task) => ({
    path: `${task}.test.js`,
    diff: `--- /dev/null\n+++ b/${task}.test.js\n@@\n+// ${task}`,
  });
  const replies = TASKS.flatMap((task) => [
    { task, delayMs: MODEL_MS, calls: [{ tool: 'apply_patch', args: creating(task) }] },
    { task, text: 'Done.' },
  ]);
  writeFileSync(`${project.cwd}.json`, JSON.stringify(replies));
  writeFileSync(
    join(project.cwd, 'plan.md'),
    `Test: \`node -e 0\`\n\n${TASKS.map((task) => `## Task ${task}: Write part ${task}\n\nDepends: none\n`).join('\n')}`,
  );
  execFileSync('git', ['commit', '-qam', 'Plan'], project);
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
