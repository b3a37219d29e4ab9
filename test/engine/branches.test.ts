import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { nth, Project } from '../support/project.ts';
import { create, planOf, replace, replies, writeParts } from '../support/replies.ts';

const subjectsOn = (project, branch) => project.git('log', '--reverse', '--format=%s', `main..${branch}`).split('\n');
const worktreesOf = (project) => project.git('worktree', 'list').split('\n').length - 1;

test('--branch commits to a new branch, keeps what is staged, and says so', async () => {
  const project = new Project({ tasks: 2, script: writeParts(2) });
  project.write('mine', '1');
  project.git('add', 'mine');
  await project.run({ branch: 'night/work', stopAt: nth(1, 'attempt.ended') });
  await expect(project.resume({ branch: 'other' })).rejects.toThrow('cannot move');
  expect((await project.command('resume')).stdout).toContain('on the branch night/work.');
  expect([subjectsOn(project, 'night/work'), project.changes()]).toEqual([
    ['Write part 1', 'Write part 2'],
    ['A  mine'],
  ]);
});

test('a completed run goes on only where its work is', async () => {
  const project = new Project({ script: writeParts(2) });
  await project.run({ branch: 'night' });
  project.git('switch', '-q', 'main');
  project.write('plan.md', planOf(2));
  await expect(project.run()).rejects.toThrow('commits are on the branch night');
  project.git('merge', '-q', 'night');
  expect([(await project.run()).branch, project.commits()]).toEqual(['main', ['Write part 1', 'Write part 2']]);
});

test.each([
  [{ branch: 'taken' }, 'exists already'],
  [{ branch: 'taken/below' }, 'beside taken'],
  ...['-f', 'a b', '@{-1}', 'HEAD'].map((branch) => [{ branch }, 'cannot be the name']),
  [{ branch: 'main', worktree: true }, 'is checked out here'],
  [{ worktree: true, commit: false }, 'need git commits'],
])('%j is refused, and leaves nothing', async (options, message) => {
  const project = new Project();
  project.git('branch', 'taken');
  project.git('commit', '--allow-empty', '-m', 'Later');
  await expect(project.run(options)).rejects.toThrow(message);
  expect([project.has('.agentic'), project.git('branch', '--format=%(refname:short)')]).toEqual([false, 'main\ntaken']);
});

