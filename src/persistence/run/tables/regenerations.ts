import type { AttemptKey } from '../../../../machines/shared/vocabulary.ts';
import type { Database } from '../../database.ts';

export const REGENERATIONS_TABLES = `
  CREATE TABLE regenerations (
    seq INTEGER PRIMARY KEY,
    task INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    command TEXT NOT NULL,
    UNIQUE (task, attempt, command)
  ) STRICT;`;

export type Regeneration = AttemptKey & { command: string };

/** The plan's commands that have remade ignored files of the checkout, such as a generated client. No edit holds those. */
export class Regenerations {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  add({ task, attempt, command }: Regeneration): void {
    this.#db.run('INSERT OR REPLACE INTO regenerations VALUES (NULL, ?, ?, ?)', task, attempt, command);
  }

  /** They go along with a change that another attempt takes over. */
  handOver(from: AttemptKey, to: AttemptKey): void {
    const sql =
      'INSERT OR IGNORE INTO regenerations SELECT NULL, ?, ?, command FROM regenerations WHERE task = ? AND attempt = ? ORDER BY seq';
    this.#db.run(sql, to.task, to.attempt, from.task, from.attempt);
  }

  /** Those of the attempts that have landed, and then the attempt's own. */
  upTo({ task, attempt }: AttemptKey): Regeneration[] {
    const sql = `SELECT task, attempt, command FROM regenerations CROSS JOIN attempts USING (task, attempt)
      WHERE outcome = 'passed' OR (task = ? AND attempt = ?) ORDER BY outcome IS NULL, regenerations.seq`;
    return this.#db.all<Regeneration>(sql, task, attempt);
  }
}
