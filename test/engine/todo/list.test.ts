import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Database } from '../../../src/persistence/database.ts';
import { Project, until } from '../../support/project.ts';
import { create, range, replies, writeParts } from '../../support/replies.ts';

const STORE = '.agentic/todo.db';
const answers = ({ stdout }) => stdout.split('\n').slice(0, -1).map(JSON.parse);
const itemsOf = async (project) => (await project.command('todo', 'list')).stdout.split('\n').slice(0, -2);
const additions = (contents) => contents.map((content) => `add ${content}`);
const adding = (project, ...contents) => project.typed(additions(contents), 'todo');

describe('the command', () => {
  test('takes one command, or lines until "exit", however they were saved', async () => {
    const project = new Project();
    expect(await project.command('todo', 'list')).toMatchObject({ code: 0, stdout: 'The list is empty.\n' });
    expect(await project.cli('todo', 'done', '1')).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('TASK_NOT_FOUND'),
    });
    expect(project.has('.agentic')).toBe(false);
    await project.command('todo', 'add', 'drop', '--memory', '--version', '\x1b]0;title\x07\x08');
    const piped = await project.piped(
      ['\uFEFFADD milk\r', '\r', 'add\r', 'help', 'exit', 'add never'],
      'todo',
      '--json',
    );
    expect(answers(piped).map(({ status, agent, code }) => [status, agent, code])).toEqual([
      ['success', 'StateReasoningAgent', undefined],
      ['error', 'TaskUnderstandingAgent', 'MISSING_CONTENT'],
      ['success', 'CoordinatorAgent', undefined],
      ['success', 'CoordinatorAgent', undefined],
    ]);
    expect(await itemsOf(project)).toEqual(['1. [ ] drop --memory --version \\u0008', '2. [ ] milk']);
    expect(project.changes()).toEqual([]);
  });

  test.each(['--json', '--stately', '--stately-url http://127.0.0.1/a --json', '--stately-url=http://127.0.0.1/a'])(
    'takes %s at the end of a command for a flag',
    async (flags) => {
      const project = new Project();
      await project.command('todo', 'add', 'milk', ...flags.split(' '));
      expect(await itemsOf(project)).toEqual(['1. [ ] milk']);
    },
  );

  test('exports the open items, and never over a file', async () => {
    const project = new Project();
    await project.typed(['add one', 'add two', 'done 1'], 'todo');
    const plan = '# Todo list\n\n## Task 2: two\n';
    expect((await project.command('todo', 'export')).stdout).toBe(plan);
    expect((await project.command('todo', 'export', 'plan.md')).code).toBe(1);
    await project.command('todo', 'export', 'new/plan.md');
    expect([project.read('new/plan.md'), project.changes()]).toEqual([plan, ['?? new/plan.md']]);
  });
});

describe('the store', () => {
  test('loses nothing to three terminals that begin the list at once', async () => {
    const project = new Project();
    const names = ['a', 'b', 'c'].map((who) => range(60).map((n) => who + n));
    await Promise.all(names.map((contents) => project.piped(additions(contents), 'todo')));
    const items = (await itemsOf(project)).map((line) => line.trim().split('. [ ] '));
    expect(items.map(([id]) => Number(id))).toEqual(range(180));
    expect(items.map(([, content]) => content).sort()).toEqual(names.flat().sort());
  });

  test('holds all that was acknowledged before a kill', async () => {
    const project = new Project();
    const acknowledged = [];
    for (const round of range(4)) {
      const session = project.start(['todo', '--json']);
      for (const n of range(3000)) session.type(`add ${round}-${n}`);
      await until(() => session.output.stdout.length > round * 1000);
      acknowledged.push(...answers(await session.kill()).map(({ display }) => display.replace('Added ', '')));
    }
    expect((await itemsOf(project)).map((line) => line.trim())).toEqual(expect.arrayContaining(acknowledged));
  });

  const altering = (sql) => (path) => {
    const db = new Database(path, 'write');
    db.exec(sql);
    db.close();
  };
  test.each(
    Object.entries({
      'other bytes': (path) => fs.writeFileSync(path, 'no database '.repeat(500)),
      empty: (path) => fs.truncateSync(path),
      'cut short': (path) => fs.truncateSync(path, 8192),
      'another database': altering('PRAGMA user_version = 0; PRAGMA journal_mode = DELETE'),
      'without a table': altering('DROP TABLE counters'),
      'about to reuse an id': altering('UPDATE counters SET nextId = 2'),
      'with a strange snapshot': altering(`UPDATE snapshot SET json = json_set(json, '$.value', 'lost')`),
    }),
  )('that is %s is STATE_CORRUPTED, and stays as it is', async (_, damage) => {
    const project = new Project();
    await adding(project, 'one', 'two');
    damage(project.at(STORE));
    const bytes = fs.readFileSync(project.at(STORE));
    const session = await project.typed(['add three', 'list', 'export', 'help'], 'todo', '--json');
    expect([session.code, ...answers(session).map(({ code }) => code)]).toEqual([
      1,
      ...Array(3).fill('STATE_CORRUPTED'),
      undefined,
    ]);
    expect(fs.readFileSync(project.at(STORE)).equals(bytes)).toBe(true);
  });
});

