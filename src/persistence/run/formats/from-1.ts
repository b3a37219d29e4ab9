import type { Database } from '../../database.ts';
import { BLOBS_TABLES } from '../tables/blobs.ts';
import { REGENERATIONS_TABLES } from '../tables/commands.ts';
import { EDITS_TABLES, Edits } from '../tables/edits.ts';
import { NOTABLE_INDEX } from '../tables/run.ts';
import { draftSnapshot, runSnapshot, withNewNames } from './snapshot-1.ts';

type OldEdit = Record<'task' | 'attempt' | 'isSuperseded', number> &
  Record<'beforeMode' | 'afterMode', number | null> &
  Record<'beforeBytes' | 'afterBytes', Buffer | null> & { path: string; head: string | null; folder: string };

/** A snapshot that is not even JSON is left for whoever opens the store to find. */
function changeSnapshot(db: Database, change: (old: never) => object): void {
  const row = db.get<{ json: string }>('SELECT json FROM snapshot WHERE json_valid(json)');
  if (row) db.run('UPDATE snapshot SET json = ?', JSON.stringify(change(JSON.parse(row.json, withNewNames) as never)));
}

/** Format 1 had a row for each patch, with the file's bytes before and after it. */
function moveEdits(db: Database): void {
  db.exec(`DROP INDEX edits_by_attempt; DROP INDEX edits_by_path; ALTER TABLE edits RENAME TO old_edits;
    ${EDITS_TABLES} ${BLOBS_TABLES}`);
  const edits = new Edits(db);
  const stateOf = (bytes: Buffer | null, mode: number | null) =>
    mode === null ? null : { bytes: bytes ?? Buffer.alloc(0), mode };
  const move = (isSuperseded: 0 | 1): void => {
    for (const { seq } of db.all<{ seq: number }>(
      'SELECT seq FROM old_edits WHERE isSuperseded = ? ORDER BY seq',
      isSuperseded,
    )) {
      for (const row of db.all<OldEdit>('SELECT * FROM old_edits WHERE seq = ?', seq))
        edits.add(row, {
          ...row,
          before: stateOf(row.beforeBytes, row.beforeMode),
          after: stateOf(row.afterBytes, row.afterMode),
        });
    }
  };
  move(1);
  db.exec('UPDATE edits SET isSuperseded = 1');
  move(0);
  db.exec('DROP TABLE old_edits');
}

const renameChoices = (table: 'run' | 'draft'): string =>
  `UPDATE ${table} SET json = json_remove(json_set(json, '$.overrides', json -> 'choices'), '$.choices');`;

const RENAMES = `
  ALTER TABLE standings RENAME TO baselines;
  ALTER TABLE trials RENAME TO checks;
  ALTER TABLE attempts RENAME COLUMN failures TO failedTests;
  ALTER TABLE attempts RENAME COLUMN setback TO failure;
  ALTER TABLE attempts RENAME COLUMN doubt TO suspicion;
  ALTER TABLE attempts RENAME COLUMN doubtedDiff TO suspectDiff;
  UPDATE attempts SET failure = 'modifiedExternally' WHERE failure = 'disturbed';
  UPDATE checks SET json = json_remove(json_set(json, '$.result', json -> 'trial'), '$.trial') WHERE json -> 'trial' NOT NULL;
  UPDATE checks SET json = json_set(json, '$.role', 'withOriginalTests') WHERE json ->> 'role' = 'asTheyWere';
  UPDATE testRuns SET runBy = 'withOriginalTests' WHERE runBy = 'asTheyWere';
  UPDATE events SET type = 'run.controlOnly' WHERE type = 'run.held';
  ${renameChoices('run')}`;

export function runFrom1(db: Database): void {
  db.exec(RENAMES);
  moveEdits(db);
  db.exec(`${REGENERATIONS_TABLES} CREATE TABLE litter (pattern TEXT PRIMARY KEY, digest TEXT) STRICT;
    INSERT INTO litter SELECT path, NULL FROM byproducts; DROP TABLE byproducts;
    ALTER TABLE attempts DROP COLUMN base;
    ALTER TABLE attempts RENAME COLUMN isApart TO isInPlace;
    UPDATE attempts SET isInPlace = NOT isInPlace;
    ALTER TABLE attempts ADD COLUMN testedWork TEXT NOT NULL DEFAULT '';
    ALTER TABLE attempts ADD COLUMN rewording TEXT NOT NULL DEFAULT '';
    ALTER TABLE attempts ADD COLUMN evidence TEXT;
    ALTER TABLE attempts ADD COLUMN provingTests TEXT NOT NULL DEFAULT '';
    ALTER TABLE attempts ADD COLUMN testedChange TEXT NOT NULL DEFAULT '';
    ALTER TABLE attempts ADD COLUMN awaitsSuite INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE attempts ADD COLUMN reviewName TEXT NOT NULL DEFAULT '';
    ALTER TABLE attempts ADD COLUMN cacheReadTokens INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE attempts ADD COLUMN unreportedReplies INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE attempts ADD COLUMN session TEXT;
    ALTER TABLE attempts ADD COLUMN size TEXT NOT NULL DEFAULT '';
    ${NOTABLE_INDEX}
    CREATE INDEX attempts_awaiting_suite ON attempts (endedAtMs) WHERE awaitsSuite;
    ALTER TABLE tasks ADD COLUMN evidence TEXT;
    ALTER TABLE tasks ADD COLUMN addedAt INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE baselines ADD COLUMN work TEXT NOT NULL DEFAULT '';
    UPDATE run SET json = json_set(json, '$.trust', NULL, '$.passesOnlyWith', json('[]'), '$.overrides.commands', 'listed');
    UPDATE inbox SET json = json_set(json, '$.type', 'TASK_EDITED', '$.edit', 'removed') WHERE json ->> 'type' = 'WITHDRAW';`);
  const attemptsOf = (task: number): number =>
    db.get<{ attempts: number }>('SELECT attempts FROM tasks WHERE key = ?', task)?.attempts ?? 0;
  changeSnapshot(db, (old) => runSnapshot(old, attemptsOf));
}

export function draftFrom1(db: Database): void {
  db.exec(renameChoices('draft'));
  changeSnapshot(db, draftSnapshot);
}
