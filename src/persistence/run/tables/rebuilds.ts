import type { AttemptKey } from '../../../../machines/shared/vocabulary.ts';
import type { Database } from '../../database.ts';

export const REBUILDS_TABLES = `
  CREATE TABLE rebuilds (
    seq INTEGER PRIMARY KEY,
    task INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    command TEXT NOT NULL,
    UNIQUE (task, attempt, command)
  ) STRICT;`;

export type Rebuild = AttemptKey & { command: string };

/** The plan's commands that have remade ignored files of the checkout, such as a generated client. No edit holds those. */
export class Rebuilds {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  add({ task, attempt, command }: Rebuild): void {
    this.#db.run('INSERT OR REPLACE INTO rebuilds VALUES (NULL, ?, ?, ?)', task, attempt, command);
  }

  /** They go along with a change that another attempt takes over. */
  handOver(from: AttemptKey, to: AttemptKey): void {
    const sql =
      'INSERT INTO rebuilds SELECT NULL, ?, ?, command FROM rebuilds WHERE task = ? AND attempt = ? ORDER BY seq';
    this.#db.run(sql, to.task, to.attempt, from.task, from.attempt);
  }

  /** Those of the attempts that have landed, and then the attempt's own. */
  upTo({ task, attempt }: AttemptKey): Rebuild[] {
    const sql = `SELECT task, attempt, command FROM rebuilds CROSS JOIN attempts USING (task, attempt)
      WHERE outcome = 'passed' OR (task = ? AND attempt = ?) ORDER BY outcome IS NULL, rebuilds.seq`;
    return this.#db.all<Rebuild>(sql, task, attempt);
  }
}
