import type { AttemptKey } from '../../../../machines/shared/keys.ts';
import {
  changeSetOf,
  digestOfState,
  type Edit,
  type FileChange,
  type FileHistory,
} from '../../../core/patch/change-set.ts';
import type { FileState } from '../../../core/patch/operations.ts';
import { Table } from '../../database.ts';
import type { Attempt } from './attempts.ts';
import { Blobs } from './blobs.ts';

export const EDITS_TABLES = `
  CREATE TABLE edits (
    seq INTEGER PRIMARY KEY,
    task INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    path TEXT NOT NULL,
    head TEXT,
    folder TEXT NOT NULL,
    isSuperseded INTEGER NOT NULL, -- set for an edit as it was proposed, once it has been rebased
    beforeMode INTEGER,
    afterMode INTEGER,
    beforeBlob TEXT,
    afterBlob TEXT,
    versions TEXT NOT NULL
  ) STRICT;
  CREATE UNIQUE INDEX edits_by_attempt ON edits (task, attempt, isSuperseded, path);
  CREATE INDEX edits_by_path ON edits (path);`;

type Row = Pick<Edit, 'path' | 'head' | 'folder'> &
  Record<'beforeMode' | 'afterMode', number | null> &
  Record<'beforeBlob' | 'afterBlob', string | null> & { seq: number; versions: string };

/** Under this attempt, a merge task has the files that git has merged with no conflict. */
export const AS_MERGED = 0;

const IS_BROUGHT_IN = `EXISTS (SELECT 1 FROM edits AS merged WHERE merged.task = edits.task AND merged.attempt = ${AS_MERGED}
  AND merged.isSuperseded = 0 AND merged.path = edits.path AND merged.afterBlob IS edits.afterBlob)`;
const OF_ATTEMPT = 'task = ? AND attempt = ? AND NOT isSuperseded';

/** What each attempt has made of each file. This is the truth, of which a workspace is a cache. */
export class Edits extends Table {
  readonly #blobs = new Blobs(this.db);

  /** Of several edits to one file, the first gives the state before, and the last the state after. */
  add(key: AttemptKey, { path, head, folder, before, after }: Edit): void {
    if (!this.#find(key, path)) {
      const blob = before && this.#blobs.put(before.bytes, null);
      const columns = [before?.mode ?? null, blob, blob, JSON.stringify([blob ?? ''])];
      const sql = 'INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?, 0, ?, NULL, ?, ?, ?)';
      this.db.run(sql, key.task, key.attempt, path, head, folder, ...columns);
    }
    const sql = `UPDATE edits SET afterMode = ?, afterBlob = ? WHERE ${OF_ATTEMPT} AND path = ?`;
    this.db.run(sql, after?.mode ?? null, this.#addVersion(key, path, after), key.task, key.attempt, path);
  }

  /** Notes a state that an edited file passes through, and that it may therefore be brought back from. */
  #addVersion(key: AttemptKey, path: string, state: FileState): string | null {
    const row = this.#find(key, path);
    if (!row) throw new Error(`The attempt has not edited ${path}`);
    const blob = state && this.#blobs.put(state.bytes, row.afterBlob);
    const versions = new Set([...JSON.parse(row.versions), blob ?? '']);
    this.db.run('UPDATE edits SET versions = ? WHERE seq = ?', JSON.stringify([...versions]), row.seq);
    return blob;
  }

  /** Puts rebased edits in the place of the attempt's. Only the edits as they were first proposed are kept besides. */
  supersede(key: AttemptKey, edits: readonly Edit[]): void {
    const sql = this.#select(key, 1).length > 0 ? 'DELETE FROM edits' : 'UPDATE edits SET isSuperseded = 1';
    this.db.run(`${sql} WHERE ${OF_ATTEMPT}`, key.task, key.attempt);
    for (const edit of edits) this.add(key, edit);
  }

  remove({ task, attempt }: AttemptKey): void {
    this.db.run('DELETE FROM edits WHERE task = ? AND attempt = ?', task, attempt);
  }

  of(key: AttemptKey): FileHistory[] {
    return this.#select(key, 0);
  }

  /** Without the files that are just as a merge has brought them in. */
  ownOf(key: AttemptKey): FileHistory[] {
    const brought = this.broughtIn(key);
    return this.of(key).filter(({ path }) => !brought.has(path));
  }

  broughtIn({ task, attempt }: AttemptKey): Set<string> {
    const sql = `SELECT path FROM edits WHERE ${OF_ATTEMPT} AND ${IS_BROUGHT_IN}`;
    return new Set(this.db.all<{ path: string }>(sql, task, attempt).map(({ path }) => path));
  }

  asProposed(key: AttemptKey): FileHistory[] {
    const superseded = this.#select(key, 1);
    return superseded.length > 0 ? superseded : this.of(key);
  }

  pathsOf({ task, attempt }: AttemptKey): string[] {
    const sql = `SELECT path FROM edits WHERE ${OF_ATTEMPT} ORDER BY seq`;
    return this.db.all<{ path: string }>(sql, task, attempt).map(({ path }) => path);
  }

