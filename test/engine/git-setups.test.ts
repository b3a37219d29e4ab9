// Repositories and branches as people really have them.
import { renameSync, rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { followUp } from '../../src/engine/control/steer.ts';
import { examine } from '../../src/engine/queries/doctor.ts';
import { attempts, Project } from '../support/project.ts';
import { create, planOf, replace, replies, runTests, writeParts } from '../support/replies.ts';

test("what a sparse checkout leaves out is no change of the user's, and no task can replace it", async () => {
  const files = {
    'plan.md': planOf(1, () => 'Run `sh generate.sh`.'),
    'generate.sh': 'mkdir assets; echo lost > assets/b',
    'test.sh': 'test ! -e assets/a',
    'assets/a': 'a\n',
    'assets/b': 'b\n',
  };
  const calls = [create('assets/a', 'lost'), runTests('sh generate.sh'), replace('parts/0.txt', 'zero', 'one')];
  const project = new Project({ files, script: replies(1, calls) });
  project.git('sparse-checkout', 'set', '--cone', 'parts');
  const { state, passesOnlyWith } = await project.run();
  expect([state, passesOnlyWith, project.warnings(), project.filesOf()]).toEqual([
    'completed',
    [],
    [],
    ['parts/0.txt'],
  ]);
  for (const answer of project.results().slice(0, 2)) expect(answer).toContain('sparse checkout');
  expect([project.has('assets'), project.changes()]).toEqual([false, []]);
});

describe('a completed run whose commits have moved to another branch', () => {
  async function moved() {
    const project = new Project({ script: writeParts(2) });
    await project.run();
    project.git('branch', 'pr');
    project.git('reset', '--hard', 'HEAD~');
    return project;
  }

  test('goes on there', async () => {
    const project = await moved();
    project.git('switch', 'pr');
    await followUp('Write part 2', { cwd: project.root });
    const { state, branch } = await project.resume();
    expect([state, branch, project.commits()]).toEqual(['completed', 'pr', ['Write part 1', 'Write part 2']]);
  });

  test('is not done again on its old branch', async () => {
    const project = await moved();
    for (const goOn of [project.resume, () => followUp('More', { cwd: project.root })])
      await expect(goOn()).rejects.toThrow('git switch pr');
    expect(project.commits()).toEqual([]);
  });
});

test('a completed run goes on where its commit was reworded, although a backup branch has the original', async () => {
  const project = new Project({ script: writeParts(2) });
  await project.run();
  project.git('branch', 'backup');
  project.git('commit', '--amend', '-m', 'My words');
  await followUp('Write part 2', { cwd: project.root });
  expect([(await project.resume()).state, project.commits()]).toEqual(['completed', ['My words', 'Write part 2']]);
});

test.each([
  ['refuses', 'echo no passphrase >&2; exit 2', 'problem'],
  ['signs', `cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signature`, 'ok'],
])('doctor tries a commit signer that %s, and writes nothing', async (_, signer, expected) => {
  const project = new Project();
  project.write('../signer', `#!/bin/sh\n${signer}\n`, 0o755);
  project.git('config', 'commit.gpgSign', 'true');
  project.git('config', 'gpg.program', project.at('../signer'));
  const objects = project.git('count-objects');
  const findings = examine({ cwd: project.root, settings: {} });
  const { value } = await findings.next();
  await findings.return();
  expect([value.name, value.status, project.git('count-objects')]).toEqual(['git', expected, objects]);
});

test('a signer that refuses costs no attempt', async () => {
  const project = new Project({ script: writeParts(1) });
  project.write('../signer', '#!/bin/sh\necho no passphrase >&2; exit 2\n', 0o755);
  project.git('config', 'commit.gpgSign', 'true');
  project.git('config', 'gpg.program', project.at('../signer'));
  expect((await project.run()).reason).toMatchObject({ code: 'GIT_BLOCKED', message: expect.stringMatching(/sign/) });
  project.git('config', 'commit.gpgSign', 'false');
  const status = await project.resume();
  expect([status.state, attempts(status)]).toEqual(['completed', [1]]);
});

test("hooks see the settings that the user's configuration includes for this checkout, but for credentials", async () => {
  const project = new Project({ script: writeParts(1) });
  project.write(
    '../work',
    '[company]\nprefix = ACME\n[github]\ntoken = dummy-4f9a7c21d8e0\n[alias]\npr = !curl -u me:dummy\n',
  );
  project.write('../global', `[includeIf "gitdir:${project.root}/"]\npath = work\n`);
  project.env.GIT_CONFIG_GLOBAL = project.at('../global');
  project.hook(
    'commit-msg',
    'sed -i.bak "1s/^/$(git config company.prefix)$(git config github.token)$(git config alias.pr) /" "$1"',
  );
  await project.run();
  expect(project.commits()).toEqual(['ACME Write part 1']);
});

test.each(['blob:none', 'tree:0'])('hooks work in a partial clone that lacks %s, and fetch nothing', async (filter) => {
  const origin = new Project({ files: { 'parts/old.txt': 'first\n', 'assets/a': 'a\n' } });
  origin.write('parts/old.txt', 'second\n');
  origin.commit('Second');
  origin.git('config', 'uploadpack.allowFilter', 'true');
  const project = new Project({ git: false, script: writeParts(1) });
  rmSync(project.root, { recursive: true });
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
  origin.git('clone', '-q', '--sparse', `--filter=${filter}`, ...identity, `file://${origin.root}`, project.root);
  project.git('sparse-checkout', 'set', 'parts');
  renameSync(origin.root, origin.at('../gone'));
  // As lint-staged does, it keeps a stash of the work.
  project.hook('pre-commit', 'set -e; git diff --cached --stat; git write-tree; git stash create; git log --oneline');
  const { state } = await project.run({ maxAttempts: 1 });
  expect([state, project.commits(), project.filesOf()]).toEqual([
    'completed',
    ['Second', 'Write part 1'],
    ['parts/1.txt'],
  ]);
});
