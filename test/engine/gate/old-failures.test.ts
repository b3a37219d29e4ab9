// A suite that is red before the run. test/core/gate/old-failures.test.ts has the judgements.
import { expect, test } from 'vitest';
import { addMul, breakAdd, check, newTests, note, shellCalculator, testFile } from '../../support/calculator.ts';
import { attempts, statuses } from '../../support/project.ts';
import { create, grants, patch, refuses, replies } from '../../support/replies.ts';

const OLD = 'test/old.test.js';
const TEST_DIV = check('test_div', 'div(6, 3)', 2);
const FINE = [...'abcdefghijklmnopqr'].map((letter) => check(`test_${letter}`, 'add(1, 1)', 2));
const UNPLANNED = grants(0, '');

/** Twenty tests pass, and test_div does not. */
const red = ({ script = [replies(1, note)], ruling = UNPLANNED, files, ...setUp } = {}) =>
  shellCalculator({
    ...setUp,
    files: { [OLD]: `${testFile(...FINE, TEST_DIV).join('\n')}\n`, ...files },
    script: [...script, ruling],
  });
const rulings = (project) => project.eventsOf('ruling').map(({ kind }) => kind);
const cautionsOf = ({ cautions }) => cautions.map(({ text }) => text).join('\n');
const runsOf = (project) => project.stored(({ db }) => db.all('SELECT 1 FROM testRuns').length);

test('an old failure that the plan leaves alone is named, and costs one ruling, no repair and no second try', async () => {
  const project = red({ tasks: ['One.', 'Two.'], script: [replies(1, note), replies(2, create('more.md', 'More.'))] });
  const status = await project.run();
  expect([status.state, statuses(status), rulings(project)]).toEqual([
    'completed',
    ['completed', 'completed'],
    ['granted'],
  ]);
  expect(cautionsOf(status)).toMatch(/1 known failure .* "test_div"/);
  expect(runsOf(project)).toBe(3);
  expect(project.git('log', '-1', '--format=%B')).toContain('Passed: sh test.sh, but for 1 known failure');
  const { text, tools } = project.hearing(0, 0).opening;
  expect([text, tools]).toEqual([expect.stringMatching(/One\..*Two\..*test_div: calc.div is not/s), []]);
});

test('beside a known failure, a task still may not break a test', async () => {
  const project = red({ script: [replies(1, breakAdd)] });
  expect([statuses(await project.run({ maxAttempts: 1 })), project.commits()]).toEqual([['failed'], []]);
});

test.each([
  ['the plan is to mend it', { ruling: refuses(0, 'Task 1 is.') }, ['refused']],
  ['the judge is of no use', { ruling: { task: 0, role: 'judge', text: 'Perhaps.' } }, ['unusable']],
  ['a task names its file', { tasks: [`See ${OLD}.`] }, []],
  ['a task changes its file', { script: [replies(1, patch(OLD, '@@', ` ${TEST_DIV}`, '+// Later.'))] }, ['granted']],
])('an old failure is not excused if %s', async (_, setUp, kinds) => {
  const project = red(setUp);
  const { tasks } = await project.run({ maxAttempts: 1 });
  expect([tasks.map(({ id }) => id).at(-1), tasks[0].status, rulings(project)]).toEqual([
    'repair',
    'provisional',
    kinds,
  ]);
});

test("a task's own command is held to an old failure that it runs", async () => {
  const project = red({ tasks: ['Test: `sh test.sh test/*.js`'] });
  expect(statuses(await project.run({ maxAttempts: 1 }))).toEqual(['failed']);
});

test('once the plan has mended its own, the old failures that are left are put to the judge by themselves', async () => {
  const project = red({ isRed: true, script: [replies(1, addMul), refuses(0, 'Task 1 mends test_mul.')] });
  const status = await project.run();
  expect([status.state, statuses(status), rulings(project)]).toEqual([
    'completed',
    ['completed'],
    ['refused', 'granted'],
  ]);
});

test('a suite that is largely red pauses before any attempt, names what is withheld, and then goes on with no repair', async () => {
  const project = red({ files: { [OLD]: `${testFile(TEST_DIV).join('\n')}\n` } });
  const paused = await project.run();
  expect([paused.state, paused.reason.code, attempts(paused)]).toEqual(['paused', 'BASELINE_RED', [0]]);
  expect(paused.reason.message).toMatch(/test_div.*not a function.*OPENAI_API_KEY.*passEnv/s);
  const ended = await project.resume();
  expect([ended.reason.code, statuses(ended), rulings(project)]).toEqual(['SUITE_RED', ['provisional'], ['granted']]);
});

test.each([
  ['that may stop at it', { command: 'sh test.sh && sh other.sh' }, 'BASELINE_RED'],
  ['for a second test of its name', { script: [replies(1, newTests('twin', TEST_DIV))] }, 'ATTEMPTS_EXHAUSTED'],
])('an old failure is no excuse in a command %s', async (_, setUp, code) => {
  const project = red(setUp);
  expect([(await project.run({ maxAttempts: 1 })).reason.code, project.commits()]).toEqual([code, []]);
});

test('an old failure is put to the judge again if the plan changes during the run', async () => {
  const project = red({
    tasks: ['One.', 'Two.'],
    script: [replies(1, note), replies(2, create('more.md', 'More.')), UNPLANNED],
    ruling: refuses(0),
  });
  const on = ({ type, task }) =>
    type === 'attempt.started' && task === 1 && project.edit('plan.md', 'Two.', 'Make test_div pass.');
  const { tasks } = await project.run({ on, maxAttempts: 1 });
  expect([tasks[1].status, rulings(project)]).toEqual(['provisional', ['granted', 'refused']]);
});

test('a check that was red already is left out, with a caution', async () => {
  const project = shellCalculator({ script: [replies(1, note), UNPLANNED] });
  const status = await project.run({ checks: ['echo "3 problems"; exit 1'] });
  expect([status.state, cautionsOf(status)]).toEqual(['completed', expect.stringMatching(/3 problems.*no worse/)]);
  expect(project.hearing(0, 0).opening.text).toContain('3 problems');
});

test('with no model, the outside agent is asked', async () => {
  const agentCommand = "if grep -q 'RULING: yes'; then echo 'RULING: yes'; else echo Notes. > notes.md; fi";
  const project = red();
  expect([(await project.run({ agentCommand, model: undefined })).state, rulings(project)]).toEqual([
    'completed',
    ['granted'],
  ]);
});

test('a ruling waits for the budget as any request does', async () => {
  const project = red();
  expect((await project.run({ timeLimit: 0.001 })).reason.code).toBe('BUDGET_REACHED');
  expect((await project.resume({ timeLimit: 600 })).state).toBe('completed');
});

test('tests that are skipped from the start are counted once, with what is withheld', async () => {
  const project = shellCalculator({ command: 'echo "ok - maps # SKIP"; sh test.sh', script: [replies(1, note)] });
  await project.run({ stopAt: ({ type }) => type === 'attempt.started' });
  await project.resume();
  expect(project.warnings()).toEqual([expect.stringMatching(/skips 1 test from the start: maps.*API_KEY.*passEnv/)]);
});
