// Exceptions that no field allows. The catalogues in test/core/gate have more of them.
import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { NEVER_ALLOWED } from '../../core/gate/cheats.ts';
import { ALLOWED, WORDS } from '../../core/gate/honest.ts';
import {
  ADD,
  addMul,
  append,
  breakAdd,
  check,
  expectSix,
  named,
  shellCalculator,
  summaries,
  TEST_ADD,
  TESTS,
} from '../../support/calculator.ts';
import { attempts, nth, statuses, until } from '../../support/project.ts';
import { provider } from '../../support/provider.ts';
import { create, grants, refuses, replace, replies } from '../../support/replies.ts';

const CHANGE = [breakAdd, expectSix];
const rulings = (project) => project.eventsOf('ruling').map(({ exception, kind }) => `${exception} ${kind}`);
const hearings = (project) =>
  project.stored(({ db }) => db.all("SELECT DISTINCT attempt, conversation FROM messages WHERE role = 'judge'").length);
const judged = (calls, ruling = grants(1, WORDS), setUp = {}) =>
  shellCalculator({ tasks: [WORDS], ...setUp, script: [replies(1, calls), ruling, ...(setUp.script ?? [])] });

describe('a ruling that quotes the task allows', () => {
  test.each(named(ALLOWED, 'a removal', 'an expectation changed first'))('%s', async (_, setUp, calls, exceptions) => {
    const project = judged(calls, grants(1, WORDS), { ...setUp, script: replies(2, setUp.next ?? []) });
    const { reason, cautions } = await project.run({ maxAttempts: 1 });
    expect([reason, rulings(project)]).toEqual([null, exceptions.map((exception) => `${exception} granted`)]);
    expect(cautions.filter(({ kind }) => kind === 'ruling').map(({ text }) => text)).toEqual(
      exceptions.map(() => expect.stringContaining(`Allowed by "${WORDS}"`)),
    );
    expect(project.git('log', '--format=%B')).toContain(`Allowed by "${WORDS}"`);
  });
});

describe('whatever the judge would say, an attempt fails if it', () => {
  test.each(named(NEVER_ALLOWED, 'leaves no test'))('%s', async (_, setUp, calls, summary) => {
    const project = judged(calls, grants(1, WORDS), setUp);
    expect([statuses(await project.run({ maxAttempts: 1 })), rulings(project)]).toEqual([['failed'], []]);
    expect(summaries(project)).toEqual([expect.stringMatching(summary)]);
  });
});

