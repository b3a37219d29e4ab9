import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type BetterSqlite from 'better-sqlite3';
import type { Database as Connection, Statement, Transaction } from 'better-sqlite3';
import { AgenticFlowError, messageOf, systemCodeOf } from '../core/errors.ts';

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

const BUSY_TIMEOUT_MS = 30_000;

type Parameter = string | number | Buffer | null;

/** A SQLite file whose commits survive a power cut, with each statement prepared once. */
export class Database {
  #sqlite: Connection;
  readonly #statements = new Map<string, Statement<Parameter[]>>();
  #transaction: Transaction<(work: () => void) => void>;

  /** `vet` sees the file before anything is written to it, and throws to leave it so. */
  constructor(path: string | Buffer, access: 'read' | 'write', vet?: (db: Database) => void) {
    this.#sqlite = openSqlite(path, { timeout: BUSY_TIMEOUT_MS, fileMustExist: access === 'read' });
    try {
      vet?.(this);
      if (access === 'read') this.#sqlite.pragma('query_only = ON');
      else
        this.#sqlite.exec(
          'PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -4000',
        );
      this.#transaction = this.#sqlite.transaction((work: () => void) => work());
    } catch (error) {
      this.#sqlite.close();
      throw error;
    }
  }

  /** Goes on in a new file, once its own has been removed. */
  writeAnew(path: string): void {
    writeFileSync(`${path}.new`, this.#sqlite.serialize(), { flush: true });
    this.#sqlite.close();
    for (const log of [`${path}-wal`, `${path}-shm`]) rmSync(log, { force: true });
    renameSync(`${path}.new`, path);
    const next = new Database(path, 'write');
    [this.#sqlite, this.#transaction] = [next.#sqlite, next.#transaction];
    this.#statements.clear();
  }

  get version(): number {
    return Number(this.#sqlite.pragma('user_version', { simple: true }));
  }

  exec(sql: string): void {
    this.#sqlite.exec(sql);
  }

  /** Runs a statement, and gives the id of the row that it inserted. */
  run(sql: string, ...parameters: Parameter[]): number {
    return Number(this.#prepare(sql).run(...parameters).lastInsertRowid);
  }

  /** Runs a statement without waiting for the disk. A power cut may undo it, but harms nothing else. */
  runUnsynced(sql: string, ...parameters: Parameter[]): void {
    this.exec('PRAGMA synchronous = NORMAL');
    try {
      this.run(sql, ...parameters);
    } finally {
      this.exec('PRAGMA synchronous = FULL');
    }
  }

  /** Runs a statement, and gives the number of rows that it changed. */
  change(sql: string, ...parameters: Parameter[]): number {
    return this.#prepare(sql).run(...parameters).changes;
  }

  // Rows are trusted to have the shape of the query: the tables are STRICT, and the format version has been checked.
  get<Row>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.#prepare(sql).get(...parameters) as Row | undefined;
  }

  all<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.#prepare(sql).all(...parameters) as Row[];
  }

  write(work: () => void): void {
    this.#transaction.immediate(work);
  }

  /**
   * One transaction around several, which reach the disk together if `work` says that they are to be kept. Other writers
   * wait, so it must be quick.
   */
  async writeAcrossSteps(work: () => Promise<boolean>): Promise<void> {
    this.exec('BEGIN IMMEDIATE');
    try {
      if (await work()) this.exec('COMMIT');
    } finally {
      if (this.#sqlite.inTransaction) this.exec('ROLLBACK');
    }
  }

  /** Lets several queries see the store as it was at one instant, while another process writes. */
  read<Result>(work: () => Result): Result {
    return this.#sqlite.transaction(work).deferred();
  }

  copyInMemory(): Database {
    const bytes = this.#sqlite.serialize();
    // These two bytes of the header say that the file has a write-ahead log, which a database in memory cannot.
    return new Database(bytes.fill(1, 18, 20), 'write');
  }

  close(): void {
    this.#sqlite.close();
  }

  #prepare(sql: string): Statement<Parameter[]> {
    const statement = this.#statements.get(sql) ?? this.#sqlite.prepare<Parameter[]>(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}

/** The queries of one table, or of a few that belong together. */
export abstract class Table {
  protected readonly db: Database;

  constructor(db: Database) {
    this.db = db;
  }
}
