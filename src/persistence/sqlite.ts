import { createRequire } from 'node:module';
import type BetterSqlite from 'better-sqlite3';

/** Importing a CommonJS package takes twice as long as requiring it, which is a good part of the time of `status`. */
export const Sqlite: typeof BetterSqlite = createRequire(import.meta.url)('better-sqlite3');
