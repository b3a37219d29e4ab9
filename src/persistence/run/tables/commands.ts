// What is stored of commands: their runs, where they are just now, and what they leave behind.

import type { AttemptKey } from '../../../../machines/shared/keys.ts';
import { NO_ATTEMPT } from '../../../../machines/shared/keys.ts';
import { Table } from '../../database.ts';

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

export class TestRuns extends Table {
  add({ task, attempt }: AttemptKey, { runBy, command, exitCode, durationMs, worker = null, output }: TestRun): void {
    const sql = 'INSERT INTO testRuns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)';
    this.db.run(sql, task, attempt, runBy, command, exitCode, durationMs, worker, output);
  }

  countOf({ task, attempt }: AttemptKey, command: string): number {
    const sql = 'SELECT count(*) AS runs FROM testRuns WHERE task = ? AND attempt = ? AND command = ?';
    return this.db.get<{ runs: number }>(sql, task, attempt, command)?.runs ?? 0;
  }

  longestOfSuiteMs(): number {
    const sql = 'SELECT max(durationMs) AS ms FROM testRuns WHERE task = ? AND attempt = ?';
    return this.db.get<{ ms: number | null }>(sql, NO_ATTEMPT.task, NO_ATTEMPT.attempt)?.ms ?? 0;
  }

  /** The newest of any attempt and of the suite, oldest first. */
  latest(limit: number): { task: number; command: string; exitCode: number | null; worker: string | null }[] {
    const sql = 'SELECT task, command, exitCode, worker FROM testRuns WHERE runBy != ? ORDER BY seq DESC LIMIT ?';
    return this.db.all<ReturnType<TestRuns['latest']>[number]>(sql, 'withoutChange', limit).reverse();
  }

  of({ task, attempt }: AttemptKey): TestRun[] {
    const sql =
      'SELECT runBy, command, exitCode, durationMs, worker, output FROM testRuns WHERE task = ? AND attempt = ? ORDER BY seq';
    return this.db.all(sql, task, attempt);
  }
}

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
export class Dispatches extends Table {
  set({ task, command, worker, trouble, untilMs }: Dispatch): void {
    this.db.run('REPLACE INTO dispatches VALUES (?, ?, ?, ?, ?)', task, command, worker, trouble, untilMs);
  }

  all(): Dispatch[] {
    return this.db.all('SELECT * FROM dispatches');
  }

  remove(task: number): void {
    this.db.run('DELETE FROM dispatches WHERE task = ?', task);
  }

  clear(): void {
    this.db.run('DELETE FROM dispatches');
  }
}

export const ARTIFACTS_TABLES = `
  CREATE TABLE artifacts (
    pattern TEXT PRIMARY KEY,
    digest TEXT -- of what the suite wrote there, if that is known
  ) STRICT;`;

/** What the suite writes with no attempt's help, such as a coverage report. */
export class Artifacts extends Table {
  add(pattern: string, digest: string | null): void {
    this.db.run('INSERT OR REPLACE INTO artifacts VALUES (?, ?)', pattern, digest);
  }

  all(): Map<string, string | null> {
    const rows = this.db.all<{ pattern: string; digest: string | null }>('SELECT * FROM artifacts');
    return new Map(rows.map(({ pattern, digest }) => [pattern, digest]));
  }
}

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
export class Regenerations extends Table {
  add({ task, attempt, command }: Regeneration): void {
    this.db.run('INSERT OR REPLACE INTO regenerations VALUES (NULL, ?, ?, ?)', task, attempt, command);
  }

  /** They go along with a change that another attempt takes over. */
  handOver(from: AttemptKey, to: AttemptKey): void {
    const sql =
      'INSERT OR IGNORE INTO regenerations SELECT NULL, ?, ?, command FROM regenerations WHERE task = ? AND attempt = ? ORDER BY seq';
    this.db.run(sql, to.task, to.attempt, from.task, from.attempt);
  }

  /** Those of the attempts that have landed, and then the attempt's own. */
  upTo({ task, attempt }: AttemptKey): Regeneration[] {
    const sql = `SELECT task, attempt, command FROM regenerations CROSS JOIN attempts USING (task, attempt)
      WHERE outcome = 'passed' OR (task = ? AND attempt = ?) ORDER BY outcome IS NULL, regenerations.seq`;
    return this.db.all<Regeneration>(sql, task, attempt);
  }
}
