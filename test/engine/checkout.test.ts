import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { attempts, nth, Project, statuses } from '../support/project.ts';
import { create, planOf, remove, replace, replies, writeParts } from '../support/replies.ts';

const EDIT = replace('parts/0.txt', 'zero', 'one');
const atReport = () => nth(2, 'model.replied');

describe("the user's work", () => {
  test('stays staged, unstaged and untracked through a failed attempt and a commit', async () => {
    const script = [
      ...replies({ task: 1, attempt: 1 }, create('parts/1.txt', 'bad')),
      ...replies({ task: 1, attempt: 2 }, create('parts/[1] *.txt', 'good')),
    ];
    const project = new Project({ script, files: { both: '1\n', gone: '1\n' } });
    project.write('both', '2\n');
    project.write('staged', 'new\n');
    project.git('add', 'both', 'staged');
    project.write('both', '3\n');
    project.write('parts/1 mine.txt', 'mine\n');
    rmSync(project.at('gone'));
    const look = () => [project.changes(), project.git('diff'), project.git('diff', '--cached')];
    const before = look();
    expect((await project.run()).state).toBe('completed');
    expect(look()).toEqual(before);
    expect(project.filesOf()).toEqual(['parts/[1] *.txt']);
  });

  test.each([
    ['unstaged', () => {}],
    ['staged', (project) => project.git('add', 'parts')],
    ['hidden from git status', (project) => project.git('update-index', '--assume-unchanged', 'parts/0.txt')],
  ])('pauses a task that would edit it when %s, and the task goes on once it is committed', async (_, hide) => {
    const project = new Project({ script: replies(1, EDIT) });
    project.write('parts/0.txt', 'zero\nmine\n');
    hide(project);
    expect(await project.run()).toMatchObject({
      state: 'paused',
      reason: { code: 'USER_CHANGES', message: expect.stringContaining('parts/0.txt') },
    });
    expect((await project.resume()).state).toBe('paused');
    expect(project.read('parts/0.txt')).toBe('zero\nmine\n');
    project.git('update-index', '--no-assume-unchanged', 'parts/0.txt');
    project.commit('Mine');
    expect(attempts(await project.resume())).toEqual([1]);
    expect([project.read('parts/0.txt'), project.eventsOf('model.replied').length]).toEqual(['one\nmine\n', 2]);
  });

  test('is not overwritten by a new file, nor edited where git ignores it', async () => {
    const project = new Project({
      files: { '.gitignore': 'local*\n' },
      script: replies(1, replace('local', 'mine', 'x'), create('local.log', 'x'), create('draft', 'x')),
    });
    project.write('local', 'mine\n');
    project.write('draft', '');
    expect((await project.run()).reason.code).toBe('USER_CHANGES');
    expect(project.results()[1]).toMatch(/ignores local\.log/);
    rmSync(project.at('draft'));
    await project.resume();
    expect([project.read('local'), project.filesOf()]).toEqual(['mine\n', ['draft']]);
  });

  test.each(['good', 'bad'])(
    'is neither committed nor rolled back if it was added to a %s attempt in place, after a crash',
    async (quality) => {
      const project = new Project({ script: replies(1, [EDIT, create('parts/1.txt', quality)]) });
      await project.killInGate('parts/1.txt');
      project.write('parts/0.txt', 'one\nmine\n');
      const status = await project.resume();
      expect([status.reason.code, attempts(status)]).toEqual(['USER_CHANGES', [0]]);
      expect([project.read('parts/0.txt'), project.changes(), project.commits()]).toEqual([
        'one\nmine\n',
        [' M parts/0.txt'],
        [],
      ]);
    },
  );

  test.each([
    ['before the patch', 'model.replied'],
    ['after the patch', 'tool.used'],
    ['during the tests', 'tests.ran'],
  ])('that appears in a file of the attempt %s is neither committed nor overwritten', async (_, type) => {
    const project = new Project({ files: { 'parts/0.txt': 'zero\n\n\nlast\n' }, script: replies(1, EDIT) });
    const isThen = nth(1, type);
    const status = await project.run({ on: (event) => isThen(event) && project.edit('parts/0.txt', 'last', 'mine') });
    expect([status.reason.code, project.read('parts/0.txt'), project.commits()]).toEqual([
      'USER_CHANGES',
      'zero\n\n\nmine\n',
      [],
    ]);
    project.commit('Mine');
    expect([attempts(await project.resume()), project.read('parts/0.txt')]).toEqual([[1], 'one\n\n\nmine\n']);
  });

  test('that appears in a file of a failed attempt is not built on by the next', async () => {
    const script = ['bad', 'good'].flatMap((line, index) =>
      replies({ task: 1, attempt: index + 1 }, replace('parts/0.txt', 'zero', line)),
    );
    const project = new Project({ script });
    const isThen = nth(1, 'attempt.ended');
    const status = await project.run({ on: (event) => isThen(event) && project.write('parts/0.txt', 'zero\nmine\n') });
    expect([status.reason.code, project.read('parts/0.txt'), project.commits()]).toEqual([
      'USER_CHANGES',
      'zero\nmine\n',
      [],
    ]);
  });

  test('is not reverted if they committed the half-done attempt in place, after a crash', async () => {
    const project = new Project({ script: replies(1, [EDIT, create('parts/1.txt', 'bad')]) });
    await project.killInGate('parts/1.txt');
    project.commit('Keep this', 'parts/0.txt');
    expect((await project.resume()).reason.code).toBe('USER_CHANGES');
    expect([project.read('parts/0.txt'), project.changes()]).toEqual(['one\n', []]);
  });
});

