// A workspace outlasts its process, but only as a cache.
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { homesOf, install, keptPackagesOf, packagesAfterResume, shellIn, UPSETS } from '../support/packages.ts';
import { isRunning, nth, Project, until } from '../support/project.ts';
import { create, planOf, replies, runTests, writeParts } from '../support/replies.ts';

const SETTINGS = { sandbox: 'off', jobs: 1 };

function withHome(options = {}) {
  const project = new Project({ tasks: 2, script: writeParts(2), ...options });
  project.env.HOME = join(project.outside, 'home');
  return project;
}

async function interrupted(project = withHome()) {
  await project.run({ stopAt: nth(1, 'attempt.ended') });
  expect(homesOf(project)).toHaveLength(1);
  return project;
}

/** Puts a script of the test's before the program of that name. */
function before(project, program, script) {
  project.write(`../bin/${program}`, `#!/bin/sh\n${script}\nPATH='${process.env.PATH}' exec ${program} "$@"\n`, 0o755);
  project.env.PATH = `${project.outside}/bin:${project.env.PATH}`;
  return project;
}

describe("after a resume, tests find the checkout's packages", () => {
  test.each(UPSETS)('if %s', async (_, upset) => {
    const { found, expected } = await packagesAfterResume(SETTINGS, upset);
    expect(found).toBe(expected);
  });

  test.each([
    ['half written', (file) => fs.truncateSync(file, 1000)],
    ['gone', (file) => fs.rmSync(file)],
  ])('if the manifest is %s', async (_, damage) => {
    const meanwhile = (project) => damage(join(homesOf(project)[0], 'job-1/manifest'));
    const { found, expected } = await packagesAfterResume(SETTINGS, { byTests: 'rm -r p2', meanwhile });
    expect(found).toBe(expected);
  });
});

describe('a resume', () => {
  const stampIn = (project) => fs.statSync(join(keptPackagesOf(project), 'p1/lib/1.js')).ctimeMs;

  test.each([
    ['copies nothing again', () => {}, true],
    ['trusts no copy from before a reboot', (home) => fs.writeFileSync(join(home, 'boot'), '0'), false],
  ])('%s', async (_, meanwhile, isKept) => {
    const project = await interrupted(install(withHome()));
    const stamp = stampIn(project);
    meanwhile(homesOf(project)[0]);
    await project.resume({ stopAt: nth(1, 'tests.ran') });
    expect([stampIn(project) === stamp, homesOf(project).length]).toEqual([isKept, 1]);
  });

  test('finds nothing that tests have left in or beside the workspace', async () => {
    const leave = `mkdir -p out/locked; touch out/locked/a ../beside .git/left
      chmod 500 out/locked; echo left >> parts/0.txt`;
    const files = {
      '.gitignore': 'out',
      'test.sh': `echo "found: $(ls -d out ../beside .git/left 2>/dev/null)$(cat parts/0.txt)"; ${leave}`,
    };
    const script = replies(1, runTests('sh test.sh'), runTests('sh test.sh'), create('a', 'a'));
    const project = withHome({ tasks: 1, files, script });
    await project.run({ stopAt: nth(1, 'tool.used') });
    await project.resume({ stopAt: nth(1, 'tool.used') });
    expect(project.results()[1]).toContain('found: zero');
  });
});

describe.each([
  ['.git, in a project that has none,', '.git', false],
  ['a folder that is too large to copy', 'data', true],
])('what a failed attempt has written to %s is gone', (_, folder, git) => {
  test.each([
    ['in the next attempt', false],
    ['after a resume', true],
  ])('%s', async (_, isInterrupted) => {
    const leave = `mkdir -p ${folder}/a; echo left > ${folder}/a/file`;
    const files = {
      '.gitignore': 'data',
      'test.sh': `if [ -e parts/bad ]; then ${leave}; exit 1; else [ ! -e ${folder} ]; fi`,
    };
    const script = [
      ...replies({ task: 1, attempt: 1 }, create('parts/bad', 'bad')),
      ...replies({ task: 1, attempt: 2 }, create('parts/1.txt', 'good')),
    ];
    const project = withHome({ tasks: 1, files, script, git });
    project.write('data/a/file', 'mine');
    before(project, 'du', 'case $* in *data*) printf "9000000\\tdata\\n"; exit; esac');
    if (isInterrupted) await project.run({ stopAt: nth(1, 'attempt.ended') });
    await (isInterrupted ? project.resume() : project.run());
    expect(project.eventsOf('attempt.ended').map(({ outcome }) => outcome)).toEqual(['failed', 'passed']);
  });
});

test.each(['suite.ran', 'model.replied', 'tool.used', 'tests.ran', 'attempt.ended', 'the start of a test'])(
  'workspaces that are deleted at %s stop the run, and cost no attempt',
  async (moment) => {
    const during =
      '[ ! -e parts/1.txt ] || ! mv "$OUTSIDE/doomed" "$OUTSIDE/done" || rm -r "$OUTSIDE"/home/.local/state/*/*';
    const project = withHome({ files: { 'test.sh': `${during}; test -e parts/0.txt` } });
    if (moment === 'the start of a test') project.write('../doomed', '');
    const isThen = nth(1, moment);
    const on = (event) => isThen(event) && fs.rmSync(homesOf(project)[0], { recursive: true });
    await expect(project.run({ on, maxAttempts: 1 })).rejects.toThrow(/have been deleted\. Nothing is lost/);
    expect([(await project.resume()).state, project.commits().length]).toEqual(['completed', 2]);
  },
);

