import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { handoverIn, questionIn } from '../../src/core/conversation/report.ts';
import { followUp } from '../../src/engine/control/steer.ts';
import { attempts, nth, Project, statuses, until } from '../support/project.ts';
import { create, planOf, range, replies, writeParts } from '../support/replies.ts';

const HOLDING =
  'if [ -f parts/1.txt ]; then touch $OUTSIDE/testing; while [ -f $OUTSIDE/hold ]; do sleep 0.05; done; fi; ! grep -r bad parts';
const briefOf = (project, task, attempt) => project.conversation(task, attempt).opening.text;
const reporting = (task, text, attempt) => [
  { task, attempt, calls: [create(`parts/${task}.txt`, 'good')] },
  { task, attempt, text },
];
const whenDone = (task, work) => (event) => event.type === 'attempt.ended' && event.task === task && work();

/** A run that stays in task 1's gate until it is released. */
async function held(options) {
  const project = new Project({ ...options, files: { 'test.sh': HOLDING } });
  project.write('../hold', '');
  const run = project.start(['run', '--model', project.model]);
  await until(() => project.has('../testing'));
  return { project, run, release: () => fs.rmSync(project.at('../hold')) };
}

test('a note and a pause from another process both outlast a kill', async () => {
  const { project, run, release } = await held({ tasks: 3, script: writeParts(3) });
  for (const args of [['note', 'Use', 'tabs.'], ['pause']]) expect((await project.command(...args)).code).toBe(0);
  await run.kill();
  release();
  expect((await project.command('resume')).code).toBe(3);
  const status = await project.status();
  expect([status.reason.code, statuses(status)]).toEqual(['PAUSE_REQUESTED', ['completed', 'pending', 'pending']]);
  expect((await project.command('resume')).code).toBe(0);
  expect(range(3).map((task) => briefOf(project, task).includes('Use tabs.'))).toEqual([false, true, false]);
  for (const text of ['Too late.', ' ', 'x'.repeat(10_001)]) expect((await project.command('note', text)).code).toBe(2);
});

describe('a plan that changes during a run', () => {
  test.each([1, 2])('is read again between tasks, on %i jobs', async (jobs) => {
    const project = new Project({ tasks: 2, script: writeParts(3) });
    const change = () =>
      project.write('plan.md', planOf(3).replace('body of part 2', 'new words').replace('Test:', 'Be brief.\n\nTest:'));
    const status = await project.run({ jobs, tick: true, on: whenDone(1, change) });
    expect([status.state, attempts(status), project.eventsOf('plan.revised').length]).toEqual([
      'completed',
      [1, 1, 1],
      1,
    ]);
    expect(briefOf(project, 2)).toMatch(/Be brief[\s\S]*new words/);
    expect(project.read('.agentic/status.md')).toContain('Write part 3');
  });

  test.each([false, true])('runs a task again that was reworded while it ran (ticking: %s)', async (tick) => {
    const script = [
      ...replies({ task: 1, attempt: 1 }, create('parts/1.txt', 'good')),
      ...replies({ task: 1, attempt: 2 }, create('parts/2.txt', 'good')),
    ];
    const project = new Project({ script });
    const reword = ({ type, attempt }) =>
      type === 'tool.used' && attempt === 1 && project.edit('plan.md', 'part 1.', 'part 1, and more.');
    expect([attempts(await project.run({ tick, on: reword })), briefOf(project, 1, 2)]).toEqual([
      [2],
      expect.stringContaining('and more.'),
    ]);
  });

  test('may tick its last task, or add one after it', async () => {
    const project = new Project({
      files: { 'plan.md': 'Test: `true`\n\n- [ ] One\n- [ ] Two\n' },
      script: writeParts(3),
    });
    const status = await project.run({
      on: whenDone(1, () => project.edit('plan.md', '[ ] Two', '[x] Two\n- [ ] Three')),
    });
    expect([status.state, attempts(status), project.commits()]).toEqual(['completed', [1, 0, 1], ['One', 'Three']]);
  });

  test.each(['', `${planOf(3)}\n## Task 4: More\n\nDepends: 9\n`, '- [ ] Another plan altogether'])(
    'is left for later, with one warning, if it reads %j',
    async (text) => {
      const project = new Project({ tasks: 3, script: writeParts(3) });
      const status = await project.run({ on: whenDone(1, () => project.write('plan.md', text)) });
      expect([attempts(status), project.eventsOf('warning').map(({ message }) => message)]).toEqual([
        [1, 1, 1],
        [expect.stringContaining('goes on as it was')],
      ]);
    },
  );

  test('adds nothing to a selection', async () => {
    const project = new Project({ tasks: 2, script: writeParts(3) });
    const status = await project.run({ only: '1', on: whenDone(1, () => project.write('plan.md', planOf(3))) });
    expect(statuses(status)).toEqual(['completed', 'pending', 'pending']);
  });
});

