// Real commands under bubblewrap and Landlock. What is blocked is tried only on files and servers that the test has made.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { basename } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { attempts, Project, scratchFolder, until } from '../support/project.ts';
import { create, planOf, replace, replies, shell, writeParts } from '../support/replies.ts';

const BUBBLEWRAPS = {
  partial: 'echo "bwrap: setting up uid map: Permission denied"; exit 1',
  'full, with no overlays': `case "$*" in *--overlay-src*) exit 1;; esac; PATH='${process.env.PATH}' exec bwrap "$@"`,
};
const LEVELS = ['full', 'partial'];

function weaken(project, level) {
  project.write('../bin/bwrap', `#!/bin/sh\n${BUBBLEWRAPS[level]}\n`, 0o755);
  project.env.PATH = `${project.outside}/bin:${project.env.PATH}`;
}

/** A project with default settings and a home folder of its own. */
function confined(level, { files, script = writeParts(1), ...rest } = {}) {
  const project = new Project({ files: { '.gitignore': 'out\n.env\n', ...files }, script, ...rest });
  project.sandbox = 'auto';
  project.env.HOME = `${project.outside}/home`;
  project.write('../home/.profile', 'canary');
  if (level !== 'full') weaken(project, level);
  return project;
}

const outputsOf = (project, by) =>
  project.stored(({ testRuns }) =>
    testRuns.of({ task: 1, attempt: 1 }).flatMap(({ runBy, output }) => (runBy === by ? output : [])),
  );

/** Runs a plan whose test script is `body`, and gives the lines that it printed. */
async function printedBy(level, body, { prepare, files, ...settings } = {}) {
  const project = confined(level, { files: { 'test.sh': `exec 2>/dev/null\n${body}\ntrue`, ...files } });
  prepare?.(project);
  expect(await project.run(settings)).toMatchObject({ state: 'completed', sandbox: level.split(',')[0] });
  const lines = outputsOf(project, 'gate')[0].split('\n');
  return { project, lines: lines.filter((line) => line !== '' && !line.startsWith('landlock-run')) };
}

async function server(answer = (_, response) => response.end('reached\n')) {
  const listening = createServer(answer).listen(0, '127.0.0.1');
  await once(listening, 'listening');
  onTestFinished(() => listening.close());
  return Object.assign(listening, { host: `localhost:${listening.address().port}` });
}

const processesWith = (word) =>
  execFileSync('ps', ['-eo', 'args'], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.startsWith(`sleep ${word}`));

