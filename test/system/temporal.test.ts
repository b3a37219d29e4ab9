import fs from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { progressOf } from '../../src/persistence/run/progress.ts';
import { warnings } from '../support/calculator.ts';
import { attempts, KEY, Project, scratchFolder, until } from '../support/project.ts';
import { call, create, planOf, range, replace, replies, writeParts } from '../support/replies.ts';
import { addRemote, startWorker, temporalServer } from '../support/temporal.ts';

const folder = fs.mkdtempSync(join(tmpdir(), 'agentic-flow-test-'));
const server = await temporalServer(folder);
beforeAll(() => server.start(), 90_000);
afterAll(async () => {
  await server.kill();
  fs.rmSync(folder, { recursive: true });
});

let queues = 0;
/** A project with a remote and a task queue of its own. Its commands may reach a checkpoint. */
function remoteProject(options, point) {
  const project = new Project(options);
  project.write('.git/info/exclude', '.agentic\n');
  if (point) project.write('.agentic/config.json', JSON.stringify({ network: [new URL(point.url).host] }));
  const [remote, taskQueue] = [addRemote(project), `queue-${++queues}`];
  const flags = ['--temporal', server.address, '--task-queue', taskQueue];
  const worker = (name, more = [], env = {}) => startWorker(name, [...flags, '--repo', remote.url, ...more], env);
  return Object.assign(project, {
    remote,
    flags,
    worker,
    options: { temporal: server.address, taskQueue, remote: 'origin' },
  });
}

/** Commands call this from their sandbox, so that a test can count them, and hold them at a moment of its choosing. */
async function checkpoint() {
  const point = { calls: [], isShut: false, held: new Set() };
  const http = createServer((request, response) => {
    point.calls.push(request.url);
    if (!point.isShut) return response.end();
    point.held.add(response);
    response.on('close', () => point.held.delete(response));
  });
  await new Promise((listening) => http.listen(0, '127.0.0.1', listening));
  onTestFinished(() => http.close().closeAllConnections());
  return Object.assign(point, {
    line: `node -e "fetch('http://127.0.0.1:${http.address().port}/' + fs.readdirSync('parts'))"`,
    url: `http://127.0.0.1:${http.address().port}/`,
    open() {
      point.isShut = false;
      for (const response of point.held) response.end();
    },
  });
}

const independent = (count) => planOf(count, () => 'Depends: none');

test('a parallel plan ends as a local run does, after a worker, the coordinator and the server are killed', {
  timeout: 300_000,
}, async () => {
  const point = await checkpoint();
  const script = [
    ...replies({ task: 2, attempt: 1 }, create('parts/2.txt', 'bad')),
    ...range(6).flatMap((task) =>
      replies({ task, attempt: task === 2 ? 2 : 1 }, [
        create(`parts/${task}.txt`, 'good'),
        ...(task === 1 ? [call('run_tests', { command: 'sh test.sh' })] : []),
      ]),
    ),
  ];
  const options = { script, files: { 'plan.md': independent(6), 'test.sh': `${point.line}\n! grep -r bad parts` } };
  const [local, project] = [new Project(options), remoteProject(options, point)];
  const workers = { a: project.worker('a'), b: project.worker('b') };
  const expected = await local.run({ jobs: 3 });
  const running = async () => (await project.status()).commands.find(({ state }) => state === 'running');
  const holdACommand = async () => {
    point.isShut = true;
    await until(async () => point.held.size > 0 && (await running()), 60_000);
  };

  point.isShut = true;
  let run = project.start(['run', '--model', project.model, '--jobs', '3', '--remote', 'origin', ...project.flags]);
  await until(() => point.held.size > 0, 60_000);
  await holdACommand();
  const { worker: lost } = await running();
  await workers[lost].kill();
  await until(() => point.held.size === 0);
  await until(async () => point.held.size > 0 && ![lost, undefined].includes((await running())?.worker), 60_000);
  const third = project.worker('c');

  // The opening suite is held with the other worker, and ends while there is no coordinator.
  await run.kill();
  point.calls.length = 0;
  point.open();
  await until(() => workers[lost === 'a' ? 'b' : 'a'].output.includes('passed'));
  await third.ready();
  point.isShut = true;
  run = project.start(['resume']);
  await holdACommand();
  expect(point.calls).not.toContain('/0.txt');

  await server.kill();
  await until(async () => /server .* does not answer/.test((await project.status()).waiting?.message));
  point.open();
  await server.start();
  expect(await run.ended).toMatchObject({ code: 0, stderr: '' });

  const status = await project.status();
  expect([attempts(status), project.git('rev-parse', 'HEAD^{tree}')]).toEqual([
    attempts(expected),
    local.git('rev-parse', 'HEAD^{tree}'),
  ]);
  expect([project.changes(), project.remote.refs(), project.git('for-each-ref', '--format=%(refname)')]).toEqual([
    [],
    '',
    'refs/heads/main',
  ]);
  expect(status.commands.filter(({ worker }) => !['a', 'b', 'c'].includes(worker))).toEqual([]);
  expect((await project.cli('status')).stdout).toMatch(/Task 6: sh test\.sh passed on [abc]/);
  expect((await project.cli('show', '6')).stdout).toMatch(/run by .* on [abc]/);
});

