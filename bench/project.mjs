import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

export const BIN = fileURLToPath(new URL('../dist/bin/agentic-flow.js', import.meta.url));

const INTERRUPTED = 130;

/** A repository with a plan of `tasks` tasks. Each rewrites one file, so that the project itself does not grow. */
export function makeProject(folder, tasks) {
  const cwd = join(folder, `project-${tasks}`);
  const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: '1' };
  const numbers = Array.from({ length: tasks }, (_, index) => index + 1);
  const replies = numbers.flatMap((task) => [
    { task, calls: [{ tool: 'apply_patch', args: { path: 'count.txt', diff: `@@\n-${task - 1}\n+${task}` } }] },
    { task, text: 'Done.' },
  ]);
  mkdirSync(cwd);
  writeFileSync(
    join(cwd, 'plan.md'),
    `Test: \`true\`\n\n${numbers.map((task) => `## Task ${task}: Count to ${task}\n\nPut ${task} in count.txt.\n`).join('\n')}`,
  );
  writeFileSync(join(cwd, 'count.txt'), '0\n');
  writeFileSync(`${cwd}.json`, JSON.stringify(replies));
  const setUp =
    'git init -q -b main; git config user.name Bench; git config user.email bench@example.invalid; git add .; git commit -qm Start';
  execFileSync('sh', ['-ec', setUp], { cwd, env });
  return { cwd, env, model: `scripted/${cwd}.json` };
}

/** Twelve tasks that can all run at once. */
export function independentTasks(folder, { test, modelMs }) {
  const tasks = Array.from({ length: 12 }, (_, index) => index + 1);
  const project = makeProject(folder, 0);
  const creating = (task) => ({
    path: `${task}.test.js`,
    diff: `--- /dev/null\n+++ b/${task}.test.js\n@@\n+// ${task}`,
  });
  const replies = tasks.flatMap((task) => [
    { task, delayMs: modelMs, calls: [{ tool: 'apply_patch', args: creating(task) }] },
    { task, text: 'Done.' },
  ]);
  writeFileSync(`${project.cwd}.json`, JSON.stringify(replies));
  writeFileSync(
    join(project.cwd, 'plan.md'),
    `Test: \`${test}\`\n\n${tasks.map((task) => `## Task ${task}: Write part ${task}\n\nDepends: none\n`).join('\n')}`,
  );
  execFileSync('git', ['commit', '-qam', 'Plan'], project);
  return project;
}

/** Runs the built command with `--json`, until it ends or `isEnough` accepts an event. Then it is killed. */
export async function watch({ cwd, env, sandbox = 'off' }, args, isEnough) {
  const engine = spawn(process.execPath, [BIN, ...args, '--json', '--sandbox', sandbox], {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  createInterface({ input: engine.stdout }).on(
    'line',
    (line) => !engine.killed && isEnough(JSON.parse(line), engine.pid) && engine.kill('SIGKILL'),
  );
  const [code] = await once(engine, 'close');
  if (code && code !== INTERRUPTED) throw new Error(`agentic-flow exited with ${code}`);
}

export const isCompletion = ({ type, status }) => type === 'task.status' && status === 'completed';
