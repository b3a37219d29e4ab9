// What a workspace holds, what reaches the checkout, and when a workspace is trusted.
import fs from 'node:fs';
import { uptime } from 'node:os';
import { describe, expect, test } from 'vitest';
import { layoutOf } from '../../src/persistence/layout.ts';
import { attempts, nth, Project, until } from '../support/project.ts';
import { create, planOf, replace, replies, runTests, writeParts } from '../support/replies.ts';

const EDIT = replace('parts/0.txt', 'zero', 'one');
const badThenGood = (path, line) =>
  ['bad', 'good'].flatMap((quality, index) => replies({ task: 1, attempt: index + 1 }, replace(path, line, quality)));

test("the user's files change only when a task lands", async () => {
  const project = new Project({ script: badThenGood('parts/0.txt', 'zero') });
  const seen = new Set();
  await project.run({
    on: ({ type }) => ['tool.used', 'tests.ran'].includes(type) && seen.add(project.read('parts/0.txt')),
  });
  expect([[...seen], project.read('parts/0.txt')]).toEqual([['zero\n'], 'good\n']);
});

test('a workspace has the submodules, ignored files, uncommitted work, tags and filters of the checkout', async () => {
  const library = new Project({ files: { 'lib.txt': 'library\n' } });
  const look =
    'cat lib/lib.txt build/out mine; git describe --tags --abbrev=0; git -C lib log --format=%s; git check-attr filter parts/0.txt';
  const project = new Project({
    files: { '.gitignore': 'build\n', 'test.sh': `set -e; ${look}` },
    script: replies(1, create('a.up', 'quiet'), runTests('sh test.sh')),
  });
  project.git('-c', 'protocol.file.allow=always', 'submodule', 'add', library.root, 'lib');
  project.git('config', 'filter.up.clean', 'tr a-z A-Z');
  project.write('.git/info/attributes', '*.up filter=up\n');
  project.commit('Add a library');
  project.git('tag', 'v1');
  project.write('build/out', 'built\n');
  project.write('mine', 'mine\n');
  await project.run();
  expect(project.results()[1]).toContain('library\nbuilt\nmine\nv1\nStart\n');
  expect([project.git('show', 'HEAD:a.up'), project.changes()]).toEqual(['QUIET', ['?? mine']]);
});

test("a workspace has the remotes' URLs, with no credentials, and cannot push to them", async () => {
  const urls = {
    a: ['https://me:hunter2@forge.invalid/a.git', 'https://forge.invalid/a.git'],
    b: ['https://hunter2@forge.invalid:8443/b@2.git?token=hunter2', 'https://forge.invalid:8443/b@2.git'],
    c: ['ssh://git:hunter2@forge.invalid/c.git', 'ssh://git@forge.invalid/c.git'],
    d: ['git@forge.invalid:d.git', 'git@forge.invalid:d.git'],
    e: ['helper::https://me:hun@hunter2@forge.invalid/e', 'helper::https://forge.invalid/e'],
  };
  const look = `for name in a b c d e; do git remote get-url $name; done > "$OUTSIDE/urls"
    cp .git/config "$OUTSIDE/config"; git push near HEAD:refs/heads/pushed || :`;
  const [near, project] = [new Project(), new Project({ files: { 'test.sh': look }, script: writeParts(1) })];
  for (const [name, [url]] of Object.entries(urls)) project.git('remote', 'add', name, url);
  project.git('remote', 'add', 'near', near.root);
  for (const key of ['remote.a.pushurl', 'remote.a.proxy', 'lfs.url', 'submodule.lib.url'])
    project.git('config', key, urls.a[0]);
  await project.run();
  expect(project.read('../urls').trimEnd().split('\n')).toEqual(Object.values(urls).map(([, url]) => url));
  expect(project.read('../config')).not.toContain('hunter2');
  expect(near.git('branch', '--list', 'pushed')).toBe('');
});