describe('commit hooks', () => {
  test('run in order, without keys, and may add to the message', async () => {
    const project = new Project({ script: writeParts(1) });
    project.hook('pre-commit', 'echo "pre [$OPENAI_API_KEY] $(git diff --cached --name-only)" >> $OUTSIDE/hooks');
    project.hook('commit-msg', 'echo msg >> $OUTSIDE/hooks; echo "Change-Id: 1" >> "$1"');
    project.hook('post-commit', 'git log -1 --format=%s >> $OUTSIDE/hooks');
    await project.run({ commitSubject: 'feat({id}): {title}' });
    expect(project.read('../hooks')).toBe('pre [] parts/1.txt\nmsg\nfeat(1): Write part 1\n');
    expect(project.git('log', '-1', '--format=%(trailers)')).toMatch(
      /^Agentic-Flow-Task: \w+\nAgentic-Flow-Step: \S+\/1\/1\nChange-Id: 1$/,
    );
  });

  test('fail the attempt if pre-commit refuses, and the retry is told why', async () => {
    const script = [
      ...replies({ task: 1, attempt: 1 }, create('parts/1.txt', 'ugly')),
      ...replies({ task: 1, attempt: 2 }, create('parts/1.txt', 'good')),
    ];
    const project = new Project({ script });
    project.hook(
      'pre-commit',
      'if grep -q ugly parts/1.txt; then echo tidied >> parts/1.txt; echo "lint: too plain"; exit 1; fi',
    );
    expect(attempts(await project.run())).toEqual([2]);
    expect(project.conversation(1, 2).opening.text).toContain('lint: too plain');
    expect([project.read('parts/1.txt'), project.changes()]).toEqual(['good\n', []]);
  });

  test("have what they change tested and committed, but never the user's work that they stage", async () => {
    const project = new Project({ script: writeParts(1) });
    project.write('mine', 'mine\n');
    project.hook('pre-commit', 'echo tidy >> parts/1.txt; echo tidy >> parts/0.txt; git add -A');
    await project.run();
    expect(project.eventsOf('tests.ran')).toHaveLength(2);
    expect([project.filesOf(), project.git('show', 'HEAD:parts/1.txt'), project.changes()]).toEqual([
      ['parts/0.txt', 'parts/1.txt'],
      'good\ntidy',
      ['?? mine'],
    ]);
  });

  test('commit nothing if what they change fails the tests', async () => {
    const project = new Project({ script: writeParts(1) });
    project.hook('pre-commit', 'echo bad >> parts/0.txt; git add parts');
    expect((await project.run({ maxAttempts: 1 })).state).toBe('halted');
    expect([project.commits(), project.changes()]).toEqual([[], []]);
  });

  test('do not reach the checkout in place either', async () => {
    const project = new Project({ script: writeParts(1) });
    project.hook('pre-commit', 'echo mine > notes; echo mine >> parts/0.txt; git add -A; exit 1');
    const { state } = await project.run({ workspace: 'in-place', maxAttempts: 1 });
    expect([state, project.changes()]).toEqual(['halted', []]);
  });

  test("that make the user's branch red after the commit keep the run from completing", async () => {
    const project = new Project({ script: [...writeParts(1), ...replies(2)] });
    const spoil = 'echo bad >> parts/0.txt; git -c core.hooksPath=none commit -qam Spoil';
    project.hook('post-commit', `unset GIT_DIR GIT_INDEX_FILE; cd '${project.root}'; ${spoil}`);
    expect((await project.run()).reason.code).toBe('SUITE_RED');
  });

  test.each(['auto', 'in-place'])(
    'that write after the commit reach neither the checkout nor the next task, with the workspace %s',
    async (workspace) => {
      const project = new Project({ tasks: 2, script: writeParts(2) });
      project.hook('post-commit', 'echo bad >> parts/0.txt; git -c core.hooksPath=none commit -qam Spoil');
      expect([attempts(await project.run({ workspace })), project.commits().length, project.changes()]).toEqual([
        [1, 1],
        2,
        [],
      ]);
    },
  );

  test('cannot be edited through the link that installs them', async () => {
    const project = new Project({
      files: { 'scripts/check': 'exit 1\n' },
      script: replies(1, replace('scripts/check', 'exit 1', 'true')),
    });
    symlinkSync('../../scripts/check', project.at('.git/hooks/pre-commit'));
    expect((await project.run()).reason.code).toBe('UNSAFE_OPERATION');
  });
});

