import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { dirname } from 'node:path';
import { AgenticFlowError, systemCodeOf } from '../../core/errors.ts';
import { damaged } from '../damage.ts';
import { Database } from '../database.ts';
import { type Migration, migrate } from '../migrations.ts';

export const IN_MEMORY = ':memory:';

/** A store that outlives runs, with a format number of its own: one more than it has migrations. */
export type Format = {
  name: string;
  tables: string;
  migrations: readonly Migration[];
  /** SQLite's mark for a kind of file. A store whose path the user chooses needs one. */
  applicationId?: number;
};

function filled(path: string, { tables, migrations, applicationId = 0 }: Format): Database {
  const db = new Database(path, 'write');
  db.write(() =>
    db.exec(`${tables} PRAGMA application_id = ${applicationId}; PRAGMA user_version = ${migrations.length + 1}`),
  );
  return db;
}

/** A store appears whole or not at all, and only once, however many processes make it. So an empty file is damage. */
function create(path: string, format: Format): void {
  const draft = `${path}.${randomBytes(6).toString('hex')}.new`;
  try {
    filled(draft, format).close();
    fs.linkSync(draft, path);
  } catch (error) {
    const hasNoLinks = ['EPERM', 'ENOTSUP', 'ENOSYS'].includes(systemCodeOf(error) ?? '');
    if (!hasNoLinks && systemCodeOf(error) !== 'EEXIST') throw error;
    if (!fs.existsSync(path)) fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
  const folder = fs.openSync(dirname(path), 'r');
  fs.fsyncSync(folder);
  fs.closeSync(folder);
}

/** Opens such a store. A new one gets its tables, an older one is brought up to date, and a damaged one is not touched. */
export function openOwnStore(path: string, format: Format): Database {
  if (path === IN_MEMORY) return filled(path, format);
  if (!fs.existsSync(path)) create(path, format);
  if (fs.statSync(path).size === 0) throw damaged('the file is empty');
  const newest = format.migrations.length + 1;
  const db = new Database(path, 'write', (file) => {
    const { version } = file;
    const mark = file.get<{ application_id: number }>('PRAGMA application_id')?.application_id;
    if (version === 0 || mark !== (format.applicationId ?? 0)) throw damaged('it is some other database');
    if (version > newest)
      throw new AgenticFlowError(
        'STATE_TOO_NEW',
        `${format.name} has format ${version}, from a newer version of agentic-flow; this one reads up to ${newest}. Nothing was changed.`,
      );
  });
  try {
    migrate(db, format.migrations);
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

/** Moves a store that cannot be read out of the way, and keeps it. */
export function setAside(path: string): void {
  for (const file of [path, `${path}-wal`, `${path}-shm`].filter(fs.existsSync)) fs.renameSync(file, `${file}.damaged`);
}
