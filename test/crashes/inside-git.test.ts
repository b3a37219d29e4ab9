import { execFileSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Project, until } from '../support/project.ts';
import { create, range, replace, replies } from '../support/replies.ts';
import { outcomeOf, scenario } from '../support/scenario.ts';

const GIT = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
const WRITING = 'read-tree|update-index|write-tree|commit-tree|update-ref|reset';

/** Puts a git on the PATH that does `deed` in place of the writing command number `at`, and then kills everything. */
async function killedInGit(project, at, deed, writing = WRITING) {
  project.write(
    '../bin/git',
    `#!/bin/sh
    echo " $* " | grep -Eq ' (${writing}) ' || exec '${GIT}' "$@"
    echo " $* " | tr -d '\\n' | xargs -0 echo >> '${project.outside}/count'
    [ "$(wc -l < '${project.outside}/count')" -eq ${at} ] || exec '${GIT}' "$@"
    ${deed}
    kill -KILL "$(cat '${project.outside}/engine')" 0`,
    0o755,
  );
  const engine = project.start(['run', '--model', project.model], {
    ...project.env,
    PATH: `${project.outside}/bin:${project.env.PATH}`,
  });
  project.write('../engine', String(engine.pid));
  return engine.ended;
}

const HOLDING_LOCKS = `case " $* " in
  *" update-ref "*) touch .git/HEAD.lock .git/refs/heads/main.lock;;
  *) touch "$GIT_INDEX_FILE.lock";; esac`;

test.each([
  ['just after', `'${GIT}' "$@" > /dev/null`],
  ['with its locks held, in', HOLDING_LOCKS],
])('a kill %s each git command that writes changes nothing', { timeout: 400_000 }, async (_, deed) => {
  const clean = scenario();
  await killedInGit(clean, 0, '');
  const expected = await outcomeOf(clean);
  // The second task's commands are the first one's over again.
  const commands = clean.read('../count').split('\n');
  const count = commands.findIndex((line) => line.includes(' update-ref ')) + 1;
  expect(count).toBeGreaterThanOrEqual(6);
  for (const at of range(count)) {
    const project = scenario();
    expect((await killedInGit(project, at, deed)).signal).toBe('SIGKILL');
    await project.resume();
    expect(await outcomeOf(project), `command ${at}`).toEqual(expected);
  }
});

test('a commit that landed just before the kill is recognised after the user has amended it and added their own', async () => {
  const project = scenario();
  await killedInGit(project, 1, `'${GIT}' "$@"`, 'update-ref');
  project.git('commit', '--amend', '--only', '--no-edit', '--date=2020-01-01T00:00:00');
  project.commit('Mine', 'mine');
  await project.resume();
  expect([project.commits(), project.changes()]).toEqual([['Write part 1', 'Mine', 'Write part 2'], []]);
});

const CHANGE = [replace('parts/0.txt', 'zero', 'one'), create('parts/1.txt', 'good')];

async function killedWithBranchMoved() {
  const project = new Project({ script: [1, 2].flatMap((attempt) => replies({ task: 1, attempt }, CHANGE)) });
  await killedInGit(project, 1, `cp .git/index.lock ../lock; '${GIT}' "$@"`, 'update-ref');
  await until(() => !project.has('.git/index.lock'));
  return project;
}

test('a kill frees the index, and a task that the user then undoes with `git commit -a` is done again', async () => {
  const project = await killedWithBranchMoved();
  project.git('commit', '-am', 'Mine');
  expect((await project.resume()).state).toBe('completed');
  expect([project.commits(), project.changes()]).toEqual([['Write part 1', 'Mine', 'Write part 1'], []]);
});

test.each([
  ['its own, which a power cut has left', '../lock', 'completed'],
  ["the user's, which was taken just after the kill", '.git/index', 'paused'],
])("a resumed landing knows the index's lock for %s", async (_, source, state) => {
  const project = await killedWithBranchMoved();
  copyFileSync(project.at(source), project.at('.git/index.lock'));
  expect([(await project.resume()).state, project.has('.git/index.lock')]).toEqual([state, state === 'paused']);
});
