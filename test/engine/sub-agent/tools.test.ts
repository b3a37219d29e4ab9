import { chmodSync, existsSync, mkdirSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Secrets } from '../../../src/core/rules/secrets.ts';
import { Runner } from '../../../src/workspace/exec/runner.ts';
import { Access } from '../../../src/workspace/files/access.ts';
import { Git } from '../../../src/workspace/git/git.ts';
import { attempts, KEY, Project } from '../../support/project.ts';
import { call, create, patch, planOf, range, remove, rename, replace, replies } from '../../support/replies.ts';

const read = (path, more) => call('read_file', { path, ...more });
const search = (query) => call('search_files', { query });
const GOOD = create('parts/1.txt', 'good');

/** Makes the calls in one reply, then does the task, and gives the answers to the calls. */
async function answersTo(project, calls) {
  project.script(replies(1, calls, GOOD));
  expect((await project.run()).state).toBe('completed');
  return project.results().slice(0, -1);
}

test('the first message holds the task, the preamble, AGENTS.md and the named files, and no other task', async () => {
  const plan = planOf(2, (n) =>
    n === 1 ? 'Files: `parts/`, `new.txt`, `.env`, `plan.md`\n\nSee lib/a.js, {{title}} & <b>.' : '',
  );
  const files = {
    'plan.md': plan,
    'AGENTS.md': 'Use tabs.',
    'lib/a.js': 'const a = 1;',
    'lib/b.js': 'const b = 2;',
    '.env': 'PASS=hunter2',
  };
  const project = new Project({ files, script: replies(1, GOOD) });
  await project.run({ workspace: 'isolated' });
  const { text, tools } = project.conversation().opening;
  for (const part of [
    '# Parts',
    'The body of part 1.',
    '{{title}} & <b>',
    'Use tabs.',
    'zero',
    'const a = 1;',
    'do not exist yet: new.txt',
    '- sh test.sh',
    'lib/, lib/a.js, lib/b.js',
  ]) {
    expect(text).toContain(part);
  }
  expect(text).not.toMatch(/part 2|hunter2/);
  expect(tools.map(({ name }) => name)).toEqual(['read_file', 'search_files', 'apply_patch', 'run_tests']);
});

