import type { EventObject, StateValue } from 'xstate';
import type { Database } from '../database.ts';
import { UnrestorableError } from './errors.ts';

/** A second machine in the same store has its tables under a `prefix`. */
export const journalTables = (prefix = ''): string => `
  CREATE TABLE ${prefix}snapshot (id INTEGER PRIMARY KEY CHECK (id = 1), json TEXT NOT NULL) STRICT;
  CREATE TABLE ${prefix}events (seq INTEGER PRIMARY KEY, atMs INTEGER NOT NULL, type TEXT NOT NULL, json TEXT NOT NULL) STRICT;
  CREATE TABLE ${prefix}inbox (seq INTEGER PRIMARY KEY, json TEXT NOT NULL) STRICT;`;

/** A machine has taken a step. `actor` is its path in the tree, such as `parent/child`. `state` is null if its parent has stopped it. */
export type StateEvent = { type: 'state'; actor: string; state: StateValue | null };

export type Logged<Event> = (Event | StateEvent) & { seq: number; atMs: number };

/** What makes any machine durable: its latest snapshot, a log of small events, and an inbox for other processes. */
export class Journal<Event extends EventObject = EventObject> {
  readonly #db: Database;
  readonly #prefix: string;
  readonly #listeners: ((event: Logged<Event>) => void)[] = [];
  #unannounced: Logged<Event>[] = [];
  /** How many events this process has put in the inbox. */
  posted = 0;

  constructor(db: Database, prefix = '') {
    this.#db = db;
    this.#prefix = prefix;
  }

  /** Stores all that `work` writes, or none of it. Listeners hear of its events only once they are on disk. */
  commit(work: () => void): void {
    this.#unannounced = [];
    this.#db.write(work);
    for (const event of this.#unannounced.splice(0)) for (const listener of this.#listeners) listener(event);
  }

  listen(listener: (event: Logged<Event>) => void): void {
    this.#listeners.push(listener);
  }

  snapshot(): unknown {
    const row = this.#db.get<{ json: string }>(`SELECT json FROM ${this.#prefix}snapshot`);
    try {
      return row && JSON.parse(row.json);
    } catch {
      throw new UnrestorableError('its snapshot is not JSON');
    }
  }

  saveSnapshot(snapshot: unknown): void {
    this.#db.run(
      `INSERT INTO ${this.#prefix}snapshot VALUES (1, ?) ON CONFLICT DO UPDATE SET json = excluded.json`,
      JSON.stringify(snapshot),
    );
  }

  log(event: Event | StateEvent): void {
    const atMs = Date.now();
    const { type, ...rest } = event;
    const seq = this.#db.run(
      `INSERT INTO ${this.#prefix}events (atMs, type, json) VALUES (?, ?, ?)`,
      atMs,
      type,
      JSON.stringify(rest),
    );
    if (this.#listeners.length > 0) this.#unannounced.push({ seq, atMs, ...event });
  }

  eventsAfter(seq: number, limit: number): Logged<Event>[] {
    return this.#events('WHERE seq > ? LIMIT ?', seq, limit);
  }

  eventsOfType<Type extends Event['type']>(type: Type, afterSeq: number): Extract<Logged<Event>, { type: Type }>[] {
    return this.#events('WHERE seq > ? AND type = ?', afterSeq, type);
  }

  #events<Found>(clauses: string, ...parameters: (string | number)[]): Found[] {
    return this.#db
      .all<{ json: string }>(`SELECT * FROM ${this.#prefix}events ${clauses}`, ...parameters)
      .map(({ json, ...columns }) => ({ ...columns, ...JSON.parse(json) }));
  }

  latest(): { seq: number; atMs: number; type: string } {
    return (
      this.#db.get(`SELECT seq, atMs, type FROM ${this.#prefix}events ORDER BY seq DESC LIMIT 1`) ?? {
        seq: 0,
        atMs: 0,
        type: '',
      }
    );
  }

  /** When a machine last entered one of these states. */
  enteredAtMs(states: readonly string[]): number {
    const sql = `SELECT atMs FROM ${this.#prefix}events WHERE type = 'state' AND json ->> 'state' IN (SELECT value FROM json_each(?))
      ORDER BY seq DESC LIMIT 1`;
    return this.#db.get<{ atMs: number }>(sql, JSON.stringify(states))?.atMs ?? 0;
  }

  post<Posted extends EventObject>(event: Posted): void {
    this.posted++;
    this.#db.run(`INSERT INTO ${this.#prefix}inbox (json) VALUES (?)`, JSON.stringify(event));
  }

  inbox(): { seq: number; event: EventObject }[] {
    const rows = this.#db.all<{ seq: number; json: string }>(`SELECT * FROM ${this.#prefix}inbox ORDER BY seq`);
    return rows.map(({ seq, json }) => ({ seq, event: JSON.parse(json) }));
  }

  consume(seq: number): void {
    this.#db.run(`DELETE FROM ${this.#prefix}inbox WHERE seq = ?`, seq);
  }
}
