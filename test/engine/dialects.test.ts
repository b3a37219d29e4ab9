import { readFileSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { attempts, nth, Project, statuses } from '../support/project.ts';
import { call, create, grants, planOf, replace, replies, writeParts } from '../support/replies.ts';

const fixture = (name) => readFileSync(`test/fixtures/plans/${name}`, 'utf8');

test('a spec-kit plan runs, waits for its manual task, and is ticked', async () => {
  const files = {
    'specs/1/tasks.md': fixture('spec-kit.md').replaceAll('\n', '\r\n'),
    'specs/1/spec.md': 'Be quick.\n',
  };
  const documents = [call('read_file', { path: 'specs/1/spec.md' }), replace('specs/1/spec.md', 'Be quick.', 'x')];
  const project = new Project({
    files,
    script: [
      ...replies(2, documents, create('elsewhere.txt', 'good')),
      ...replies(3, create('parts/basket.txt', 'good')),
      { task: 4, text: 'BLOCKED: It has to be tried by hand.' },
      ...[5, 6].flatMap((task) => [...replies(task), grants(task, task === 5 ? 'all tests pass' : 'Commit')]),
    ],
  });
  const status = await project.run({ plan: 'specs/1/', test: 'sh test.sh', tick: true });
  expect(status).toMatchObject({
    state: 'paused',
    reason: { code: 'TASKS_WAITING', message: expect.stringMatching(/Task 4 .*by hand/) },
  });
  expect(statuses(status)).toEqual(['completed', 'completed', 'completed', 'waiting', 'completed', 'completed']);
  expect(project.conversation(2).opening.text).toMatch(
    /Phase 1: Setup\s+\*\*Purpose[\s\S]*read but not edit: specs\/1\/spec\.md/,
  );
  expect(project.results(2)).toEqual([
    expect.stringContaining('Be quick.'),
    expect.stringMatching(/^Refused/),
    'Created elsewhere.txt.',
  ]);

  expect((await project.command('accept', 't004')).code).toBe(0);
  expect((await project.resume()).state).toBe('completed');
  expect(project.read('specs/1/tasks.md')).toBe(files['specs/1/tasks.md'].replace(/\[ \] T00/g, '[x] T00'));
  expect([project.commits().length, project.changes(), project.eventsOf('plan.revised')]).toEqual([
    2,
    [' M specs/1/tasks.md'],
    [],
  ]);
});

test('a Kiro plan runs, and its groups are ticked with their last task', async () => {
  const project = new Project({
    files: { 'plan.md': fixture('kiro.md') },
    script: [...writeParts(3), ...replies(4), grants(4, 'Checkpoint')],
  });
  expect((await project.run({ test: 'sh test.sh', tick: true })).state).toBe('completed');
  expect([project.commits().length, project.read('plan.md')]).toEqual([3, fixture('kiro.md').replaceAll('[ ]', '[x]')]);
});

test("another tool's files are a scope only if a setting says so", async () => {
  const project = new Project({
    files: { 'plan.md': '- [ ] T001 Write parts/1.txt' },
    script: replies(1, create('other.txt', 'x'), create('parts/1.txt', 'good')),
  });
  await project.run({ test: 'true', strictFiles: true });
  expect(project.filesOf()).toEqual(['parts/1.txt']);
});

test('a verify task whose commands fail gets a sub-agent', async () => {
  const project = new Project({
    files: { 'plan.md': '- [ ] Run all tests\n  Kind: verify\n  Test: `sh test.sh`', 'parts/0.txt': 'bad\n' },
    script: replies(1, replace('parts/0.txt', 'bad', 'good')),
  });
  expect(attempts(await project.run({ test: 'sh test.sh' }))).toEqual([2]);
  expect(project.conversation(1, 2).opening.text).toContain('a part is bad');
});

test('a task with nothing to change waits after two attempts, and blocks only what is written to depend on it', async () => {
  const plan = planOf(4, (n) => ['', '', 'Depends: 1', 'Depends: 3'][n - 1]);
  const project = new Project({ files: { 'plan.md': plan }, script: [...replies(1), ...writeParts(4).slice(2)] });
  const status = await project.run();
  expect([statuses(status), attempts(status), status.tasks[0].note]).toEqual([
    ['waiting', 'completed', 'pending', 'pending'],
    [2, 1, 0, 0],
    expect.stringContaining('It is done.'),
  ]);
  expect((await project.command('resume')).code).toBe(3);
  await project.command('skip', '1');
  expect(statuses(await project.resume())).toEqual(['skipped', 'completed', 'completed', 'completed']);
});

test('--only runs the chosen tasks or phase, and resume the rest', async () => {
  const plan =
    'Test: `true`\n## Phase 1\n- [ ] A\n- [ ] B\n## Phase 2: Polish\n- [ ] C\n## Phase 20\n- [ ] D (after 2)\n';
  const project = new Project({ files: { 'plan.md': plan }, script: writeParts(4) });
  await expect(project.run({ only: '9' })).rejects.toThrow(/no task or phase "9"/);
  await expect(project.run({ only: '4' })).rejects.toThrow(/depends on task 2/);
  expect((await project.run({ only: 'phase 2' })).reason.code).toBe('SELECTION_DONE');
  await project.resume({ only: '2' });
  expect([(await project.resume()).state, project.commits()]).toEqual(['completed', ['C', 'B', 'A', 'D (after 2)']]);
});

test('an edited plan keeps finished work through insertion, removal, reordering and rewording', async () => {
  const plan = (...tasks) =>
    `Test: \`true\`\n${tasks.map((task, index) => `## Task ${index + 1}: ${task}\n`).join('')}`;
  const project = new Project({
    files: { 'plan.md': plan('One\nFirst.', 'Two\nSecond.', 'Add GET /a\nServe a.', 'Four\nFourth.', 'Five\nFifth.') },
    script: writeParts(4),
  });
  await project.run();
  project.write('plan.md', plan('New\nNew.', 'Two\nSecond, reworded.', 'Add PUT /b\nServe b.', 'Number one\nFirst.'));
  project.script([1, 3].flatMap((task) => replies(task, create(`new${task}`, 'x'))));
  expect((await project.resume()).state).toBe('completed');
  expect(project.commits().slice(4)).toEqual(['New', 'Add PUT /b']);
  expect(project.eventsOf('plan.revised')[0].changes.join('\n')).toMatch(
    /"Five" is no longer[\s\S]*New\) is new[\s\S]*Two\) is reworded, and stays completed[\s\S]*moved/,
  );
  expect(project.read('.agentic/attempts/task_04_attempt_1.md')).toContain('parts/1.txt');
});

