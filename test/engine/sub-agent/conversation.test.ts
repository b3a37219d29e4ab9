import { describe, expect, test } from 'vitest';
import { attempts, Project, statuses } from '../../support/project.ts';
import { call, create, patch, planOf, range, remove, replies, runTests, shell } from '../../support/replies.ts';

const read = (path) => call('read_file', { path });
const search = (query, more) => call('search_files', { query, ...more });
const DONE = create('a', 'a');

describe("a project's rules", () => {
  test('are shown from the top down to where the task works, and further ones when it first reads there', async () => {
    const files = {
      'plan.md': planOf(1, () => 'Files: `parts/a`'),
      'AGENTS.md': 'Top rule.',
      'CLAUDE.md': '@AGENTS.md',
      'parts/CLAUDE.md': 'Parts rule.',
      'lib/AGENTS.md': 'Lib rule.',
      'lib/deep/x': 'x',
    };
    const project = new Project({
      files,
      script: replies(1, read('lib/deep/x'), read('lib/deep'), create('parts/a', 'a')),
    });
    await project.run({ foundTokens: 0 });
    const rulesIn = (text) => text.match(/\w+(?= rule\.)|@AGENTS/g);
    expect([project.conversation().opening.text, ...project.results()].map(rulesIn)).toEqual([
      ['Top', 'Parts'],
      ['Lib'],
      null,
      null,
    ]);
  });

  test('are each shown, however alike they begin', async () => {
    const opening = 'All folders share this opening. '.repeat(30);
    const files = { 'AGENTS.md': `${opening}Top rule.`, 'lib/AGENTS.md': `${opening}Lib rule.`, 'lib/x': 'x' };
    const project = new Project({ files, script: replies(1, read('lib/x'), DONE) });
    await project.run({ foundTokens: 0 });
    expect(project.results()[0]).toContain('Lib rule.');
  });

  test("in a monorepo come from its top, and siblings' tracked files can be read but not edited", async () => {
    const files = {
      'AGENTS.md': 'Top rule.',
      'lib/x.js': 'walrus',
      'lib/.env': 'A=1',
      'app/plan.md': planOf(1),
      'app/test.sh': ':',
    };
    const calls = [
      read('../lib/x.js'),
      read('../lib'),
      search('walrus', { path: '../lib' }),
      read('../lib/.env'),
      read('../lib/mine'),
      create('../lib/x.js', 'b'),
    ];
    const project = new Project({ files, script: replies(1, calls, DONE) });
    project.write('lib/mine', 'untracked');
    project.root = project.at('app');
    expect((await project.run()).state).toBe('completed');
    expect(project.conversation().opening.text).toContain('file="../AGENTS.md">\nTop rule.');
    expect(project.results().slice(0, 6)).toEqual(
      [
        /walrus/,
        /holds: x\.js$/,
        /^\.\.\/lib\/x\.js:1:walrus/,
        /^Refused/,
        /^Refused/,
        /may be read, but not edited/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  test('may name a command, which run_tests then takes unless it ships something', async () => {
    const files = {
      'AGENTS.md': 'Run `sh types.sh`. Run `sh deploy.sh` to release.',
      'types.sh': 'echo typed',
      'deploy.sh': 'echo sent',
    };
    const project = new Project({
      files,
      script: replies(1, runTests('sh types.sh'), runTests('sh deploy.sh'), runTests('ls'), runTests('pwd'), DONE),
    });
    expect((await project.run()).state).toBe('completed');
    expect(project.results().slice(0, 2)).toEqual(
      [/typed/, /^Refused/].map((pattern) => expect.stringMatching(pattern)),
    );
  });
});

test('notSecrets frees a file that only looks like a secret', async () => {
  const files = { 'test/cert.pem': 'MIIBszCCAVmgAwIBAgIUW1234567890', 'real.pem': 'MIIBszCCAVmgAwIBAgIUW0987654321' };
  const project = new Project({ files, script: replies(1, read('test/cert.pem'), read('real.pem'), DONE) });
  await project.run({ notSecrets: ['test/*.pem'] });
  expect(project.results().slice(0, 2)).toEqual(
    [/W1234567890/, /^Refused/].map((pattern) => expect.stringMatching(pattern)),
  );
});

test.each([
  ['Lint in the pre-commit hook', ['waiting', 'completed']],
  ['Write a part', ['failed', 'pending']],
])('a patch to a tracked hook, for the task "%s", leaves the tasks %j', async (title, expected) => {
  const files = { 'plan.md': planOf(2).replace('Write part 1', title), '.husky/pre-commit': 'true\n' };
  const project = new Project({
    files,
    script: [...replies(1, patch('.husky/pre-commit', '@@', ' true', '+lint')), ...replies(2, DONE)],
  });
  project.git('config', 'core.hooksPath', '.husky');
  expect(statuses(await project.run())).toEqual(expected);
});

describe('going round in circles', () => {
  test.each([[[search('x')]], [[search('x'), read('test.sh')]], [[runTests('sh test.sh')]]])(
    'is pointed out, and then ends the attempt: %j',
    async (cycle) => {
      const project = new Project({ script: replies(1, ...range(20).flatMap(() => cycle)) });
      const { reason } = await project.run({ maxAttempts: 1 });
      expect([reason.message, project.eventsOf('model.replied').length]).toEqual([
        expect.stringContaining('same calls'),
        cycle.length + 4,
      ]);
      expect(project.results()[cycle.length]).toContain('made this call before');
    },
  );

  test('is not the same failing test run after each new patch', async () => {
    const turns = range(6).flatMap((n) => [create(`f${n}`, 'x'), runTests('sh test.sh')]);
    expect(attempts(await new Project({ script: replies(1, ...turns) }).run())).toEqual([1]);
  });

  test('a call that is written as text is named, to the model and at last to the user', async () => {
    const text = '{"name": "apply_patch", "arguments": {}}';
    const mended = new Project({ script: [{ task: 1, text }, ...replies(1, DONE)] });
    expect(attempts(await mended.run())).toEqual([1]);
    const { reason } = await new Project({ script: [{ task: 1, text }] }).run({ maxAttempts: 1 });
    expect(reason.message).toContain('tool calls as text');
  });

  test("a retry takes over an earlier attempt's change, or a part of it, in one call", async () => {
    const takeOver = (path, attempt) => call('apply_patch', { path, diff: '', attempt });
    const script = [
      ...replies({ task: 1, attempt: 1 }, [create('lib/a', 'a'), remove('old'), create('parts/1.txt', 'bad')]),
      ...replies({ task: 1, attempt: 2 }, [
        takeOver('.', 2),
        takeOver('lib', 1),
        takeOver('.', 1),
        patch('parts/1.txt', '@@', '-bad', '+good'),
      ]),
    ];
    const project = new Project({ files: { old: 'x' }, script });
    expect([attempts(await project.run()), project.filesOf()]).toEqual([[2], ['lib/a', 'old', 'parts/1.txt']]);
    expect(project.results(1, 2).slice(0, 3)).toEqual(
      [/^Refused/, /to lib\/a\.$/, /to old, parts/].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  test('an attempt is told why the one before it was abandoned, and what that had changed', async () => {
    const project = new Project({ script: replies(1, create('a', 'first idea')) });
    await project.run({ stopAt: ({ type }) => type === 'tool.used' });
    project.edit('plan.md', 'body of part 1', 'new body of part 1');
    await project.resume();
    expect(project.conversation(1, 2).opening.text).toMatch(/changed or decided on by a person[\s\S]*\+first idea/);
  });
});

test('a search takes a pattern on request, looks where it is told to, and says where it has not', async () => {
  const calls = [
    search('ze?ro$', { regex: true }),
    search('(', { regex: true }),
    search('(a+)+b', { regex: true }),
    search('walrus', { path: 'deps' }),
    search('walrus', { path: 'deps/**/*.ts' }),
    search('walrus'),
    search('walrus', { path: 'nowhere' }),
    search('walrus', { path: '.env' }),
  ];
  const files = { '.gitignore': 'deps', slow: 'a'.repeat(60), 'logo.png': 'walrus\0\0\0' };
  const project = new Project({ files, script: replies(1, calls, DONE) });
  project.write('deps/x/index.ts', 'walrus');
  await project.run();
  expect(project.results().slice(0, -1)).toEqual(
    [
      /^parts\/0\.txt:1:zero$/,
      /^Refused.*Invalid/,
      /^Refused.*timed out/,
      /^deps\/x\/index/,
      /^deps\/x\/index/,
      /git ignores were not searched.*binary.*logo\.png/,
      /does not exist/,
      /may hold secrets/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

describe('a secret that is shown masked', () => {
  const [REAL, MASKED] = ['Zk81hQp0Lw93xTb7Vn52', '[redacted]'].map((value) => `token = ${value}`);

  async function edited(...calls) {
    const project = new Project({
      files: { '.gitignore': '.env', conf: `${REAL}\nport = 1\n` },
      script: replies(1, ...calls, DONE),
    });
    project.write('.env', `APP_TOKEN=${REAL.slice(8)}\n`);
    await project.run({ commands: 'any' });
    return project;
  }

  test('may be context, so that the lines around it can be edited', async () => {
    expect((await edited(patch('conf', '@@', ` ${MASKED}`, '-port = 1', '+port = 2'))).read('conf')).toBe(
      `${REAL}\nport = 2\n`,
    );
  });

  test.each([
    ['a patch', [patch('conf', '@@', `-${MASKED}`, `+${MASKED};`)]],
    ['deleting the file first', [remove('conf'), create('conf', MASKED)]],
    ['moving it by hand', [remove('conf'), create('moved', MASKED)]],
    ['a command', [shell(`echo '${MASKED}' > conf`)]],
  ])('is not written over by %s', async (_, calls) => {
    const project = await edited(...calls);
    expect([project.commits().length, project.git('log', '-p').includes(MASKED)]).toEqual([1, false]);
  });
});
