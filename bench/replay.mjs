// Replays a repository's last commits as scripted tasks, and counts how the gate labels them.
// Usage: node bench/replay.mjs REPOSITORY [COUNT] [TEST COMMAND]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { run } from '../dist/src/engine/index.js';

const [repository, count = '30', test] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), 'agentic-flow-replay-'));
const cwd = join(folder, 'project');
execFileSync('git', ['clone', '-q', resolve(repository), cwd]);
const git = (...args) => execFileSync('git', args, { cwd, encoding: 'utf8', maxBuffer: 2 ** 28 }).trimEnd();

const commits = git('rev-list', '--first-parent', '--reverse', '-n', count, 'HEAD').split('\n');
const pathsOf = (commit) => git('diff', '--name-only', '--no-renames', `${commit}^`, commit).split('\n');
const patchesOf = (commit) =>
  pathsOf(commit).map((path) => ({
    tool: 'apply_patch',
    args: { path, diff: `${git('diff', `${commit}^`, commit, '--', path)}\n` },
  }));
// A task's text is the messages of the commits that it brings in, so that a merge says what was merged.
const tasks = commits.map((commit) => {
  const [title, ...body] = git('log', '--no-merges', '--reverse', '--format=%B', `${commit}^..${commit}`).split('\n');
  return { title, body: body.map((line) => `> ${line}`).join('\n') };
});
const script = commits.flatMap((commit, index) => [
  { task: index + 1, calls: patchesOf(commit) },
  { task: index + 1, text: 'It is done.' },
]);

const plan = join(folder, 'plan.md');
writeFileSync(plan, tasks.map(({ title, body }, index) => `## Task ${index + 1}: ${title}\n\n${body}\n`).join('\n'));
writeFileSync(join(folder, 'script.json'), JSON.stringify(script));
const last = git('rev-parse', 'HEAD');
git('checkout', '-q', '-b', 'replay', `${commits[0]}^`);
git('config', 'user.name', 'Replay');
git('config', 'user.email', 'replay@example.invalid');

const status = await run({ cwd, plan, test, model: `scripted/${folder}/script.json`, maxAttempts: 1 });
const labels = status.tasks.map((task) => `${task.status}, ${task.evidence}`);
for (const [index, { number, title, note }] of status.tasks.entries())
  console.log(`${number}. ${title.slice(0, 60)}: ${labels[index]}${note ? ` (${note})` : ''}`);
for (const label of new Set(labels)) console.log(labels.filter((one) => one === label).length, label);
console.log(`The run is ${status.state}. ${status.reason?.message ?? ''}`);
console.log(`Against ${last.slice(0, 7)}: ${git('diff', '--shortstat', last) || 'no difference'}`);
rmSync(folder, { recursive: true });