describe('the repository', () => {
  const twoEdits = [
    ...replies(1, EDIT),
    ...replies({ task: 2, attempt: 1 }, replace('parts/0.txt', 'one', 'bad')),
    ...replies({ task: 2, attempt: 2 }, replace('parts/0.txt', 'one', 'two')),
  ];

  test('may be absent', async () => {
    const project = new Project({ tasks: 2, script: twoEdits, git: false });
    expect([statuses(await project.run()), project.read('parts/0.txt')]).toEqual([['completed', 'completed'], 'two\n']);
  });

  test('is left alone with commit off, also after a resume', async () => {
    const project = new Project({ tasks: 2, script: twoEdits });
    await project.run({ commit: false, stopAt: atReport() });
    expect((await project.resume()).state).toBe('completed');
    expect([project.commits(), project.changes()]).toEqual([[], [' M parts/0.txt']]);
  });

  test('may have a file turned into a folder, and back', async () => {
    const script = [
      ...replies(1, [remove('docs'), create('docs/a', 'x')]),
      ...replies(2, [remove('docs/a'), create('docs', 'y')]),
    ];
    const project = new Project({ tasks: 2, files: { docs: 'x\n' }, script });
    expect((await project.run()).state).toBe('completed');
    expect([project.git('show', 'HEAD~:docs/a'), project.git('show', 'HEAD:docs'), project.changes()]).toEqual([
      'x',
      'y',
      [],
    ]);
  });

  test('may have no commit yet', async () => {
    const project = new Project({ tasks: 2, script: writeParts(2) });
    project.git('update-ref', '-d', 'HEAD');
    await project.run();
    expect(project.git('ls-tree', '-r', '--name-only', 'HEAD')).toBe('parts/1.txt\nparts/2.txt');
  });

  test('may begin above the project', async () => {
    const files = { 'app/plan.md': planOf(2), 'app/test.sh': 'true', 'app/a': 'a\n', 'app/b': 'b\n' };
    const project = new Project({ files, script: [...replies(1, remove('a')), ...replies(2, replace('b', 'b', 'c'))] });
    project.write('app/b', 'b\nmine\n');
    expect((await project.run({ cwd: project.at('app') })).reason.code).toBe('USER_CHANGES');
    expect([project.filesOf(), project.changes()]).toEqual([['app/a'], [' M app/b']]);
  });

  test("may get a commit of the user's while the tests run, and then they run again", async () => {
    const project = new Project({ script: writeParts(1) });
    const first = nth(1, 'tests.ran');
    await project.run({ on: (event) => first(event) && project.git('commit', '--allow-empty', '-m', 'Mine') });
    expect([project.commits(), project.eventsOf('tests.ran').length]).toEqual([['Mine', 'Write part 1'], 2]);
  });

  test('gets no commit on a branch that the user has switched to', async () => {
    const project = new Project({ script: writeParts(1) });
    const first = nth(1, 'tests.ran');
    expect(
      (await project.run({ on: (event) => first(event) && project.git('switch', '-c', 'other') })).reason.code,
    ).toBe('GIT_BLOCKED');
    await expect(project.resume()).rejects.toThrow(/git switch main/);
    project.git('switch', 'main');
    await project.resume();
    expect([project.commits(), project.git('log', '--format=%s', 'other')]).toEqual([['Write part 1'], 'Start']);
  });

  test("keeps a lock that is the user's, and the commit is finished once it has gone", async () => {
    const project = new Project({ script: writeParts(1) });
    project.write('.git/index.lock', '');
    expect((await project.run()).reason).toMatchObject({ code: 'GIT_BLOCKED', message: expect.stringMatching(/lock/) });
    expect(existsSync(join(project.root, '.git/index.lock'))).toBe(true);
    rmSync(project.at('.git/index.lock'));
    await project.resume();
    expect([project.commits(), project.changes()]).toEqual([['Write part 1'], []]);
  });
});