test('a step that is added to a finished task is run before it is ticked', async () => {
  const project = new Project({
    files: { 'plan.md': 'Test: `true`\n## Task 1: A\n- [ ] One\n' },
    script: [1, 2].flatMap((attempt) => replies({ task: 1, attempt }, create(`${attempt}`, 'x'))),
  });
  await project.run({ tick: true });
  project.edit('plan.md', 'One', 'One\n- [ ] Two');
  await project.resume();
  expect([project.commits(), project.read('plan.md').match(/\[.\]/g)]).toEqual([
    ['A', 'A'],
    ['[x]', '[x]'],
  ]);
});

test.each([
  [['plan.md', 'spec.md', 'tasks.md'], /"plan": ?"specs\/1\/tasks\.md"/],
  [['PLAN.md', 'spec.md'], /"plan": ?"specs\/1\/PLAN\.md"/],
  [['README.md'], /specs\/1 has none of tasks\.md/],
])('a folder with %j is given as the plan', async (names, answer) => {
  const files = Object.fromEntries(names.map((name) => [`specs/1/${name}`, '- [ ] Dig\n']));
  const { stdout, stderr } = await new Project({ files }).command('check', 'specs/1', '--json');
  expect(stdout + stderr).toMatch(answer);
});

test.each([
  ['that fits', true, (project) => project.write('spec.md', 'Mind the walrus.\n')],
  ['that is too long', false, (project) => project.write('spec.md', 'Mind the walrus.\n'.repeat(20_000))],
  ['that is a link to secrets', false, (project) => symlinkSync('.env', `${project.root}/spec.md`)],
])('a spec %s is shown to the sub-agent: %s', async (_, isShown, write) => {
  const project = new Project({ script: writeParts(1) });
  project.write('.env', 'Mind the walrus.\n');
  write(project);
  await project.run({ stopAt: nth(1, 'model.replied') });
  expect(project.conversation().opening.text.includes('walrus')).toBe(isShown);
});
