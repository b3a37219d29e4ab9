import type { AttemptKey } from '../../../../machines/shared/vocabulary.ts';
import type { Standing } from '../../../core/gate/standing.ts';
import type { Trial } from '../../../core/gate/trial.ts';
import type { Database } from '../../database.ts';

export const GATES_TABLES = `
  CREATE TABLE standings (command TEXT PRIMARY KEY, isFound INTEGER NOT NULL, head TEXT, json TEXT NOT NULL, work TEXT NOT NULL DEFAULT '') STRICT;
  CREATE TABLE trials (
    task INTEGER, attempt INTEGER, number INTEGER, json TEXT NOT NULL,
    PRIMARY KEY (task, attempt, number)
  ) STRICT;
  CREATE TABLE setups (
    task INTEGER, attempt INTEGER, command TEXT,
    stamp TEXT, -- of its manifests when it last passed, or NULL if it has only failed
    PRIMARY KEY (task, attempt, command)
  ) STRICT;`;

/** One run of one command at a gate. `isOwn` is set if the task names the command, also when it is the suite's too. */
export type ListedTrial = {
  command: string;
  role: 'own' | 'suite' | 'check' | 'asTheyWere';
  isOwn: boolean;
  trial?: Trial;
  /** Set if it ran on a workspace that was as good as made afresh. */
  isFresh?: boolean;
};

/** What a command ran on: a commit, and a digest of the user's uncommitted work. */
export type Tested = { head: string | null; work: string };

/** How each command of the suite stands on the work that has been kept. */
export class Standings {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  get(command: string): Standing | undefined {
    const row = this.#db.get<{ json: string }>('SELECT json FROM standings WHERE command = ?', command);
    return row && JSON.parse(row.json);
  }

  takenOn(command: string): Tested | undefined {
    return this.#db.get('SELECT head, work FROM standings WHERE command = ?', command);
  }

  /** The test commands that were found in the course of the run. */
  found(): string[] {
    return this.#db
      .all<{ command: string }>('SELECT command FROM standings WHERE isFound')
      .map(({ command }) => command);
  }

  set(command: string, standing: Standing, { isFound, head, work }: Tested & { isFound: boolean }): void {
    this.#db.run(
      'INSERT OR REPLACE INTO standings VALUES (?, ?, ?, ?, ?)',
      command,
      Number(isFound),
      head,
      JSON.stringify(standing),
      work,
    );
  }

  /** Lets go of the tests that a task owes. */
  forgive(task: number): void {
    const sql = `UPDATE standings SET json = json_set(json, '$.owed',
      (SELECT json_group_array(json(value)) FROM json_each(standings.json, '$.owed') WHERE value ->> 'task' != ?))`;
    this.#db.run(sql, task);
  }
}

/** What an open attempt has set up and tried. The names of all tests take room, so this goes when the attempt ends. */
export class Gates {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  list({ task, attempt }: AttemptKey, trials: readonly ListedTrial[]): void {
    this.#db.run('DELETE FROM trials WHERE task = ? AND attempt = ?', task, attempt);
    for (const [number, trial] of trials.entries()) this.noteTrial({ task, attempt }, number, trial);
  }

  /** The command that the gate has got to, and so the one that it failed on, if it did. */
  lastTried(key: AttemptKey): string | undefined {
    return this.trials(key).findLast(({ trial }) => trial !== undefined)?.command;
  }

  trials({ task, attempt }: AttemptKey): ListedTrial[] {
    const sql = 'SELECT json FROM trials WHERE task = ? AND attempt = ? ORDER BY number';
    return this.#db.all<{ json: string }>(sql, task, attempt).map(({ json }) => JSON.parse(json));
  }

  noteTrial({ task, attempt }: AttemptKey, number: number, trial: ListedTrial): void {
    this.#db.run('INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?)', task, attempt, number, JSON.stringify(trial));
  }

  setups({ task, attempt }: AttemptKey): Map<string, string | null> {
    const sql = 'SELECT command, stamp FROM setups WHERE task = ? AND attempt = ? ORDER BY rowid';
    return new Map(
      this.#db
        .all<{ command: string; stamp: string | null }>(sql, task, attempt)
        .map((row) => [row.command, row.stamp]),
    );
  }

  noteSetup({ task, attempt }: AttemptKey, command: string, stamp: string | null): void {
    this.#db.run('INSERT OR REPLACE INTO setups VALUES (?, ?, ?, ?)', task, attempt, command, stamp);
  }

  clear({ task, attempt }: AttemptKey): void {
    for (const table of ['trials', 'setups'])
      this.#db.run(`DELETE FROM ${table} WHERE task = ? AND attempt = ?`, task, attempt);
  }
}
