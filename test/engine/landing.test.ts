// A task lands while the user commits.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { attempts, builtOnce, Project, until } from '../support/project.ts';
import { create, range, replace, replies } from '../support/replies.ts';

const CHANGE = [replace('parts/0.txt', 'zero', 'one'), create('parts/1.txt', 'good')];
const TWICE = [1, 2].flatMap((attempt) => replies({ task: 1, attempt }, CHANGE));
const onBranch = (project) => project.git('grep', '-h', '', 'HEAD', '--', 'parts').split('\n');

function asUser(project, line) {
  const user = spawn('sh', ['-c', line], { cwd: project.root, env: project.env, stdio: 'ignore' });
  return once(user, 'exit');
}

test('the branch stays where it is while `git commit -a` has its editor open', async () => {
  const project = new Project({ script: replies(1, CHANGE), files: { mine: 'one\n' } });
  project.write('mine', 'two\n');
  project.write(
    '../editor',
    'touch ../editing; until [ -e ../saved ] || [ ! -e ../editor ]; do sleep 0.05; done; echo Mine > "$1"',
  );
  const committed = asUser(project, 'GIT_EDITOR="sh ../editor" git commit -a');
  await until(() => project.has('../editing'));
  const { reason } = await project.run();
  expect([reason.code, project.commits()]).toEqual(['GIT_BLOCKED', []]);
  expect(reason.message).toMatch(/index\.lock\. Another git command/);
  project.write('../saved', '');
  expect(await committed).toEqual([0, null]);
  expect(attempts(await project.resume())).toEqual([1]);
  expect([project.commits(), onBranch(project), project.changes()]).toEqual([
    ['Mine', 'Write part 1'],
    ['one', 'good'],
    [],
  ]);
});

test('the index is locked from before the branch moves until the files have the change', async () => {
  const project = new Project({ script: replies(1, CHANGE) });
  const look = 'echo "$1 $(ls .git/index.lock)" >> "$OUTSIDE/seen"';
  project.hook('reference-transaction', `grep -q refs/heads/main || exit 0; ${look}`);
  project.write(
    '../watch',
    'until [ -e ../seen ] || [ ! -e ../watch ]; do :; done; while [ -e .git/index.lock ]; do :; done; cat parts/* > ../files',
  );
  const watched = asUser(project, 'sh ../watch');
  await project.run();
  await watched;
  expect([project.read('../seen'), project.read('../files')]).toEqual([
    'prepared .git/index.lock\ncommitted .git/index.lock\n',
    'one\ngood\n',
  ]);
});

test('`git commit -a` in a tight loop undoes no task', async () => {
  const values = ['zero', ...range(5).map((task) => `value ${task}`)];
  const script = range(5).flatMap((task) => replies(task, replace('parts/0.txt', values[task - 1], values[task])));
  const project = new Project({ tasks: 5, script });
  project.write('../go', '');
  const looped = asUser(project, 'while [ -e ../go ]; do git commit -qam Mine; sleep 0.001; done');
  const { state } = await project.run();
  await asUser(project, 'rm ../go');
  await looped;
  expect([state, onBranch(project), project.commits()]).toEqual([
    'completed',
    ['value 5'],
    range(5).map((task) => `Write part ${task}`),
  ]);
});

describe('a task whose commit is still on the branch', () => {
  const REVERT = 'git revert --no-edit HEAD';
  const landed = builtOnce(async () => {
    const project = new Project({ script: TWICE });
    await project.run();
    return project;
  });

  test.each([
    ['`git revert`', REVERT],
    ['a commit of the old files', `${REVERT} && git commit --amend -m Mine`],
  ])('is done again after %s', async (_, line) => {
    const project = await landed();
    expect(await asUser(project, line)).toEqual([0, null]);
    expect([(await project.resume()).state, onBranch(project)]).toEqual(['completed', ['one', 'good']]);
    const commits = project.commits();
    await project.resume();
    expect([commits.length, project.commits()]).toEqual([3, commits]);
  });

  test('is not done if a commit from an outdated index has left out its new file', async () => {
    const project = await landed();
    project.git('read-tree', 'HEAD~1');
    project.git('commit', '-am', 'Mine');
    expect((await project.resume()).tasks[0].status).not.toBe('completed');
  });

  test.each([
    ['edits its file', 'echo mine > parts/0.txt && git commit -am Mine'],
    ['removes one of its files', 'git rm parts/1.txt && git commit -m Mine'],
    ['reverts it and then the revert', `${REVERT} && ${REVERT}`],
  ])('stays done if the user %s', async (_, line) => {
    const project = await landed();
    expect(await asUser(project, line)).toEqual([0, null]);
    const commits = project.commits();
    expect([(await project.resume()).state, project.commits()]).toEqual(['completed', commits]);
  });

  test('stays done if a later task takes its change back', async () => {
    const script = [...replies(1, CHANGE[0]), ...replies(2, replace('parts/0.txt', 'one', 'zero'))];
    const project = new Project({ tasks: 2, script });
    await project.run();
    project.git('commit', '--allow-empty', '-m', 'Mine');
    expect([attempts(await project.resume()), project.commits().length]).toEqual([[1, 1], 3]);
  });
});
