import { expect, test } from 'vitest';
import { attempts, Project } from '../../support/project.ts';
import { create, writeParts } from '../../support/replies.ts';

const proposing = (message) => [
  { task: 1, calls: [create('a', 'a')] },
  { task: 1, text: `## Summary\n\nDone.\n\n## Commit message\n\n${message}` },
];
const demanding = (project, pattern) =>
  project.hook('commit-msg', `head -n 1 "$1" | grep -Eq '${pattern}' || { echo 'want ${pattern}'; exit 1; }`);

test("the report's message is used, without lines that speak for others, and commitSubject overrides its subject", async () => {
  const message = '```\nfeat(parts): add a\n\nIt was missing.\nSigned-off-by: Somebody\nAgentic-Flow-Task: 0\n```';
  for (const [settings, subject] of [
    [{}, 'feat(parts): add a'],
    [{ commitSubject: '#{id}' }, '#1'],
  ]) {
    const project = new Project({ script: proposing(message) });
    await project.run(settings);
    expect(project.git('log', '-1', '--format=%B').split('\nTask 1')[0]).toBe(`${subject}\n\nIt was missing.\n`);
    expect(project.conversation().opening.text).toContain('for their style:\n- Start');
  }
});

test('a hook that wants Conventional Commits gets one with no further request', async () => {
  const project = new Project({ script: writeParts(1) });
  demanding(project, '^(feat|fix): [a-z]');
  await project.run();
  expect([project.commits(), project.eventsOf('model.replied').length]).toEqual([['feat: write part 1'], 2]);
});

test('any other hook gets a new message from the sub-agent, which is shown what it wants', async () => {
  const project = new Project({ script: [...writeParts(1), { task: 1, role: 'committer', text: 'parts/ add one' }] });
  demanding(project, '^parts/');
  expect([attempts(await project.run()), project.commits()]).toEqual([[1], ['parts/ add one']]);
  const asked = project.stored(({ messages }) => messages.allOf({ task: 1, attempt: 1 }).at(-1).messages.at(-2).text);
  expect([asked, project.read('.agentic/notes.md')]).toEqual(Array(2).fill(expect.stringContaining('want ^parts/')));
});

test('if no message passes, the run pauses with the work kept, and the setting that it names mends that', async () => {
  const project = new Project({ script: writeParts(1) });
  demanding(project, '^ABC-[0-9]+ ');
  const { reason } = await project.run();
  expect(reason).toEqual({ code: 'COMMIT_MESSAGE_REFUSED', message: expect.stringMatching(/want.*commitSubject/) });
  const status = await project.resume({ commitSubject: 'ABC-7 {title}' });
  expect([attempts(status), project.commits(), project.eventsOf('model.replied').length]).toEqual([
    [1],
    ['ABC-7 Write part 1'],
    3,
  ]);
});

test.each([
  ['commit-msg', 'grep -q ^feat: "$1"', 'ok'],
  ['commit-msg', 'grep -q ^ABC "$1"', 'warning'],
  ['pre-commit', 'rm parts/0.txt; no-such-tool', 'warning'],
])('doctor tries a %s hook of `%s`, and not in the checkout', async (hook, body, status) => {
  const project = new Project();
  project.hook(hook, body);
  const { checks } = JSON.parse((await project.typed([], 'doctor', '--json', '--sandbox', 'off')).stdout);
  expect([checks.find(({ name }) => name === 'hooks').status, project.changes()]).toEqual([status, []]);
});