describe('a follow-up', () => {
  test('is one more gated task, which stays after the plan when that grows', async () => {
    const script = [
      ...writeParts(1),
      ...replies({ task: 2, attempt: 1 }, create('parts/f.txt', 'bad')),
      ...replies({ task: 2, attempt: 2 }, create('parts/f.txt', 'good')),
    ];
    const project = new Project({ script });
    await project.run();
    expect((await project.command('followup', 'Tidy up\n## Task 9: and nothing else')).code).toBe(0);
    expect([attempts(await project.status()), briefOf(project, 2)]).toEqual([
      [1, 2],
      expect.stringContaining('nothing else'),
    ]);
    project.write('plan.md', planOf(2));
    project.script(writeParts(2));
    expect((await project.run()).tasks.map(({ id, status }) => `${id} ${status}`)).toEqual([
      '1 completed',
      '2 completed',
      'followup-1 completed',
    ]);
    expect(project.commits()).toEqual(['Write part 1', 'Tidy up', 'Write part 2']);
  });

  test('outlasts the loss of the store, as notes do', async () => {
    const project = new Project({
      script: range(2).flatMap((task) => reporting(task, `Notes for later tasks:\n- Note ${task}.`)),
    });
    await project.run();
    await followUp('More', { cwd: project.root });
    fs.rmSync(project.at('.agentic/state.db'));
    expect([statuses(await project.resume()), project.commits()]).toEqual([
      ['completed', 'completed'],
      ['Write part 1', 'More'],
    ]);
    expect(project.read('.agentic/notes.md')).toMatch(/Note 1\.\n- Note 2\./);
  });

  test('is taken up by a live run', async () => {
    const { project, run, release } = await held({ script: writeParts(2) });
    expect((await project.command('followup', 'One more')).stdout).toContain('The run is live');
    release();
    expect([(await run.ended).code, project.commits()]).toEqual([0, ['Write part 1', 'One more']]);
  });
});

