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
  expect((await project.cli('resume')).stdout).toContain('on the branch night/work.');
  expect([subjectsOn(project, 'night/work'), project.changes()]).toEqual([
    ['Write part 1', 'Write part 2'],
    ['A  mine'],
  ]);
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
    expect((await project.cli('status')).stdout).toContain(`on the branch night, which is checked out in ${worktree}`);
    project.git('switch', '-qc', 'elsewhere');
    expect(await project.resume()).toMatchObject({ state: 'completed', branch: 'night', worktree: null });
    expect([subjectsOn(project, 'night').length, worktreesOf(project), fs.existsSync(worktree)]).toEqual([2, 0, false]);
    expect([project.changes(), project.read('node_modules/.record')]).toEqual([
      [' M parts/0.txt', '?? AGENTS.md'],
      'installed',
    ]);
    expect(project.conversation(2).opening.text).toContain('Use tabs.');
  });

  test('is made again when it is lost in mid-attempt, and for a follow-up or a rewind', async () => {
    const project = new Project({ tasks: 2, script });
    const { worktree, branch } = await project.run({ worktree: true, stopAt: nth(2, 'model.replied') });
    fs.rmSync(worktree, { recursive: true });
    await project.resume();
    project.git('switch', '-q', branch);
    expect(await project.cli('followup', 'More')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Switch that checkout'),
    });
    project.git('switch', '-q', 'main');
    for (const args of [
      ['followup', 'More'],
      ['rewind', '3'],
    ])
      expect((await project.cli(...args)).code).toBe(0);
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

  test('stays while it holds work of a person, and goes with a restart if it does not', async () => {
    const project = new Project({ script });
    const first = await project.run({ ...options, stopAt: nth(2, 'model.replied') });
    const { worktree } = await project.run({ worktree: true, restart: true, stopAt: nth(1, 'tool.used') });
    fs.writeFileSync(`${worktree}/mine`, 'Mine');
    expect(await project.resume()).toMatchObject({ state: 'completed', worktree });
    expect([fs.existsSync(first.worktree), fs.readFileSync(`${worktree}/mine`, 'utf8'), project.changes()]).toEqual([
      false,
      'Mine',
      [],
    ]);
  });
});

test('the end of a run says where uncommitted code is', async () => {
  const project = new Project({ script: writeParts(1) });
  expect((await project.cli('run', '--model', project.model, '--no-commit')).stdout).toContain(
    'in this folder, uncommitted',
  );
});

test('the report gives tasks, evidence, what waits and cost, and its text stays text', async () => {
  const plan = `${planOf(1).replace('Write part 1', '`<img> | fixes #12 for @somebody`')}\n## Task 2: Check it by hand\n`;
  const project = new Project({ files: { 'plan.md': plan }, script: writeParts(1) });
  await project.run();
  const { stdout } = await project.cli('report');
  expect(stdout.match(/^#+ .*/gm)).toEqual(['# Parts', '## Waiting for a person', '## Tasks', '## Tests', '## Cost']);
  expect(stdout).toContain(
    `| completed | 1 | ${project.git('rev-parse', '--short=7', 'HEAD')} | \`sh test.sh\` passed |`,
  );
  expect(stdout).toMatch(/Task 2 \(Check it by hand\) is waiting[\s\S]*`sh test.sh` passes/);
  expect(stdout).not.toMatch(/<img>| \| fixes|#12|@somebody/);
});
