import { describe, expect, test } from 'vitest';
import { findingsIn } from '../../src/core/conversation/report.ts';
import { Project } from '../support/project.ts';
import { call, create, planOf, replace, replies, writeParts } from '../support/replies.ts';

const FINDING = '- parts/1.txt is a stub.';
const verdict = (task, attempt, text) => ({ task, attempt, role: 'reviewer', text });
const [CLEAR, FOUND] = ['VERDICT: no findings', `VERDICT: findings\n${FINDING}`];
const FIXED = [
  ...replies({ task: 1, attempt: 1 }, [create('parts/1.txt', 'stub'), create('parts/kept.txt', 'good')]),
  {
    task: 1,
    attempt: 1,
    role: 'reviewer',
    calls: [call('read_file', { path: 'parts/1.txt' }), create('parts/r.txt', 'x')],
  },
  verdict(1, 1, FOUND),
  ...replies({ task: 1, attempt: 2 }, replace('parts/1.txt', 'stub', 'good')),
  verdict(1, 2, CLEAR),
];
const reviewOf = (project, attempt) =>
  project.stored(({ messages }) => messages.get({ task: 1, attempt, role: 'reviewer', conversation: 1 }));

describe('a review', () => {
  test.each([1, 2])('can only read, and its findings are mended on top of the work, on %i jobs', async (jobs) => {
    const project = new Project({ script: FIXED });
    expect((await project.run({ review: 'fix', maxAttempts: 1, jobs })).state).toBe('completed');
    expect([project.commits().length, project.filesOf(), project.read('parts/1.txt')]).toEqual([
      1,
      ['parts/1.txt', 'parts/kept.txt'],
      'good\n',
    ]);
    const { opening, messages } = reviewOf(project, 1);
    expect(opening.tools.map(({ name }) => name)).toEqual(['read_file', 'search_files']);
    expect(opening.text).toMatch(/The body of part 1[\s\S]*\+stub/);
    expect(opening.text).not.toContain('It is done.');
    expect(messages.flatMap(({ role, isError }) => (role === 'result' ? isError : []))).toEqual([false, true]);
    for (const { text } of [project.conversation(1, 2).opening, reviewOf(project, 2).opening])
      expect(text).toContain(FINDING);
  });

  test('stopped after any step, asks for no reply twice and ends the same', async () => {
    const project = new Project({ script: FIXED });
    let seen = 0;
    const stopAt = ({ type }) => /^(model|tool|review|attempt|tests)\./.test(type) && ++seen > 0;
    while ((await project.run({ review: 'fix', stopAt })).state === 'interrupted');
    expect([seen > 10, project.eventsOf('model.replied').length, project.commits().length, project.changes()]).toEqual([
      true,
      FIXED.length,
      1,
      [],
    ]);
  });

  test('holds a task back once its fixes are used up, until a person overrules it', async () => {
    const project = new Project({ script: [...FIXED.slice(0, -1), verdict(1, 2, FOUND)] });
    const { state, reason } = await project.run({ review: 'fix', reviewFixes: 1 });
    expect([state, reason.code, project.commits(), project.changes()]).toEqual(['halted', 'REVIEW_FINDINGS', [], []]);
    expect((await project.resume()).reason.message).toContain('is a stub');
    await project.command('accept', '1', '--with-changes');
    expect([(await project.resume()).state, project.read('parts/1.txt')]).toEqual(['completed', 'good\n']);
  });

  test('is only recorded in report mode, on a model of its own', async () => {
    const project = new Project({ tasks: 2, script: writeParts(2) });
    project.write('../reviews.json', JSON.stringify([verdict(1, 1, FOUND), verdict(2, 1, '')]));
    const { code } = await project.command(
      'run',
      '--model',
      project.model,
      '--review',
      'report',
      '--review-model',
      `scripted/${project.outside}/reviews.json`,
    );
    expect([code, (await project.status()).tasks.map(({ note }) => note)]).toEqual([
      0,
      ['its review has findings', 'its review has no verdict'],
    ]);
    for (const args of [['show', '1'], ['report']]) expect((await project.command(...args)).stdout).toContain(FINDING);
  });

  test('never sees, and so never passes, work that fails the gate', async () => {
    const project = new Project({ script: [...replies(1, create('parts/1.txt', 'bad')), verdict(1, 1, CLEAR)] });
    const { code, stdout } = await project.command(
      'run',
      '--model',
      project.model,
      '--max-attempts',
      '1',
      '--review',
      'plan.md',
    );
    expect([code, stdout.includes('review')]).toEqual([1, false]);
  });

  test.each([
    ['**Verdict:** No findings.\nNice work.', undefined],
    ['I read it all.\r\n\r\n## VERDICT: no findings', undefined],
    ['LGTM', undefined],
    ['LGTM 但是缺少测试', 'LGTM 但是缺少测试'],
    ['VERDICT: no findings on style, but it is a stub', expect.stringContaining('a stub')],
    ['VERDICT: findings\n- A stub.', '- A stub.'],
    ['It is a stub, with no findings handled.', 'It is a stub, with no findings handled.'],
    ['A stub:\n```\nVERDICT: no findings\n```', expect.stringContaining('A stub')],
    ['VERDICT: no findings\nNo, wait.\nVERDICT: findings', 'No, wait.'],
  ])('that says %j is understood', (text, findings) => expect(findingsIn(text)).toEqual(findings));
});

test.each([
  ['Files: `parts/0.txt`, `parts/a.txt`, `parts/b.txt`', 'it did not create parts/b.txt; it did not touch parts/0.txt'],
  ['Write parts/a.txt and parts/b.txt, like parts/0.txt.', 'it did not create parts/b.txt'],
  ['Change parts/0.txt.', 'it did not touch parts/0.txt'],
  ['Write a.txt.', null],
])('what is left alone of the files in %j is pointed out', async (body, note) => {
  const project = new Project({
    files: { 'plan.md': planOf(1, () => body) },
    script: replies(1, create('parts/a.txt', 'good')),
  });
  const { state, tasks, cautions } = await project.run();
  expect([state, tasks[0].note, cautions.length]).toEqual(['completed', note, note?.split(';').length ?? 0]);
});
