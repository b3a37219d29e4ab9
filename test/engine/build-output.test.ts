// Ignored files, and build tools that go by file times.
import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { attempts, nth, Project } from '../support/project.ts';
import { create, planOf, replace, replies, runTests, writeParts } from '../support/replies.ts';

/** Does what `make` would. In macOS's `sh`, `-nt` knows only whole seconds. */
const MAKE = '[ -e built ] && [ -z "$(find source -newer built)" ] || cp source built';
const change = (line) => replace('source', 'old', line);

describe('a stale build makes no test pass', () => {
  test.each([
    ['untracked', () => {}],
    ['tracked', (project) => project.commit('Build')],
    ['ignored', (project) => project.write('.git/info/exclude', 'built\n')],
  ])('if its output is %s', async (_, keep) => {
    const files = {
      source: 'old\n',
      'test.sh': `${MAKE}; ! grep bad built`,
      'plan.md': planOf(1, () => 'Files: `source`'),
    };
    const project = new Project({ files, script: replies(1, change('bad'), runTests('sh test.sh')) });
    project.write('built', 'old\n');
    keep(project);
    expect([(await project.run({ maxAttempts: 1 })).reason.code, project.eventsOf('tests.flaky')]).toEqual([
      'ATTEMPTS_EXHAUSTED',
      [],
    ]);
  });

  test('if the gate remakes a tracked file that may not be committed', async () => {
    const files = {
      source: 'old\n',
      built: 'old\n',
      'test.sh': `${MAKE}; cmp source built`,
      'plan.md': planOf(1, () => 'Files: `source`'),
    };
    const project = new Project({ files, script: replies(1, change('new')) });
    expect((await project.run({ maxAttempts: 1 })).reason.message).toContain('what it wrote to built was not kept');
  });
});

describe('a build tool that keeps its own record of what is up to date', () => {
  const BUILD = 'cmp -s source record || { cp source built; cp source record; }';
  const files = { source: 'old\n', '.gitignore': 'record\n', 'test.sh': `${BUILD}; cat built && ! grep bad built` };

  test('does not pass broken work once its output has been taken back', async () => {
    const plan = planOf(1, () => 'Files: `source`');
    const script = replies(1, change('bad'), runTests('sh test.sh'));
    const project = new Project({ files: { ...files, 'plan.md': plan, built: 'old\n' }, script });
    expect([(await project.run({ maxAttempts: 1 })).state, project.commits()]).toEqual(['halted', []]);
  });

  test('finds its output again, although git does not ignore that', async () => {
    const project = new Project({ tasks: 2, files, script: writeParts(2) });
    expect([attempts(await project.run()), project.filesOf()]).toEqual([[1, 1], ['parts/2.txt']]);
  });
});

test("a build of the user's during one task does not pass for up to date in the next", async () => {
  const files = { source: 'old\n', '.gitignore': 'built\n', 'test.sh': `${MAKE}; cmp source built` };
  const project = new Project({ tasks: 2, files, script: [...replies(1, change('new')), ...writeParts(2).slice(2)] });
  const isThen = nth(1, 'tests.ran');
  const status = await project.run({
    on: (event) => isThen(event) && execFileSync('sh', ['-c', MAKE], { cwd: project.root }),
  });
  expect([status.state, attempts(status)]).toEqual(['completed', [1, 1]]);
});

test('after a failed attempt, a build folder is as the last task left it', async () => {
  const build = `mkdir -p build/empty; ls build >> $OUTSIDE/seen; cat build/list >> $OUTSIDE/seen; echo >> $OUTSIDE/seen
    rm -f build/*.txt build/link; cp parts/* build; ls parts > build/list; ln -s list build/link`;
  const script = [
    ...writeParts(1),
    ...replies({ task: 2, attempt: 1 }, create('parts/bad.txt', 'bad')),
    ...replies({ task: 2, attempt: 2 }, create('parts/2.txt', 'good')),
  ];
  const project = new Project({
    tasks: 2,
    script,
    files: { '.gitignore': 'build\n', 'test.sh': `${build}; ! grep -r bad parts` },
  });
  project.write('build/list', '');
  await project.run();
  const [, , beforeFailure, afterFailure, beforeRetry] = project.read('../seen').split('\n\n');
  expect([beforeRetry, afterFailure]).toEqual([beforeFailure, expect.stringContaining('bad.txt')]);
  expect(beforeRetry).toBe('0.txt\n1.txt\nempty\nlink\nlist\n0.txt\n1.txt');
});

