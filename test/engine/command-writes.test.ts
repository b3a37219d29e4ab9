// What an attempt's commands write is the attempt's.
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { attempts, nth, Project, TEST_SH } from '../support/project.ts';
import { create, grants, planOf, replace, replies, runTests, writeParts } from '../support/replies.ts';

const EDIT = replace('parts/0.txt', 'zero', 'one');
const GENERATE = runTests('sh generate.sh');

/** The task names a generator, and the suite fails unless what that makes is up to date. */
function withGenerator(script, { generator = 'cp parts/0.txt made/0.txt', fields = '', files } = {}) {
  return new Project({
    script,
    files: {
      'plan.md': planOf(1, () => `${fields}\n\nRun \`sh generate.sh\` afterwards.`),
      'generate.sh': generator,
      'made/0.txt': 'zero\n',
      'test.sh': `${TEST_SH}cmp parts/0.txt made/0.txt`,
      ...files,
    },
  });
}

describe.each(['auto', 'in-place'])('with the workspace %s', (workspace) => {
  test("a generator's changed, new, binary, executable and deleted files are committed, and shown", async () => {
    const generator = `cp parts/0.txt made/0.txt; mkdir -p made/deep; printf 'a\\0\\377' > made/deep/blob
      echo true > made/run; chmod +x made/run; rm -f made/old.txt`;
    const project = withGenerator(replies(1, EDIT, GENERATE), { generator, files: { 'made/old.txt': 'old\n' } });
    expect(attempts(await project.run({ workspace }))).toEqual([1]);
    expect([project.filesOf(), project.changes(), project.warnings(), project.passesInClone()]).toEqual([
      ['made/0.txt', 'made/deep/blob', 'made/old.txt', 'made/run', 'parts/0.txt'],
      [],
      [],
      true,
    ]);
    expect([...readFileSync(project.at('made/deep/blob'))]).toEqual([97, 0, 255]);
    expect(project.git('ls-tree', 'HEAD', 'made/run')).toMatch(/^100755/);
    expect(project.results()[1]).toMatch(/It changed .*made\/0\.txt/);
    expect((await project.command('show', '1')).stdout).toMatch(/made\/0\.txt[\s\S]*made\/deep\/blob/);
  });

  test('they go with an attempt that fails', async () => {
    const generator = 'cp parts/0.txt made/0.txt; echo new > made/new.txt';
    const project = withGenerator(replies(1, replace('parts/0.txt', 'zero', 'bad'), GENERATE), { generator });
    expect((await project.run({ workspace, maxAttempts: 1 })).state).toBe('halted');
    expect([project.commits(), project.changes()]).toEqual([[], []]);
  });

  test('a formatter may rewrite a patched file, which can then be patched again', async () => {
    const generator = "sed -i 's/^ *//' parts/1.txt";
    const script = replies(1, create('parts/1.txt', '   one', '  two'), GENERATE, replace('parts/1.txt', 'two', '2'));
    const project = withGenerator(script, { generator });
    expect([(await project.run({ workspace })).state, project.git('show', 'HEAD:parts/1.txt')]).toEqual([
      'completed',
      'one\n2',
    ]);
  });

  test('a command that has ended is not run again after a crash, and its writes are not lost', async () => {
    const project = withGenerator(replies(1, EDIT, GENERATE));
    project.write('generate.sh', `cp parts/0.txt made/0.txt; echo ran >> $OUTSIDE/runs`);
    project.commit('Count the runs');
    await project.run({ workspace, stopAt: nth(2, 'tool.used') });
    await project.resume();
    expect([project.filesOf(), project.read('../runs')]).toEqual([['made/0.txt', 'parts/0.txt'], 'ran\n']);
  });

  test('a hook that mends a file and fails is run again, at no cost, and the mended file is tested', async () => {
    const project = new Project({ script: replies(1, create('parts/1.txt', 'good  ')) });
    project.hook('pre-commit', "! grep -q ' $' parts/1.txt || { sed -i 's/ *$//' parts/1.txt; exit 1; }");
    expect(attempts(await project.run({ workspace, maxAttempts: 1 }))).toEqual([1]);
    expect([project.read('parts/1.txt'), project.changes(), project.eventsOf('tests.ran').length]).toEqual([
      'good\n',
      [],
      2,
    ]);
  });
});

test('a hook that never settles fails the attempt', async () => {
  const project = new Project({ script: writeParts(1) });
  project.hook('pre-commit', 'echo more >> parts/1.txt; exit 1');
  expect((await project.run({ maxAttempts: 1 })).reason.message).toMatch(/pre-commit hook/);
  expect([project.commits(), project.changes()]).toEqual([[], []]);
});

