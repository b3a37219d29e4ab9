import { createRequire } from 'node:module';
import type BetterSqlite from 'better-sqlite3';
import { AgenticFlowError, messageOf, systemCodeOf } from '../core/errors/error.ts';

const require = createRequire(import.meta.url);

const isNativeModuleMissing = (error: unknown): boolean =>
  !systemCodeOf(error) && /bindings file|\.node\b|NODE_MODULE_VERSION|Cannot find module/.test(messageOf(error));

export function openSqlite(path: string | Buffer, options: BetterSqlite.Options): BetterSqlite.Database {
  try {
    // Importing a CommonJS package takes twice as long as requiring it, which is a good part of the time of `status`.
    const Sqlite: typeof BetterSqlite = require('better-sqlite3');
    return new Sqlite(path, options);
  } catch (error) {
    if (!isNativeModuleMissing(error)) throw error;
    throw new AgenticFlowError(
      'BAD_INSTALL',
      `SQLite is not built for Node ${process.versions.node}, as after a change of Node or an install that skipped its script. Install agentic-flow again; with npm 12, add --allow-scripts=better-sqlite3. In a clone, run "npm ci".`,
      { cause: error },
    );
  }
}
