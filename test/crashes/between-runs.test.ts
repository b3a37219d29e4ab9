// What may happen to a project while its run is stopped.
import fs from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { attempts, nth, Project, statuses } from '../support/project.ts';
import { create, replace, replies, writeParts } from '../support/replies.ts';
import { outcomeOf, scenario } from '../support/scenario.ts';

const SCRIPT = [
  ...writeParts(1),
  ...replies(2, [replace('parts/0.txt', 'zero', 'one'), create('parts/2.txt', 'good')]),
  ...replies(3, create('parts/3.txt', 'good')),
];
const ALL = ['Write part 1', 'Write part 2', 'Write part 3'];

/** Stopped in task 2: before its first patch, or with its edits lying in the project, as it works in place. */
async function stopped({ hasEdits = true, ...options } = {}) {
  const project = new Project({ tasks: 3, script: SCRIPT, ...options });
  await (hasEdits ? project.killInGate('parts/2.txt') : project.run({ stopAt: nth(2, 'attempt.started') }));
  // After a kill the log would hold it all, and make up for any damage to the store's own file.
  sql(project, 'PRAGMA wal_checkpoint(TRUNCATE)');
  return project;
}

function sql(project, statement) {
  const db = new Sqlite(project.at('.agentic/state.db'));
  db.exec(statement);
  db.close();
}

test.each([
  ['comes back empty', (project) => ['parts/0.txt', 'parts/2.txt'].map((path) => project.write(path, ''))],
  ['comes back old', (project) => project.git('stash', '--include-untracked')],
])("an attempt's file that %s is mended from the store", async (_, harm) => {
  const project = await stopped();
  harm(project);
  expect(attempts(await project.resume())).toEqual([1, 1, 1]);
  expect([project.git('show', 'HEAD:parts/0.txt'), project.git('show', 'HEAD:parts/2.txt')]).toEqual(['one', 'good']);
});

test('deleted markdown is written again', async () => {
  const project = scenario();
  await project.run();
  const expected = await outcomeOf(project);
  for (const name of ['plan.md', 'status.md', 'meta.json', 'tasks', 'attempts', 'logs', '.gitignore', 'tmp'])
    fs.rmSync(project.at(`.agentic/${name}`), { recursive: true });
  await project.resume();
  expect(await outcomeOf(project)).toEqual(expected);
});

test('a stale status.md is not taken for an edit', async () => {
  const project = await stopped();
  const stale = project.read('.agentic/status.md');
  await project.resume();
  project.write('.agentic/status.md', stale);
  expect([(await project.resume()).state, project.commits()]).toEqual(['completed', ALL]);
});

test.each(['auto', 'in-place'])('the project may be moved, with the workspace %s', async (workspace) => {
  const project = new Project({ tasks: 3, script: SCRIPT });
  await project.run({ workspace, stopAt: nth(4, 'model.replied') });
  fs.renameSync(project.root, join(project.outside, 'moved'));
  project.root = join(project.outside, 'moved');
  await project.resume();
  expect([project.commits(), project.changes()]).toEqual([ALL, []]);
});

test('the plan may be gone, and the branch renamed', async () => {
  const project = await stopped();
  fs.rmSync(project.at('plan.md'));
  project.git('branch', '-m', 'trunk');
  expect((await project.resume()).branch).toBe('trunk');
  expect([project.commits(), project.eventsOf('warning').length]).toEqual([ALL, 1]);
});

test('a commit may be added', async () => {
  const project = await stopped();
  project.write('mine', 'mine\n');
  project.commit('Mine', 'mine');
  await project.resume();
  expect([project.commits(), project.changes()]).toEqual([ALL.toSpliced(1, 0, 'Mine'), []]);
});

test.each([
  ['the store', (project) => sql(project, 'PRAGMA user_version = 99')],
  ['meta.json', (project) => project.edit('.agentic/meta.json', /"formatVersion": \d+/, '"formatVersion": 99')],
])('a newer format in %s is refused, and left as it is', async (_, upgrade) => {
  const project = await stopped();
  upgrade(project);
  const statAt = () => [project.changes(), project.read('.agentic/state.db'), project.read('.agentic/meta.json')];
  const before = statAt();
  for (const act of [project.resume, project.status, () => project.run({ restart: true })])
    await expect(act()).rejects.toMatchObject({ code: 'STATE_TOO_NEW' });
  expect(statAt()).toEqual(before);
});

describe.each([
  ['is missing', (project) => fs.rmSync(project.at('.agentic/state.db'))],
  ['is empty', (project) => project.write('.agentic/state.db', '')],
  ['is not a database', (project) => project.write('.agentic/state.db', 'rubbish'.repeat(999))],
  ['is cut short', (project) => fs.truncateSync(project.at('.agentic/state.db'), 20_000)],
  [
    'has a bad page',
    (project) =>
      project.write('.agentic/state.db', fs.readFileSync(project.at('.agentic/state.db')).fill(7, 4096, 16_384)),
  ],
  ['has lost its newest events', (project) => sql(project, 'DELETE FROM events WHERE seq > 5')],
  [
    'has a renamed state',
    (project) => sql(project, `UPDATE snapshot SET json = replace(json, '"attempting"', '"busy"')`),
  ],
  [
    'has a renamed actor',
    (project) => sql(project, `UPDATE snapshot SET json = replace(json, '"src":"task"', '"src":"job"')`),
  ],
  [
    'lacks a field of a context',
    (project) => sql(project, `UPDATE snapshot SET json = replace(json, '"haveHooksPassed":false,', '')`),
  ],
])('a store that %s', (_, harm) => {
  test('is rebuilt, and no finished task is done again', async () => {
    const project = await stopped({ hasEdits: false });
    harm(project);
    expect(attempts(await project.resume())).toEqual([1, 1, 1]);
    expect(project.commits()).toEqual(ALL);
    expect(project.eventsOf('warning')[0].message).toMatch(/state\.db was damaged or missing.*1 finished task/);
    expect(fs.readdirSync(project.at('.agentic/archive'), { recursive: true }).join()).toContain(
      'task_01_attempt_1.md',
    );
  });

  test("pauses the run if an attempt's edits are lying about", async () => {
    const project = await stopped();
    harm(project);
    expect((await project.run()).reason).toMatchObject({
      code: 'STATE_REBUILT',
      message: expect.stringContaining('parts/0.txt, parts/2.txt'),
    });
    expect(project.read('parts/0.txt')).toBe('one\n');
    project.git('stash', '--include-untracked');
    await project.resume();
    expect(project.commits()).toEqual(ALL);
  });
});

test('the commits alone show what is finished, also after a second loss', async () => {
  const project = await stopped({ hasEdits: false });
  const lose = () => ['state.db', 'status.md', 'plan.md'].map((name) => fs.rmSync(project.at(`.agentic/${name}`)));
  lose();
  await expect(project.status()).rejects.toThrow(/damaged or missing.*resume/);
  await project.resume({ stopAt: nth(2, 'attempt.started') });
  lose();
  await project.resume();
  expect(project.commits()).toEqual(ALL);
});

test('outside git, status.md alone shows what is finished', async () => {
  const project = await stopped({ git: false });
  fs.rmSync(project.at('.agentic/state.db'));
  const status = await project.resume();
  expect([status.reason.code, statuses(status)]).toEqual(['STATE_REBUILT', ['completed', 'pending', 'pending']]);
});