test('a command that is cut off runs again from the stored files', async () => {
  const project = withGenerator(replies(1, create('parts/1.txt', 'good'), GENERATE));
  project.write(
    'generate.sh',
    `echo line >> parts/1.txt; [ -e $OUTSIDE/began ] || { touch $OUTSIDE/began; sleep 600; }`,
  );
  project.commit('Hang once');
  await project.killOnce('../began');
  await project.resume();
  expect(project.git('show', 'HEAD:parts/1.txt')).toBe('good\nline');
});

test("what the gate's own commands write is committed, and tested once more", async () => {
  const files = { 'test.sh': '[ ! -f parts/1.txt ] || cp parts/1.txt parts/1.copy' };
  const project = new Project({ files, script: writeParts(1) });
  await project.run();
  expect([project.filesOf(), project.eventsOf('tests.ran').length]).toEqual([['parts/1.copy', 'parts/1.txt'], 2]);
});

describe.each(['test/__snapshots__/parts.snap', 'test/exports/parts.yaml'])('the snapshot %s', (path) => {
  const withSnapshot = (body) =>
    new Project({
      script: [...replies(1, EDIT, runTests('sh test.sh -u')), grants(1, 'Update the snapshots')],
      files: {
        'plan.md': planOf(1, () => body),
        [path]: 'zero\n',
        'test.sh': `[ "$1" != -u ] || cp parts/0.txt ${path}; cmp parts/0.txt ${path}`,
      },
    });

  test('that the task asks to update is committed', async () => {
    const project = withSnapshot('Files: `parts/`\n\nUpdate the snapshots with `sh test.sh -u`.');
    expect([(await project.run()).state, project.filesOf(), project.passesInClone()]).toEqual([
      'completed',
      ['parts/0.txt', path],
      true,
    ]);
  });

  test('that the task does not ask to update is left for a person to accept', async () => {
    const project = withSnapshot('Try `sh test.sh -u` if you must.');
    expect((await project.run()).reason.code).toBe('TESTS_CHANGED');
  });
});

test("the suite's artifacts are neither committed nor left in the checkout", async () => {
  const artifacts = {
    'a report': 'date +%N > report.xml',
    'a tracked file': 'date +%N > timings.json',
    'files with times in their names': 'touch "log-$(date +%s%N).txt"',
    'a folder of its own': 'mkdir -p coverage; for part in parts/*; do touch coverage/$(basename $part).html; done',
    'the log and the database of a new test': '[ ! -f parts/1.txt ] || { [ ! -e test.db ] && touch test.db app.log; }',
    'temporary folders': '[ ! -f parts/1.txt ] || { mkdir -p tmp; touch $(mktemp -dp tmp)/out.json; }',
    'what a first build makes': '[ ! -f parts/1.txt ] || { touch main.o; cp /bin/sh app; }',
    caches: '[ ! -f parts/1.txt ] || { mkdir -p parts/__pycache__; touch parts/__pycache__/1.pyc; }',
  };
  const suite = Object.values(artifacts)
    .map((line) => `{ ${line}; }`)
    .join(' && ');
  const script = replies(1, create('parts/1.txt', 'good'), runTests('sh test.sh'));
  const project = new Project({ files: { 'test.sh': suite, 'timings.json': '0\n' }, script });
  await project.run();
  expect([project.filesOf(), project.changes(), project.warnings()]).toEqual([['parts/1.txt'], [], []]);
});

