// Replays a repository's last commits as a plan, with default settings. People merged this work, so the judge allows it all.
// Usage: node bench/replay.mjs REPOSITORY [COUNT] [INSTALL COMMAND]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { isLockFile } from '../dist/src/core/gate/setups.js';
import { run } from '../dist/src/engine/index.js';

const [repository, count = '6', install = ':'] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), 'agentic-flow-replay-'));
const cwd = join(folder, 'project');
execFileSync('git', ['clone', '-q', resolve(repository), cwd]);
const git = (...args) => execFileSync('git', args, { cwd, encoding: 'utf8', maxBuffer: 2 ** 28 });

/** Lock files are set-up's to write, and no patch holds a binary file. */
function pathsBetween(from, to) {
  const rows = git('diff', '-z', '--numstat', '--no-renames', from, to).matchAll(/(\S+)\t(\S+)\t([^\0]+)\0/g);
  return [...rows].flatMap(([, added, removed, path]) => ((added > 0 || removed > 0) && !isLockFile(path) ? path : []));
}

const commits = git('rev-list', '--first-parent', '--reverse', '-n', count, 'HEAD').trim().split('\n');
// A task's text is the messages of the commits that it brings in, so that a merge says what was merged.
const tasks = commits.flatMap((commit) => {
  const [title, ...body] = git('log', '--no-merges', '--reverse', '--format=%B', `${commit}^..${commit}`).split('\n');
  const calls = pathsBetween(`${commit}^`, commit).map((path) => ({
    tool: 'apply_patch',
    args: { path, diff: git('diff', `${commit}^`, commit, '--', path) },
  }));
  return calls.length > 0 ? { title, body: body.map((line) => `> ${line}`).join('\n'), calls } : [];
});
const script = tasks.flatMap(({ title, calls }, index) => [
  { task: index + 1, calls },
  { task: index + 1, text: 'It is done.' },
  { task: index + 1, role: 'judge', text: `RULING: yes\nQUOTE: ${title}` },
]);

const plan = join(folder, 'plan.md');
writeFileSync(plan, tasks.map(({ title, body }, index) => `## Task ${index + 1}: ${title}\n\n${body}\n`).join('\n'));
writeFileSync(
  join(folder, 'script.json'),
  JSON.stringify([...script, { task: 0, role: 'judge', text: 'RULING: yes' }]),
);
git('checkout', '-q', '-b', 'replay', `${commits[0]}^`);
git('config', 'user.name', 'Replay');
git('config', 'user.email', 'replay@example.invalid');
execFileSync('sh', ['-c', `${install} && git checkout -q .`], { cwd, stdio: 'inherit' });

const status = await run({ cwd, plan, model: `scripted/${folder}/script.json`, maxAttempts: 1 });
for (const { number, title, status: ending, evidence } of status.tasks)
  console.log(`${number}. ${title.slice(0, 60)}: ${ending}, ${evidence}`);
console.log(`The run is ${status.state}. ${status.reason?.message ?? ''}`);
console.log(`Files that differ from the last commit: ${pathsBetween(commits.at(-1), 'HEAD').join(', ') || 'none'}`);
rmSync(folder, { recursive: true });