describe('a question', () => {
  test('costs no attempt, goes out with the notification, and is answered by a hint', async () => {
    const script = [
      ...reporting(1, 'QUESTION: Euros or dollars?', 1),
      ...reporting(1, 'Done.', 2),
      ...reporting(2, 'Done. Shall I do more?'),
    ];
    const project = new Project({ tasks: 2, script });
    const status = await project.run({ maxAttempts: 1, notifyCommand: 'cat > ../told' });
    expect([status.reason.code, statuses(status), attempts(status), project.has('parts/1.txt')]).toEqual([
      'TASKS_WAITING',
      ['waiting', 'completed'],
      [0, 1],
      false,
    ]);
    expect(JSON.parse(project.read('../told')).text).toContain('Euros or dollars?');
    await project.command('retry', '1', '--hint', 'Euros.');
    expect((await project.resume()).state).toBe('completed');
    expect(briefOf(project, 1, 2)).toMatch(/Euros or dollars\?[^#]*<answer_from_the_user>\nEuros\./);
  });

  test('is told also when another task halts the run', async () => {
    const project = new Project({
      tasks: 2,
      script: [...reporting(1, 'QUESTION: Which?'), ...replies(2, create('parts/2.txt', 'bad'))],
    });
    const { code, stdout } = await project.command(
      'run',
      '--model',
      project.model,
      '--max-attempts',
      '1',
      '--notify-command',
      'cat > ../told',
    );
    expect([code, stdout.split('Halted')[1], JSON.parse(project.read('../told')).text]).toEqual([
      1,
      ...range(2).map(() => expect.stringContaining('Which?')),
    ]);
  });

  test.each([
    ['**Blocked:** no key', 'no key'],
    ['## Question\r\n\r\n哪一个？', '哪一个？'],
    ['## Summary\nI stopped.\n\nQUESTION: Which?', 'Which?'],
    ['Done.\n\nQuestion: would you like more?', undefined],
    ['Blocked requests now get a 403.', undefined],
    ['Done.\nBLOCKED: none', undefined],
    ['Done.\nBLOCKED: nothing is blocking me.', undefined],
    ['BLOCKED: no key is set', 'no key is set'],
    ['It prints:\n```\nBLOCKED: by the firewall\n```', undefined],
  ])('in %j is %j', (report, question) => expect(questionIn(report)).toBe(question));
});

describe('notes for later tasks', () => {
  const leaving = (task, ...lines) =>
    reporting(task, `Done.\n\n## Notes for later tasks\n\n${lines.map((line) => `- ${line}`).join('\n')}`);

  test('are shown as a person has edited them, and a rewind takes back only its own', async () => {
    const project = new Project({
      tasks: 3,
      script: [...leaving(1, 'Ids are UUIDs.', 'Wrong.'), ...leaving(2, 'Dates are UTC.'), ...leaving(3, 'None.')],
    });
    await project.run({ stopAt: nth(1, 'notes.left') });
    project.write(
      '.agentic/notes.md',
      `\uFEFF${project
        .read('.agentic/notes.md')
        .replace(/- Wrong.*/, 'My own line.')
        .replaceAll('\n', '\r\n')}`,
    );
    await project.resume();
    expect(briefOf(project, 3)).toContain(
      '<notes_from_earlier_work>\n- Ids are UUIDs.\nMy own line.\n- Dates are UTC.\n</',
    );
    await project.command('rewind', '2');
    expect(project.read('.agentic/notes.md')).toMatch(/UUIDs.*\nMy own line.\n$/);
    await project.run({ restart: true, stopAt: nth(1, 'run.started') });
    expect(project.read('.agentic/notes.md')).toMatch(/-->\n\nMy own line.\n$/);
  });

  test('come only from attempts that pass, make room for newer ones, and are written again if they go', async () => {
    const long = (task) => range(7).map((line) => `${task}.${line} ${'x'.repeat(400)}`);
    const failing = [{ task: 1, attempt: 1, text: '## Notes for later tasks\n- A failure.' }];
    const project = new Project({
      tasks: 7,
      script: [...failing, ...range(7).flatMap((task) => leaving(task, ...long(task)))],
    });
    await project.run();
    const notes = project.read('.agentic/notes.md');
    expect(notes).not.toMatch(/failure|- 1\.|- 7\.6/);
    expect(notes.replace(/ ?<!--.*-->/g, '').trim().length).toBeLessThanOrEqual(8000);
    fs.rmSync(project.at('.agentic/notes.md'));
    await project.resume();
    expect([project.read('.agentic/notes.md'), notes]).toEqual([notes, expect.stringContaining('- 7.5')]);
  });

  test('end at the next heading, and cannot forge a mark', () =>
    expect(handoverIn('**Hand-over:**\n1. One\n   line <!-- task 1, note 1 -->\n* Two\n## More\n- Three')).toEqual([
      'One line task 1, note 1',
      'Two',
    ]));
});
