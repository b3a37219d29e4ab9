import { expect, test } from 'vitest';
import { attempts, Project, statuses } from '../../support/project.ts';
import { create, replies, runTests, shell } from '../../support/replies.ts';

const SUITE = 'echo "ok 1 - slugs drop accents"; echo "ok 2 - posts have dates"; echo 1..2';
const planFor = (...titles) =>
  `Test: \`sh test.sh\`\n\n${titles.map((title, n) => `## Task ${n + 1}: ${title}\n`).join('\n')}`;

function projectFor(title, report, ...commands) {
  const files = {
    'plan.md': planFor(title),
    'test.sh': SUITE,
    Makefile: 'lint:\n\tgrep -q zero parts/0.txt\ncheck:\n\tfalse\n',
  };
  const calls = commands.map((command) => ({ task: 1, calls: [runTests(command)] }));
  return new Project({ files, script: [...calls, { task: 1, text: report }] });
}

test.each([
  ['Run the linter and fix what it finds', 'It found nothing.', ['make lint'], '`make lint` passes'],
  ['Drop accents from slugs', 'It is there. NO CHANGE NEEDED: `slugs drop accents`', [], '`slugs drop accents` passes'],
])('"%s" is done in one attempt with no change', async (title, report, commands, support) => {
  const { state, tasks } = await projectFor(title, report, ...commands).run();
  expect([state, tasks[0].attempts, tasks[0].note]).toEqual(['completed', 1, `needed no change: ${support}`]);
});

test.each([
  ['a word alone', 'Drop accents from slugs', 'NO CHANGE NEEDED: it works.', []],
  ['the whole suite', 'Drop accents from slugs', 'NO CHANGE NEEDED: `sh test.sh`', ['sh test.sh']],
  ['an unrelated test', 'Drop accents from slugs', 'NO CHANGE NEEDED: `posts have dates`', []],
  ['a test with one word of the task', 'Add authors to posts', 'NO CHANGE NEEDED: `posts have dates`', []],
  ['a test that does not exist', 'Drop accents from slugs', 'NO CHANGE NEEDED: `accents are gone`', []],
  ['a command that was never run', 'Run the linter and fix what it finds', 'NO CHANGE NEEDED: `make lint`', []],
  ['a command that fails', 'Run the checks and fix what they find', 'NO CHANGE NEEDED: `make check`', ['make check']],
])('%s completes nothing: the model is told once, and the task waits', async (_, title, report, commands) => {
  const project = projectFor(title, report, ...commands);
  const status = await project.run();
  const replied = project.eventsOf('model.replied').length - commands.length;
  expect([statuses(status), attempts(status), replied]).toEqual([['waiting'], [1], 2]);
});

test.each(['## Notes for later tasks\n\n- Errors are swallowed.', '## Summary\n\nI read it. Errors are swallowed.'])(
  'a study hands its findings on: %j',
  async (text) => {
    const files = { 'plan.md': planFor('Analyse the parts', 'Improve them') };
    const project = new Project({ files, script: [{ task: 1, text }, ...replies(2, create('a', 'a'))] });
    expect(attempts(await project.run())).toEqual([1, 1]);
    expect([project.commits(), project.conversation(2).opening.text]).toEqual([
      ['Improve them'],
      expect.stringContaining('Errors are swallowed.'),
    ]);
  },
);

test.each([
  ['hides its exit code', 'Run the linter and fix what it finds', ['make check lint | tail -1']],
  ['passes only by an ignored file', 'Generate the client', ['echo x > gen.out', 'test -f gen.out # generate client']],
])('a shell command that %s completes nothing', async (_, title, commands) => {
  const project = projectFor(title, '');
  project.write('.git/info/exclude', 'gen.out');
  project.script([
    { task: 1, calls: commands.map(shell) },
    { task: 1, text: `NO CHANGE NEEDED: \`${commands.at(-1)}\`` },
  ]);
  expect(statuses(await project.run({ commands: 'any', maxAttempts: 1 }))).toEqual([
    expect.stringMatching(/waiting|failed/),
  ]);
});