  allPaths(): string[] {
    return this.db.all<{ path: string }>('SELECT DISTINCT path FROM edits').map(({ path }) => path);
  }

  /**
   * All that has landed, or had by `untilMs`, as one change a file. A hook may have had its say in a rewind, so that counts
   * as an edit like the one that it takes back. `tasks` are those whose work on the file stands.
   */
  landed(untilMs?: number, isWanted = (_path: string) => true): (FileChange & { tasks: number[] })[] {
    const sql = `SELECT edits.*, purpose, outcome FROM attempts CROSS JOIN edits USING (task, attempt)
      WHERE outcome IN ('passed', 'rewound') AND NOT isSuperseded AND NOT ${IS_BROUGHT_IN} AND endedAtMs <= ?
      ORDER BY endedAtMs, seq`;
    const rows = this.db.all<Row & Pick<Attempt, 'task' | 'purpose' | 'outcome'>>(
      sql,
      untilMs ?? Number.MAX_SAFE_INTEGER,
    );
    const byPath = new Map<string, typeof rows>();
    for (const row of rows) byPath.set(row.path, [...(byPath.get(row.path) ?? []), row]);
    const changes = [...byPath].flatMap(([path, all]) => {
      const lastRewind = all.findLastIndex(({ purpose }) => purpose === 'rewind');
      const standing = all.filter(
        ({ outcome }, index) => outcome === 'passed' || (untilMs !== undefined && index > lastRewind),
      );
      // Work that a person has taken back with git has no rewind to cancel it out.
      const [first, last] = [lastRewind < 0 ? standing[0] : all[0], standing.at(-1)];
      if (!first || !last || !isWanted(path)) return [];
      return {
        path,
        before: this.#stateOf(first.beforeBlob, first.beforeMode),
        after: this.#stateOf(last.afterBlob, last.afterMode),
        tasks: standing.flatMap(({ purpose, task }) => (purpose === 'rewind' ? [] : task)),
      };
    });
    return changeSetOf(changes);
  }

  landedPaths(): string[] {
    const sql = `SELECT DISTINCT path FROM attempts CROSS JOIN edits USING (task, attempt) WHERE outcome = 'passed'`;
    return this.db.all<{ path: string }>(sql).map(({ path }) => path);
  }

  /** Whether finished work last left at `path` what `read` finds there. Such a file is the run's own, even if it is not committed. */
  hasKept(path: string, read: () => FileState | 'other'): boolean {
    const sql = `SELECT afterBlob FROM edits CROSS JOIN attempts USING (task, attempt)
      WHERE path = ? AND outcome = 'passed' AND NOT isSuperseded ORDER BY seq DESC LIMIT 1`;
    const row = this.db.get<Pick<Row, 'afterBlob'>>(sql, path);
    const state = row ? read() : 'other';
    return state !== 'other' && digestOfState(state) === (row?.afterBlob ?? '');
  }

  #find({ task, attempt }: AttemptKey, path: string): Row | undefined {
    return this.db.get<Row>(`SELECT * FROM edits WHERE ${OF_ATTEMPT} AND path = ?`, task, attempt, path);
  }

  #stateOf(blob: string | null, mode: number | null): FileState {
    return blob === null || mode === null ? null : { bytes: this.#blobs.get(blob), mode };
  }

  #select({ task, attempt }: AttemptKey, isSuperseded: 0 | 1): FileHistory[] {
    const sql = 'SELECT * FROM edits WHERE task = ? AND attempt = ? AND isSuperseded = ? ORDER BY seq';
    return this.db.all<Row>(sql, task, attempt, isSuperseded).map(({ path, head, folder, versions, ...row }) => ({
      path,
      head,
      folder,
      before: this.#stateOf(row.beforeBlob, row.beforeMode),
      after: this.#stateOf(row.afterBlob, row.afterMode),
      versions: JSON.parse(versions),
    }));
  }
}

export const LOANS_TABLES = `CREATE TABLE loan (id INTEGER PRIMARY KEY CHECK (id = 1), json TEXT NOT NULL) STRICT;`;

/** The edits under this key are those that lie in the checkout while it is lent. */
export const ON_LOAN: AttemptKey = { task: 0, attempt: 1 };

/**
 * `stamps` has the files that git could not bring back, as they were before the command. `claims` names those that it
 * is expected to write, besides lock files and snapshots. With null, only the lent files can be its work.
 */
export type Loan = { stamps: Record<string, string>; claims: readonly string[] | null };

/** Holds a row while the checkout is lent to a command, so that a later process can put the files back. */
export class Loans extends Table {
  open(loan: Loan): void {
    this.db.run('INSERT INTO loan VALUES (1, ?)', JSON.stringify(loan));
  }

  current(): Loan | undefined {
    const row = this.db.get<{ json: string }>('SELECT json FROM loan');
    return row && JSON.parse(row.json);
  }

  close(): void {
    this.db.run('DELETE FROM loan');
  }
}
