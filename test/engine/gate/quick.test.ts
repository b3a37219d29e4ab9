import { expect, test } from 'vitest';
import {
  addMul,
  calculator,
  check,
  drop,
  exitEarly,
  newTests,
  shellCalculator,
  TEST_ADD,
  TEST_MUL,
  warnings,
} from '../../support/calculator.ts';
import { Project, statuses } from '../../support/project.ts';
import { create, range, remove, replies } from '../../support/replies.ts';

const QUICK = { quickTest: 'test -d parts' };
const phase = (title, numbers) => `## ${title}\n\n${numbers.map((n) => `- [ ] Write part ${n}\n`).join('')}`;
const PLAN = `Test: \`sh test.sh\`\n\n${phase('Phase 1', [1, 2, 3, 4])}\n${phase('Phase 2', [5, 6])}`;
const REPAIR = 7;

/** The part with the number `bad` breaks the suite. */
const phased = (bad, options = {}) =>
  new Project({
    ...options,
    files: { 'plan.md': PLAN },
    script: [
      ...range(6).flatMap((n) => replies(n, create(`parts/${n}.txt`, n === bad ? 'bad' : 'good'))),
      ...replies(REPAIR, remove(`parts/${bad}.txt`)),
    ],
  });
const order = (project) =>
  project.events
    .flatMap(({ type, task, command }) =>
      type === 'attempt.started' ? task : type === 'suite.ran' && command === 'sh test.sh' ? 'suite' : [],
    )
    .join(' ');

test.each([1, 2])(
  'the whole suite runs first and after each phase, and only then are tasks completed, on %i jobs',
  async (jobs) => {
    const project = phased(0);
    const status = await project.run({ ...QUICK, jobs });
    expect([status.state, order(project)]).toEqual(['completed', 'suite 1 2 3 4 suite 5 6 suite']);
    expect(
      project
        .eventsOf('task.status')
        .filter(({ task }) => task === 1)
        .map(({ note }) => note),
    ).toEqual([null, 'until the whole suite has run', 'confirmed by a later green suite']);
  },
);

test.each([1, 3, 4, 6])(
  'task %i is named for breaking the suite, which is repaired before the next phase',
  async (bad) => {
    const project = phased(bad, { git: bad !== 3 });
    const status = await project.run(QUICK);
    const named = `Task ${bad} (Write part ${bad}) broke \`sh test.sh\`.`;
    expect([status.state, project.warnings().includes(named)]).toEqual(['completed', true]);
    expect(project.conversation(REPAIR).opening.text).toContain(named);
    expect(order(project).replaceAll('suite ', '')).toMatch(bad < 5 ? /^1 2 3 4 7 5 6/ : /^1 2 3 4 5 6 7/);
  },
);

test('stopped after any step, it names the same task', async () => {
  const project = phased(2);
  const stopAt = ({ type, machine }) =>
    type === 'attempt.ended' || (type === 'state' && machine === 'suite' && seen++ % 4 === 3);
  let seen = 0;
  for (let tries = 0; (await project.run({ ...QUICK, stopAt })).state === 'interrupted'; tries++)
    expect(tries).toBeLessThan(60);
  expect(project.warnings().filter((text) => text.includes(' broke '))).toEqual([
    'Task 2 (Write part 2) broke `sh test.sh`.',
  ]);
  expect(project.passesInClone()).toBe(true);
});

test('in place, where no earlier tree can be tried, all suspects are named', async () => {
  const project = phased(5);
  await project.run({ ...QUICK, workspace: 'in-place' });
  expect(warnings(project)).toMatch(/One of tasks 5 \(.*6 \(/);
});

test('a suite that was red from the start blames only new failures, and is left to later tasks', async () => {
  const broken = newTests('broken', check('test_broken', 'neg(2)', 2));
  const project = shellCalculator({
    isRed: true,
    files: { 'plan.md': `Test: \`sh test.sh\`\n\n${phase('Phase 1', [1, 2])}\n${phase('Phase 2', [3])}` },
    script: [
      replies(1, [broken, create('more.js', '')]),
      replies(2, create('notes.md', '')),
      replies(3, addMul),
      replies(4),
    ],
  });
  const status = await project.run({ quickTest: 'true', maxAttempts: 1 });
  expect(warnings(project)).toContain('Task 1 (Write part 1) broke test_broken in `sh test.sh`.');
  expect([status.reason.code, project.eventsOf('attempt.started').map(({ task }) => task)]).toEqual([
    'SUITE_RED',
    [1, 2, 3, 4],
  ]);
});

test.each([
  ['deletes a test', shellCalculator, drop(TEST_ADD)],
  ['only adds a failing test', shellCalculator, newTests('mul', TEST_MUL)],
  ['ends the tests early', calculator, exitEarly],
])('a task that %s faces the whole suite', async (_, projectOf, call) => {
  const project = projectOf({ script: replies(1, call) });
  expect(statuses(await project.run({ quickTest: 'true', maxAttempts: 1 }))).toEqual(['failed']);
});

test('a quick command may run other tests for each task', async () => {
  const project = shellCalculator({ script: replies(1, [addMul, newTests('mul', TEST_MUL)]) });
  const quickTest = 'sh test.sh $(ls test/*.js | tail -n 1)';
  expect(await project.run({ quickTest })).toMatchObject({
    state: 'completed',
    tasks: [{ attempts: 1, evidence: 'proven' }],
  });
});