test.each(['git-crypt', 'crypt'])(
  'a filter with its key in .git/%s works in a worktree and its workspaces',
  async (name) => {
    const project = new Project({
      files: {
        'test.sh':
          'grep -q plain sealed && git show HEAD:sealed | grep -q cynva && git cat-file --filters HEAD:sealed | grep -q plain',
      },
      script: replies(1, replace('sealed', 'plain', 'plain text')),
    });
    project.write(`.git/${name}/key`, 'tr a-z n-za-m');
    for (const way of ['clean', 'smudge'])
      project.git('config', `filter.seal.${way}`, `sh "$(git rev-parse --git-dir)/${name}/key"`);
    project.git('config', 'filter.seal.required', 'true');
    project.write('.gitattributes', 'sealed filter=seal\n');
    project.write('sealed', 'plain\n');
    project.commit('Seal a file');
    expect((await project.run({ worktree: true, branch: 'night' })).state).toBe('completed');
    expect([project.git('show', 'night:sealed'), project.has(`.git/${name}/key`)]).toEqual(['cynva grkg', true]);
  },
);

test('nothing that a command does to ignored files or to git reaches the checkout', async () => {
  const harm =
    'echo x >> node_modules/dep; rm -f build/out; touch build/new; git tag -f harm; git config harm.done yes; git stash -q';
  const project = new Project({
    files: { '.gitignore': 'build\nnode_modules\n', 'plan.md': planOf(1, () => 'Run `sh harm.sh`.'), 'harm.sh': harm },
    script: replies(1, runTests('sh harm.sh'), EDIT),
  });
  for (const path of ['build/out', 'node_modules/dep']) project.write(path, 'mine\n');
  await project.run();
  expect([fs.readdirSync(project.at('build')), project.read('node_modules/dep')]).toEqual([['out'], 'mine\n']);
  expect([project.git('for-each-ref', '--format=%(refname)'), project.read('.git/config')]).toEqual([
    'refs/heads/main',
    expect.not.stringContaining('harm'),
  ]);
});

describe.each(['auto', 'in-place'])('with the workspace %s, a new file that git ignores', (workspace) => {
  const needsIt = { 'test.sh': '[ ! -e parts/1.txt ] || cat lib/code' };
  const both = [create('lib/code', 'x'), create('parts/1.txt', 'good')];

  test.each([
    ['from the start', 'lib\n', []],
    ["by the attempt's own rule", 'other\n', replace('.gitignore', 'other', 'lib')],
  ])('%s makes no test pass', async (_, rules, more) => {
    const project = new Project({ files: { ...needsIt, '.gitignore': rules }, script: replies(1, both.concat(more)) });
    expect((await project.run({ workspace, maxAttempts: 1 })).state).toBe('halted');
    expect([project.has('lib'), project.warnings()]).toEqual([
      false,
      [expect.stringContaining('Git ignores lib/code')],
    ]);
  });

  test('is written if the task lists it', async () => {
    const plan = planOf(1, () => 'Files: `lib/code`, `parts/`');
    const project = new Project({ files: { 'plan.md': plan, '.gitignore': 'lib\n' }, script: replies(1, both) });
    await project.run({ workspace });
    expect([project.read('lib/code'), project.filesOf()]).toEqual(['x\n', ['parts/1.txt']]);
  });
});

test('what a failed attempt has built is gone for the next', async () => {
  const files = {
    '.gitignore': 'build\n',
    'test.sh': 'mkdir -p build; cat parts/* >> build/all; ! grep bad build/all',
  };
  const project = new Project({ files, script: badThenGood('parts/0.txt', 'zero') });
  expect(attempts(await project.run())).toEqual([2]);
});

