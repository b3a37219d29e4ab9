import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { runMachine } from '../../machines/run.ts';
import { CONTEXTS } from '../../src/engine/effects.ts';
import { Database } from '../../src/persistence/database.ts';
import { FORMAT_VERSION, migrate } from '../../src/persistence/migrations.ts';
import { Store } from '../../src/persistence/store.ts';
import { attempts, Project, scratchFolder } from '../support/project.ts';
import { range } from '../support/replies.ts';
import { shapeOf } from './shape.mjs';

const FORMATS = resolve('test/fixtures/formats');

test('the tables and the machines change only together with the format', () => {
  const advice = 'Add a migration to src/persistence/migrations.ts, and then run "npm run fixtures".';
  expect(
    readdirSync(FORMATS)
      .map(Number)
      .sort((a, b) => a - b),
    advice,
  ).toEqual(range(FORMAT_VERSION));
  expect(shapeOf({ runMachine, CONTEXTS, Store }), advice).toEqual(
    JSON.parse(readFileSync(`${FORMATS}/${FORMAT_VERSION}/shape.json`, 'utf8')),
  );
});

test.each(readdirSync(FORMATS, { recursive: true }).filter((name) => name.endsWith('.tgz')))(
  'the stored run %s is read, and resumes to its end',
  async (name) => {
    const project = new Project({ git: false, files: { 'test.sh': null, 'parts/0.txt': null } });
    execFileSync('tar', ['xzf', join(FORMATS, name), '--no-same-owner'], { cwd: project.root });
    expect((await project.status()).state).toBe(/paused|halted|completed/.exec(name)?.[0] ?? 'interrupted');
    const status = await project.resume({ maxAttempts: 2, step: false });
    expect([status.state, attempts(status), project.commits(), project.changes()]).toEqual([
      'completed',
      [2, 1],
      ['One', 'Two'],
      [],
    ]);
    expect([project.eventsOf('warning'), project.stored(({ db }) => db.all('SELECT * FROM messages').length)]).toEqual([
      [],
      12,
    ]);
  },
);

test('migrations run in order from the stored format, all or none, and also on a copy for a reader', () => {
  const db = new Database(join(scratchFolder(), 'old.db'), 'write');
  db.exec("CREATE TABLE t (steps TEXT); INSERT INTO t VALUES (''); PRAGMA user_version = 2");
  const steps = ['a', 'b', 'c'].map((letter) => (store) => store.run('UPDATE t SET steps = steps || ?', letter));
  const look = (store) => [store.version, store.get('SELECT steps FROM t').steps];

  expect(() => migrate(db, [...steps, (store) => store.exec('nonsense')])).toThrow(/syntax/);
  const copy = db.copyInMemory();
  migrate(copy, steps);
  expect([look(db), look(copy)]).toEqual([
    [2, ''],
    [4, 'bc'],
  ]);
});
