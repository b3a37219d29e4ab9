// What a workspace costs: the time to have one ready among many dependencies, and the room that its files' versions take.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inScratch, median, report, timeMs } from './measure.mjs';
import { makeProject, watch } from './project.mjs';

const range = (count) => Array.from({ length: count }, (_, index) => index);
const commitAll = (project) => execFileSync('sh', ['-c', 'git add -A; git commit -qm More'], project);

function withDependencies(folder) {
  const project = makeProject(folder, 5);
  writeFileSync(join(project.cwd, '.gitignore'), 'node_modules\n');
  commitAll(project);
  for (const name of range(2000)) {
    const lib = join(project.cwd, `node_modules/${name}/lib`);
    mkdirSync(lib, { recursive: true });
    for (const file of range(20)) writeFileSync(join(lib, `${file}.js`), `// ${name} ${file}\n`.repeat(100));
  }
  return project;
}

/** Each task's first attempt fails its tests, so half of the attempts follow a failure, and half a landing. */
async function preparation(folder) {
  const project = withDependencies(folder);
  const copyMs = await timeMs(() => execFileSync('cp', ['-a', project.cwd, join(folder, 'copy')]));
  const agent = 'echo begun; echo $AGENTIC_FLOW_TASK.$AGENTIC_FLOW_ATTEMPT > count.txt';
  const times = [];
  await watch(project, ['run', '--agent-command', agent, '--test', '! grep -q "\\.1$" count.txt'], ({ type, atMs }) => {
    if (type === 'attempt.started') times.push(-atMs);
    if (type === 'agent.said' && times.at(-1) < 0) times.push(times.pop() + atMs);
  });
  const ms = median(times.slice(1));
  const detail = `${(ms / copyMs).toFixed(2)}× one cp -a of ${(copyMs / 1000).toFixed(1)} s`;
  report('readying a later attempt among 40,000 files', ms / 1000, { atMost: 1, unit: ' s' }, detail);
}

async function storage(folder) {
  const project = makeProject(folder, 1);
  const lines = range(16_000).map((line) => createHash('sha256').update(`${line}`).digest('hex'));
  writeFileSync(join(project.cwd, 'big.txt'), `${lines.join('\n')}\n`);
  commitAll(project);
  const calls = range(100).map((patch) => ({
    tool: 'apply_patch',
    args: { path: 'big.txt', diff: `@@\n-${lines[(patch * 7919) % lines.length]}\n+changed ${patch}` },
  }));
  const replies = [
    { task: 1, calls },
    { task: 1, text: 'Done.' },
  ];
  writeFileSync(`${project.cwd}.json`, JSON.stringify(replies));
  await watch(project, ['run', '--model', project.model], () => false);
  const { size } = statSync(join(project.cwd, '.agentic/state.db'));
  report('the store after 100 one-line patches of a 1 MB file', size / 1e6, { atMost: 20, unit: ' MB' });
}

export default async function workspace() {
  await inScratch(preparation);
  await inScratch(storage);
}