describe('ignored code that the plan says to generate', () => {
  function generating(fields = '') {
    const plan = planOf(2, (task) => `${fields}\n\n${task === 1 ? 'Then run `sh generate.sh`.' : ''}`);
    const files = {
      'plan.md': plan,
      source: 'old\n',
      '.gitignore': 'gen\n',
      'generate.sh': 'cp source gen/client',
      'test.sh': 'cmp source gen/client',
    };
    const script = [
      ...replies(1, change('new'), runTests('sh generate.sh')),
      { task: 2, delayMs: 500, calls: [create('parts/2.txt', 'good')] },
      ...replies(2),
    ];
    const project = new Project({ files, script });
    project.write('gen/client', 'old\n');
    return project;
  }
  const agentCommand =
    '[ $AGENTIC_FLOW_TASK = 2 ] && touch two || { echo new > source; sh generate.sh; echo I ran sh generate.sh; }';
  const stoppedAt = (stopAt) => async (project) => (await project.run({ stopAt })) && project.resume();

  test('is not made by the engine for an outside agent that has not asked for it', async () => {
    const silent = agentCommand.replace(' echo I ran sh generate.sh;', '');
    const status = await generating().run({ model: undefined, agentCommand: silent, maxAttempts: 1 });
    expect(status.reason.code).toBe('ATTEMPTS_EXHAUSTED');
  });

  test.each([
    ['later tasks and the end of the run', '', (project) => project.run()],
    ['the attempt after a crash', '', stoppedAt(nth(2, 'tool.used'))],
    ['a later task after a crash', '', stoppedAt(nth(2, 'attempt.started'))],
    ['another job', 'Depends: none', (project) => project.run({ jobs: 2 })],
    ["the gate of an outside agent's work", '', (project) => project.run({ model: undefined, agentCommand })],
  ])("is there for %s, and the user's is left to them", async (_, fields, run) => {
    const project = generating(fields);
    const status = await run(project);
    expect([status.state, attempts(status), project.read('gen/client')]).toEqual(['completed', [1, 1], 'old\n']);
    expect(project.warnings()).toEqual([expect.stringContaining('Run `sh generate.sh` there')]);
  });
});

describe('a generator with one ignored output for each schema', () => {
  const adding = [create('schemas/new', 'new'), runTests('sh generate.sh')];
  function generating(script, test = 'diff -r schemas gen') {
    const plan = planOf(1, () => 'Then run `sh generate.sh`.');
    const files = {
      'plan.md': plan,
      'schemas/old': '',
      '.gitignore': 'gen\n',
      'generate.sh': 'cp -n schemas/* gen; true',
      'test.sh': test,
    };
    const project = new Project({ files, script });
    project.write('gen/old', '');
    return project;
  }

  test('is run again although it only adds files', async () => {
    expect((await generating(replies(1, ...adding)).run()).state).toBe('completed');
  });

  test("does not get the user's uncommitted schema at the end of the run", async () => {
    const project = generating(replies(1, ...adding), '[ ! -e schemas/new ] || cat gen/mine');
    project.write('schemas/mine', '');
    expect((await project.run()).passesOnlyWith).toEqual(['schemas/mine']);
  });

  test('goes along with a change that a review sends back', async () => {
    const verdicts = ['FINDINGS: no notes', 'NO FINDINGS'].map((text, index) => ({
      task: 1,
      attempt: index + 1,
      role: 'reviewer',
      text,
    }));
    const script = [
      ...replies({ task: 1, attempt: 1 }, ...adding),
      ...replies({ task: 1, attempt: 2 }, create('notes', 'x')),
      ...verdicts,
    ];
    const status = await generating(script).run({ review: 'fix' });
    expect([status.state, attempts(status)]).toEqual(['completed', [2]]);
  });

  test('goes along with a change that a person accepts', async () => {
    const project = generating(replies(1, ...adding));
    project.hook('pre-commit', '[ -e $OUTSIDE/allowed ]');
    await project.run({ maxAttempts: 1 });
    project.write('../allowed', '');
    await project.command('accept', '1', '--with-changes');
    expect((await project.resume()).state).toBe('completed');
  });
});
