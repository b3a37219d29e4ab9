import { expect, test } from 'vitest';
import { attempts, Project, statuses } from '../../support/project.ts';
import { call, create, grants, patch, refuses, replies, runTests } from '../../support/replies.ts';

const planFor = (...titles) =>
  `Test: \`sh test.sh\`\n\n${titles.map((title, n) => `## Task ${n + 1}: ${title}\n`).join('\n')}`;

test('the judge is shown the report and how each command ended, and may read the project', async () => {
  const project = new Project({
    files: { 'plan.md': planFor('Pasa el linter'), Makefile: 'lint:\n\ttrue\ncheck:\n\tfalse\n' },
    script: [
      { task: 1, calls: [runTests('make lint'), runTests('make check')] },
      { task: 1, text: 'NO CHANGE NEEDED: no encontró nada.' },
      { task: 1, role: 'judge', calls: [call('read_file', { path: 'parts/0.txt' })] },
      grants(1, 'Pasa el linter'),
    ],
  });
  const { state, tasks } = await project.run();
  expect([state, tasks[0].attempts, tasks[0].note]).toEqual(['completed', 1, 'needed no change']);
  const { opening, messages } = project.hearing();
  expect(opening.text).toMatch(
    /no encontró nada[\s\S]*`make lint` passed.*agent\n.*`make check` failed.*\n.*passed.*engine/,
  );
  expect([opening.tools.map(({ name }) => name), messages[1].text]).toEqual([
    ['read_file', 'search_files'],
    expect.stringContaining('zero'),
  ]);
});

test.each([
  ['refuses', [refuses(1)], 3, /changed nothing, and the judge did not allow that: "Nobody asked/],
  ['gives no ruling', [], 2, /found nothing to change/],
])('a report alone completes nothing if the judge %s, and the task waits', async (_, ruling, tries, note) => {
  const files = { 'plan.md': planFor('Explore page with trending posts') };
  const status = await new Project({ files, script: [{ task: 1, text: 'NO CHANGE NEEDED' }, ...ruling] }).run();
  expect([statuses(status), attempts(status), status.tasks[0].note]).toEqual([
    ['waiting'],
    [tries],
    expect.stringMatching(note),
  ]);
});

test.each([
  ['its gate fails', 'Test: `false`', []],
  ['its patches were refused', '', [patch('parts/0.txt', '@@', '-absent', '+one')]],
])('no judge is asked about an attempt with no change if %s', async (_, field, calls) => {
  const project = new Project({
    files: { 'plan.md': `${planFor('Check')}\n${field}` },
    script: [...replies(1, ...calls), grants(1, 'Check')],
  });
  expect([statuses(await project.run({ maxAttempts: 1 })), project.eventsOf('ruling')]).toEqual([['failed'], []]);
});

test.each([
  '## Notes for later tasks\n\n- Errors are swallowed.',
  'NO CHANGE NEEDED\n\n## Summary\n\nI read it. Errors are swallowed.',
])('a study hands its findings on: %j', async (text) => {
  const files = { 'plan.md': planFor('Where do errors go?', 'Improve that') };
  const script = [{ task: 1, text }, grants(1, 'Where do errors go?'), ...replies(2, create('a', 'a'))];
  const project = new Project({ files, script });
  expect([attempts(await project.run()), project.commits()]).toEqual([[1, 1], ['Improve that']]);
  expect(project.read('.agentic/notes.md')).not.toContain('NO CHANGE');
  expect(project.conversation(2).opening.text).toContain('Errors are swallowed.');
});

test("a study's whole answer is in show and in the report, as text", async () => {
  const text = `NO CHANGE NEEDED\n\n## Commit message\n\nNone.\n\n## Why\n\n${'The parts are many. '.repeat(2000)}\n\n\`\`\`\n@walrus\n\`\`\``;
  const project = new Project({
    files: { 'plan.md': planFor('Why?') },
    script: [{ task: 1, text }, grants(1, 'Why?')],
  });
  await project.run();
  expect((await project.command('show', '1')).stdout).toContain('@walrus');
  expect((await project.command('report')).stdout).toMatch(
    /````text\n {2}## Why\s+(The parts are many\. ){2000}[\s\S]*@walrus\n {2}```\n {2}````/,
  );
});
