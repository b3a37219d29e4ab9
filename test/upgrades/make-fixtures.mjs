// `npm run fixtures [-- KIND...]`: keeps stores of the current formats, stopped in several states, in
// test/fixtures/formats/KIND/N/. Those of a format that released.json lists are never touched.
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createDurableActor, idempotencyKey, sendEvent } from '../../dist/src/durable/index.js';
import { runPlan } from '../../dist/src/engine/lifecycle/run.js';
import { layoutFor, writeToRun } from '../../dist/src/engine/project/project.js';
import { lookAfterPullRequest } from '../../dist/src/engine/pull-request/session.js';
import { FORMATS, isReleased } from './released.mjs';
import { shapes } from './shape.mjs';
import { storedMachine } from './stored-machine.mjs';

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
const REVIEWS = [1, 2].map((task) => ({ task, role: 'reviewer', text: 'NO FINDINGS' }));
const PLAN = 'Test: `! grep -q bad *.txt`\n\n## Task 1: One\n\n## Task 2: Two\n\nDepends: none\n';

/** A run stops when a machine whose path has `actor` in it enters the given state, or by itself. */
const runUntil =
  ({ state: stop, actor: whose = '', replies = REPLIES, settings }) =>
  async ({ cwd, env, play }) => {
    play([...replies, ...REVIEWS]);
    const interruption = new AbortController();
    const onEvent = ({ actor, state }) =>
      JSON.stringify(state)?.includes(`"${stop}"`) && actor.includes(whose) && interruption.abort();
    await runPlan({
      cwd,
      env,
      onEvent,
      signal: interruption.signal,
      settings: { model: MODEL, sandbox: 'off', ...settings },
    });
    play([...REPLIES, ...REVIEWS]);
  };

/** A completed run, in which task 2 is being rewound. */
const rewindingUntil = (state) => async (options) => {
  await runUntil({})(options);
  const decision = { task: 2, kind: 'rewind', by: 'command' };
  writeToRun(layoutFor(options), ({ journal }) => journal.post({ type: 'DECIDE', decision }));
  await runUntil({ state, actor: 'decision' })(options);
};

/** A completed run with an open pull request, from a forge that knows just enough for that. */
async function withPullRequest(options) {
  const { cwd, env } = options;
  await runUntil({})(options);
  const pull = {
    number: 100,
    html_url: 'https://github.example/owner/shop/pull/100',
    state: 'open',
    user: { login: 'bot' },
  };
  const server = createServer(({ method, url }, response) => {
    const facts = { ...pull, base: { ref: 'main' }, default_branch: 'main', check_runs: [], statuses: [] };
    const isList = method === 'GET' && /(pulls|comments|reviews)\?/.test(url);
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(isList ? [] : facts));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}/owner/shop`;
  const origin =
    'git init -q --bare --template= .git/forge; git push -q .git/forge main~2:refs/heads/main; git remote add origin "$0"; git config url..git/forge.insteadOf "$0"';
  execFileSync('sh', ['-ec', origin, url], { cwd, env });
  await lookAfterPullRequest({ cwd, env: { ...env, GITHUB_TOKEN: 'dummy' }, settings: { forge: 'github' } });
  execFileSync('sh', ['-ec', 'git remote remove origin; git config --remove-section url..git/forge'], { cwd, env });
  server.close().closeAllConnections();
}

const setup = [{ run: 'grep -c . one.txt > one.lock || :', when: ['one.txt'], writes: ['one.lock'] }];
const agentCommand =
  'case $AGENTIC_FLOW_TASK.$AGENTIC_FLOW_ATTEMPT in 1.1) echo bad > one.txt ;; 1.2) echo good > one.txt ;; *) echo good > two.txt ;; esac';
const STATES = ['asking', 'rebasing', 'testing', 'discarding', 'preparingCommit', 'movingBranch', 'updatingCheckout'];

const FIXTURES = {
  run: {
    ...Object.fromEntries(STATES.map((state) => [state, runUntil({ state })])),
    'inPlace-testing': runUntil({ state: 'testing', settings: { workspace: 'in-place' } }),
    'agent-at-work': runUntil({ state: 'delegating', settings: { agentCommand } }),
    'agent-testing': runUntil({ state: 'testing', settings: { agentCommand } }),
    'jobs-asking': runUntil({ state: 'usingTool', settings: { jobs: 2 } }),
    'jobs-testing': runUntil({ state: 'testing', settings: { jobs: 2 } }),
    'jobs-landing': runUntil({ state: 'landing', settings: { jobs: 2 } }),
    'review-asking': runUntil({ state: 'asking', actor: 'reviewer', settings: { review: 'fix' } }),
    'review-ended': runUntil({ state: 'evaluatingReview', settings: { review: 'fix' } }),
    ...Object.fromEntries(
      ['opening', 'asking', 'recording'].map((state) => [
        `judge-${state}`,
        runUntil({ state, actor: 'judge', replies: REPLIES.filter(({ task, calls }) => task === 1 || !calls) }),
      ]),
    ),
    'setup-due': runUntil({ state: 'settingUp', settings: { setup } }),
    'setup-done': runUntil({ state: 'listing', settings: { setup } }),
    'worktree-testing': runUntil({ state: 'testing', settings: { worktree: true, branch: 'night' } }),
    'worktree-landing': runUntil({ state: 'landing', settings: { worktree: true, branch: 'night' } }),
    ...Object.fromEntries(
      ['evaluating', 'preparingCommit', 'movingBranch', 'updatingCheckout', 'recording'].map((state) => [
        `decision-${state}`,
        rewindingUntil(state),
      ]),
    ),
    paused: runUntil({ replies: REPLIES.slice(0, -1) }),
    'paused-for-an-answer': runUntil({ settings: { step: true } }),
    halted: runUntil({ settings: { maxAttempts: 1 } }),
    completed: runUntil({}),
    'completed-with-a-pull-request': withPullRequest,
  },
  instances: {
    async waiting({ cwd }) {
      const address = { file: join(cwd, 'instances.db'), id: 'one' };
      const charge = ({ self }) => new Promise(() => fs.writeFileSync(join(cwd, 'key'), idempotencyKey(self)));
      await (await createDurableActor(storedMachine(charge), address)).stop();
      await sendEvent(address, { type: 'POSTED' });
    },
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
  const home = fs.mkdtempSync(join(tmpdir(), 'agentic-flow-fixture-'));
  const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: '1' };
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
  for (const folder of [cwd, home]) fs.rmSync(folder, { recursive: true });
}

for (const [kind, shape] of Object.entries(await shapes((name) => import(`../../dist/${name}.js`)))) {
  const folder = join(FORMATS, kind, String(shape.version));
  const [file, json] = [join(folder, 'shape.json'), `${JSON.stringify(shape, null, 2)}\n`];
  if (!process.argv.includes(kind) && fs.existsSync(file) && fs.readFileSync(file, 'utf8') === json) continue;
  if (isReleased(kind, shape.version)) {
    console.error(
      `Format ${shape.version} of the ${kind} store is released, and stays as it is. Add a migration first.`,
    );
    process.exitCode = 1;
    continue;
  }
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(file, json);
  for (const [name, make] of Object.entries(FIXTURES[kind])) await keep(join(folder, `${name}.tgz`), make);
}
