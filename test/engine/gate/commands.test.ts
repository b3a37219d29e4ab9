import { describe, expect, test } from 'vitest';
import { summaries, warnings } from '../../support/calculator.ts';
import { Project, until } from '../../support/project.ts';
import { call, create, patch, planOf, replace, replies, runTests, writeParts } from '../../support/replies.ts';

describe('configured set-up', () => {
  const generating = (command) => {
    const project = new Project({
      files: { schema: '1\n', 'gen/old': '1\n', notes: '1\n' },
      script: replies(1, replace('schema', '1', '2')),
    });
    project.write(
      '.agentic/config.json',
      JSON.stringify({ setup: [{ run: command, when: ['schema'], writes: ['gen'] }] }),
    );
    project.commit('Settings');
    return project;
  };

  test('adds all that it writes to the change set', async () => {
    const project = generating('cp schema gen/old; cp schema notes');
    await project.run();
    expect([project.filesOf(), project.changes(), warnings(project)]).toEqual([
      ['gen/old', 'notes', 'schema'],
      [],
      expect.stringMatching(/^Files that git ignores .*there\.$/),
    ]);
  });

  test('in place adds only its own paths to the change set, and all else is reported and left alone', async () => {
    const project = generating('cp schema gen/old; cp schema gen/new; cp schema notes; cp schema stray');
    expect((await project.command('check')).stdout).toContain('When a manifest changes: cp schema gen/old');
    await project.run({ workspace: 'in-place' });
    expect([project.filesOf(), project.changes()]).toEqual([
      ['gen/new', 'gen/old', 'schema'],
      [' M notes', '?? stray'],
    ]);
    expect(warnings(project)).toMatch(/^notes, stray changed/);
  });

  test('that fails costs the attempt, and what it wrote is taken back', async () => {
    const project = generating('grep -q 1 schema || { echo half > gen/old; echo "error: no"; exit 1; }');
    await project.run({ maxAttempts: 1 });
    expect([summaries(project), project.changes()]).toEqual([
      [expect.stringMatching(/^Failed – set-up: .*error: no/)],
      [],
    ]);
  });

  test.each([
    ['SIGKILL', 'auto'],
    ['SIGKILL', 'in-place'],
    ['SIGINT', 'in-place'],
  ])('that is cut off by %s, with the workspace %s, starts again from the stored bytes', async (signal, workspace) => {
    const project = generating('echo more >> gen/old; [ -e $OUTSIDE/begun ] || { touch $OUTSIDE/begun; sleep 600; }');
    const engine = project.start(['run', '--model', project.model, '--workspace', workspace]);
    await until(() => project.has('../begun'));
    await engine.kill(signal);
    expect((await project.resume()).state).toBe('completed');
    expect([project.git('show', 'HEAD:gen/old'), project.changes()]).toEqual(['1\nmore', []]);
  });
});

test.each([true, false])('in place, what a test writes is reported once and left alone (git: %s)', async (git) => {
  const project = new Project({
    git,
    tasks: 2,
    files: { 'test.sh': 'date > report.txt; date > cache', '.gitignore': 'cache' },
    script: writeParts(2),
  });
  expect((await project.run({ workspace: 'in-place' })).state).toBe('completed');
  expect([warnings(project).match(/.* changed/g), project.has('report.txt')]).toEqual([['report.txt changed'], true]);
});

test('a sub-agent may run what the plan names, and is told that the engine commits', async () => {
  const body = [
    'Run `ls parts`, and `git status --short`. Do not run `rm -r parts`.',
    '```bash',
    'git add .',
    'git commit -m "Part"',
    'git push',
    '```',
  ].join('\n');
  const asked = [
    'ls parts',
    'git status --short',
    'git add .',
    'git add -A && git commit -m x',
    'git push',
    'rm -r parts',
    'ls ..',
  ];
  const project = new Project({
    files: { 'plan.md': planOf(1, () => body) },
    script: replies(1, create('parts/1.txt', 'good'), ...asked.map(runTests)),
  });
  expect((await project.command('check')).stdout).toMatch(/may run: ls parts\n +may run: git status --short\n\n/);
  expect((await project.run()).state).toBe('completed');
  expect(
    project
      .results()
      .slice(1)
      .map((text) => /1\.txt|engine commits|^Refused/.exec(text)[0]),
  ).toEqual([...['1.txt', '1.txt'], ...Array(3).fill('engine commits'), ...['Refused', 'Refused']]);
  expect(project.commits()).toEqual(['Write part 1']);
});

test('no secret reaches a model or a file, whether it is read, searched for or printed by a test', async () => {
  const secrets = ['from-the-env-file', 'pa55w0rd!', 'MIIEvQIBADANBgkqhkiG9w0BAQEFAASC', 'from-the-"environment"'];
  const files = {
    '.env': `SESSION_SECRET="${secrets[0]}"\nDB=postgres://app:${secrets[1]}@db/app\nMODE=development\nTOKEN=put-yours-here\n`,
    '.env.example': 'TOKEN=put-yours-here\n',
    'config/server.pem': `-----BEGIN PRIVATE KEY-----\n${secrets[2]}\n-----END PRIVATE KEY-----\n`,
    'test.sh': 'cat .env config/server.pem; echo "$DEPLOY_TOKEN"; [ ! -e bad ]',
  };
  const looks = [
    call('read_file', { path: '.env' }),
    call('search_files', { query: 'from-the' }),
    call('read_file', { path: '.env.example' }),
    runTests('sh test.sh'),
    create('bad', ''),
  ];
  const project = new Project({ files, script: replies(1, looks) });
  project.env.DEPLOY_TOKEN = secrets[3];
  const { stdout } = await project.command('run', '--model', project.model, '--json');
  const stored = project.stored(({ db }) =>
    JSON.stringify(['messages', 'testRuns', 'attempts'].map((table) => db.all(`SELECT * FROM ${table}`))),
  );
  const all =
    stdout + stored + project.read('.agentic/logs/task_01_tests.log') + project.read('.agentic/logs/suite_tests.log');
  expect([...secrets, 'from-the-\\'].filter((secret) => all.includes(secret))).toEqual([]);
  expect(project.results()[3]).toMatch(/MODE=development\nTOKEN=put-yours-here[\s\S]*\n\[redacted\]$/);
});

test('masking leaves ordinary code readable, and its mark is never written into a file', async () => {
  const files = {
    '.env': 'AWS_REGION=ap-southeast-2\nSESSION_SECRET=development\nSORT_KEY=created_at\nPASSWORD=s3cr3t-v4lue\n',
    'app.js': "use('ap-southeast-2', 'development', 'created_at');\nlogin('s3cr3t-v4lue');\n",
  };
  const copy = patch('app.js', '@@', "+retry('[redacted]');", " use('ap-southeast-2', 'development', 'created_at');");
  const project = new Project({
    files,
    script: replies(1, [call('read_file', { path: 'app.js' }), copy, create('parts/1.txt', 'good')]),
  });
  await project.run({ workspace: 'isolated' });
  expect(project.results().slice(0, 2)).toEqual([
    expect.stringContaining(files['app.js'].replace('s3cr3t-v4lue', '[redacted]').trim()),
    expect.stringContaining('stands for a secret'),
  ]);
});