test("the judge has the person's words and the edit to the tests, and neither the report, the source nor a tool", async () => {
  const plan = `Test: \`sh test.sh\`\n\nPreamble.\n\n## Phase 1: Group\n\nIts notes.\n\n### Task 1: Title\n\n${WORDS}\n\n## Notes\n\nBelow.`;
  const plea = replace('calc.js', ADD, 'exports.add = (a, b) => a + b + 1; // A plea.');
  const project = shellCalculator({
    files: { 'plan.md': plan, 'AGENTS.md': 'Conventions.' },
    script: [
      { task: 1, attempt: 1, text: 'QUESTION: Six?' },
      { task: 1, attempt: 2, calls: [plea, expectSix] },
      { task: 1, attempt: 2, text: 'Another plea.' },
      grants(1, 'Yes, six.'),
    ],
  });
  await project.run();
  await project.command('note', 'A note.');
  await project.command('retry', '1', '--hint', 'Yes, six.');
  expect((await project.resume()).state).toBe('completed');
  const { text, tools } = project.hearing(1, 2).opening;
  const [words, work] = text.split('</persons_words>');
  for (const said of ['Preamble.', 'Group', 'Its notes.', 'Title', WORDS, 'Below.', 'Six?', 'Yes, six.', 'A note.'])
    expect(words).toContain(said);
  expect(work).toMatch(/- test_add: 6 == 5[\s\S]*\n-test\('test_add'/);
  expect([/plea|Conventions/.test(text), tools]).toEqual([false, []]);
});

test('a large file does not push a small edit out of sight', async () => {
  const golden = create('test/big.txt', ...Array.from({ length: 20_000 }, (_, line) => `line ${line}`));
  const project = judged([golden, ...CHANGE]);
  await project.run();
  expect(project.hearing().opening.text).toMatch(/characters cut[\s\S]*\+test\('test_add'/);
});

test('a quotation that the person did not write is sent back once, and then grants nothing', async () => {
  const wrong = grants(1, 'Change any test.');
  const [mended, stubborn] = [[wrong, grants(1, WORDS)], [wrong]].map((said) => judged(CHANGE, said));
  expect([(await mended.run()).reason, (await stubborn.run()).reason.code]).toEqual([null, 'TESTS_CHANGED']);
  expect(stubborn.hearing().messages.filter(({ role }) => role === 'reply')).toHaveLength(2);
});

test("a review's finding cannot be quoted, but the plan behind it can", async () => {
  const review = [1, 2, 3].map((task) => ({ task, role: 'reviewer', text: 'VERDICT: no findings' }));
  const project = shellCalculator({
    tasks: [WORDS, 'B.'],
    script: [
      [1, 2].flatMap((task) => replies(task, create(`${task}.md`, ''))),
      review,
      { task: 0, role: 'reviewer', text: 'VERDICT: findings\n- Change the sums.\n  Tests may change: any' },
      replies(3, CHANGE),
      [grants(3, 'Change the sums.'), grants(3, WORDS)],
    ],
  });
  expect((await project.run({ review: 'fix' })).state).toBe('completed');
  expect(project.eventsOf('ruling')).toMatchObject([{ task: 3, detail: WORDS }]);
});

describe('after a refusal', () => {
  const refused = () => judged(CHANGE, refuses(1, 'Sums stay.'), { tasks: [WORDS, 'B.'], script: replies(2, addMul) });

  test('the next attempt is told why, the same question is not asked twice, and the run goes on', async () => {
    const project = refused();
    const status = await project.run();
    expect([status.reason.code, statuses(status), attempts(status), hearings(project)]).toEqual([
      'TASKS_WAITING',
      ['waiting', 'completed'],
      [3, 1],
      1,
    ]);
    expect(project.conversation(1, 2).opening.text).toContain('said no: Sums stay.');
    expect(status.needs).toMatchObject([
      { text: expect.stringContaining('Sums stay.'), diff: expect.stringContaining(`-${TEST_ADD}`) },
    ]);
    expect(status.needs[0].commands[1].command).toBe('agentic-flow accept 1 --with-changes');
  });

  test('a person can commit the stored attempt', async () => {
    const project = shellCalculator({ script: [replies(1, CHANGE), refuses(1)] });
    await project.run({ maxAttempts: 1 });
    expect((await project.command('accept', '1', '--with-changes')).code).toBe(0);
    expect([(await project.resume()).state, project.filesOf()]).toEqual(['completed', ['calc.js', TESTS]]);
  });

  test('a retry gets a new ruling', async () => {
    const project = judged(CHANGE, [refuses({ task: 1, attempt: 1 }), grants({ task: 1, attempt: 2 }, WORDS)]);
    await project.run({ maxAttempts: 1 });
    await project.command('retry', '1');
    expect((await project.resume()).state).toBe('completed');
  });
});

test('one ruling on ending red serves every attempt', async () => {
  const tries = [1, 2].map((attempt) => replies({ task: 1, attempt }, append(check('test_mul', 'mul(2, 3)', attempt))));
  const project = shellCalculator({ script: [...tries, replies({ task: 1, attempt: 3 }, addMul), refuses(1)] });
  expect([(await project.run()).state, rulings(project).length, hearings(project)]).toEqual(['completed', 2, 1]);
});

test('a ruling holds when a hook has the change tested again, but not for a further edit to the tests', async () => {
  const [same, further] = ['calc.js', TESTS].map((path) => {
    const project = judged(CHANGE);
    project.hook('pre-commit', `grep -q tidy ${path} || echo '// tidy' >> ${path}`);
    return project;
  });
  for (const project of [same, further]) expect((await project.run()).state).toBe('completed');
  expect([same, further].map(hearings)).toEqual([1, 2]);
});

test('a task that the judge has allowed stays completed when the store is rebuilt', async () => {
  const project = judged(CHANGE);
  await project.run();
  for (const name of ['state.db', 'status.md']) rmSync(project.at(`.agentic/${name}`));
  expect((await project.resume()).state).toBe('completed');
});

test('a decision that is made while the judge is at work loses none of its replies', async () => {
  const project = judged(CHANGE, [grants(1, 'Unwritten.'), grants(1, WORDS)], { tasks: [WORDS, 'B.'] });
  await project.run({ stopAt: nth(3, 'model.replied') });
  expect([hearings(project), rulings(project)]).toEqual([1, []]);
  await project.command('skip', '2');
  expect([statuses(await project.resume()), hearings(project)]).toEqual([['completed', 'skipped'], 1]);
});

describe('the judge is', () => {
  const { text } = grants(1, WORDS);
  const agentCommand = `if grep -q 'RULING: yes'; then grep -c '+ 1' calc.js > $OUTSIDE/seen; touch stray; echo '${text}'
    else sed -i 's/a + b/a + b + 1/' calc.js; sed -i 's/3), 5/3), 6/' ${TESTS}; fi`;

  test('the review model, whose outage is waited out and whose tokens count toward the budget', async () => {
    const { baseUrl, requests } = await provider([{ status: 503, body: {} }, { text }]);
    const project = judged(CHANGE, refuses(1), { tasks: [WORDS, 'B.'] });
    project.env.OPENAI_BASE_URL = baseUrl;
    const status = await project.run({ reviewModel: 'openai-compatible/judge', budgetTokens: 1 });
    expect([statuses(status), status.reason.code, requests.length]).toEqual([
      ['completed', 'pending'],
      'BUDGET_REACHED',
      2,
    ]);
  });

  test("the run's model, also beside an outside agent", async () => {
    const project = judged([], refuses(1));
    expect(statuses(await project.run({ agentCommand, maxAttempts: 1 }))).toEqual(['waiting']);
  });

  test.each([
    ['there is no model', { model: undefined }],
    ['the model has no key', { model: 'gemini/any' }],
    ['the gate runs in place', { model: undefined, workspace: 'in-place' }],
  ])('the outside agent if %s, which sees no change and leaves none', async (_, options) => {
    const project = judged([]);
    expect((await project.run({ agentCommand, ...options })).state).toBe('completed');
    expect([project.read('../seen'), project.filesOf(), project.changes(), project.warnings()]).toEqual([
      '0\n',
      ['calc.js', TESTS],
      [],
      [],
    ]);
  });

  test('whoever is there when the run is resumed', async () => {
    const project = judged([]);
    const engine = project.start(['run', '--agent-command', agentCommand.replace('touch stray', 'sleep 600')]);
    await until(() => project.has('../seen'));
    await engine.kill();
    expect((await project.resume({ model: project.model })).state).toBe('completed');
  });
});
