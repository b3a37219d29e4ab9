import { AgenticFlowError } from '../errors/error.ts';
import { Database } from './database.ts';
import { type Migration, migrate } from './migrations.ts';

/** A store that outlives runs, with a format number of its own: one more than it has migrations. */
export type Format = { name: string; tables: string; migrations: readonly Migration[] };

/** Opens such a store. A new one gets its tables, and an older one is brought up to date. */
export function openOwnStore(path: string, { name, tables, migrations }: Format): Database {
  const db = new Database(path, 'write');
  const version = migrations.length + 1;
  try {
    if (db.version > version)
      throw new AgenticFlowError(
        'STATE_TOO_NEW',
        `${name} has format ${db.version}, from a newer version of agentic-flow; this one reads up to ${version}. Nothing was changed.`,
      );
    // Asked again inside the transaction, as another process may be making the same store.
    if (db.version === 0) db.write(() => db.version === 0 && db.exec(`${tables} PRAGMA user_version = ${version}`));
    migrate(db, migrations);
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}