describe('--worktree', () => {
  const script = [
    ...replies(1, replace('parts/0.txt', 'zero', 'one')),
    ...replies(2, create('parts/2.txt', 'good')),
    ...replies(3, create('parts/3.txt', 'good')),
  ];
  const options = { worktree: true, branch: 'night' };

  test.each([1, 2])('leaves the checkout alone whatever the user does there, on %i jobs', async (jobs) => {
    const files = {
      '.gitignore': 'node_modules\n',
      'test.sh': 'cat node_modules/dep && echo x > node_modules/.record && ! grep -r bad parts',
    };
    const project = new Project({ tasks: 2, script, files });
    for (const name of ['dep', '.record']) project.write(`node_modules/${name}`, 'installed');
    project.write('parts/0.txt', 'bad, and mine\n');
    project.write('AGENTS.md', 'Use tabs.');
    const { worktree } = await project.run({ ...options, jobs, stopAt: nth(1, 'tool.used') });
    expect((await project.command('status')).stdout).toContain(
      `on the branch night, which is checked out in ${worktree}`,
    );
    project.git('switch', '-qc', 'elsewhere');
    project.write('AGENTS.md', 'Use spaces.');
    expect(await project.resume()).toMatchObject({ state: 'completed', branch: 'night', worktree: null });
    expect([subjectsOn(project, 'night').length, worktreesOf(project), fs.existsSync(worktree)]).toEqual([2, 0, false]);
    expect([project.changes(), project.read('node_modules/.record')]).toEqual([
      [' M parts/0.txt', '?? AGENTS.md'],
      'installed',
    ]);
    expect(project.conversation(2).opening.text).toContain('Use spaces.');
  });

  test('is made again when it is lost in mid-attempt, and for a follow-up or a rewind', async () => {
    const project = new Project({ tasks: 2, script });
    const { worktree, branch } = await project.run({ worktree: true, stopAt: nth(2, 'model.replied') });
    fs.rmSync(worktree, { recursive: true });
    await project.resume();
    project.git('switch', '-q', branch);
    expect(await project.command('followup', 'More')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Switch that checkout'),
    });
    project.git('switch', '-q', 'main');
    for (const args of [
      ['followup', 'More'],
      ['rewind', '3'],
    ])
      expect((await project.command(...args)).code).toBe(0);
    expect(subjectsOn(project, branch)).toEqual([
      'Write part 1',
      'Write part 2',
      'More',
      expect.stringContaining('Rewind'),
    ]);
    expect([project.git('show', `${branch}:parts/0.txt`), project.commits(), project.changes()]).toEqual([
      'one',
      [],
      [],
    ]);
  });

  const inside = (worktree, script) => execFileSync('sh', ['-ec', script], { cwd: worktree });

  test.each([
    ['echo mine > mine', true],
    ['echo mine > .env', true],
    ['mkdir local; echo mine > local/x', true],
    ['git switch -q --detach; git commit -q --allow-empty -m Mine', true],
    ['mkdir dist; echo built > dist/x', false],
  ])('after `%s` in it, is kept by a restart: %s', async (work, isKept) => {
    const project = new Project({ script, files: { '.gitignore': '.env\nlocal/\ndist/\n' } });
    const { worktree } = await project.run({ ...options, stopAt: nth(1, 'tool.used') });
    inside(worktree, work);
    await project.run({ restart: true, worktree: true });
    expect([fs.existsSync(worktree), project.eventsOf('warning').length, project.changes()]).toEqual([
      isKept,
      Number(isKept),
      [],
    ]);
  });

  test('follows a project that moves, and is left alone by another in its place', async () => {
    const project = new Project({ script });
    const { worktree } = await project.run({ ...options, stopAt: nth(1, 'tool.used') });
    inside(worktree, 'echo mine > mine');
    const moved = project.at('../moved');
    fs.renameSync(project.root, moved);
    execFileSync('git', [
      'clone',
      '-q',
      '-c',
      'user.name=Test',
      '-c',
      'user.email=test@example.invalid',
      moved,
      project.root,
    ]);
    expect((await project.run(options)).state).toBe('completed');
    expect([await project.resume({ cwd: moved }), fs.existsSync(`${worktree}/mine`)]).toMatchObject([
      { state: 'completed', worktree },
      true,
    ]);
  });

  test("neither reads nor ticks another branch's plan", async () => {
    const project = new Project({ script });
    project.git('branch', 'old');
    project.write('plan.md', planOf(3));
    project.commit('Plan more');
    const leave = ({ type }) => type === 'suite.ran' && project.git('switch', '-q', 'old');
    await project.run({ ...options, tick: false, on: leave, stopAt: nth(2, 'attempt.ended') });
    expect([(await project.resume({ tick: true })).tasks.length, project.changes()]).toEqual([3, []]);
  });
});

test('the end of a run says where uncommitted code is', async () => {
  const project = new Project({ script: writeParts(1) });
  expect((await project.command('run', '--model', project.model, '--no-commit')).stdout).toContain(
    'in this folder, uncommitted',
  );
});

test('the report gives tasks, evidence, what waits and cost, and its text stays text', async () => {
  const plan = `${planOf(1).replace('Write part 1', '`<img> | fixes #12 for @somebody`')}\n## Task 2: Check it by hand\n\nKind: manual\n`;
  const project = new Project({ files: { 'plan.md': plan }, script: writeParts(1) });
  await project.run();
  const { stdout } = await project.command('report');
  expect(stdout.match(/^#+ .*/gm)).toEqual([
    '# Parts (1 of 2 tasks done)',
    '## Waiting for a person',
    '## Tasks',
    '## Tests',
    '## Cost',
  ]);
  expect(stdout).toContain(
    `| completed | 1 | ${project.git('rev-parse', '--short=7', 'HEAD')} | \`sh test.sh\` passed |`,
  );
  expect(stdout).toMatch(/Task 2 \(Check it by hand\) is waiting[\s\S]*`sh test.sh` passes/);
  expect(stdout).toContain('| \\<img> \\| fixes `#12` for `@somebody`<br>');
});
