import type { Database } from './database.ts';
import { runFrom1 } from './run/formats/from-1.ts';
import { runFrom2 } from './run/formats/from-2.ts';

/** Changes the tables, the JSON in them and the stored snapshot from one format to the next. */
export type Migration = (db: Database) => void;

/** The first entry leads from format 1 to format 2, and so on. An entry that has been released never changes. */
const MIGRATIONS: readonly Migration[] = [runFrom1, runFrom2];

/** Covers the tables, the JSON in them, and the machines whose snapshots they hold. */
export const FORMAT_VERSION = MIGRATIONS.length + 1;

/** Brings a store up to date in one transaction, so that a crash leaves it in the old format or the new. */
export function migrate(db: Database, migrations: readonly Migration[] = MIGRATIONS): void {
  if (db.version > migrations.length) return;
  db.write(() => {
    for (const migration of migrations.slice(db.version - 1)) migration(db);
    db.exec(`PRAGMA user_version = ${migrations.length + 1}`);
  });
}
