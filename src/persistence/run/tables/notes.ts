import type { AttemptKey } from '../../../../machines/shared/keys.ts';
import { Table } from '../../database.ts';

export const NOTES_TABLES = `
  CREATE TABLE notes (
    seq INTEGER PRIMARY KEY,
    text TEXT NOT NULL,
    task INTEGER, -- NULL until an attempt has been shown it
    isPersons INTEGER NOT NULL DEFAULT 0 -- unset if an MCP client has left it
  ) STRICT;
  CREATE TABLE handovers (
    seq INTEGER PRIMARY KEY,
    task INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    text TEXT NOT NULL,
    isFiled INTEGER NOT NULL DEFAULT 0 -- set once it has been put in notes.md, where a person may change it
  ) STRICT;`;

export const HINTS_TABLES = `
  CREATE TABLE hints (seq INTEGER PRIMARY KEY, task INTEGER NOT NULL, text TEXT NOT NULL, question TEXT NOT NULL) STRICT;
  CREATE INDEX hints_by_task ON hints (task);`;

const IS_OPEN = `(task IS NULL OR task IN (SELECT key FROM tasks WHERE status NOT IN ('completed', 'provisional', 'skipped')))`;

/** What a person has said to the run while it went. Each note stays with the first task that is shown it. */
export class Notes extends Table {
  add(text: string, isPersons: boolean): void {
    this.db.run('INSERT INTO notes (text, isPersons) VALUES (?, ?)', text, Number(isPersons));
  }

  /** Those of a task's notes that a person has left. */
  personsOf(task: number): string[] {
    return this.db
      .all<{ text: string }>('SELECT text FROM notes WHERE task = ? AND isPersons ORDER BY seq', task)
      .map(({ text }) => text);
  }

  /** A task's notes, or with null those that are nobody's yet. */
  of(task: number | null): string[] {
    return this.db
      .all<{ text: string }>('SELECT text FROM notes WHERE task IS ? ORDER BY seq', task)
      .map(({ text }) => text);
  }

  /** Those that an attempt may still be shown. */
  open(): string[] {
    return this.db
      .all<{ text: string }>(`SELECT text FROM notes WHERE ${IS_OPEN} ORDER BY seq`)
      .map(({ text }) => text);
  }

  withdraw(text: string): void {
    this.db.run(`DELETE FROM notes WHERE text = ? AND ${IS_OPEN}`, text);
  }

  giveTo(task: number): void {
    this.db.run('UPDATE notes SET task = ? WHERE task IS NULL', task);
  }
}

/** `question` is what the sub-agent had asked, if the hint answers that. */
export type Hint = { text: string; question: string };

/** All the hints that a person has given each task. An MCP client's are not among them. */
export class Hints extends Table {
  add(task: number, { text, question }: Hint): void {
    this.db.run('INSERT INTO hints (task, text, question) VALUES (?, ?, ?)', task, text, question);
  }

  /** Forgets one, or all that answer no question. */
  withdraw(task: number, text?: string): void {
    this.db.run(
      `DELETE FROM hints WHERE task = ? AND iif(? IS NULL, question = '', text = ?)`,
      task,
      text ?? null,
      text ?? null,
    );
  }

  of(task: number): Hint[] {
    return this.db.all('SELECT text, question FROM hints WHERE task = ? ORDER BY seq', task);
  }
}

type Handover = { seq: number; number: number; text: string; isFiled: 0 | 1; isRewound: 0 | 1 };

/** The lines that finished tasks have left for later ones. */
export class Handovers extends Table {
  add({ task, attempt }: AttemptKey, text: string): void {
    this.db.run('INSERT INTO handovers (task, attempt, text) VALUES (?, ?, ?)', task, attempt, text);
  }

  /** Those that are not in the file yet or must leave it; or else all. */
  list(which: 'due' | 'all'): Handover[] {
    return this.db.all(`SELECT seq, number, text, isFiled, outcome = 'rewound' AS isRewound
      FROM handovers CROSS JOIN attempts USING (task, attempt) CROSS JOIN tasks ON key = task
      ${which === 'due' ? `WHERE NOT isFiled OR outcome = 'rewound'` : ''} ORDER BY seq`);
  }

  markFiled(): void {
    this.db.run('UPDATE handovers SET isFiled = 1 WHERE NOT isFiled');
  }
}
