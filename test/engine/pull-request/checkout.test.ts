// The user goes on working in their checkout while the pull request is open.
import { expect, test } from 'vitest';
import { onForge, withPullRequest } from '../../support/forge.ts';
import { startGitHub } from '../../support/github.ts';
import { until } from '../../support/project.ts';
import { writes } from '../../support/pull-request-loop.ts';
import { planOf } from '../../support/replies.ts';

const titlesOf = async (project) => (await project.status()).tasks.map(({ title }) => title);

function commitOn(project, branch) {
  project.git('switch', '-q', branch);
  project.write('mine.txt', 'Half done.');
  project.commit('Mine');
  project.git('switch', '-q', 'main');
  return project.git('rev-parse', branch);
}

async function fromOwnBranch(options) {
  const all = await onForge(startGitHub, options);
  const { runId } = await all.project.run();
  await all.ends(0, 'pr', '--forge', 'github');
  return { ...all, branch: `agentic/${runId}` };
}

test.each([
  ['added to', planOf(2)],
  ['written anew', '# Tomorrow\n\n## Task 1: Half an idea\n'],
])('a fix does not run a plan that has been %s', async (_, plan) => {
  const { project, forge, ends } = await withPullRequest(startGitHub, { more: writes(2, 'fix.txt') });
  project.write('plan.md', plan);
  await forge.comment('owner', '/agentic-flow Fix it.');
  expect(await ends(0, 'pr')).not.toContain('plan.md has changed');
  expect([await titlesOf(project), project.read('plan.md')]).toEqual([['Write part 1', 'Fix it.'], plan]);
});

test("their commit on the run's branch is not pushed for them, but the run's rewind is", async () => {
  const { project, ends, other } = await withPullRequest(startGitHub, { tasks: 2 });
  const pushed = other.tip('night');
  commitOn(project, 'night');
  await ends(0, 'pr');
  expect(other.tip('night')).toBe(pushed);
  await ends(0, 'rewind', '2');
  await ends(0, 'pr');
  expect(other.parts('night')).toEqual(['0.txt', '1.txt']);
});

test('their commit on the branch that pr has made is kept', async () => {
  const { project, ends, branch } = await fromOwnBranch();
  const mine = commitOn(project, branch);
  await ends(0, 'pr');
  expect(project.git('rev-parse', branch)).toBe(mine);
});

test('a rebase of their own branch changes nothing in the pull request', async () => {
  const { project, forge, ends, other, branch } = await fromOwnBranch({ more: writes(2, 'fix.txt') });
  const pushed = other.tip(branch);
  other.push('main', { 'theirs.txt': '' });
  project.git('pull', '-q', '--rebase', forge.directUrl, 'main');
  await forge.comment('owner', '/agentic-flow Fix it.');
  await ends(0, 'pr');
  expect([other.git('rev-parse', `${other.tip(branch)}~`), await titlesOf(project)]).toEqual([
    pushed,
    ['Write part 1', 'Fix it.'],
  ]);
});

test('a branch that they have deleted is made again for a fix', async () => {
  const { project, forge, ends, other } = await withPullRequest(startGitHub, { more: writes(2, 'fix.txt') });
  const pushed = other.tip('night');
  project.git('branch', '-D', 'night');
  await forge.comment('owner', '/agentic-flow Fix it.');
  await ends(0, 'pr');
  expect(other.git('rev-parse', `${other.tip('night')}~`)).toBe(pushed);
});

test('a watch waits for as long as they have the branch checked out', async () => {
  const { project, forge, ends } = await withPullRequest(startGitHub, { more: writes(2, 'fix.txt') });
  project.git('switch', '-q', 'night');
  await forge.comment('owner', '/agentic-flow Fix it.');
  expect(await ends(3, 'pr')).toContain('Switch your checkout');
  const watcher = project.start(['pr', '--watch']);
  await until(() => project.stored(({ pullRequest }) => pullRequest.journal.snapshot().context.outage), 60_000);
  project.git('switch', '-q', 'main');
  await until(async () => (await forge.replies()).length > 0, 60_000);
  await forge.merge();
  expect((await watcher.ended).code).toBe(0);
});

test('a branch of theirs that is in the way is found before a draft is paid for', async () => {
  const { project, ends, run } = await onForge(startGitHub);
  project.git('branch', 'night');
  commitOn(project, 'night');
  expect(await ends(2, ...run, '--goal', 'Add a part.')).toContain('night exists already');
  expect(project.has('.agentic/drafts')).toBe(false);
});

test("a task's new dependency is there for a later fix, and the description says nothing of their checkout", async () => {
  const files = { '.gitignore': 'deps', 'test.sh': '[ ! -f parts/1.txt ] || [ -f deps/installed ]' };
  const { project, forge, ends, run } = await onForge(startGitHub, { files, more: writes(2, 'fix.txt') });
  const setup = [{ run: 'mkdir -p deps; touch deps/installed', when: ['parts/1.txt'] }];
  project.write('.agentic/config.json', JSON.stringify({ setup }));
  await ends(0, ...run, '--pr');
  await forge.comment('owner', '/agentic-flow Fix it.');
  await ends(0, 'pr');
  const [{ body }] = await forge.pulls();
  expect([body.includes('`sh test.sh` passes'), body.includes('your checkout'), project.has('deps')]).toEqual([
    true,
    false,
    false,
  ]);
});
