import type { Database } from '../database.ts';
import type { StageEvent } from '../run/events.ts';
import { Journal, journalTables } from '../runtime/journal.ts';
import { type Format, openOwnStore } from './own-store.ts';

const GUIDE_FORMAT: Format = {
  name: "The guide's progress",
  tables: `${journalTables()} CREATE TABLE guide (id INTEGER PRIMARY KEY CHECK (id = 1), source TEXT NOT NULL, stages TEXT NOT NULL) STRICT;`,
  migrations: [],
};

/** How far a person has got with one guide. */
export class GuideStore {
  readonly db: Database;
  readonly journal: Journal<StageEvent>;

  constructor(path: string) {
    this.db = openOwnStore(path, GUIDE_FORMAT);
    this.journal = new Journal(this.db);
  }

  /** The names of the stages as the machine last knew them. */
  stages(): string[] {
    return JSON.parse(this.db.get<{ stages: string }>('SELECT stages FROM guide')?.stages ?? '[]');
  }

  setStages(source: string, names: readonly string[]): void {
    this.db.run('INSERT OR REPLACE INTO guide VALUES (1, ?, ?)', source, JSON.stringify(names));
  }

  forget(): void {
    this.db.exec('DELETE FROM snapshot; DELETE FROM inbox');
  }
}