test('gates that wait for their turn run side by side, each once, and are stopped with the run', async () => {
  const point = await checkpoint();
  const project = remoteProject(
    { script: writeParts(3), files: { 'plan.md': independent(3), 'test.sh': point.line } },
    point,
  );
  project.worker('a', ['--slots', '3']);
  const shutAfterTheSuite = ({ type }) => {
    point.isShut ||= type === 'suite.ran';
  };
  const interruption = new AbortController();
  const first = project.run({ ...project.options, jobs: 3, on: shutAfterTheSuite, signal: interruption.signal });
  await until(() => point.held.size === 3, 60_000);
  interruption.abort();
  expect([(await first).state, project.remote.refs()]).toEqual(['interrupted', '']);
  await until(() => point.held.size === 0);

  point.calls.length = 0;
  const second = project.resume();
  await until(() => point.held.size === 3);
  point.open();
  expect((await second).state).toBe('completed');
  expect(point.calls.map((parts) => parts.split(',').length).sort()).toEqual([2, 3, 4]);
});

test('each slot of the workers on a machine has its own number, and a red baseline says that variables do not travel', async () => {
  const project = remoteProject({
    script: writeParts(1),
    files: { 'test.sh': 'echo "Error: job $AGENTIC_FLOW_JOB"; exit 1' },
  });
  const HOME = scratchFolder();
  await startWorker(
    'idle',
    ['--temporal', server.address, '--task-queue', 'idle', '--repo', project.remote.url, '--slots', '2'],
    { HOME },
  ).ready();
  project.worker('a', ['--slots', '1'], { HOME });
  await project.run({ ...project.options, stopAt: ({ type }) => type === 'attempt.started' });
  expect(project.warnings()).toEqual([expect.stringMatching(/job 3.*do not travel/)]);
});

test('a worker installs once, confines commands, times them out, and sends back lock files and long replies', async () => {
  const test = `cmp -s app.json installed && [ ! -e mine ] && ! env | grep -q -e TEMPORAL -e API_KEY && ! touch ../escaped 2>/dev/null || exit 1
    [ ! -e slow ] || sleep 600; echo "$(wc -l < installs) installs"; touch stray`;
  const setup = [
    {
      run: 'cp app.json installed; echo >> installs; (cat app.json; seq 300000) > app.lock',
      when: ['app.json'],
      writes: ['app.lock'],
    },
  ];
  const script = [
    ...replies({ task: 1, attempt: 1 }, create('slow', '')),
    ...replies({ task: 1, attempt: 2 }, create('parts/1.txt', 'good')),
    ...replies(2, call('apply_patch', { path: 'app.json', diff: '@@\n-1\n+2' })),
  ];
  const files = {
    'app/test.sh': test,
    'app/plan.md': planOf(2),
    'app/app.json': '1\n',
    'app/app.lock': '',
    '.gitignore': 'install*\n',
  };
  const project = remoteProject({ script, files });
  project.write('app/mine', 'Not for any remote.');
  project.worker('a', [], { OPENAI_API_KEY: KEY, TEMPORAL_NAMESPACE: 'default' });
  const status = await project.run({ ...project.options, cwd: project.at('app'), setup, testTimeout: 3 });
  expect([status.state, attempts(status)]).toEqual(['completed', [2, 1]]);
  expect(project.read('app/.agentic/logs/task_01_tests.log')).toMatch(/timed out[\s\S]*\n1 installs/);
  expect([project.filesOf(), project.read('app/app.lock').slice(0, 4)]).toEqual([
    ['app/app.json', 'app/app.lock'],
    '2\n1\n',
  ]);
  expect([project.changes(), project.has('app/installed'), project.remote.refs()]).toEqual([
    ['?? app/mine'],
    false,
    '',
  ]);
  expect(warnings(project)).toMatch(/without your changes to mine/);
});

