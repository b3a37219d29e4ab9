import type { Database } from '../../database.ts';
import { BLOBS_TABLES } from '../tables/blobs.ts';
import { EDITS_TABLES, Edits } from '../tables/edits.ts';
import { LITTER_TABLES } from '../tables/litter.ts';
import { REBUILDS_TABLES } from '../tables/rebuilds.ts';
import { draftSnapshot, runSnapshot } from './snapshot-1.ts';

type OldEdit = Record<'task' | 'attempt' | 'isSuperseded', number> &
  Record<'beforeMode' | 'afterMode', number | null> &
  Record<'beforeBytes' | 'afterBytes', Buffer | null> & { path: string; head: string | null; folder: string };

/** A snapshot that is not even JSON is left for whoever opens the store to find. */
function changeSnapshot(db: Database, change: (old: never) => object): void {
  const row = db.get<{ json: string }>('SELECT json FROM snapshot WHERE json_valid(json)');
  if (row) db.run('UPDATE snapshot SET json = ?', JSON.stringify(change(JSON.parse(row.json) as never)));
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

export function runFrom1(db: Database): void {
  moveEdits(db);
  // An attempt whose edits lie in the checkout finishes in place.
  db.exec(`${REBUILDS_TABLES} ${LITTER_TABLES} INSERT INTO litter SELECT path, NULL FROM byproducts; DROP TABLE byproducts;
    ALTER TABLE attempts DROP COLUMN base;
    ALTER TABLE attempts RENAME COLUMN isApart TO isInPlace;
    UPDATE attempts SET isInPlace = NOT isInPlace;
    ALTER TABLE attempts ADD COLUMN testedWork TEXT NOT NULL DEFAULT '';
    ALTER TABLE standings ADD COLUMN work TEXT NOT NULL DEFAULT '';
    UPDATE run SET json = json_set(json, '$.trust', NULL, '$.passesOnlyWith', json('[]'));
    UPDATE inbox SET json = json_set(json, '$.type', 'TASK_EDITED', '$.edit', 'removed') WHERE json ->> 'type' = 'WITHDRAW';`);
  const attemptsOf = (task: number): number =>
    db.get<{ attempts: number }>('SELECT attempts FROM tasks WHERE key = ?', task)?.attempts ?? 0;
  changeSnapshot(db, (old) => runSnapshot(old, attemptsOf));
}

export const draftFrom1 = (db: Database): void => changeSnapshot(db, draftSnapshot);