test.each([{}, { jobs: 2 }])(
  'set-up runs in each workspace with %j, and is left to the user in the checkout',
  async (options) => {
    const project = new Project({
      tasks: 2,
      files: {
        '.gitignore': 'installed\n',
        'needs.txt': 'old\n',
        'test.sh': 'cmp needs.txt installed && ! grep bad installed',
      },
      script: [...badThenGood('needs.txt', 'old'), ...replies(2, create('parts/2.txt', 'two'))],
    });
    project.write('installed', 'old\n');
    const setup = [{ run: 'cp needs.txt installed', when: ['needs.txt'] }];
    await project.run({ ...options, setup, only: '1' });
    const status = await project.resume();
    expect([status.state, attempts(status), project.read('installed')]).toEqual(['completed', [2, 1], 'old\n']);
    expect(project.warnings()).toEqual([expect.stringContaining('Run `cp needs.txt installed` there')]);
  },
);

describe('a suite that reads the sources of the checkout', () => {
  function misdirected() {
    const files = {
      '.gitignore': 'build\n',
      'main.py': 'old\n',
      'test.sh': '! grep bad "$(cat build/sources)/main.py"',
    };
    const project = new Project({ files, script: badThenGood('main.py', 'old') });
    project.write('build/sources', project.root);
    return project;
  }

  test('goes on in place once the user says so', async () => {
    const project = misdirected();
    expect((await project.run()).reason.message).toMatch(/build\/sources names it.*--workspace in-place/);
    const status = await project.resume({ workspace: 'in-place' });
    expect([attempts(status), project.read('main.py'), project.changes()]).toEqual([[2], 'good\n', []]);
  });

  test('lands no attempt that began in place and has gone on in a workspace', async () => {
    const project = misdirected();
    await project.run({ workspace: 'in-place', stopAt: nth(2, 'model.replied') });
    expect([(await project.resume({ workspace: 'auto' })).reason.code, project.commits()]).toEqual([
      'WORKSPACE_UNTRUSTED',
      [],
    ]);
    expect([attempts(await project.resume({ workspace: 'in-place' })), project.read('main.py')]).toEqual([
      [2],
      'good\n',
    ]);
  });

  test.each([{}, { worktree: true }, { workspace: 'isolated' }])(
    'pauses the run with %j, before any request',
    async (options) => {
      const project = misdirected();
      expect([(await project.run(options)).reason.code, project.eventsOf('model.replied')]).toEqual([
        'WORKSPACE_UNTRUSTED',
        [],
      ]);
    },
  );
});

test('a suite that notices broken sources is trusted', async () => {
  const project = new Project({ files: { 'main.js': '0;\n', 'test.sh': 'node main.js' }, script: writeParts(1) });
  const seen = [];
  await project.run({ on: ({ type }) => type === 'tests.ran' && seen.push(project.has('parts/1.txt')) });
  expect([seen, project.warnings()]).toEqual([[false], []]);
});

test('a suite that is red in a workspace is not tried in the checkout', async () => {
  const files = { '.gitignore': 'data\n', 'test.sh': 'rm -f data; cat ../sibling', '../sibling': '' };
  const project = new Project({ files, script: writeParts(1) });
  project.write('data', 'mine');
  await project.run({ maxAttempts: 1 });
  expect([project.warnings()[0], project.has('data')]).toEqual([expect.stringContaining('suite is red'), true]);
});

test.each(['auto', 'in-place'])(
  "a hook that puts the user's work aside loses none of it to Ctrl-C, with the workspace %s",
  async (workspace) => {
    const project = new Project({ script: writeParts(1) });
    project.hook(
      'pre-commit',
      '[ -e $OUTSIDE/began ] || { git checkout parts/0.txt; touch $OUTSIDE/began; sleep 600; }',
    );
    project.write('parts/0.txt', 'mine\n');
    const engine = project.start(['run', '--model', project.model, '--workspace', workspace]);
    await until(() => project.has('../began'));
    await engine.kill('SIGINT');
    expect(project.read('parts/0.txt')).toBe('mine\n');
    expect([attempts(await project.resume()), project.changes(), project.read('parts/0.txt')]).toEqual([
      [1],
      [' M parts/0.txt'],
      'mine\n',
    ]);
  },
);

