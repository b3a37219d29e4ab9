import type { AttemptKey } from '../../../../machines/shared/vocabulary.ts';
import type { Database } from '../../database.ts';

export const TEST_RUNS_TABLES = `
  CREATE TABLE testRuns (
    seq INTEGER PRIMARY KEY,
    task INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    runBy TEXT NOT NULL,
    command TEXT NOT NULL,
    exitCode INTEGER, -- NULL if it ran out of time
    durationMs INTEGER NOT NULL,
    worker TEXT, -- NULL if it ran on this machine
    output TEXT NOT NULL
  ) STRICT;
  CREATE INDEX test_runs_by_attempt ON testRuns (task, attempt);`;

export type TestRun = {
  /** `withOriginalTests` is the gate too, with the protected files as before the attempt. */
  runBy: 'sub-agent' | 'shell' | 'gate' | 'withOriginalTests' | 'withoutChange' | 'setup' | 'hook';
  command: string;
  exitCode: number | null;
  durationMs: number;
  worker?: string | null;
  output: string;
};

/** Stands for the run itself, whose suite belongs to no task. */
export const NO_ATTEMPT: AttemptKey = { task: 0, attempt: 0 };

export class TestRuns {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  add({ task, attempt }: AttemptKey, { runBy, command, exitCode, durationMs, worker = null, output }: TestRun): void {
    const sql = 'INSERT INTO testRuns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)';
    this.#db.run(sql, task, attempt, runBy, command, exitCode, durationMs, worker, output);
  }

  countOf({ task, attempt }: AttemptKey, command: string): number {
    const sql = 'SELECT count(*) AS runs FROM testRuns WHERE task = ? AND attempt = ? AND command = ?';
    return this.#db.get<{ runs: number }>(sql, task, attempt, command)?.runs ?? 0;
  }

  longestOfSuiteMs(): number {
    const sql = 'SELECT max(durationMs) AS ms FROM testRuns WHERE task = ? AND attempt = ?';
    return this.#db.get<{ ms: number | null }>(sql, NO_ATTEMPT.task, NO_ATTEMPT.attempt)?.ms ?? 0;
  }

  /** The newest of any attempt and of the suite, oldest first. */
  latest(limit: number): { task: number; command: string; exitCode: number | null; worker: string | null }[] {
    const sql = 'SELECT task, command, exitCode, worker FROM testRuns WHERE runBy != ? ORDER BY seq DESC LIMIT ?';
    return this.#db.all<ReturnType<TestRuns['latest']>[number]>(sql, 'withoutChange', limit).reverse();
  }

  of({ task, attempt }: AttemptKey): TestRun[] {
    const sql =
      'SELECT runBy, command, exitCode, durationMs, worker, output FROM testRuns WHERE task = ? AND attempt = ? ORDER BY seq';
    return this.#db.all(sql, task, attempt);
  }
}
