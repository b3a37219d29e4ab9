import { expect, test } from 'vitest';
import { briefOf, onForge, withPullRequest } from '../support/forge.ts';
import { useGitea } from '../support/gitea.ts';
import { statuses } from '../support/project.ts';
import { testTheLoop, writes } from '../support/pull-request-loop.ts';

const startGitea = useGitea();

testTheLoop(startGitea);

test('a kill before and after every write leaves one pull request, one fix and one reply for each thread', async () => {
  const more = [writes(2, 'line.txt'), writes(3, 'plain.txt')].flat();
  const { project, forge, run, other } = await onForge(startGitea, { more });
  const [killed, made] = [new Set(), []];
  const engines = [];
  forge.onWrite = async (moment, { what, body }) => {
    if (moment === 'after') made.push(what);
    // A push begins with the commits that it moves between.
    const id = `${moment} ${what} ${what.endsWith('-pack') ? body.subarray(0, 90) : body}`;
    if (killed.has(id)) return false;
    killed.add(id);
    return engines.at(-1).kill();
  };
  async function untilItEnds(first, next) {
    for (let args = first; ; args = next) {
      engines.push(project.start(args));
      const { code, signal, stdout, stderr } = await engines.at(-1).ended;
      if (signal === null) return expect(code, stdout + stderr).toBe(0);
    }
  }
  await untilItEnds([...run, '--pr'], ['resume']);
  await forge.commentOnLine('owner', 'parts/1.txt', 1, 'Rename this.');
  await forge.comment('owner', '/agentic-flow Add plain.txt.');
  await untilItEnds(['pr'], ['resume']);

  const push = 'POST .git/git-receive-pack';
  expect(made).toEqual([
    push,
    'POST /pulls',
    push,
    'POST /pulls/1/reviews',
    'POST /issues/1/comments',
    'PATCH /pulls/1',
  ]);
  expect(killed.size).toBe(2 * made.length);
  expect([(await forge.pulls()).length, (await forge.replies()).length]).toEqual([1, 2]);
  expect([statuses(await project.status()), other.git('rev-list', '--count', other.tip('night'))]).toEqual([
    Array(3).fill('completed'),
    '4',
  ]);
}, 300_000);

test.each([
  ['bot', ['read:repository', 'write:issue'], /cannot push/],
  ['bot', ['write:repository'], /read:issue/],
  ['stranger', ['write:repository', 'write:issue'], /not write to it/],
])('a token of %s with %j is refused before the run', async (user, scopes, message) => {
  const { project, forge, ends, run } = await onForge(startGitea);
  project.env.GITEA_TOKEN = await forge.tokenFor(user, ...scopes);
  expect(await ends(2, ...run, '--pr')).toMatch(message);
});

test("a team that may only read an organisation's repository is never heard, though its members can be assigned", async () => {
  const { project, forge, ends } = await withPullRequest((one) => startGitea(one, 'firm'), {
    more: writes(2, 'fix.txt'),
  });
  await forge.comment('owner', '/agentic-flow Fix it.');
  await ends(0, 'pr');
  const units = ['repo.code', 'repo.issues', 'repo.pulls'];
  const { id } = await forge.call('owner', 'POST', '/orgs/firm/teams', {
    name: 'readers',
    permission: 'read',
    units,
    includes_all_repositories: true,
  });
  await forge.call('owner', 'PUT', `/teams/${id}/members/stranger`);
  await forge.comment('stranger', '/agentic-flow Add a walrus.');
  expect(await ends(3, 'pr')).toContain('token of an administrator');
  await forge.api('owner', 'PUT', '/collaborators/bot', { permission: 'admin' });
  await ends(0, 'pr');
  expect((await project.status()).tasks.map(({ title }) => title)).toEqual(['Write part 1', 'Fix it.']);
});

test('a new comment on a resolved line is heard, and is placed in the commit that was reviewed', async () => {
  const { project, forge, ends, other } = await withPullRequest(startGitea, { more: writes(2, 'fix.txt') });
  const reviewed = other.tip('night');
  await forge.commentOnLine('owner', 'parts/0.txt', 1, 'Settled.');
  forge.sql('UPDATE comment SET resolve_doer_id = 1 WHERE content = ?', 'Settled.');
  await forge.commentOnLine('owner', 'parts/0.txt', 1, 'One more thing.');
  await ends(0, 'pr');
  expect((await project.status()).tasks.map(({ title }) => title)).toEqual(['Write part 1', 'One more thing.']);
  expect(briefOf(project, 2)).toContain(`line 1 as the file was in commit ${reviewed.slice(0, 12)}`);
});
