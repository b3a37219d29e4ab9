import { expect, onTestFinished, test } from 'vitest';
import { withPullRequest } from '../support/forge.ts';
import { startGitHub } from '../support/github.ts';
import { isRunning, until } from '../support/project.ts';
import { writes } from '../support/pull-request-loop.ts';
import { range } from '../support/replies.ts';

const PATIENCE_MS = 100_000;

test('a watch in the background outlasts an outage, a rate limit and a kill, and ends with the merge', async () => {
  const { project, forge, ends } = await withPullRequest(startGitHub, { more: writes(2, 'fix.txt') });
  project.write(
    '../note.cjs',
    `if (process.argv[2] === 'pr') require('fs').writeFileSync(process.env.OUTSIDE + '/engine', String(process.pid));`,
  );
  project.env.NODE_OPTIONS = `--require ${project.at('../note.cjs')}`;
  const { pid } = JSON.parse((await project.cli('pr', '--watch', '--detach', '--json')).stdout);
  onTestFinished(() => isRunning(pid) && process.kill(pid));
  await until(() => forge.requests.some(({ status }) => status === 304), PATIENCE_MS);
  expect(await ends(2, 'run', '--restart', '--model', project.model)).toContain('is being watched');

  const failures = [[502], [403, { 'retry-after': '4' }]];
  forge.interfere = () => failures.shift();
  await until(
    () => project.stored(({ pullRequest }) => pullRequest.journal.snapshot().context.outage?.untilMs > 0),
    PATIENCE_MS,
  );
  process.kill(Number(project.read('../engine')), 'SIGKILL');
  await forge.comment('owner', '/agentic-flow Fix it.');
  await until(async () => (await forge.replies()).length > 0, PATIENCE_MS);
  const limited = forge.requests.findIndex(({ status }) => status === 403);
  expect(forge.requests[limited + 1].atMs - forge.requests[limited].atMs).toBeGreaterThanOrEqual(4000);

  await forge.merge();
  await until(() => !isRunning(pid), PATIENCE_MS);
  expect([(await project.status()).pullRequest.state, (await forge.replies()).length]).toEqual(['merged', 1]);
  expect(await ends(0, 'pr', '--watch')).toContain('is merged');
}, 300_000);

test('a watch ends after five rounds of fixes, and tells a person once', async () => {
  const more = range(6).flatMap((round) => writes(round + 1, `fix-${round}.txt`));
  const { project, forge, ends } = await withPullRequest(startGitHub, { more });
  forge.interfere = ({ url }) => void (url.includes('/check-runs') && forge.check('night', 'unit', 'failure'));
  expect(await ends(3, 'pr', '--watch', '--notify-command', 'cat >> $OUTSIDE/told')).toContain('after 5 rounds');
  expect((await project.status()).tasks).toHaveLength(6);
  expect(JSON.parse(project.read('../told'))).toMatchObject({
    text: expect.stringContaining('5 rounds'),
    pullRequest: { state: 'open' },
  });
}, 300_000);

test('stop ends a watch, also in the middle of a fix, and pr goes on from there', async () => {
  const files = {
    'test.sh': '[ -f parts/fix.txt ] || exit 0; [ -f $OUTSIDE/testing ] || { touch $OUTSIDE/testing; sleep 600; }',
  };
  const { project, forge, ends } = await withPullRequest(startGitHub, { files, more: writes(2, 'fix.txt') });
  await forge.comment('owner', '/agentic-flow Fix it.');
  const watcher = project.start(['pr', '--watch']);
  await until(() => project.has('../testing'), PATIENCE_MS);
  expect(await ends(0, 'stop')).toContain('Next: agentic-flow pr --watch');
  await watcher.ended;
  expect(await project.status()).toMatchObject({
    state: 'interrupted',
    needs: [{ heading: 'The run was interrupted' }],
  });
  await ends(0, 'pr');
  expect(await forge.replies()).toMatchObject([{ body: expect.stringContaining('Changed in') }]);
});

test('a run that halts in the background beside a watch is not taken for dead', async () => {
  const more = writes(2, 'more.txt', 'bad');
  const { project, ends } = await withPullRequest(startGitHub, { more, flags: ['--max-attempts', '1'] });
  const watcher = project.start(['pr', '--watch']);
  await until(() => project.stored(({ pullRequest }) => pullRequest.isUnderWay()), PATIENCE_MS);
  await ends(1, 'followup', 'Add more.');
  expect(await project.cli('supervise', 'resume', '--json')).toMatchObject({ code: 1, stderr: '' });
  await ends(0, 'stop');
  await watcher.ended;
}, 300_000);