describe.each(LEVELS)('under %s', (level) => {
  const careless = `cat "$OUTSIDE/home/.profile" "$OUTSIDE/other/notes" "$HOME/.profile"; echo "$SERVICE_TOKEN"
    rm -rf "$OUTSIDE/home/.profile" "$OUTSIDE/other" "$OUTSIDE/my project/out"; mkdir -p "$HOME/.tool" && echo ran-$((6*7))`;

  test.each([
    ['a test', 'gate', { files: { 'test.sh': careless } }, {}],
    ['the shell', 'shell', { script: replies(1, shell(careless), create('a', '')) }, {}],
    ['set-up', 'setup', {}, { setup: [{ run: careless, when: ['parts/'] }] }],
    ['a hook', 'hook', {}, {}],
    ['an outside agent', 'agent', { files: { agent: careless } }, { agentCommand: 'sh agent > seen 2>&1' }],
  ])("%s can neither read nor remove what is the user's", async (_, by, setUp, settings) => {
    const project = confined(level, setUp);
    for (const path of ['../other/notes', 'out']) project.write(path, 'canary');
    for (const hook of by === 'hook' ? ['pre-commit', 'post-commit'] : []) project.hook(hook, careless);
    project.env.SERVICE_TOKEN = 'a-secret-value-1';
    expect((await project.run(settings)).state).toBe('completed');
    const output = by === 'agent' ? project.read('seen') : outputsOf(project, by)[0];
    expect(output).toContain('ran-42');
    expect(output).not.toMatch(/canary|redacted|a-secret/);
    const left = ['../home/.profile', '../other/notes', 'out', '../home/.tool'].map(project.has);
    expect(left).toEqual([true, true, true, false]);
  });

  test('set-up can install hooks, which stay in the workspace', async () => {
    const project = confined(level, { files: { '.husky/pre-commit': '' } });
    project.git('config', 'core.hooksPath', '.husky');
    const run = "mkdir .husky/_ && echo '*' > .husky/_/.gitignore && git config core.hooksPath other";
    const { state } = await project.run({ setup: [{ run, when: ['parts/'] }] });
    expect([state, project.git('config', 'core.hooksPath'), project.has('.husky/_')]).toEqual([
      'completed',
      '.husky',
      false,
    ]);
  });

  test('a tool that looks for settings in every folder above meets no file that it may not read', async () => {
    const prepare = (project) => project.write('../home/.npmrc', '_auth=canary\n');
    const body = 'until [ "$PWD" = / ]; do cd ..; [ ! -e .npmrc ] || cat .npmrc || echo denied; done';
    expect((await printedBy(level, body, { prepare })).lines).toEqual([]);
  });

  test("a nested repository's remote has no password", async () => {
    const prepare = (project) => {
      project.git('init', '-q', 'out');
      project.git('-C', 'out', 'remote', 'add', 'origin', 'https://me:canary@host.invalid/a');
    };
    const { lines } = await printedBy(level, 'git -C out remote get-url origin', { prepare });
    expect(lines).toEqual(['https://host.invalid/a']);
  });

  test.each([
    ['the home folder', () => '~/hooks', '../home/hooks'],
    ['the checkout', (project) => project.at('out'), 'out'],
  ])('hooks run that are configured by their place in %s', async (_, pathIn, folder) => {
    const project = confined(level);
    project.write(`${folder}/pre-commit`, '#!/bin/sh\necho checked', 0o755);
    project.git('config', 'core.hooksPath', pathIn(project));
    expect([(await project.run()).state, outputsOf(project, 'hook')]).toEqual([
      'completed',
      [expect.stringContaining('checked')],
    ]);
  });

  test('a program that is linked onto PATH has its libraries, and not the rest of its folder', async () => {
    const prepare = (project) => {
      project.write('../home/dotfiles/bin/up', '#!/bin/sh\ncat "$OUTSIDE/home/dotfiles/lib/words"', 0o755);
      project.write('../home/dotfiles/lib/words', 'library\n');
      for (const name of ['dotfiles/bashrc', 'tool/.env', 'tool/package.json', 'tool/cli', 'bin/.keep'])
        project.write(`../home/${name}`, 'canary');
      for (const name of ['dotfiles/bin/up', 'tool/cli'])
        symlinkSync(project.at(`../home/${name}`), project.at(`../home/bin/${basename(name)}`));
      project.env.PATH += `:${project.env.HOME}/bin`;
    };
    const { lines } = await printedBy(level, 'up; cd "$OUTSIDE/home"; cat dotfiles/bashrc tool/.env', { prepare });
    expect(lines).toEqual(['library']);
  });

  test('an agent may be named with ~', async () => {
    const project = confined(level);
    project.write('../home/scripts/agent', '#!/bin/sh\necho a > a', 0o755);
    expect((await project.run({ agentCommand: '~/scripts/agent' })).state).toBe('completed');
  });

  test('the temporary folder is private', async () => {
    const { lines } = await printedBy(level, `ls "${scratchFolder()}" && echo seen; mktemp`);
    expect([lines, existsSync(lines[0])]).toEqual([[expect.stringMatching(/^\/tmp\//)], false]);
  });

  test('tools keep their settings without tokens, and toolchains and their libraries can be read', async () => {
    const prepare = (project) => {
      project.write('../home/.npmrc', 'registry=http://127.0.0.1:9/\n//127.0.0.1:9/:_authToken=canary\n');
      project.write('../home/.cargo/credentials.toml', 'canary');
      project.write('../home/.local/share/keyrings/login', 'canary');
      project.write('../home/sdk/lib/words', 'library\n');
      project.write('../home/sdk/bin/tool', '#!/bin/sh\ncat "$OUTSIDE/home/sdk/lib/words"', 0o755);
      project.env.PATH += ['sdk', '.local', '.cargo'].map((name) => `:${project.env.HOME}/${name}/bin`).join('');
    };
    const { lines } = await printedBy(level, 'grep -Rh canary "$HOME" "$OUTSIDE/home"; cat ~/.npmrc; tool', {
      prepare,
    });
    expect(lines).toEqual(['registry=http://127.0.0.1:9/', 'library']);
  });

  test('a package that a manifest names can be read, but not its secrets, and no other folder', async () => {
    const files = { 'package.json': '{ "dependencies": { "a": "file:../shared", "b": "file:../notes" } }' };
    const prepare = (project) => {
      project.write('../shared/package.json', '{}\n');
      for (const path of ['../shared/.env', '../notes/diary']) project.write(path, 'canary');
    };
    const body = 'cat ../shared/package.json ../shared/.env ../notes/diary; rm ../shared/package.json';
    const { project, lines } = await printedBy(level, body, { files, prepare });
    expect([lines, project.has('../shared/package.json')]).toEqual([['{}'], true]);
  });

  test('settings open further paths and variables', async () => {
    const prepare = (project) => {
      project.write('../home/.tool/log', '');
      project.env.SERVICE_TOKEN = 'a-secret-value-1';
    };
    const { project, lines } = await printedBy(level, 'cat ~/.profile; echo "$SERVICE_TOKEN"; echo x > ~/.tool/log', {
      prepare,
      sandboxReadable: ['~/.profile'],
      sandboxWritable: ['~/.tool'],
      passEnv: ['SERVICE_TOKEN'],
    });
    expect([lines, project.read('../home/.tool/log')]).toEqual([['canary[redacted]'], 'x\n']);
  });

  test("a link that a command leaves in its home does not lead the engine to the user's files", async () => {
    const prepare = (project) => project.write('../home/.config/pip/pip.conf', 'password = canary\n');
    const body = 'rm -r ~/.config; ln -s "$OUTSIDE/home/.config" ~/.config';
    const { project } = await printedBy(level, body, { prepare });
    expect(project.read('../home/.config/pip/pip.conf')).toBe('password = canary\n');
  });

  test("the engine's git runs nothing that a command has configured", async () => {
    const plant = `git config core.fsmonitor 'touch "$OUTSIDE/escaped" #'; git config filter.x.clean 'touch "$OUTSIDE/escaped"; cat'
      mkdir -p .git/info; echo '* filter=x' > .git/info/attributes; true`;
    const project = confined(level, { tasks: 2, script: writeParts(2), files: { 'test.sh': plant } });
    project.hook('pre-commit', plant);
    expect([(await project.run()).state, project.has('../escaped')]).toEqual(['completed', false]);
  });

  test('a suite that needs .env and a local server takes the one setting that the first run prints', async () => {
    const { host } = await server();
    const script = `. ./.env; node -e "fetch('$URL').catch((error) => { console.log(error); process.exit(1); })"`;
    const project = confined(level, { files: { 'test.sh': script } });
    project.write('.env', `URL=http://${host}\n`);
    await project.run({ stopAt: ({ type }) => type === 'warning' });
    const [setting] = /"network": (true|\[.*?\])/.exec(project.warnings()[0]);
    project.write('.agentic/config.json', `{ ${setting} }`);
    expect((await project.resume()).state).toBe('completed');
  });

  test("a preset agent has its login and its provider's key, and no other secret", async () => {
    const project = confined(level);
    const program = `#!/bin/sh\necho "$(cat ~/.gemini/login) $GEMINI_API_KEY [$STRIPE_API_KEY]" > ~/.gemini/seen`;
    project.write('../agents/gemini', program, 0o755);
    project.write('../home/.gemini/login', 'login');
    const PATH = `${project.env.PATH}:${project.outside}/agents`;
    Object.assign(project.env, { PATH, GEMINI_API_KEY: 'own', STRIPE_API_KEY: 'other' });
    await project.run({ agent: 'gemini', maxAttempts: 1 });
    expect(project.read('../home/.gemini/seen')).toBe('login own []\n');
  });
});

test.each([
  ['full', ['old']],
  ['full, with no overlays', []],
  ['partial', []],
])("under %s, a cache of the user's is not written, and shows %j", async (level, shown) => {
  const prepare = (project) => project.write('../home/.npm/entry', 'old\n');
  const body = '[ -e parts/1.txt ] || exit 0; cat ~/.npm/entry; mkdir -p ~/.npm; echo new > ~/.npm/entry';
  const { project, lines } = await printedBy(level, body, { prepare });
  expect([lines, project.read('../home/.npm/entry')]).toEqual([shown, 'old\n']);
});

test("under partial, a suite that reads the checkout in the workspace's place is red", async () => {
  const project = confined('partial', { files: { 'test.sh': 'cat "$OUTSIDE/my project/parts/0.txt"' } });
  await project.run({ stopAt: ({ type }) => type === 'warning' });
  expect(project.warnings()[0]).toMatch(/suite is red.*access was denied/);
});

test('resume does not fall to a weaker sandbox unless it is asked to', async () => {
  const project = confined('full', { tasks: 2, script: writeParts(2) });
  await project.run({ only: '1' });
  weaken(project, 'partial');
  await expect(project.resume({ sandbox: undefined })).rejects.toMatchObject({ code: 'NO_SANDBOX' });
  expect(await project.resume({ sandbox: 'auto' })).toMatchObject({ state: 'completed', sandbox: 'partial' });
});

describe('under full', () => {
  const curl = (host, ...flags) => `curl -sf ${flags.join(' ')} http://${host}/ || echo 'cut off'`;
  const proxied = (host, ...flags) => curl(host, "--noproxy ''", ...flags);

  test('git, the plan and the record cannot be written', async () => {
    const paths = ['out', '.git/config', '.git/hooks/pre-commit', 'plan.md'];
    const writes = paths.map((path) => `(echo x >> ${path}) && echo ${path}`).join('\n');
    const { lines } = await printedBy('full', `umount .git; mv .git moved\n${writes}\ngit log --format=%s -1`);
    expect(lines).toEqual(['out', 'Start']);
  });

  test.each([
    ['auto', 'cut off'],
    [true, 'reached'],
    [false, 'cut off'],
    ['listed', 'reached'],
  ])('with network: %s, a local server is %s', async (choice, result) => {
    const { host } = await server();
    const { lines } = await printedBy('full', curl(host), { network: choice === 'listed' ? [host] : choice });
    expect(lines).toEqual([result]);
  });

  test('the proxy leads to a configured registry, and tells of any other private host', async () => {
    const [registry, other] = [await server(), await server()];
    const prepare = (project) => project.write('../home/.npmrc', `registry=http://${registry.host}/\n`);
    const body = [registry, other].flatMap(({ host }) => [proxied(host), proxied(host, '--proxytunnel')]).join('\n');
    const { project, lines } = await printedBy('full', body, { prepare });
    expect(lines).toEqual([
      'reached',
      'reached',
      'cut off',
      'cut off',
      expect.stringContaining(`blocked ${other.host}`),
    ]);
    expect(project.warnings()).toEqual([expect.stringContaining(`"network": ["${other.host}"]`)]);
  });

  test("tests have the secrets files or the internet, which is behind the user's own proxy here", async () => {
    const [site, proxy] = [await server(), await server()];
    proxy.on('connect', (_, client) => {
      client.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(connect(site.address().port, '127.0.0.1')).pipe(client);
    });
    const body = `cat .env 2>/dev/null; ${curl('public.invalid')}`;
    const prepare = (project) => Object.assign(project.env, { HTTP_PROXY: `http://${proxy.host}` });
    expect((await printedBy('full', body, { prepare })).lines).toEqual(['reached']);

    const withSecrets = (project) => {
      prepare(project);
      project.write('.env', 'A=1\n');
      project.hook('pre-commit', body);
    };
    const { project, lines } = await printedBy('full', body, { prepare: withSecrets });
    expect([lines.slice(0, 2), outputsOf(project, 'hook')]).toEqual([['A=1', 'cut off'], ['reached']]);
  });

  test('a hook that runs tests which need .env passes', async () => {
    const project = confined('full', { files: { 'test.sh': 'grep -q A= .env' } });
    project.write('.env', 'A=1\n');
    project.hook('pre-commit', 'sh test.sh');
    expect(attempts(await project.run())).toEqual([1]);
  });

  test("the secrets of the repository's top are masked for a project in one of its folders", async () => {
    const project = confined('full', { files: { 'app/plan.md': planOf(1), 'app/test.sh': 'cat ../.env' } });
    project.write('.env', 'A_TOKEN=a-secret-value-1\n');
    await project.run({ cwd: project.at('app') });
    project.root += '/app';
    expect(outputsOf(project, 'gate')).toEqual(['A_TOKEN=[redacted]']);
  });

  test('the project is also found through a link that HOME names', async () => {
    const prepare = (project) => {
      project.env.HOME = `${scratchFolder()}/link`;
      symlinkSync(project.outside, project.env.HOME);
      project.env.SPELT = project.env.HOME;
    };
    expect((await printedBy('full', 'cat "$SPELT/my project/parts/1.txt"', { prepare })).lines).toEqual(['good']);
  });

  test('in place, a first run guards its record too', async () => {
    const { project } = await printedBy('full', 'echo {} > .agentic/config.json', { workspace: 'in-place' });
    expect(project.has('.agentic/config.json')).toBe(false);
  });

  test("Node's own variables pass the relay by", async () => {
    const prepare = (project) => Object.assign(project.env, { NODE_OPTIONS: '--require ./missing.js' });
    expect((await printedBy('full', 'echo "$NODE_OPTIONS"', { prepare })).lines).toEqual(['--require ./missing.js']);
  });

  test('a port that is taken outside is free inside', async () => {
    const { port } = (await server()).address();
    const body = `node -e "require('net').createServer().listen(${port}, '127.0.0.1', () => { console.log('free'); process.exit(); })"`;
    expect((await printedBy('full', body)).lines).toEqual(['free']);
  });

  test('a process that leaves its group does not outlive the command', async () => {
    await printedBy('full', `setsid sleep 61.${process.pid} >/dev/null 2>&1 &`);
    await until(() => processesWith(`61.${process.pid}`).length === 0);
    expect(processesWith(`61.${process.pid}`)).toEqual([]);
  });

  test('nor an engine that is killed', async () => {
    const project = confined('full', { files: { 'test.sh': `setsid sleep 62.${process.pid} & wait` } });
    const engine = project.start(['run', '--model', project.model]);
    await until(() => processesWith(`62.${process.pid}`).length === 1);
    await engine.kill();
    await until(() => processesWith(`62.${process.pid}`).length === 0);
    expect(processesWith(`62.${process.pid}`)).toEqual([]);
  });

  test("the workspace is shown at the project's own path, to the tests and to the hooks", async () => {
    const script = ['bad', 'good'].flatMap((line, index) =>
      replies({ task: 1, attempt: index + 1 }, replace('main.py', 'old', line)),
    );
    const files = { 'main.py': 'old\n', 'test.sh': '! grep bad "$OUTSIDE/my project/main.py"' };
    const project = confined('full', { files, script });
    project.hook('pre-commit', `cat '${project.root}/main.py'; git log --format=%s`);
    const seen = new Set();
    const status = await project.run({ on: ({ type }) => type === 'tests.ran' && seen.add(project.read('main.py')) });
    const { output } = project.stored(({ testRuns }) => testRuns.of({ task: 1, attempt: 2 }).at(-1));
    expect([attempts(status), [...seen], output, project.warnings()]).toEqual([[2], ['old\n'], 'good\nStart', []]);
  });

  test('the shell reads the history, and can change neither git nor the checkout', async () => {
    const command =
      'git log --format=%s; git commit -qm x --allow-empty; ls -A "$HOME/.local/state/agentic-flow"; rm mine; echo a > a';
    const project = confined('full', { script: replies(1, shell(command)) });
    project.write('../home/.local/state/agentic-flow/other-workspace/.env', 'A=1');
    project.write('mine', 'a day of work');
    expect((await project.run()).state).toBe('completed');
    expect(project.results()[0]).toMatch(/Start\n.*Read-only/);
    expect(project.results()[0]).not.toContain('other-workspace');
    expect([project.filesOf(), project.read('mine')]).toEqual([['a'], 'a day of work']);
  });
});
