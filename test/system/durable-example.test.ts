import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Project, until } from '../support/project.ts';
import { create, replies } from '../support/replies.ts';

const EXAMPLE = resolve('examples/approval.mjs');
const plan = (title) => `# ${title}\n\nTest: \`sh test.sh\`\n\n## Task 1: ${title}\n`;

test('the example runs two plans around an approval, though it is killed in each and in between', async () => {
  const suite =
    'for part in parts/*.new; do [ -f $part ] && name=$(basename $part); done; [ -z "$name" ] && exit 0; touch $OUTSIDE/$name.seen; while [ -f $OUTSIDE/$name ]; do sleep 0.05; done';
  const project = new Project({
    files: { 'build.md': plan('Build it'), 'release.md': plan('Release it'), 'test.sh': suite },
  });
  project.write('.agentic/config.json', JSON.stringify({ model: project.model, sandbox: 'off' }));
  project.commit('Configure');
  const options = { cwd: project.root, env: project.env };
  const killedWhen = async (isTime) => {
    const child = spawn(process.execPath, [EXAMPLE], { ...options, stdio: ['ignore', 'pipe', 'inherit'] });
    onTestFinished(() => void child.kill('SIGKILL'));
    const [ended, chunks] = [once(child, 'close'), []];
    child.stdout.on('data', (chunk) => chunks.push(chunk));
    await until(() => isTime(chunks.join('')));
    child.kill('SIGKILL');
    await ended;
  };
  const killedInTheGateOf = async (name) => {
    project.script(replies(1, create(`parts/${name}`, 'good')));
    project.write(`../${name}`, '');
    await killedWhen(() => project.has(`../${name}.seen`));
    rmSync(project.at(`../${name}`));
  };

  await killedInTheGateOf('1.new');
  await killedWhen((output) => output.includes('awaitingApproval'));
  expect(project.commits()).toEqual(['Configure', 'Build it']);
  execFileSync(process.execPath, [EXAMPLE, 'approve'], options);
  await killedInTheGateOf('2.new');
  expect(String(execFileSync(process.execPath, [EXAMPLE], options))).toContain('released');
  expect([project.commits(), project.changes()]).toEqual([['Configure', 'Build it', 'Release it'], []]);
});
