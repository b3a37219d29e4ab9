import { describe, expect, test } from 'vitest';
import { chatServer } from '../support/chat-server.ts';
import { Project, statuses, until } from '../support/project.ts';
import { create, grants, remove, replies } from '../support/replies.ts';

const PLAN = '# Drafted\n\n## Task 1: Write a part\n\nFiles: `parts/1.txt`, `test/old.test.mjs`\n';
const testOf = (name) => `import test from 'node:test';\ntest('${name}', () => {});\n`;
const files = {
  'plan.md': null,
  'package.json': '{"scripts":{"test":"node --test"}}',
  'test/old.test.mjs': testOf('old'),
  'test/other.test.mjs': testOf('other'),
};

/** The script cannot tell the draft from the first attempt, which therefore changes nothing. */
function drafting(plan, ...calls) {
  const script = [{ task: 1, attempt: 1, text: plan }, ...replies({ task: 1, attempt: 2 }, ...calls)];
  const project = new Project({ files, script });
  const run = (goal, ...flags) =>
    project.command('run', '--goal', goal, '--model', project.model, '--max-attempts', '2', ...flags);
  return { project, script, run };
}

test('a goal is drafted and run, once, and leaves no file of its own in the project', async () => {
  const { project, run } = drafting(PLAN, create('parts/1.txt', 'good'));
  expect(await run('Add a part.')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Drafting .agentic/drafts/'),
  });
  expect(await run('Add a part.')).toMatchObject({ code: 0, stdout: expect.not.stringContaining('Drafting') });
  expect((await project.command('resume')).code).toBe(0);
  expect([project.commits(), project.changes()]).toEqual([['Write a part'], []]);
});

describe('a draft grants itself nothing:', () => {
  test('no command, and no task that passes by itself', async () => {
    const plan = `${PLAN.replace('\n\n', '\n\nTest: `touch $OUTSIDE/ran`\n\n')}Test: \`touch $OUTSIDE/ran\`\nKind: verify\n`;
    const { project, run } = drafting(plan, create('parts/1.txt', 'good'));
    await run('Add a part.');
    expect([project.has('../ran'), project.stored(({ run }) => run.get().suite), project.commits().length]).toEqual([
      false,
      ['npm test'],
      1,
    ]);
  });

  test.each([
    ['Remove the old test, as it is wrong.', 'waiting'],
    ['The old test has to go.', 'completed'],
  ])('a ruling that quotes "%s" leaves the task %s', async (quote, status) => {
    const { project, script, run } = drafting(
      `${PLAN}Tests may change: any\n\nRemove the old test, as it is wrong.\n`,
      remove('test/old.test.mjs'),
    );
    project.script([...script, grants({ task: 1, attempt: 2 }, quote)]);
    await run('Tidy up. The old test has to go.');
    const [result] = statuses(await project.status());
    expect(result === 'completed').toBe(status === 'completed');
    expect(/<persons_words>(.*)<\/persons_words>/s.exec(project.hearing(1, 2).opening.text)[1]).not.toContain(
      'as it is wrong',
    );
  });
});

test('a kill during the draft costs one step, and resume goes on to the run', async () => {
  const server = await chatServer(() => 'hang');
  const project = new Project({ files });
  const { model, baseUrl } = server.options;
  const engine = project.start([
    'run',
    '--goal',
    'Add a part.',
    '--model',
    model,
    '--base-url',
    baseUrl,
    '--max-attempts',
    '1',
  ]);
  await until(() => server.requests.length > 0);
  await engine.kill();
  server.answer = () => PLAN;
  await project.command('resume');
  expect((await project.status()).tasks).toMatchObject([{ title: 'Write a part', attempts: 1 }]);
});

test.each([
  [['--goal', ' '], 'The goal is empty'],
  [['--goal', 'A', 'plan.md'], 'only one of'],
  [['--any-author'], 'goes with --issue'],
  [['--goal', 'A', '--jobs', '2', '--no-commit'], 'needs git commits'],
])('run %j is refused before a draft is paid for', async (flags, message) => {
  const project = new Project();
  const { code, stderr } = await project.command('run', '--model', project.model, ...flags);
  expect([code, stderr, project.has('.agentic')]).toEqual([2, expect.stringContaining(message), false]);
});

test('an unfinished run is not replaced by a goal', async () => {
  const project = new Project({ script: replies(1, create('parts/1.txt', 'bad')) });
  await project.run({ maxAttempts: 1 });
  expect((await project.command('run', '--goal', 'Other.', '--model', project.model)).stderr).toContain(
    'is not finished',
  );
});

test('the run of a goal is rebuilt if its store is damaged', async () => {
  const { project, run } = drafting(PLAN, create('parts/1.txt', 'good'));
  await run('Add a part.');
  project.write('.agentic/state.db', 'Damaged.');
  expect(await project.command('resume')).toMatchObject({ code: 0, stdout: expect.stringContaining('rebuilt') });
});
