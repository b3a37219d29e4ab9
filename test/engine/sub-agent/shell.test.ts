import { expect, test } from 'vitest';
import { attempts, Project } from '../../support/project.ts';
import { create, planOf, replies, runTests, shell } from '../../support/replies.ts';

const ANY = { commands: 'any' };
const toolsOf = (project) => project.conversation().opening.tools.map(({ name }) => name);

test.each([
  [{}, false],
  [{ commands: 'listed' }, false],
  [ANY, true],
])('with no sandbox and %j, a shell is offered: %s', async (settings, isOffered) => {
  const project = new Project({ script: replies(1, shell('echo $((6*7))'), create('a', 'a')) });
  await project.run(settings);
  expect([toolsOf(project).includes('run_command'), project.results()[0].includes('42')]).toEqual([
    isOffered,
    isOffered,
  ]);
});

test('what a command writes is committed if the task may, and the model is told of the rest', async () => {
  const command = 'mkdir -p app/{a,b}; printf "\\0" > app/a/x; echo y > app/b/y; echo no > other; echo z > app/run.log';
  const files = { 'plan.md': planOf(1, () => 'Files: `app/`') };
  const project = new Project({ files, script: replies(1, shell(command)) });
  expect((await project.run(ANY)).state).toBe('completed');
  expect([project.filesOf(), project.changes()]).toEqual([['app/a/x', 'app/b/y'], []]);
  expect(project.results()[0]).toMatch(
    /changed app\/a\/x, app\/b\/y\.[\s\S]*other was not kept[\s\S]*artifacts.*app\/run\.log/,
  );
});

test.each(['auto', 'in-place'])(
  "it reaches neither secrets nor the user's work, with the workspace %s",
  async (workspace) => {
    const command = 'cat .env .npmrc | rev; echo "[$DEPLOY_TOKEN$DB]"; rm mine; echo x > .env';
    const project = new Project({
      files: { '.gitignore': '.env', '.npmrc': 'a=b\n//x/:_authToken=abc\n', 'test.sh': 'grep -q swordfish .env' },
      script: replies(1, shell(command), runTests('sh test.sh'), create('a', 'a')),
    });
    project.write('.env', 'TOKEN=swordfish-4711\n');
    project.write('mine', 'a day of work');
    Object.assign(project.env, { DEPLOY_TOKEN: 'x1', DB: 'postgres://me:pw@localhost' });
    expect((await project.run({ ...ANY, workspace })).state).toBe('completed');
    const [probed, tested] = project.results();
    expect(probed).toMatch(/b=a\s+\[\]/);
    expect(probed).not.toMatch(/hsifdrows|cba/);
    expect([tested, project.read('mine'), project.filesOf()]).toEqual([
      expect.stringContaining('passed'),
      'a day of work',
      ['a'],
    ]);
  },
);

test('a change to ignored files passes no gate', async () => {
  const files = { '.gitignore': 'deps', 'test.sh': '[ ! -e a ] || grep -q patched deps/lib' };
  const project = new Project({
    files,
    script: replies(1, shell('echo a > a; echo patched > deps/lib'), runTests('sh test.sh')),
  });
  project.write('deps/lib', 'original');
  expect((await project.run({ ...ANY, maxAttempts: 1 })).state).toBe('halted');
  expect([project.results()[1], project.read('deps/lib')]).toEqual([expect.stringContaining('passed'), 'original']);
});

test('a command that has ended is not run again after a kill', async () => {
  const script = replies(
    1,
    shell('echo once >> "$OUTSIDE/runs"; echo a > a'),
    shell('[ -e "$OUTSIDE/begun" ] || { touch "$OUTSIDE/begun"; sleep 600; }; cp a b'),
  );
  const project = new Project({ script });
  await project.killOnce('../begun', '--commands', 'any');
  expect([attempts(await project.resume()), project.read('../runs'), project.filesOf()]).toEqual([
    [1],
    'once\n',
    ['a', 'b'],
  ]);
});

test('a tracked secrets file does not show in git diff', async () => {
  const project = new Project({
    files: { 'server.key': 'canary\n' },
    script: replies(1, shell('git diff; git status -s; cat server.key'), create('a', 'a')),
  });
  await project.run(ANY);
  expect([project.results()[0], project.filesOf()]).toEqual([
    expect.stringMatching(/^Exit code 1\.\ncat: .*No such file.*$/),
    ['a'],
  ]);
});

test('a task that asks for a change to a hook waits, also if a command makes it', async () => {
  const files = { 'plan.md': planOf(1, () => 'Lint in the pre-commit hook.'), '.husky/pre-commit': 'true\n' };
  const project = new Project({ files, script: replies(1, shell('echo lint >> .husky/pre-commit; echo a > a')) });
  project.git('config', 'core.hooksPath', '.husky');
  expect([(await project.run(ANY)).tasks[0].status, project.commits()]).toEqual(['waiting', []]);
});

test('build output that the project forgets to ignore is not committed, unless it commits its builds', async () => {
  const files = { 'web/dist/.gitkeep': '', 'action/dist/index.js': '' };
  const project = new Project({ files, script: replies(1, shell('echo x | tee web/dist/a.js action/dist/b.js')) });
  await project.run({ ...ANY, workspace: 'isolated' });
  expect(project.filesOf()).toEqual(['action/dist/b.js']);
});