test("neither the user's uncommitted work nor an earlier job's leavings reach a command", async () => {
  const point = await checkpoint();
  const test = `${point.line}; mkdir -p dist; cp parts/* dist; ! grep -r bad dist && ! grep MINE list`;
  const script = [
    ...replies({ task: 1, attempt: 1 }, create('parts/bad.txt', 'bad')),
    ...replies({ task: 1, attempt: 2 }, create('parts/1.txt', 'good')),
    ...replies(2, replace('list', '1', 'one')).map((reply) => ({ ...reply, delayMs: 200 })),
  ];
  const files = { 'plan.md': independent(2), 'test.sh': test, list: range(20).join('\n'), '.gitignore': 'dist/\n' };
  const project = remoteProject({ script, files }, point);
  project.worker('a');
  const on = ({ type, task }) => {
    if (type === 'tool.used' && task === 2) project.edit('list', '20', 'MINE');
    point.isShut ||= type === 'suite.ran';
  };
  const run = project.run({ ...project.options, jobs: 2, setup: ['echo "A build fails"; exit 2'], on });
  await until(
    () => point.held.size > 0 && project.stored(({ journal }) => progressOf(journal).queue.length === 2),
    60_000,
  );
  await until(() => project.eventsOf('command.started').some(({ task }) => task !== null));
  point.open();
  const status = await run;
  expect([status.reason.code, status.tasks[0].status]).toEqual(['USER_CHANGES', 'completed']);
  expect(project.git('-C', project.remote.url, 'cat-file', '--batch-all-objects', '--batch')).not.toContain('19\nMINE');
  expect(project.read('.agentic/logs/suite_tests.log')).toContain('set-up on the worker went wrong');
});

test('a remote that will never take the push pauses the run at once, also from a worktree', async () => {
  const project = remoteProject({ script: writeParts(1) });
  project.write('more', '');
  project.commit('More');
  project.git(
    'clone',
    '-q',
    '--depth=1',
    '-c',
    'user.name=Test',
    '-c',
    'user.email=test@example.invalid',
    `file://${project.root}`,
    '../shallow',
  );
  const cwd = join(project.outside, 'shallow');
  const { reason } = await project.run({
    ...project.options,
    cwd,
    worktree: true,
    remote: relative(cwd, project.remote.url),
  });
  expect(reason.message).toContain('git fetch --unshallow');
});

test('a run that nobody serves says why, pauses at no cost, and can go on here', async () => {
  const project = remoteProject({ script: writeParts(1) });
  const pausesFor = async (options, words) =>
    expect((await project.run({ ...project.options, outageTimeout: 1, ...options })).reason).toEqual({
      code: 'WORKERS_UNAVAILABLE',
      message: expect.stringMatching(words),
    });
  const other = startWorker('other', [...project.flags, '--task-queue', 'other', '--repo', new Project().root]);
  await pausesFor({}, /no worker is listening on the task queue queue-/);
  await pausesFor({ namespace: 'absent' }, /no namespace absent/);
  await pausesFor({ namespace: 'default', remote: `file://${project.outside}/absent` }, /the git remote .* fails/);
  const stalled = await checkpoint();
  stalled.isShut = true;
  await pausesFor({ remote: stalled.url }, /has not taken the push/);
  await other.ready();
  const stopAt = ({ message }) => /other failed: it does not serve/.test(message);
  await project.resume({ remote: 'origin', taskQueue: 'other', outageTimeout: 60, stopAt });
  expect(project.eventsOf('command.waiting').some(stopAt)).toBe(true);
  expect(await other.kill('SIGTERM')).toEqual([143, null]);
  const status = await project.resume({ temporal: 'off' });
  expect([status.state, attempts(status), status.commands.at(-1).worker]).toEqual(['completed', [1], null]);
});
