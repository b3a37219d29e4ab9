import type { Database } from '../../database.ts';

export const DISPATCHES_TABLES = `
  CREATE TABLE dispatches (
    task INTEGER PRIMARY KEY,
    command TEXT NOT NULL,
    worker TEXT,
    trouble TEXT,
    untilMs INTEGER
  ) STRICT;`;

/** A command that is with a `worker`, or that waits because of `trouble`, and pauses the run at `untilMs`. */
export type Dispatch = { task: number; command: string } & (
  | { worker: string; trouble: null; untilMs: null }
  | { worker: null; trouble: string; untilMs: number }
);

/** Where each task's command is just now, for other processes to see. Nothing is resumed from this. */
export class Dispatches {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  set({ task, command, worker, trouble, untilMs }: Dispatch): void {
    this.#db.run('REPLACE INTO dispatches VALUES (?, ?, ?, ?, ?)', task, command, worker, trouble, untilMs);
  }

  all(): Dispatch[] {
    return this.#db.all('SELECT * FROM dispatches');
  }

  remove(task: number): void {
    this.#db.run('DELETE FROM dispatches WHERE task = ?', task);
  }

  clear(): void {
    this.#db.run('DELETE FROM dispatches');
  }
}
