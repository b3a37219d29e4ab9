// `npm run fixtures`: stores runs of the current format, stopped in several states, in test/fixtures/formats/N/.
// Make them once for a new format. Those of a released format are never made again.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { runMachine } from '../../dist/machines/run.js';
import { CONTEXTS } from '../../dist/src/engine/effects.js';
import { runPlan } from '../../dist/src/engine/run.js';
import { FORMAT_VERSION } from '../../dist/src/persistence/migrations.js';
import { Store } from '../../dist/src/persistence/store.js';
import { shapeOf } from './shape.mjs';

const creating = (path, line) => [
  { tool: 'apply_patch', args: { path, diff: `--- /dev/null\n+++ b/${path}\n@@\n+${line}` } },
];
const REPLIES = [
  { task: 1, attempt: 1, calls: creating('one.txt', 'bad') },
  { task: 1, attempt: 2, calls: creating('one.txt', 'good') },
  { task: 1, text: 'Done.' },
  { task: 2, calls: creating('two.txt', 'good') },
  { task: 2, text: 'Done.' },
];
const PLAN = 'Test: `! grep -q bad *.txt`\n\n## Task 1: One\n\n## Task 2: Two\n';

/** Runs stop when a machine enters the given state, or by themselves. */
const STOPS = {
  ...Object.fromEntries(
    ['asking', 'writingPatch', 'testing', 'rollingBack', 'preparingCommit', 'landing'].map((name) => [
      name,
      { state: name },
    ]),
  ),
  paused: { replies: REPLIES.slice(0, -1) },
  'paused-for-an-answer': { settings: { step: true } },
  halted: { settings: { maxAttempts: 1 } },
  completed: {},
};

const folder = resolve(`test/fixtures/formats/${FORMAT_VERSION}`);
fs.rmSync(folder, { recursive: true, force: true });
fs.mkdirSync(folder, { recursive: true });
fs.writeFileSync(join(folder, 'shape.json'), `${JSON.stringify(shapeOf({ runMachine, CONTEXTS, Store }), null, 2)}\n`);

for (const [name, { state: stop, replies = REPLIES, settings }] of Object.entries(STOPS)) {
  const cwd = fs.mkdtempSync(join(tmpdir(), 'agentic-flow-fixture-'));
  const env = { PATH: process.env.PATH, HOME: cwd, GIT_CONFIG_NOSYSTEM: '1' };
  const sh = (line) => execFileSync('sh', ['-ec', line], { cwd, env });
  const play = (script) => fs.writeFileSync(join(cwd, '.git/replies.json'), JSON.stringify(script));
  fs.writeFileSync(join(cwd, 'plan.md'), PLAN);
  sh(
    'git init -q -b main --template=; git config user.name Test; git config user.email test@example.invalid; git add .; git commit -qm Start',
  );
  play(replies);
  const interruption = new AbortController();
  const onEvent = ({ state }) => JSON.stringify(state)?.includes(`"${stop}"`) && interruption.abort();
  await runPlan({
    cwd,
    env,
    onEvent,
    signal: interruption.signal,
    settings: { model: 'scripted/.git/replies.json', ...settings },
  });
  play(REPLIES);
  execFileSync('tar', ['czf', join(folder, `${name}.tgz`), '--owner=0', '--group=0', '--numeric-owner', '.'], { cwd });
  fs.rmSync(cwd, { recursive: true });
}