test("a write outside the scope, to the plan, a secrets file, a link or the user's work is not kept, and the model is told", async () => {
  const strays = [
    ['echo x > other.txt', /other\.txt is not among the task's files/],
    ['echo x >> plan.md', /plan\.md/],
    ['echo A=1 > made/.env', /\.env/],
    ['ln -s /etc/hostname made/link', /made\/link is a link/],
    ['echo x >> made/mine', /made\/mine holds the user's uncommitted work/],
  ];
  const generator = `cp parts/0.txt made/0.txt; ${strays.map(([stray]) => stray).join('; ')}`;
  const project = withGenerator(replies(1, EDIT, GENERATE), { generator, fields: 'Files: `parts/`, `made/`' });
  project.write('made/mine', 'mine\n');
  await project.run();
  for (const [, why] of strays) expect(project.results()[1].split('was not kept')[1]).toMatch(why);
  expect([project.filesOf(), project.changes(), project.read('made/mine')]).toEqual([
    ['made/0.txt', 'parts/0.txt'],
    ['?? made/mine'],
    'mine\n',
  ]);
});

test('a file that says that it is generated may lie outside the scope', async () => {
  const generator = 'cp parts/0.txt made/0.txt; echo "# Generated by a tool" > 0002_migration.py';
  const project = withGenerator(replies(1, EDIT, GENERATE), { generator, fields: 'Files: `parts/`, `made/`' });
  await project.run();
  expect(project.filesOf()).toEqual(['0002_migration.py', 'made/0.txt', 'parts/0.txt']);
});

test('a database that a command of the task makes is no artifact', async () => {
  const project = withGenerator(replies(1, GENERATE), { generator: 'echo x > made/cities.db; touch made/run.log' });
  await project.run();
  expect(project.filesOf()).toEqual(['made/cities.db']);
});

test('a tracked file that the suite rewrites is no artifact when a command of the task does', async () => {
  const generator = '(date +%N; cat parts/0.txt) > made/0.txt';
  const project = withGenerator(replies(1, EDIT, GENERATE), { generator, files: { 'test.sh': 'sh generate.sh' } });
  await project.run();
  expect(project.git('show', 'HEAD:made/0.txt')).toMatch(/\none$/);
});

test("outside git, a test does not overwrite the user's data", async () => {
  const files = { 'data.json': 'mine', 'test.sh': '[ ! -e parts/1.txt ] || : > data.json' };
  const project = new Project({ git: false, files, script: writeParts(1) });
  expect([(await project.run()).state, project.read('data.json')]).toEqual(['completed', 'mine']);
});

test("an outside agent's build is no violation of its scope", async () => {
  const project = new Project({ files: { 'plan.md': planOf(1, () => 'Files: `parts/`') } });
  await project.run({ model: undefined, agentCommand: 'touch parts/1.txt main.o; cp /bin/sh app' });
  expect(project.filesOf()).toEqual(['parts/1.txt']);
});

test('a file that a failing test has recorded does not make its second try pass', async () => {
  const files = { 'test.sh': '[ ! -e parts/1.txt ] || [ -e expected ] || { touch expected; false; }' };
  const project = new Project({ files, script: writeParts(1) });
  expect((await project.run({ maxAttempts: 1 })).reason.message).toContain('what it wrote to expected was not kept');
});

describe.each([
  ['a command', (project) => project.run()],
  ['an outside agent', (project) => project.run({ model: undefined, agentCommand: 'sh generate.sh' })],
])("the user's own files are not committed when %s", (_, run) => {
  function withMine(generator) {
    const files = { '.gitignore': 'src/local*\n', 'src/code': 'code\n' };
    const project = withGenerator(replies(1, GENERATE), { generator, files });
    for (const path of ['src/local.json', 'src/deep/draft']) project.write(path, 'mine\n');
    project.git('init', '-q', 'scratch');
    return project;
  }

  test.each([
    ['moves their folder', 'mv src lib', ['lib/code', 'src/code']],
    ['stops ignoring them, and formats them', ': > .gitignore; echo tidy >> src/local.json', ['.gitignore']],
  ])('%s', async (_, generator, committed) => {
    const project = withMine(generator);
    expect([(await run(project)).state, project.filesOf()]).toEqual(['completed', committed]);
    expect(['src/local.json', 'src/deep/draft'].map(project.read)).toEqual(['mine\n', 'mine\n']);
  });
});

test('many versions of a large file take little room in the store, and come back whole', async () => {
  const lines = Array.from({ length: 4000 }, (_, line) => `${line} ${(line * 2654435761).toString(36).repeat(5)}`);
  const patches = lines.slice(0, 40).map((_, index) => replace('big.txt', lines[index * 100], `changed ${index}`));
  const project = new Project({ files: { 'big.txt': `${lines.join('\n')}\n` }, script: replies(1, patches) });
  await project.run({ stopAt: nth(2, 'model.replied') });
  const size = readFileSync(project.at('big.txt')).length;
  expect(project.stored(({ db }) => db.get('SELECT sum(length(deflated)) AS bytes FROM blobs').bytes)).toBeLessThan(
    size,
  );
  await project.resume();
  expect(project.read('big.txt')).toBe(
    `${lines.map((line, index) => (index % 100 === 0 ? `changed ${index / 100}` : line)).join('\n')}\n`,
  );
});

test("set-up neither commits nor waits for a lock file of the user's that git does not track", async () => {
  const project = new Project({ script: replies(1, create('parts/1.txt', 'good')) });
  project.write('package-lock.json', 'mine\n');
  const { state } = await project.run({ setup: [{ run: 'echo new > package-lock.json', when: ['parts/'] }] });
  expect([state, project.filesOf(), project.read('package-lock.json')]).toEqual([
    'completed',
    ['parts/1.txt'],
    'mine\n',
  ]);
});