describe('in place', () => {
  const IN_PLACE = { workspace: 'in-place' };

  test("an attempt's files are in the checkout while its tests run there, and at no other time", async () => {
    const files = { 'test.sh': 'echo "$PWD $(cat parts/0.txt)" >> $OUTSIDE/seen' };
    const project = new Project({ files, script: replies(1, EDIT, runTests('sh test.sh')) });
    const between = new Set();
    const on = ({ type }) => ['tool.used', 'tests.ran'].includes(type) && between.add(project.read('parts/0.txt'));
    await project.run({ ...IN_PLACE, on });
    const seen = new Set(project.read('../seen').trimEnd().split('\n'));
    expect([[...between], [...seen]]).toEqual([['zero\n'], [`${project.root} zero`, `${project.root} one`]]);
  });

  test("no job's workspace or gate has the files of another that has not landed", async () => {
    const files = {
      'plan.md': planOf(3, () => 'Depends: none'),
      'test.sh': '[ $(git status --porcelain parts | wc -l) -le 1 ] || touch $OUTSIDE/mixed',
    };
    const project = new Project({
      files,
      script: [1, 2, 3].flatMap((task) => replies(task, create(`parts/${task}.txt`, 'good'), runTests('sh test.sh'))),
    });
    const status = await project.run({ ...IN_PLACE, jobs: 2 });
    expect([attempts(status), project.has('../mixed'), project.changes(), project.warnings()]).toEqual([
      [1, 1, 1],
      false,
      [],
      [],
    ]);
  });

  test('the checkout gets the ignored code that a command of the task generates', async () => {
    const files = {
      'plan.md': planOf(1, () => 'Then run `sh generate.sh`.'),
      '.gitignore': 'gen\n',
      'generate.sh': 'cp parts/0.txt gen/client',
      'test.sh': 'cmp parts/0.txt gen/client',
    };
    const project = new Project({ files, script: replies(1, EDIT, runTests('sh generate.sh')) });
    project.write('gen/client', 'zero\n');
    expect([attempts(await project.run(IN_PLACE)), project.read('gen/client')]).toEqual([[1], 'one\n']);
  });

  test("beside other jobs, a sub-agent's test run does not stand in for the gate", async () => {
    const project = new Project({ script: replies(1, replace('parts/0.txt', 'zero', 'bad'), runTests('sh test.sh')) });
    project.write('test.sh', `! grep bad '${project.at('parts/0.txt')}'`);
    project.commit('Read the checkout');
    expect([(await project.run({ ...IN_PLACE, jobs: 2, maxAttempts: 1 })).state, project.commits()]).toEqual([
      'halted',
      ['Read the checkout'],
    ]);
  });

  test('a command that the edit of a user keeps from running passes no gate, and is no baseline', async () => {
    const project = new Project({ script: replies(1, replace('parts/0.txt', 'zero', 'bad')) });
    const isProposed = nth(2, 'model.replied');
    const on = (event) => isProposed(event) && project.write('notes', 'mine');
    await project.run({ ...IN_PLACE, on, stopAt: nth(1, 'tests.ran') });
    project.write('parts/0.txt', 'mine\n');
    const status = await project.resume();
    expect([status.reason.code, attempts(status), project.commits()]).toEqual(['USER_CHANGES', [0], []]);
    expect(project.stored(({ baselines }) => baselines.get('sh test.sh').exitCode)).toBe(0);
  });

  test('a change that is stashed while its tests run does not pass them', async () => {
    const files = { 'test.sh': 'git stash -q; ! grep bad parts/0.txt' };
    const project = new Project({ files, script: replies(1, replace('parts/0.txt', 'zero', 'bad')) });
    expect([(await project.run({ ...IN_PLACE, maxAttempts: 1 })).state, project.commits()]).toEqual(['halted', []]);
  });

  test('a lock file that changes while the suite runs for no attempt is left as it is', async () => {
    const files = { 'yarn.lock': 'old\n', 'test.sh': 'echo mine > yarn.lock' };
    const project = new Project({ files, script: replies(1, EDIT) });
    await project.run(IN_PLACE);
    expect([project.read('yarn.lock'), project.filesOf(), project.warnings()[0]]).toEqual([
      'mine\n',
      ['parts/0.txt'],
      expect.stringContaining('yarn.lock changed'),
    ]);
  });

  test("the user's edits after a kill are theirs", async () => {
    const project = new Project({ files: { 'yarn.lock': 'old\n' }, script: writeParts(1) });
    await project.killInGate('parts/1.txt');
    project.write('yarn.lock', 'mine\n');
    await project.resume();
    expect([project.read('yarn.lock'), project.filesOf()]).toEqual(['mine\n', ['parts/1.txt']]);
  });

  test("the user's edits between a kill and a reboot are theirs", async () => {
    const project = new Project({ files: { 'yarn.lock': 'old\n' }, script: writeParts(1) });
    await project.killInGate('parts/1.txt');
    project.write('yarn.lock', 'mine\n');
    // The command died, the user wrote, and only then did this machine start.
    const bootS = Date.now() / 1000 - uptime();
    const backdate = (path, seconds) => fs.utimesSync(path, bootS - seconds, bootS - seconds);
    const { scratch } = layoutOf(project.root);
    for (const mark of fs.readdirSync(scratch)) backdate(`${scratch}/${mark}`, 120);
    backdate(project.at('yarn.lock'), 60);
    await project.resume();
    expect([project.read('yarn.lock'), project.filesOf()]).toEqual(['mine\n', ['parts/1.txt']]);
  });

  test('a snapshot that a failed attempt has had rewritten is as it was', async () => {
    const files = { 'a.snap': 'zero\n', 'test.sh': 'cp parts/0.txt a.snap; ! grep bad a.snap' };
    const project = new Project({ files, script: replies(1, replace('parts/0.txt', 'zero', 'bad')) });
    expect([(await project.run({ ...IN_PLACE, maxAttempts: 1 })).state, project.changes()]).toEqual(['halted', []]);
  });
});

