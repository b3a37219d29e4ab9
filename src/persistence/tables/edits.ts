import type { AttemptKey } from '../../../machines/vocabulary.ts';
import type { Edit } from '../../patch/change-set.ts';
import type { FileState } from '../../patch/operations.ts';
import type { Database } from '../database.ts';

export const EDITS_TABLES = `
  CREATE TABLE edits (
    seq INTEGER PRIMARY KEY,
    task INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    path TEXT NOT NULL,
    head TEXT,
    folder TEXT NOT NULL,
    isSuperseded INTEGER NOT NULL, -- set for an edit made in a worktree, once it has been carried over to the project
    beforeMode INTEGER,
    afterMode INTEGER,
    beforeBytes BLOB,
    afterBytes BLOB
  ) STRICT;
  CREATE INDEX edits_by_attempt ON edits (task, attempt);
  CREATE INDEX edits_by_path ON edits (path);
  CREATE TABLE byproducts (path TEXT PRIMARY KEY) STRICT;`;

type Row = Pick<Edit, 'path' | 'head' | 'folder'> &
  Record<'beforeMode' | 'afterMode', number | null> &
  Record<'beforeBytes' | 'afterBytes', Buffer | null>;

const stateOf = (bytes: Buffer | null, mode: number | null): FileState =>
  mode === null ? null : { bytes: bytes ?? Buffer.alloc(0), mode };

const editOf = ({ path, head, folder, ...row }: Row): Edit => ({
  path,
  head,
  folder,
  before: stateOf(row.beforeBytes, row.beforeMode),
  after: stateOf(row.afterBytes, row.afterMode),
});

/** Each file's bytes before and after each patch. They are stored before the file is written. */
export class Edits {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  add({ task, attempt }: AttemptKey, { path, head, folder, before, after }: Edit): void {
    const states = [before?.mode, after?.mode, before?.bytes, after?.bytes].map((value) => value ?? null);
    this.#db.run(
      'INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?)',
      task,
      attempt,
      path,
      head,
      folder,
      ...states,
    );
  }

  /** Notes a state that a file has passed through since `edit`, and that it may therefore be brought back from. */
  addPassingVersion(key: AttemptKey, edit: Edit, version: FileState): void {
    this.add(key, { ...edit, before: edit.after, after: version });
    this.add(key, { ...edit, before: version });
  }

  supersede(key: AttemptKey, edits: readonly Edit[]): void {
    // Only the edits as they were first made are kept.
    const sql = this.#select(key, 1).length > 0 ? 'DELETE FROM edits' : 'UPDATE edits SET isSuperseded = 1';
    this.#db.run(`${sql} WHERE task = ? AND attempt = ? AND NOT isSuperseded`, key.task, key.attempt);
    for (const edit of edits) this.add(key, edit);
  }

  of(key: AttemptKey): Edit[] {
    return this.#select(key, 0);
  }

  /** The edits as they were made in the attempt's worktree. */
  madeApart(key: AttemptKey): Edit[] {
    const superseded = this.#select(key, 1);
    return superseded.length > 0 ? superseded : this.of(key);
  }

  #select({ task, attempt }: AttemptKey, isSuperseded: 0 | 1): Edit[] {
    const sql = 'SELECT * FROM edits WHERE task = ? AND attempt = ? AND isSuperseded = ? ORDER BY seq';
    return this.#db.all<Row>(sql, task, attempt, isSuperseded).map(editOf);
  }

  pathsOf({ task, attempt }: AttemptKey): string[] {
    const sql = 'SELECT DISTINCT path FROM edits WHERE task = ? AND attempt = ? AND NOT isSuperseded';
    return this.#db.all<{ path: string }>(sql, task, attempt).map(({ path }) => path);
  }

  /** A byproduct is a file that was written while a test command ran. */
  addByproduct(path: string): void {
    this.#db.run('INSERT OR IGNORE INTO byproducts VALUES (?)', path);
  }

  isByproduct(path: string): boolean {
    return this.#db.get('SELECT 1 FROM byproducts WHERE path = ?', path) !== undefined;
  }

  allPaths(): string[] {
    return this.#db.all<{ path: string }>('SELECT DISTINCT path FROM edits').map(({ path }) => path);
  }

  hasEdited(path: string): boolean {
    return this.#db.get('SELECT 1 FROM edits WHERE path = ?', path) !== undefined;
  }

  /** Whether `state` is what finished work last left at `path`. Such a file is the run's own, even if it is not committed. */
  hasKept(path: string, state: FileState): boolean {
    const sql = `SELECT edits.* FROM edits CROSS JOIN attempts USING (task, attempt)
      WHERE path = ? AND outcome = 'passed' AND NOT isSuperseded ORDER BY seq DESC LIMIT 1`;
    const row = this.#db.get<Row>(sql, path);
    const kept = row && editOf(row).after;
    return kept && state ? kept.bytes.equals(state.bytes) : kept === state;
  }
}
