import type { AttemptKey } from '../../../../machines/shared/vocabulary.ts';
import type { Database } from '../../database.ts';

export const LOANS_TABLES = `CREATE TABLE loan (id INTEGER PRIMARY KEY CHECK (id = 1), json TEXT NOT NULL) STRICT;`;

/** The edits under this key are those that lie in the checkout while it is lent. */
export const ON_LOAN: AttemptKey = { task: 0, attempt: 1 };

/**
 * `stamps` has the files that git could not bring back, as they were before the command. `claims` names those that it
 * is expected to write, besides lock files and snapshots. With null, only the lent files can be its work.
 */
export type Loan = { stamps: Record<string, string>; claims: readonly string[] | null };

/** Holds a row while the checkout is lent to a command, so that a later process can put the files back. */
export class Loans {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  open(loan: Loan): void {
    this.#db.run('INSERT INTO loan VALUES (1, ?)', JSON.stringify(loan));
  }

  current(): Loan | undefined {
    const row = this.#db.get<{ json: string }>('SELECT json FROM loan');
    return row && JSON.parse(row.json);
  }

  close(): void {
    this.#db.run('DELETE FROM loan');
  }
}
