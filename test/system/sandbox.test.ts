import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { attempts, Project, scratchFolder, until } from '../support/project.ts';
import { replace, replies, shell, writeParts } from '../support/replies.ts';

/** Runs a plan whose test script is `body`, in the sandbox and with a home folder of its own, and gives what it printed. */
async function printedBy(body, { prepare, ...settings } = {}) {
  const project = new Project({
    files: { 'test.sh': `${body}\necho end`, '.gitignore': 'out' },
    script: writeParts(1),
  });
  project.env.HOME = `${project.outside}/home`;
  project.write('../home/.profile', '');
  prepare?.(project);
  expect((await project.run({ sandbox: 'on', ...settings })).state).toBe('completed');
  return { project, output: project.stored(({ testRuns }) => testRuns.of({ task: 1, attempt: 1 })[0].output) };
}

const writes = (...paths) =>
  paths.map((path) => `(echo x >> "${path}") 2>/dev/null && echo "wrote ${path}"`).join('\n');
const processesWith = (word) =>
  execFileSync('ps', ['-eo', 'args'], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.startsWith(`sleep ${word}`));

test('only the project, the caches and a temporary folder can be written', async () => {
  const paths = [
    'out',
    '.git/config',
    '.git/hooks/pre-commit',
    '.agentic/status.md',
    'plan.md',
    '../beside',
    '$HOME/.profile',
    '$HOME/.cache/x',
  ];
  const { project, output } = await printedBy(
    `umount .git 2>/dev/null; mv .git moved 2>/dev/null\n${writes(...paths)}\ngit log --format=%s -1`,
  );
  expect(output).toBe(`wrote out\nwrote ${project.env.HOME}/.cache/x\nStart\nend`);
});

test('the temporary folder is private', async () => {
  const other = scratchFolder();
  const { output } = await printedBy(`[ -e "${other}" ] && echo seen; mktemp`);
  expect(output).toMatch(/^\/tmp\/\S+\nend$/);
  expect(existsSync(output.split('\n')[0])).toBe(false);
});

test("credentials and the engine's environment are hidden, and npm keeps its registry", async () => {
  const prepare = (project) => {
    for (const path of ['.ssh/id_ed25519', '.aws/credentials', '.netrc', '.config/gh/hosts.yml'])
      project.write(`../home/${path}`, 'canary');
    project.write('../home/.npmrc', 'registry=http://127.0.0.1:9/\n//127.0.0.1:9/:_authToken=canary\n');
  };
  const { output } = await printedBy(
    `grep -r canary "$HOME"; [ -e /proc/${process.pid}/environ ] && echo engine; grep . "$HOME/.npmrc"`,
    { prepare },
  );
  expect(output).toBe('registry=http://127.0.0.1:9/\nend');
});

test('a setting opens further folders', async () => {
  const { output } = await printedBy(writes('../home/.profile'), { sandboxWritable: ['~'] });
  expect(output).toBe('wrote ../home/.profile\nend');
});

test.each([
  [true, 'reached'],
  [false, 'cut off'],
])('with network: %s, a server outside is %s', async (network, result) => {
  const server = createServer((socket) => socket.end());
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => server.close());
  const client = `require('net').connect(${server.address().port}, '127.0.0.1', () => console.log('reached')).on('error', () => console.log('cut off'))`;
  expect((await printedBy(`node -e "${client}"`, { network })).output).toBe(`${result}\nend`);
});

describe('a process that leaves its group does not outlive', () => {
  test('the command', async () => {
    await printedBy(`setsid sleep 61.${process.pid} >/dev/null 2>&1 &`);
    await until(() => processesWith(`61.${process.pid}`).length === 0);
    expect(processesWith(`61.${process.pid}`)).toEqual([]);
  });

  test('an engine that is killed', async () => {
    const project = new Project({ files: { 'test.sh': `setsid sleep 62.${process.pid} & wait` } });
    const engine = project.start(['run', '--model', project.model, '--sandbox', 'auto']);
    await until(() => processesWith(`62.${process.pid}`).length === 1);
    await engine.kill();
    await until(() => processesWith(`62.${process.pid}`).length === 0);
    expect(engine.output.stdout).not.toContain('no sandbox');
  });
});

test("the workspace is shown at the project's own path, to the tests and to the hooks", async () => {
  const script = ['bad', 'good'].flatMap((line, index) =>
    replies({ task: 1, attempt: index + 1 }, replace('main.py', 'old', line)),
  );
  const files = { '.gitignore': 'build\n', 'main.py': 'old\n', 'test.sh': '! grep bad "$(cat build/sources)/main.py"' };
  const project = new Project({ files, script });
  project.write('build/sources', project.root);
  project.hook('pre-commit', `cat '${project.root}/main.py' > $OUTSIDE/seen; git log -1`);
  const seen = new Set();
  const status = await project.run({
    sandbox: 'on',
    on: ({ type }) => type === 'tests.ran' && seen.add(project.read('main.py')),
  });
  expect([attempts(status), [...seen], project.read('../seen'), project.warnings()]).toEqual([
    [2],
    ['old\n'],
    'good\n',
    [],
  ]);
});

test('a shell is offered by default, reads the history, and can change neither git nor the checkout', async () => {
  const command =
    'git log --format=%s; git commit -qm x --allow-empty; ls -A "$HOME/.local/state/agentic-flow"; rm mine; : npm; touch "$HOME/.npm/x" && echo a > a';
  const project = new Project({ script: replies(1, shell(command)) });
  project.env.HOME = `${project.outside}/home`;
  project.write('../home/.local/state/agentic-flow/other-workspace/.env', 'A=1');
  project.write('mine', 'a day of work');
  expect((await project.run({ sandbox: 'on' })).state).toBe('completed');
  expect(project.results()[0]).toMatch(/Start\n.*Read-only/);
  expect(project.results()[0]).not.toContain('other-workspace');
  expect([project.commits(), project.filesOf(), project.read('mine')]).toEqual([
    ['Write part 1'],
    ['a'],
    'a day of work',
  ]);
});
