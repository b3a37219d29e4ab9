import { parseJson } from '../../core/text/json.ts';
import { Change, Item } from '../../core/todo/contracts.ts';
import { damaged } from '../damage.ts';
import type { Database } from '../database.ts';
import { Journal, journalTables } from '../runtime/journal.ts';
import { type Format, openOwnStore } from './own-store.ts';

const KEPT_CHANGES = 1000;
const KEPT_EVENTS = 1000;

const TODO_FORMAT: Format = {
  name: 'The todo list',
  tables: `${journalTables()}
    CREATE TABLE items (
      id INTEGER PRIMARY KEY,
      content TEXT NOT NULL,
      complete INTEGER NOT NULL,
      -- What a run last said of the item, so that it says each thing once.
      stamp TEXT
    ) STRICT;
    CREATE TABLE counters (
      nextId INTEGER NOT NULL,
      size INTEGER NOT NULL,
      version INTEGER NOT NULL,
      -- The last change that is in force. Those after it have been undone.
      head INTEGER NOT NULL
    ) STRICT;
    INSERT INTO counters VALUES (1, 0, 0, 0);
    CREATE TABLE changes (seq INTEGER PRIMARY KEY, json TEXT NOT NULL) STRICT;`,
  migrations: [],
};

type Counters = { nextId: number; size: number; version: number; head: number };
type Row = { id: number; content: string; complete: number };

function itemOf({ id, content, complete }: Row): Item {
  const item = Item.safeParse({ id, content, complete: [false, true][complete] });
  if (!item.success) throw damaged(`item ${id} cannot be read`);
  return item.data;
}

/** The todo list. Nothing here but `items` and `verify` takes longer on a long list. */
export class TodoStore {
  readonly db: Database;
  readonly journal: Journal;

  constructor(path: string) {
    this.db = openOwnStore(path, TODO_FORMAT);
    this.journal = new Journal(this.db);
  }

  counters(): Counters {
    const counters = this.db.get<Counters>('SELECT * FROM counters');
    const highest = this.db.get<{ id: number | null }>('SELECT max(id) AS id FROM items')?.id ?? 0;
    if (!counters || counters.nextId <= highest || counters.size < 0)
      throw damaged('its counters do not fit its items');
    return counters;
  }

  item(id: number): Item | null {
    const row = this.db.get<Row>('SELECT * FROM items WHERE id = ?', id);
    return row ? itemOf(row) : null;
  }

  items(): Item[] {
    const items = this.db.all<Row>('SELECT * FROM items ORDER BY id').map(itemOf);
    if (items.length !== this.counters().size) throw damaged('it has another number of items than it was left with');
    return items;
  }

  verify(): void {
    const verdict = this.db.get<{ quick_check: string }>('PRAGMA quick_check(1)')?.quick_check;
    if (verdict !== 'ok') throw damaged('some of its pages cannot be read');
    this.items();
  }

  /** The change that would be undone or redone next. */
  change(direction: 'undo' | 'redo'): Change | undefined {
    const seq = this.counters().head + Number(direction === 'redo');
    const row = this.db.get<{ json: string }>('SELECT json FROM changes WHERE seq = ?', seq);
    const change = row && parseJson(row.json, Change);
    if (change && 'problem' in change) throw damaged('its history cannot be read');
    return change?.value;
  }

  /** A new change, which ends the chance to redo. */
  make(change: Change): void {
    const seq = this.counters().head + 1;
    this.db.run('DELETE FROM changes WHERE seq >= ?', seq);
    this.db.run('DELETE FROM changes WHERE seq <= ?', seq - KEPT_CHANGES);
    this.db.run('INSERT INTO changes VALUES (?, ?)', seq, JSON.stringify(change));
    this.replay(change, 'redo');
  }

  /** Brings an item from `before` to `after`, and moves through the history. The next id only ever rises. */
  replay({ id, before, after }: Change, direction: 'undo' | 'redo'): void {
    if (after)
      this.db.run(
        'INSERT INTO items VALUES (?, ?, ?, NULL) ON CONFLICT DO UPDATE SET content = excluded.content, complete = excluded.complete',
        id,
        after.content,
        Number(after.complete),
      );
    else this.db.run('DELETE FROM items WHERE id = ?', id);
    this.db.run(
      'UPDATE counters SET nextId = max(nextId, ?), size = size + ?, version = version + 1, head = head + ?',
      id + 1,
      Number(after !== null) - Number(before !== null),
      direction === 'undo' ? -1 : 1,
    );
  }

  stampOf(id: number): string | null {
    return this.db.get<{ stamp: string | null }>('SELECT stamp FROM items WHERE id = ?', id)?.stamp ?? null;
  }

  stamp(id: number, stamp: string): void {
    this.db.run('UPDATE items SET stamp = ? WHERE id = ?', stamp, id);
  }

  forgetOldEvents(): void {
    this.db.run('DELETE FROM events WHERE seq <= ?', this.journal.latest().seq - KEPT_EVENTS);
  }
}
