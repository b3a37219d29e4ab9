// `npm run fixtures [-- KIND...]`: keeps stores of the current formats, stopped in several states, in
// test/fixtures/formats/KIND/N/. Make them once for a new format. Those of a released format are never made again.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { runPlan } from '../../dist/src/engine/run.js';
import { shapes } from './shape.mjs';

const BIN = resolve('dist/bin/agentic-flow.js');
const MODEL = 'scripted/.git/replies.json';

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

/** A run stops when a machine enters the given state, or by itself. */
const runUntil =
  ({ state: stop, replies = REPLIES, settings }) =>
  async ({ cwd, env, play }) => {
    play(replies);
    const interruption = new AbortController();
    const onEvent = ({ state }) => JSON.stringify(state)?.includes(`"${stop}"`) && interruption.abort();
    await runPlan({ cwd, env, onEvent, signal: interruption.signal, settings: { model: MODEL, ...settings } });
    play(REPLIES);
  };
const agentCommand =
  'case $AGENTIC_FLOW_TASK.$AGENTIC_FLOW_ATTEMPT in 1.1) echo bad > one.txt ;; 1.2) echo good > one.txt ;; *) echo good > two.txt ;; esac';
const STATES = ['asking', 'writingPatch', 'testing', 'rollingBack', 'preparingCommit', 'landing'];

const FIXTURES = {
  run: {
    ...Object.fromEntries(STATES.map((state) => [state, runUntil({ state })])),
    'agent-at-work': runUntil({ state: 'delegating', settings: { agentCommand } }),
    'agent-in-its-copy': runUntil({ state: 'testing', settings: { agentCommand } }),
    paused: runUntil({ replies: REPLIES.slice(0, -1) }),
    'paused-for-an-answer': runUntil({ settings: { step: true } }),
    halted: runUntil({ settings: { maxAttempts: 1 } }),
    completed: runUntil({}),
  },
  guide: { left: ({ type }) => type('next\nstop\n', 'guide', 'plan.md') },
  todo: { used: ({ type }) => type('add one\nadd two\nadd three\ndone 1\ndel 3\nedit 2 zwei\nundo\n', 'todo') },
  draft: {
    paused({ type, play }) {
      const flawed = { task: 1, attempt: 1, text: 'No plan.' };
      play([flawed]);
      type('', 'plan', 'Write two files', '--out', 'drafted.md', '--model', MODEL);
      play([{ task: 1, attempt: 2, text: PLAN }]);
    },
  },
};

async function keep(file, make) {
  const cwd = fs.mkdtempSync(join(tmpdir(), 'agentic-flow-fixture-'));
  const env = { PATH: process.env.PATH, HOME: cwd, GIT_CONFIG_NOSYSTEM: '1' };
  const start =
    'git init -q -b main --template=; git config user.name Test; git config user.email test@example.invalid; git add .; git commit -qm Start';
  fs.writeFileSync(join(cwd, 'plan.md'), PLAN);
  execFileSync('sh', ['-ec', start], { cwd, env });
  await make({
    cwd,
    env,
    play: (script) => fs.writeFileSync(join(cwd, '.git/replies.json'), JSON.stringify(script)),
    type: (input, ...args) => spawnSync(process.execPath, [BIN, ...args], { cwd, env, input }),
  });
  execFileSync('tar', ['czf', file, '--owner=0', '--group=0', '--numeric-owner', '.'], { cwd });
  fs.rmSync(cwd, { recursive: true });
}

for (const [kind, shape] of Object.entries(await shapes((name) => import(`../../dist/${name}.js`)))) {
  const folder = resolve(`test/fixtures/formats/${kind}/${shape.version}`);
  const [file, json] = [join(folder, 'shape.json'), `${JSON.stringify(shape, null, 2)}\n`];
  if (!process.argv.includes(kind) && fs.existsSync(file) && fs.readFileSync(file, 'utf8') === json) continue;
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(file, json);
  for (const [name, make] of Object.entries(FIXTURES[kind])) await keep(join(folder, `${name}.tgz`), make);
}