test('damage that one command has met stops the others too, until a whole list is put back', async () => {
  const project = new Project();
  await adding(project, 'one', 'two');
  const whole = fs.readFileSync(project.at(STORE));
  const db = new Database(project.at(STORE), 'write');
  db.exec('DELETE FROM items WHERE id = 1');
  db.close();
  const codes = async () =>
    answers(await project.typed(['list', 'add three'], 'todo', '--json')).map(({ code }) => code);
  expect(await codes()).toEqual(['STATE_CORRUPTED', 'STATE_CORRUPTED']);
  project.write(STORE, whole);
  expect(await codes()).toEqual([undefined, undefined]);
});

describe('run --todo', () => {
  const argsFor = ({ model }) => ['run', '--todo', '--model', model, '--test', 'sh test.sh', '--max-attempts', '1'];
  const run = (project) => project.command(...argsFor(project));

  test('ticks what completes, follows the list on resume, and outlives the run', async () => {
    const project = new Project({ script: [...writeParts(1), ...replies(2, create('parts/2.txt', 'bad'))] });
    expect(await run(project)).toMatchObject({ code: 2, stderr: expect.stringContaining('no open item') });
    await project.typed(['add old', 'done 1', 'add One', 'add Two', 'add Three'], 'todo');
    expect((await run(project)).code).toBe(1);
    expect(await itemsOf(project)).toEqual(['1. [x] old', '2. [x] One', '3. [ ] Two', '4. [ ] Three']);

    await project.typed(['edit 3 Two again', 'done 4', 'add Four', 'undone 2'], 'todo');
    project.script(writeParts(3));
    expect((await project.command('resume')).code).toBe(0);
    expect(project.commits()).toEqual(['One', 'Two again', 'Four']);
    expect(await itemsOf(project)).toEqual([
      '1. [x] old',
      '2. [ ] One',
      '3. [x] Two again',
      '4. [x] Three',
      '5. [x] Four',
    ]);

    project.script(replies(1, create('parts/again.txt', 'good')));
    expect([(await run(project)).code, (await run(project)).code]).toEqual([0, 0]);
    expect([project.commits().slice(3), (await itemsOf(project))[1]]).toEqual([['One'], '2. [x] One']);
    await project.command('rewind', '1');
    expect((await itemsOf(project))[1]).toBe('2. [ ] One');
  });

  test.each([
    ['reworded after it was done', [], ['edit 1 Quite another thing', 'done 2']],
    ['ticked after a rewind', ['rewind', '1'], ['done 1', 'done 2']],
  ])('never runs an item that is ticked, though it was %s', async (_, decision, lines) => {
    const project = new Project({ script: [...writeParts(1), ...replies(2, create('parts/2.txt', 'bad'))] });
    await adding(project, 'One', 'Two');
    expect((await run(project)).stdout).toContain('agentic-flow todo edit 2 TEXT');
    if (decision.length > 0) await project.command(...decision);
    await project.typed(lines, 'todo');
    project.script([]);
    expect((await project.command('resume')).code).toBe(0);
  });

  test('leaves the list free while it is live, and does not tick an item that has been reworded', async () => {
    const project = new Project({
      script: writeParts(1),
      files: {
        'test.sh': 'test ! -f parts/1.txt || until [ -f $OUTSIDE/go ]; do touch $OUTSIDE/testing; sleep 0.05; done',
      },
    });
    await adding(project, 'One');
    const running = project.cli(...argsFor(project));
    await until(() => project.has('../testing'));
    await project.typed(['edit 1 Something else', 'add Two'], 'todo');
    project.write('../go', '');
    expect([(await running).code, await itemsOf(project)]).toEqual([0, ['1. [ ] Something else', '2. [ ] Two']]);
  });
});
