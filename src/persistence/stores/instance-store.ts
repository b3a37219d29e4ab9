// One file of many instances of users' machines.
import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Database } from '../database.ts';
import { isLocked, takeLock } from '../lock.ts';
import { DurableError } from '../runtime/errors.ts';
import { type Format, openOwnStore } from './own-store.ts';

const MAX_WAITING_EVENTS = 10_000;

const SET_ASIDE = `
  CREATE TABLE setAside (
    seq INTEGER PRIMARY KEY,
    instance TEXT NOT NULL,
    sentAtMs INTEGER NOT NULL,
    json TEXT NOT NULL,
    reason TEXT NOT NULL
  ) STRICT;
  CREATE INDEX setAside_by_instance ON setAside (instance);`;

const FORMAT: Format = {
  name: 'The file',
  applicationId: 0x6166_6c77,
  migrations: [(db) => db.exec(`ALTER TABLE inbox ADD COLUMN tries INTEGER NOT NULL DEFAULT 0; ${SET_ASIDE}`)],
  tables: `
    CREATE TABLE instances (
      id TEXT PRIMARY KEY,
      nonce TEXT NOT NULL, -- tells it from any other instance that has or had its id
      holder TEXT,
      shape TEXT,
      status TEXT, -- NULL, like its shape and snapshot, until its first step is stored
      snapshot TEXT
    ) STRICT;
    CREATE TABLE shapes (digest TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT;
    CREATE TABLE inbox (
      seq INTEGER PRIMARY KEY,
      instance TEXT NOT NULL,
      atMs INTEGER NOT NULL,
      json TEXT NOT NULL,
      tries INTEGER NOT NULL DEFAULT 0 -- how often its step was begun
    ) STRICT;
    CREATE INDEX inbox_by_instance ON inbox (instance);
    ${SET_ASIDE}`,
};

/** `shape` is the JSON of the machine's shape when the snapshot was stored. */
export type Claim = { nonce: string; status: string | null; snapshot: string | null; shape: string | null };

export type Posted = { seq: number; atMs: number; json: string; tries: number };

type SetAside = { json: string; sentAtMs: number; reason: string };

/** `consumed` is the event of the inbox that the step has taken. `shape` is given with a process's first step. */
type Step = { status: string; snapshot: string; consumed?: number; shape?: { digest: string; json: string } };

type InstanceRow = Record<'id' | 'machine' | 'status' | 'value', string> & {
  version: string | null;
  dueAtMs: number | null;
  isHeld: boolean;
  setAside: SetAside[];
};

export const noInstance = (id: string): DurableError =>
  new DurableError('NO_INSTANCE', `There is no instance "${id}".`);

/**
 * An instance's row names its holder, and each holder keeps a lock on a file of that name, which the system frees when
 * it dies. So there is no lease to wait for after a crash, and none that could run out under a slow process.
 */
export class InstanceStore {
  readonly db: Database;
  readonly #locks: string;
  readonly #self = randomUUID();
  #unlock: (() => void) | undefined;
  #dataVersion: number | undefined;

  constructor(path: string) {
    this.db = openOwnStore(path, FORMAT);
    // A step writes one page. A short log is soon written over, and that is synced faster than a log that grows.
    this.db.exec('PRAGMA wal_autocheckpoint = 200');
    this.#locks = `${path}-locks`;
  }

