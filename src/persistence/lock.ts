import { existsSync, truncateSync } from 'node:fs';
import { systemCodeOf } from '../core/errors.ts';
import { openSqlite } from './database.ts';

/** Long enough to outlast another process's `isLocked`. */
const PATIENCE_MS = 300;

// The lock is an exclusive transaction on an empty SQLite file. The system frees it when its holder dies, which is more
// than a stored process id can tell after a reboot.

/** Takes the lock and gives the function that frees it, or nothing if another process holds it. */
export function takeLock(path: string): (() => void) | undefined {
  const sqlite = openSqlite(path, { timeout: PATIENCE_MS });
  try {
    sqlite.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return () => sqlite.close();
  } catch (error) {
    sqlite.close();
    if (systemCodeOf(error) === 'SQLITE_BUSY') return undefined;
    if (systemCodeOf(error) !== 'SQLITE_NOTADB') throw error;
    truncateSync(path);
    return takeLock(path);
  }
}

export function isLocked(path: string): boolean {
  if (!existsSync(path)) return false;
  let sqlite: ReturnType<typeof openSqlite> | undefined;
  try {
    sqlite = openSqlite(path, { timeout: 0, readonly: true });
    sqlite.pragma('schema_version');
    return false;
  } catch (error) {
    // Its holder may have removed the file just now. Any other failure to open it says nothing of the lock.
    if (!sqlite && existsSync(path)) throw error;
    return systemCodeOf(error) === 'SQLITE_BUSY';
  } finally {
    sqlite?.close();
  }
}
