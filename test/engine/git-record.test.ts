// Git is a record too: what the user does to the branch and to `.agentic/` counts.
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { attempts, builtOnce, nth, Project, statuses, until } from '../support/project.ts';
import { create, replies, writeParts } from '../support/replies.ts';

const ALL = ['Write part 1', 'Write part 2'];
const twoTriesEach = [1, 2].flatMap((task) =>
  [1, 2].flatMap((attempt) => replies({ task, attempt }, create(`parts/${task}.txt`, 'good'))),
);

describe('a task whose commit the user has dropped is done again', () => {
  const completed = builtOnce(async () => {
    const project = new Project({ tasks: 2, script: writeParts(2) });
    await project.run();
    return project;
  });

  test.each([
    ['while the run is stopped', nth(2, 'attempt.started')],
    ['after the run', () => false],
  ])('%s', async (_, stopAt) => {
    const project = new Project({ tasks: 2, script: twoTriesEach });
    await project.run({ stopAt });
    project.git('reset', '--hard', 'HEAD~');
    expect([(await project.resume()).state, project.commits().sort()]).toEqual(['completed', ALL]);
  });

  test('while the run goes on', async () => {
    const project = new Project({ tasks: 2, script: twoTriesEach });
    const second = nth(2, 'attempt.started');
    const status = await project.run({ on: (event) => second(event) && project.git('reset', '--hard', 'HEAD~') });
    expect([status.state, project.commits().sort()]).toEqual(['completed', ALL]);
    expect(JSON.stringify(project.events)).toContain('no longer on the branch');
  });

  test.each([
    ['amended', (project) => project.git('commit', '--amend', '-m', 'In other words')],
    ['squashed', (project) => [project.git('reset', '--soft', 'HEAD~2'), project.commit('Both')]],
  ])('but not one whose commit is %s', async (_, rewrite) => {
    const project = await completed();
    rewrite(project);
    expect(await project.resume()).toMatchObject({ state: 'completed', tasks: [{ attempts: 1 }, { attempts: 1 }] });
  });
});

describe('finished tasks are known by their commits', () => {
  const halfDone = builtOnce(async () => {
    const project = new Project({ tasks: 2, script: writeParts(2) });
    await project.run({ stopAt: nth(2, 'attempt.started') });
    project.events = [];
    return project;
  });
  const started = (project) => project.eventsOf('attempt.started').map(({ task }) => task);

  test.each([
    ['after git clean', (project) => project.git('clean', '-fdx')],
    [
      'in another clone',
      (project) => {
        project.git('clone', '-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', '.', '../clone');
        project.root = join(project.outside, 'clone');
      },
    ],
  ])('%s', async (_, lose) => {
    const project = await halfDone();
    lose(project);
    expect(statuses(await project.run())).toEqual(['completed', 'completed']);
    expect([started(project), project.commits(), project.warnings()]).toEqual([
      [2],
      ALL,
      [expect.stringMatching(/--restart/)],
    ]);
  });

  test('unless the run is restarted', async () => {
    const project = await halfDone();
    project.git('clean', '-fdx');
    await project.run({ restart: true, stopAt: nth(1, 'attempt.started') });
    expect(started(project)).toEqual([1]);
  });

  test('unless their words have changed', async () => {
    const project = await halfDone();
    project.git('clean', '-fdx');
    project.edit('plan.md', 'The body of part 1', 'Something else');
    await project.run({ stopAt: nth(1, 'attempt.started') });
    expect(started(project)).toEqual([1]);
  });
});

test('a live run outlasts git clean, and keeps its lock', async () => {
  const project = new Project({ script: writeParts(1) });
  project.hook('pre-commit', `touch $OUTSIDE/began; until [ -e $OUTSIDE/go ]; do sleep 0.05; done`);
  const engine = project.start(['run', '--model', project.model]);
  await until(() => project.has('../began'));
  process.kill(engine.pid, 'SIGSTOP');
  project.git('clean', '-fdx');
  const second = await project.command('run', '--model', project.model);
  process.kill(engine.pid, 'SIGCONT');
  project.write('../go', '');
  expect([second.code, second.stderr]).toEqual([2, expect.stringMatching(/already running/)]);
  expect([(await engine.ended).code, project.commits(), (await project.status()).state]).toEqual([
    0,
    ['Write part 1'],
    'completed',
  ]);
});

test('a switched branch pauses the run before the next request', async () => {
  const script = replies(1, create('parts/1.txt', 'good'), create('parts/2.txt', 'good'));
  const project = new Project({ script });
  const first = nth(1, 'tool.used');
  const paused = await project.run({ on: (event) => first(event) && project.git('switch', '-c', 'other') });
  expect([paused.reason.code, project.eventsOf('model.replied').length]).toEqual(['GIT_BLOCKED', 1]);
  project.git('switch', 'main');
  expect([attempts(await project.resume()), project.filesOf()]).toEqual([[1], ['parts/1.txt', 'parts/2.txt']]);
});

test('a prepared commit that git gc has removed is made again', async () => {
  const project = new Project({ script: writeParts(1) });
  project.write('.git/refs/heads/main.lock', '');
  expect((await project.run()).reason.code).toBe('GIT_BLOCKED');
  fs.rmSync(project.at('.git/refs/heads/main.lock'));
  const { commitId } = project.stored((store) => store.attempts.get({ task: 1, attempt: 1 }));
  project.git('gc', '-q', '--prune=now');
  expect(() => project.git('cat-file', '-e', commitId)).toThrow();
  expect([attempts(await project.resume()), project.commits(), project.changes()]).toEqual([[1], ['Write part 1'], []]);
});