describe('the end of a run', () => {
  const suitesIn = (project) => project.eventsOf('suite.ran').length;

  test('runs no suite if the last gate was on a fresh workspace of the last commit', async () => {
    const project = new Project({ script: writeParts(1) });
    expect([(await project.run()).state, suitesIn(project)]).toEqual(['completed', 1]);
  });

  test('is not green by what an attempt has left in ignored files', async () => {
    const project = new Project({
      files: {
        '.gitignore': 'made\n',
        'test.sh': '[ ! -f parts/1.txt ] || [ -f made ]',
        'plan.md': planOf(1, () => 'Run `touch made`.'),
      },
      script: [...replies(1, create('parts/1.txt', 'good'), runTests('touch made')), ...replies(2)],
    });
    expect((await project.run({ maxAttempts: 1 })).reason.code).toBe('SUITE_RED');
  });

  test.each([
    ['a new file', {}],
    ['a change to a file', { helper: 'old\n' }],
  ])("says so if the suite passes only with the user's uncommitted work, such as %s", async (_, files) => {
    const project = new Project({ files: { 'test.sh': 'grep mine helper', ...files }, script: writeParts(1) });
    project.write('helper', 'mine\n');
    const { code, stdout } = await project.command('run', '--model', project.model);
    expect([code, (await project.status()).passesOnlyWith]).toEqual([0, ['helper']]);
    for (const text of [stdout, (await project.command('report')).stdout]) expect(text).toMatch(/only with.*helper/);
  });

  test('says nothing of uncommitted files that make no difference', async () => {
    const project = new Project({ script: writeParts(1) });
    project.write('notes', 'mine\n');
    expect([(await project.run()).passesOnlyWith, suitesIn(project)]).toEqual([[], 2]);
  });
});

test.each([{ worktree: true }, { temporal: 'localhost:1' }])('working in place is refused with %j', async (options) => {
  await expect(new Project().run({ workspace: 'in-place', ...options })).rejects.toMatchObject({
    code: 'BAD_SETTINGS',
  });
});