  /** Makes this process the holder of an instance, unless that has ended. A new one gets its row. */
  claim(id: string): Claim {
    let claim: Claim | undefined;
    this.db.write(() => {
      const sql =
        'SELECT nonce, holder, status, snapshot, json AS shape FROM instances LEFT JOIN shapes ON digest = shape WHERE id = ?';
      const row = this.db.get<Claim & { holder: string | null }>(sql, id);
      this.#assertFree(id, row?.holder);
      claim = row ?? { nonce: randomUUID(), status: null, snapshot: null, shape: null };
      if (claim.status !== null && claim.status !== 'active') return;
      this.#unlock ??= this.#lock();
      const hold =
        'INSERT INTO instances (id, nonce, holder) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET holder = excluded.holder';
      this.db.run(hold, id, claim.nonce, this.#self);
    });
    if (!claim) throw noInstance(id);
    return claim;
  }

  save(id: string, { status, snapshot, consumed, shape }: Step): void {
    const { db } = this;
    db.write(() => {
      const sql = 'UPDATE instances SET status = ?, snapshot = ? WHERE id = ? AND holder = ?';
      if (db.change(sql, status, snapshot, id, this.#self) === 0) throw this.#takenOver(id);
      if (consumed !== undefined) db.run('DELETE FROM inbox WHERE seq = ?', consumed);
      if (shape) {
        db.run('INSERT OR IGNORE INTO shapes VALUES (?, ?)', shape.digest, shape.json);
        db.run('UPDATE instances SET shape = ? WHERE id = ?', shape.digest, id);
      }
      if (status === 'active') return;
      db.run('UPDATE instances SET holder = NULL WHERE id = ?', id);
      db.run('DELETE FROM inbox WHERE instance = ?', id);
    });
  }

  release(id: string): void {
    this.db.write(() => {
      this.db.run('DELETE FROM instances WHERE id = ? AND holder = ? AND status IS NULL', id, this.#self);
      this.db.run('UPDATE instances SET holder = NULL WHERE id = ? AND holder = ?', id, this.#self);
    });
  }

  post(id: string, json: string): void {
    const { db } = this;
    db.write(() => {
      const sql =
        'SELECT status, (SELECT count(*) FROM inbox WHERE instance = id) AS waiting FROM instances WHERE id = ?';
      const { status, waiting = 0 } = db.get<{ status: string | null; waiting: number }>(sql, id) ?? {};
      if (!status) throw noInstance(id);
      if (status !== 'active') throw new DurableError('NOT_RUNNING', `The instance "${id}" has ended.`);
      if (waiting >= MAX_WAITING_EVENTS)
        throw new DurableError('BAD_USAGE', `${waiting} events are waiting for "${id}", which is the limit.`);
      db.run('INSERT INTO inbox (instance, atMs, json) VALUES (?, ?, ?)', id, Date.now(), json);
    });
  }

  firstPosted(id: string): Posted | undefined {
    return this.db.get('SELECT seq, atMs, json, tries FROM inbox WHERE instance = ? ORDER BY seq LIMIT 1', id);
  }

  /** The count has to outlast this process, but not a power cut, so it is not synced. */
  countTry(seq: number): void {
    this.db.exec('PRAGMA synchronous = NORMAL');
    try {
      this.db.run('UPDATE inbox SET tries = tries + 1 WHERE seq = ?', seq);
    } finally {
      this.db.exec('PRAGMA synchronous = FULL');
    }
  }

  /** Moves an event out of the way of those behind it, and keeps it for as long as its instance. */
  setAside(id: string, { seq, atMs, json }: Posted, reason: string): void {
    this.db.write(() => {
      // Only the holder may judge an event.
      this.snapshotOf(id);
      this.db.run('INSERT INTO setAside VALUES (NULL, ?, ?, ?, ?)', id, atMs, json, reason);
      this.db.run('DELETE FROM inbox WHERE seq = ?', seq);
    });
  }

  /** Of an instance that this process holds. */
  snapshotOf(id: string): string {
    const sql = 'SELECT snapshot FROM instances WHERE id = ? AND holder = ?';
    const row = this.db.get<{ snapshot: string }>(sql, id, this.#self);
    if (!row) throw this.#takenOver(id);
    return row.snapshot;
  }

  /** The instances that events are waiting for, if another process has written since this was last asked. */
  newlyPostedTo(): string[] {
    const before = this.#dataVersion;
    this.#dataVersion = this.db.get<{ data_version: number }>('PRAGMA data_version')?.data_version;
    const rows =
      before === this.#dataVersion ? [] : this.db.all<{ instance: string }>('SELECT DISTINCT instance FROM inbox');
    return rows.map(({ instance }) => instance);
  }

  list(): InstanceRow[] {
    const sql = `SELECT id, json ->> 'machine' AS machine, json ->> 'version' AS version, status, snapshot -> 'value' AS value,
      snapshot ->> '$.timers[0].dueAtMs' AS dueAtMs, holder FROM instances JOIN shapes ON digest = shape ORDER BY id`;
    const rows = this.db.all<Omit<InstanceRow, 'isHeld' | 'setAside'> & { holder: string | null }>(sql);
    const alive = new Set([...new Set(rows.map(({ holder }) => holder))].filter((holder) => this.#isAlive(holder)));
    const setAside = (id: string): SetAside[] =>
      this.db.all('SELECT json, sentAtMs, reason FROM setAside WHERE instance = ? ORDER BY seq', id);
    return rows.map(({ holder, ...row }) => ({ ...row, isHeld: alive.has(holder), setAside: setAside(row.id) }));
  }

  delete(id: string): void {
    this.db.write(() => {
      const row = this.db.get<{ holder: string | null }>('DELETE FROM instances WHERE id = ? RETURNING holder', id);
      if (!row) throw noInstance(id);
      this.#assertFree(id, row.holder);
      this.db.run('DELETE FROM inbox WHERE instance = ?', id);
      this.db.run('DELETE FROM setAside WHERE instance = ?', id);
    });
  }

  close(): void {
    this.db.close();
    if (!this.#unlock) return;
    this.#unlock();
    rmSync(join(this.#locks, this.#self), { force: true });
  }

  #isAlive(holder: string | null | undefined): boolean {
    return holder === this.#self || (!!holder && isLocked(join(this.#locks, holder)));
  }

  #takenOver(id: string): DurableError {
    return new DurableError(
      'INSTANCE_HELD',
      `Another process has taken over "${id}", as the lock in ${this.#locks} was removed.`,
    );
  }

  #assertFree(id: string, holder: string | null | undefined): void {
    if (!this.#isAlive(holder)) return;
    const who = holder === this.#self ? 'this process already' : 'another process';
    throw new DurableError(
      'INSTANCE_HELD',
      `The instance "${id}" is held by ${who}. sendEvent() reaches it from anywhere.`,
    );
  }

  /** It is called in a transaction, so that no file is cleared away between being made and being locked. */
  #lock(): (() => void) | undefined {
    mkdirSync(this.#locks, { recursive: true });
    for (const name of readdirSync(this.#locks))
      if (!this.#isAlive(name)) rmSync(join(this.#locks, name), { force: true });
    return takeLock(join(this.#locks, this.#self));
  }
}
