import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Store } from '../../src/persistence/run/store.ts';
import { builtOnce, nth, Project, statuses } from '../support/project.ts';
import { writeParts } from '../support/replies.ts';

const TWO_LISTS =
  'Test: `sh test.sh`\n\n## Inlet\n\n1. Add the pump\n2. Add the valve\n\n## Outlet\n\n- [ ] Dig\n- [ ] Fill\n';
const titles = ({ tasks }) => tasks.map(({ title }) => title);
const projectWith = (plan, script = writeParts(3)) => new Project({ files: { 'plan.md': plan }, script });

test('check shows the other readings, and a run with no terminal warns before its first task', async () => {
  const project = projectWith(TWO_LISTS);
  expect((await project.command('check')).stdout).toMatch(
    /Doubt: .*[\s\S]*--reading numbered-items: its numbered items, 2 tasks/,
  );
  expect((await project.command('run', '--model', project.model)).stdout).toMatch(
    /Warning: The tasks were taken[\s\S]*Task 1: Dig/,
  );
});

test('a run keeps the reading that it was given, through ticks, edits and a rebuilt store', async () => {
  const project = projectWith(TWO_LISTS);
  await project.run({ reading: 'numbered-items', tick: true, stopAt: nth(2, 'attempt.started') });
  project.edit('plan.md', '2. Add the valve', '2. Add the valve\n3. Add the drain');
  rmSync(project.at('.agentic/state.db'));
  const status = await project.resume();
  expect([titles(status), status.state]).toEqual([['Add the pump', 'Add the valve', 'Add the drain'], 'completed']);
  expect(project.read('plan.md')).toMatch(/pump ✅[\s\S]*drain ✅[\s\S]*\[ \] Dig/);
});

/** A run of the numbered items, stored as if by a version that had another name for that reading. */
const runWithRetiredReading = builtOnce(async () => {
  const project = projectWith(TWO_LISTS);
  await project.run({ reading: 'numbered-items', stopAt: nth(2, 'attempt.started') });
  const { db } = Store.openToWrite(project.at('.agentic/state.db'));
  db.exec("UPDATE run SET json = json_set(json, '$.overrides.reading', 'release-1')");
  db.close();
  project.edit('.agentic/meta.json', '"numbered-items"', '"release-1"');
  return project;
});

test.each([
  ['nothing has changed', () => {}],
  ['the plan is edited', (project) => project.edit('plan.md', '## Outlet', '## The outlet')],
  ['the store is rebuilt', (project) => rmSync(project.at('.agentic/state.db'))],
])('a run whose stored reading no longer exists keeps its tasks when %s', async (_, disturb) => {
  const project = await runWithRetiredReading();
  disturb(project);
  const status = await project.resume();
  expect([titles(status), statuses(status), project.commits().length]).toEqual([
    ['Add the pump', 'Add the valve'],
    ['completed', 'completed'],
    2,
  ]);
});

test('a rebuilt store does not give a task the status of another that had its number', async () => {
  const project = projectWith(TWO_LISTS);
  await project.run({ stopAt: nth(2, 'attempt.started') });
  project.edit('.agentic/status.md', /Task 2: .*/, 'Task 2: completed — Paint');
  rmSync(project.at('.agentic/state.db'));
  await project.resume();
  expect(project.commits()).toHaveLength(2);
});

test("an issue's commit names it, and --tick says that it cannot mark it", async () => {
  const project = projectWith(JSON.stringify([{ number: 41, title: 'Add the pump', body: 'So.' }]));
  await project.run({ test: 'sh test.sh', tick: true });
  expect(project.git('log', '-1')).toContain('For issue #41.');
  expect(project.warnings()).toEqual([expect.stringContaining('--tick cannot mark task 41')]);
});

test('plan --from has any document rewritten, and sends back a plan that forgets what is done', async () => {
  const rewritten = (mark) => `# Pond\n\n## Task 1: Add the pump\n\n${mark}\n\n## Task 2: Add the valve\n\nSo.\n`;
  const project = projectWith(null, [
    { task: 1, attempt: 1, text: rewritten('So.') },
    { task: 1, attempt: 2, text: rewritten('Status: done') },
  ]);
  project.write('notes.txt', '- [x] pump\n\nAfter that the valve.\n');
  const { code, stdout } = await project.command('plan', '--from', 'notes.txt', '--model', project.model);
  expect([code, stdout]).toEqual([0, expect.stringContaining('marks some work as done')]);
  expect([project.read('plan.md'), project.changes()]).toEqual([
    rewritten('Status: done'),
    ['?? notes.txt', '?? plan.md'],
  ]);
});
