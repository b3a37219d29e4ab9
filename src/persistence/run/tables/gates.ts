import type { AttemptKey } from '../../../../machines/shared/keys.ts';
import type { Check } from '../../../core/gate/checks.ts';
import type { OldFailures } from '../../../core/gate/old-failures.ts';
import type { Baseline } from '../../../core/gate/ratchet.ts';
import { Table } from '../../database.ts';

export const GATES_TABLES = `
  CREATE TABLE baselines (command TEXT PRIMARY KEY, isFound INTEGER NOT NULL, head TEXT, json TEXT NOT NULL, work TEXT NOT NULL DEFAULT '') STRICT;
  CREATE TABLE checks (
    task INTEGER, attempt INTEGER, number INTEGER, json TEXT NOT NULL,
    PRIMARY KEY (task, attempt, number)
  ) STRICT;
  CREATE TABLE setups (
    task INTEGER, attempt INTEGER, command TEXT,
    stamp TEXT, -- of its manifests when it last passed, or NULL if it has only failed
    PRIMARY KEY (task, attempt, command)
  ) STRICT;`;

/** What a command ran on: a commit, and a digest of the user's uncommitted work. */
export type Tested = { head: string | null; work: string };

/** How each command of the suite stands on the work that has been kept. */
export class Baselines extends Table {
  get(command: string): Baseline | undefined {
    const row = this.db.get<{ json: string }>('SELECT json FROM baselines WHERE command = ?', command);
    return row && JSON.parse(row.json);
  }

  /** The tests that have failed since before the run, and that a ruling has made known. */
  knownFailures(): OldFailures['tests'] {
    const sql = `SELECT json -> '$.old.tests' AS tests FROM baselines WHERE json ->> '$.old.verdict' = 'known'`;
    return this.db.all<{ tests: string }>(sql).flatMap(({ tests }) => JSON.parse(tests));
  }

  noteOld(command: string, old: OldFailures): void {
    const sql = `UPDATE baselines SET json = json_set(json, '$.old', json(?)) WHERE command = ?`;
    this.db.run(sql, JSON.stringify(old), command);
  }

  takenOn(command: string): Tested | undefined {
    return this.db.get('SELECT head, work FROM baselines WHERE command = ?', command);
  }

  /** The test commands that were found in the course of the run. */
  found(): string[] {
    return this.db
      .all<{ command: string }>('SELECT command FROM baselines WHERE isFound')
      .map(({ command }) => command);
  }

  set(command: string, baseline: Baseline, { isFound, head, work }: Tested & { isFound: boolean }): void {
    this.db.run(
      'INSERT OR REPLACE INTO baselines VALUES (?, ?, ?, ?, ?)',
      command,
      Number(isFound),
      head,
      JSON.stringify(baseline),
      work,
    );
  }

  /** Lets go of the tests that a task has left pending. */
  forgive(task: number): void {
    const sql = `UPDATE baselines SET json = json_set(json, '$.pending',
      (SELECT json_group_array(json(value)) FROM json_each(baselines.json, '$.pending') WHERE value ->> 'task' != ?))`;
    this.db.run(sql, task);
  }
}

/** What an open attempt has set up and tried. The names of all tests take room, so this goes when the attempt ends. */
export class Gates extends Table {
  list({ task, attempt }: AttemptKey, checks: readonly Check[]): void {
    this.db.run('DELETE FROM checks WHERE task = ? AND attempt = ?', task, attempt);
    for (const [number, result] of checks.entries()) this.noteCheck({ task, attempt }, number, result);
  }

  /** The command that the gate has got to, and so the one that it failed on, if it did. */
  lastTried(key: AttemptKey): string | undefined {
    return this.checks(key).findLast(({ result }) => result !== undefined)?.command;
  }

  checks({ task, attempt }: AttemptKey): Check[] {
    const sql = 'SELECT json FROM checks WHERE task = ? AND attempt = ? ORDER BY number';
    return this.db.all<{ json: string }>(sql, task, attempt).map(({ json }) => JSON.parse(json));
  }

  noteCheck({ task, attempt }: AttemptKey, number: number, result: Check): void {
    this.db.run('INSERT OR REPLACE INTO checks VALUES (?, ?, ?, ?)', task, attempt, number, JSON.stringify(result));
  }

  setups({ task, attempt }: AttemptKey): Map<string, string | null> {
    const sql = 'SELECT command, stamp FROM setups WHERE task = ? AND attempt = ? ORDER BY rowid';
    return new Map(
      this.db.all<{ command: string; stamp: string | null }>(sql, task, attempt).map((row) => [row.command, row.stamp]),
    );
  }

  noteSetup({ task, attempt }: AttemptKey, command: string, stamp: string | null): void {
    this.db.run('INSERT OR REPLACE INTO setups VALUES (?, ?, ?, ?)', task, attempt, command, stamp);
  }

  clear({ task, attempt }: AttemptKey): void {
    for (const table of ['checks', 'setups'])
      this.db.run(`DELETE FROM ${table} WHERE task = ? AND attempt = ?`, task, attempt);
  }
}