test("the first message stays within the model's context", async () => {
  const files = Object.fromEntries(range(9).map((n) => [`big/${n}.txt`, 'a line of text\n'.repeat(20_000)]));
  const project = new Project({
    files: { ...files, 'plan.md': planOf(1, () => 'Files: `big/`, `parts/`') },
    script: replies(1, GOOD),
  });
  await project.run({ contextTokens: 8000 });
  const { text } = project.conversation().opening;
  expect(text.length).toBeLessThan(12_000);
  expect(text).toMatch(/note="lines 1-\d+ of 20000[\s\S]*not shown.*big\/9\.txt/);
});

test('a read is paged, and a folder is listed', async () => {
  const project = new Project({ files: { long: range(700).join('\r\n'), blob: Buffer.from([0, 0, 0, 1, 2]) } });
  const [first, second, past, folder, binary] = await answersTo(project, [
    read('long'),
    read('long', { offset: 601, limit: 2 }),
    read('long', { offset: 701 }),
    read('.'),
    read('blob'),
  ]);
  expect(first).toMatch(/^\[long, lines 1-600 of 700\. Go on with offset 601\.\]\n1\n2\n[\s\S]*\n600$/);
  expect(second).toMatch(/\n601\n602$/);
  expect(past).toMatch(/only 700 lines/);
  expect(folder).toBe('The folder . holds: blob, long, parts/, test.sh');
  expect(binary).toMatch(/binary/);
});

describe.each([true, false])('with git: %s', (git) => {
  test('nothing outside, secret, or of the plan is read or found', async () => {
    const files = {
      '.gitignore': 'built/\n',
      'built/a': 'needle',
      'src/.gitignore': '*.log\n',
      'src/a.log': 'needle',
      'src/a': 'A Needle',
      '.env': 'needle',
    };
    const project = new Project({ git, files });
    writeFileSync(join(project.outside, 'private'), 'needle');
    symlinkSync('../private', project.at('out'));
    symlinkSync('.env', project.at('innocent'));
    const paths = [
      '../private',
      join(project.outside, 'private'),
      'out',
      '.env',
      'innocent',
      'plan.md',
      '.agentic/plan.md',
      '.git/config',
      'a\0b',
    ];
    const [needle, body, ...reads] = await answersTo(project, [
      search('needle'),
      search('The body'),
      ...paths.map((path) => read(path)),
    ]);
    expect([needle, body]).toEqual(['src/a:1:A Needle', expect.stringMatching(/^No match\./)]);
    expect(reads.map((text) => text.slice(0, 8))).toEqual(paths.map(() => 'Refused:'));
  });
});

test('a key in a file or in test output reaches neither the model nor the disk', async () => {
  const project = new Project({ files: { 'notes.txt': `key: ${KEY}`, 'test.sh': 'cat notes.txt; env' } });
  const answers = await answersTo(project, [
    read('notes.txt'),
    search('key:'),
    call('run_tests', { command: 'sh test.sh' }),
  ]);
  for (const answer of answers) expect(answer).toContain('[redacted]');
  const stored = readdirSync(project.at('.agentic'), { recursive: true }).map((name) => `.agentic/${name}`);
  expect(stored.filter((path) => statSync(project.at(path)).isFile() && project.read(path).includes(KEY))).toEqual([]);
});

test('a bad call is answered, and the attempt goes on', async () => {
  const calls = [
    call('bash', {}),
    call('read_file', { file: 'x' }),
    replace('parts/0.txt', 'zeroo', 'x'),
    create('parts', 'x'),
    create('parts/0.txt/a', 'x'),
    create('x'.repeat(300), 'x'),
    create('.env', 'x'),
  ];
  const answers = await answersTo(new Project(), calls);
  const expected = [
    /no such tool/,
    /"path"/,
    /nearest real lines.*\nzero/,
    /not an ordinary/,
    /is a file/,
    /not a valid path/,
    /secrets/,
  ];
  expect(answers).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
});

describe('an unsafe write halts the run, and takes the attempt back', () => {
  const sneaky = patch('parts/0.txt', '--- a/parts/0.txt', '+++ b/../escaped');
  const paths = [
    '../escaped',
    'parts/../../escaped',
    'out/escaped',
    'dangling',
    '~/escaped',
    '.git/config',
    '.GIT/x',
    'sub/.git/x',
    'inner/x',
    '.agentic/config.json',
    '.husky/pre-push',
  ];

  function withLinks(script = []) {
    const project = new Project({ script });
    symlinkSync('..', project.at('out'));
    symlinkSync('../escaped', project.at('dangling'));
    symlinkSync('.git', project.at('inner'));
    project.commit('Links');
    project.git('config', 'core.hooksPath', '.husky/_');
    return project;
  }

  test.each(paths)('%s is unsafe', async (path) => {
    const { root, outside, env } = withLinks();
    const git = await Git.find(new Runner({ root, scratch: outside }, new Secrets(env), []));
    const access = await Access.of({ root, plan: 'plan.md', git, notSecrets: [] });
    expect(access.toWrite(path)).toMatchObject({ denied: 'unsafe' });
  });

  test.each([
    ['a new file outside', create('out/escaped', 'x')],
    ["one in git's folder", create('inner/x', 'x')],
    ['a hook', create('.husky/pre-push', 'x')],
    ['a rename', sneaky],
  ])('%s', async (_, unsafe) => {
    const project = withLinks(replies(1, [GOOD, unsafe]));
    expect(await project.run()).toMatchObject({ state: 'halted', reason: { code: 'UNSAFE_OPERATION' } });
    expect([project.changes(), existsSync(join(project.outside, 'escaped'))]).toEqual([[], false]);
    expect(attempts(await project.resume({ maxAttempts: 9 }))).toEqual([1]);
  });
});

describe("a task's limits", () => {
  const files = { 'plan.md': planOf(1, () => 'Files: `parts/1.txt`'), 'test/old.js': 'one\n' };
  const offences = [
    replace('parts/0.txt', 'zero', 'x'),
    replace('plan.md', '# Parts', 'x'),
    replace('test/old.js', 'one', 'x'),
    rename('parts/0.txt', 'parts/1.txt'),
  ];

  test('are broken once by a reply, however many of its calls break them', async () => {
    const project = new Project({ files, script: replies(1, offences, offences, GOOD) });
    expect((await project.run()).state).toBe('completed');
    expect(project.filesOf()).toEqual(['parts/1.txt']);
  });

  test('halt the run at the third reply that breaks them', async () => {
    const project = new Project({ files, script: replies(1, GOOD, ...offences.slice(0, 3)) });
    expect((await project.run()).reason.code).toBe('PLAN_VIOLATION');
    expect(project.changes()).toEqual([]);
  });

  test('always allow tests to be added', async () => {
    const calls = [
      create('test/new.js', 'a'),
      replace('test/new.js', 'a', 'b'),
      patch('test/old.js', '@@', ' one', '+two'),
      GOOD,
    ];
    const project = new Project({ files, script: replies(1, calls) });
    await project.run();
    expect(project.filesOf()).toEqual(['parts/1.txt', 'test/new.js', 'test/old.js']);
  });
});

test('an attempt that runs out of turns fails, even if its tests would pass', async () => {
  const project = new Project({ script: replies(1, GOOD, ...range(9).map((n) => read(`${n}`))) });
  expect((await project.run({ maxTurns: 7, maxAttempts: 1 })).reason.message).toMatch(/limit of turns/);
  expect(project.eventsOf('model.replied')).toHaveLength(7);
  expect(project.conversation().messages.filter(({ role }) => role === 'note')).toMatchObject([
    { text: expect.stringContaining('5 replies left') },
  ]);
});

test('a rollback restores bytes, modes and folders, and a commit keeps modes', async () => {
  const changes = [rename('bin/run', 'tools/deep/run'), remove('parts/0.txt'), create('empty/a', 'x')];
  const script = [
    ...replies({ task: 1, attempt: 1 }, changes, create('parts/1.txt', 'bad')),
    ...replies({ task: 1, attempt: 2 }, replace('bin/run', 'a', 'b')),
  ];
  const project = new Project({ script });
  project.write('bin/run', 'a\r\n');
  chmodSync(project.at('bin/run'), 0o750);
  project.commit('Script');
  mkdirSync(project.at('empty'));
  await project.run();
  expect([project.read('bin/run'), statSync(project.at('bin/run')).mode & 0o777]).toEqual(['b\r\n', 0o750]);
  expect([project.has('tools'), project.has('empty'), project.filesOf(), project.changes()]).toEqual([
    false,
    true,
    ['bin/run'],
    [],
  ]);
});
