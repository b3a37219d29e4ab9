import { describe, expect, test } from 'vitest';
import { decide } from '../../src/engine/control/decide.ts';
import { attempts, builtOnce, Project, statuses, until } from '../support/project.ts';
import { create, range, remove, replace, replies, writeParts } from '../support/replies.ts';

const on = (project, kind, task, more) => decide({ cwd: project.root, kind, task: `${task}`, ...more });

async function haltedAnew() {
  const project = new Project({
    tasks: 2,
    script: [...replies(1, create('parts/1.txt', 'bad')), ...writeParts(2).slice(2)],
  });
  await project.run({ maxAttempts: 1 });
  return project;
}

const halted = builtOnce(haltedAnew);
const completed = builtOnce(async () => {
  const project = new Project({ script: writeParts(1) });
  await project.run();
  return project;
});

test('retry needs no key, starts nothing, and gives the next attempt the hint', async () => {
  const project = await halted();
  project.script(writeParts(2));
  const { code, stdout } = await project.start(['retry', '1', '--hint', 'Try "good".'], process.env).ended;
  expect([code, stdout]).toEqual([
    0,
    'Task 1 (Write part 1) gets fresh attempts, with your hint.\nNext: agentic-flow resume\n',
  ]);
  expect(await project.status()).toMatchObject({
    state: 'paused',
    tasks: [{ status: 'pending' }, { status: 'pending' }],
  });
  expect(attempts(await project.resume())).toEqual([2, 1]);
  expect(project.conversation(1, 2).opening.text).toContain('Try "good".');
});

test("accept is recorded as a person's word, and takes the last attempt's changes only if asked", async () => {
  const [plain, changed] = [await halted(), await haltedAnew()];
  await on(plain, 'accept', 1);
  await on(changed, 'accept', 1, { withChanges: true });
  expect([plain.commits(), changed.git('show', 'HEAD:parts/1.txt'), changed.changes()]).toEqual([[], 'bad', []]);
  expect(changed.git('log', '-1', '--format=%b')).toMatch(/Accepted by a person/);
  expect(plain.read('.agentic/status.md')).toMatch(/Task 1: completed.*accepted by a person/);
  await on(changed, 'skip', 2);
  changed.script(replies(3));
  expect((await changed.resume()).reason.code).toBe('SUITE_RED');
});

test.each([
  [['skip', '9'], /no task "9"/],
  [['retry', '1'], /completed.*rewind 1/],
  [['accept', '1', '--with-changes'], /has landed already/],
])('%j is refused, and changes nothing', async (args, message) => {
  const project = await completed();
  const status = await project.status();
  expect(await project.command(...args)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(await project.status()).toEqual(status);
});

test.each([
  [1, ['skipped', 'pending']],
  [2, ['in progress', 'skipped']],
])('after a crash in task 1, in place, skipping task %i leaves no edit in the checkout', async (task, expected) => {
  const project = new Project({ tasks: 2, script: writeParts(2) });
  await project.killInGate('parts/1.txt');
  expect(project.changes()).toEqual(['?? parts/1.txt']);
  await on(project, 'skip', task);
  expect([statuses(await project.status()), project.changes(), project.commits()]).toEqual([expected, [], []]);
  expect((await project.resume()).state).toBe('completed');
});

test.each([
  ['a command', (project) => on(project, 'skip', 1)],
  ['an edit to status.md', (project) => project.edit('.agentic/status.md', 'Task 1: in progress', 'Task 1: skipped')],
])('a live run obeys %s, in the middle of an attempt', async (_, skip) => {
  const project = new Project({
    tasks: 2,
    files: { 'test.sh': '[ ! -e parts/1.txt ] || { touch $OUTSIDE/testing; sleep 600; }' },
    script: writeParts(2),
  });
  const engine = project.start(['run', '--model', project.model]);
  await until(() => project.has('../testing'));
  await skip(project);
  expect((await engine.ended).code).toBe(0);
  expect([statuses(await project.status()), project.commits(), project.changes()]).toEqual([
    ['skipped', 'completed'],
    ['Write part 2'],
    [],
  ]);
});

describe('rewind', () => {
  const LONG = `${range(20).join('\n')}\n`;
  const script = [
    ...writeParts(1),
    ...replies(2, [replace('long', '2', 'two'), create('deep/new', 'x')]),
    ...replies(3, [replace('long', '3', 'three'), remove('parts/0.txt')]),
  ];

  async function finished(options) {
    const project = new Project({ tasks: 3, files: { long: LONG }, script });
    await project.run(options);
    return project;
  }

  const committed = builtOnce(finished);

  test('takes a task and all later ones out in one new commit, and they run again', async () => {
    const project = await finished({ tick: true });
    await on(project, 'rewind', 2);
    expect([project.commits().length, project.git('diff', 'HEAD~3', 'HEAD'), project.has('deep')]).toEqual([
      4,
      '',
      false,
    ]);
    expect([statuses(await project.status()), project.read('plan.md').match(/✅/g)]).toEqual([
      ['completed', 'pending', 'pending'],
      ['✅'],
    ]);
    expect((await project.resume()).state).toBe('completed');
    expect(project.git('diff', 'HEAD~3', 'HEAD')).toBe('');
  });

  test('works without commits', async () => {
    const project = await finished({ commit: false });
    await on(project, 'rewind', 1);
    expect([project.changes(), (await project.resume()).state]).toEqual([[], 'completed']);
  });

  test("keeps the user's commit elsewhere in the same file", async () => {
    const project = await committed();
    project.edit('long', '19', 'mine');
    project.commit('Mine');
    await on(project, 'rewind', 2);
    expect([project.read('long'), project.changes()]).toEqual([LONG.replace('19', 'mine'), []]);
  });

  test.each([
    ['uncommitted work', (project) => project.edit('long', '19', 'mine'), /uncommitted changes in long/],
    [
      'a commit on the same lines',
      (project) => [project.edit('long', 'two', 'mine'), project.commit('Mine')],
      /long has been changed since/,
    ],
    ['a hook', (project) => project.hook('pre-commit', 'exit 1'), /pre-commit hook refused/],
  ])('is refused by %s', async (_, obstruct, message) => {
    const project = await committed();
    obstruct(project);
    const look = async () => [
      (await project.status()).state,
      statuses(await project.status()),
      project.git('rev-parse', 'HEAD'),
      project.git('diff'),
      project.changes(),
    ];
    const before = await look();
    await expect(on(project, 'rewind', 2)).rejects.toThrow(message);
    expect(await look()).toEqual(before);
  });
});

test('a tick from before a rewind does not undo it', async () => {
  const project = new Project({ files: { 'plan.md': 'Test: `true`\n- [ ] A\n' }, script: writeParts(1) });
  await project.run();
  project.edit('plan.md', '[ ]', '[x]');
  await on(project, 'rewind', 1);
  await project.resume();
  expect(project.has('parts/1.txt')).toBe(true);
});

test('a number that means another task since the plan was edited is refused', async () => {
  const project = await halted();
  project.edit('plan.md', '## Task 1', '## Task 0: First\n\n## Task 1');
  await expect(on(project, 'skip', 2)).rejects.toThrow(/has changed.*"Write part 1".*"Write part 2"/);
});