test('the gate has what the user has installed since the attempt began', async () => {
  const files = { 'test.sh': '[ ! -e parts/1.txt ] || [ -e node_modules/new/index.js ]' };
  const project = install(withHome({ tasks: 1, files }), 1);
  const on = ({ type }) => type === 'tool.used' && project.write('node_modules/new/index.js', '');
  expect((await project.run({ on, maxAttempts: 1 })).state).toBe('completed');
});

describe('kept workspaces go', () => {
  const isEmptied = (project) =>
    until(() => fs.readdirSync(project.at('../home/.local/state/agentic-flow')).length === 0);

  test('when the run completes', async () => {
    const project = await interrupted();
    await project.resume();
    expect(homesOf(project)).toEqual([]);
    await isEmptied(project);
  });

  test('when it is restarted', async () => {
    const project = await interrupted();
    const [home] = homesOf(project);
    await project.run({ restart: true, stopAt: nth(1, 'suite.ran') });
    expect(homesOf(project)).not.toContain(home);
  });

  test('when their project is gone, but not while it is there', async () => {
    const [gone, staying, other] = [withHome(), withHome(), withHome()];
    for (const project of [gone, staying]) await interrupted(Object.assign(project, { env: other.env }));
    fs.rmSync(gone.root, { recursive: true });
    await other.run();
    expect([homesOf(gone).length, homesOf(staying).length]).toEqual([0, 1]);
  });

  test('and `doctor` shows their size and leaves them', async () => {
    const project = await interrupted(install(withHome()));
    const homes = homesOf(project);
    expect((await project.command('doctor', '--model', project.model)).stdout).toMatch(/disk .* this project's \d+ MB/);
    expect(homesOf(project)).toEqual(homes);
  });
});

describe('a large copy', () => {
  const SEES = { 'test.sh': 'test -f node_modules/p12/lib/100.js' };

  test('shows how far it is', async () => {
    const project = install(withHome({ files: SEES }), 350);
    await before(project, 'cp', 'case $1 in -R*) ! mkdir "$OUTSIDE/first" 2>/dev/null || sleep 1; sleep 1; esac').run();
    const percents = project.eventsOf('workspace.copying').map(({ percent }) => percent);
    expect([percents[0] < 100, percents.at(-1)]).toEqual([true, 100]);
  });

  test.each([[[]], [['--worktree']]])(
    'ends with an interruption, and is made again, with the flags %j',
    async (flags) => {
      const project = install(withHome({ files: SEES }));
      before(
        project,
        'cp',
        '[ -e "$OUTSIDE/pid" ] || { echo $$ > "$OUTSIDE/new"; mv "$OUTSIDE/new" "$OUTSIDE/pid"; exec sleep 600; }',
      );
      const engine = project.start(['run', '--model', project.model, ...flags]);
      await until(() => project.has('../pid'));
      expect([(await engine.kill('SIGINT')).code, isRunning(project.read('../pid'))]).toEqual([130, false]);
      expect([
        (await project.command('run', '--model', project.model, ...flags)).code,
        project.git('worktree', 'list'),
      ]).toEqual([0, expect.not.stringContaining('\n')]);
    },
  );

  test.each(['cp', 'find'])('is whole where `%s` lacks the options for it', async (program) => {
    const project = before(
      install(withHome({ files: SEES })),
      program,
      'case $* in -R* | *-printf*) echo "unknown option"; exit 1; esac',
    );
    await project.run({ stopAt: nth(1, 'attempt.ended') });
    fs.rmSync(project.at('node_modules/p12'), { recursive: true });
    const isTest = ({ type }) => type === 'suite.ran' || type === 'tests.ran';
    await project.resume({ stopAt: isTest });
    expect(project.events.filter(isTest).map(({ passed }) => passed)).toEqual([true, true, false]);
  });

  test('has its scripts and links pointed at itself, and no token of a nested repository', async () => {
    const look =
      'cat node_modules/p1/bin/run node_modules/p2/.git/config; readlink node_modules/p3/self; echo "at $(pwd -P)"';
    const project = install(withHome({ files: { 'test.sh': `{ ${look}; } > "$OUTSIDE/seen"` } }));
    project.write('node_modules/p1/bin/run', `#!${project.root}/interpreter\n`);
    project.write('node_modules/p2/.git/config', '[remote "origin"]\nurl = https://me:hunter2@example.invalid/p2\n');
    shellIn(project.root, 'ln -s "$PWD/parts" node_modules/p3/self');
    await project.run({ stopAt: nth(1, 'suite.ran') });
    const [seen, copy] = project.read('../seen').trim().split('\nat ');
    expect(seen.split('\n')).toEqual(expect.arrayContaining([`#!${copy}/interpreter`, `${copy}/parts`]));
    expect(seen).not.toContain('hunter2');
  });

  test("follows the user's installs from task to task, and takes back a failed attempt's", async () => {
    const script = [
      ...replies({ task: 1, attempt: 1 }, create('parts/bad', 'bad')),
      ...replies({ task: 1, attempt: 2 }, create('parts/1.txt', 'good')),
      ...writeParts(2).slice(2),
    ];
    const sh =
      'cat node_modules/p1/lib/2.js >> "$OUTSIDE/seen"; [ ! -e parts/bad ] || { echo bad > node_modules/p1/lib/2.js; exit 1; }';
    const project = install(withHome({ files: { 'plan.md': planOf(2), 'test.sh': sh }, script }));
    const isThen = nth(2, 'attempt.ended');
    await project.run({ on: (event) => isThen(event) && project.write('node_modules/p1/lib/2.js', 'new\n') });
    expect(project.read('../seen')).toMatch(/^(\/\/ 1 2\n|bad\n)*\/\/ 1 2\n(new\n)+$/);
  });
});
