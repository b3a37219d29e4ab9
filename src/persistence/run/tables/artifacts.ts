import type { Database } from '../../database.ts';

export const ARTIFACTS_TABLES = `
  CREATE TABLE artifacts (
    pattern TEXT PRIMARY KEY,
    digest TEXT -- of what the suite wrote there, if that is known
  ) STRICT;`;

/** What the suite writes with no attempt's help, such as a coverage report. */
export class Artifacts {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  add(pattern: string, digest: string | null): void {
    this.#db.run('INSERT OR REPLACE INTO artifacts VALUES (?, ?)', pattern, digest);
  }

  all(): Map<string, string | null> {
    const rows = this.#db.all<{ pattern: string; digest: string | null }>('SELECT * FROM artifacts');
    return new Map(rows.map(({ pattern, digest }) => [pattern, digest]));
  }
}
