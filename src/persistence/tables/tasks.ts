import type { Reason } from '../../../machines/vocabulary.ts';
import type { PlanTask } from '../../plan/plan.ts';
import type { Database } from '../database.ts';
import type { Happening } from '../events.ts';
import type { Journal } from '../journal.ts';

export const TASK_STATUSES = [
  'pending',
  'in progress',
  'completed',
  'failed',
  'skipped',
  'provisional',
  'waiting',
] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

export const TASKS_TABLES = `
  CREATE TABLE tasks (
    key INTEGER PRIMARY KEY,
    number INTEGER NOT NULL,
    rank INTEGER, -- the task's place in the order of running, or NULL once it has been taken out of the plan
    id TEXT NOT NULL,
    title TEXT NOT NULL,
    status TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    spent INTEGER NOT NULL DEFAULT 0,
    reason TEXT,
    changedAt INTEGER NOT NULL DEFAULT 0, -- the newest event when its status last changed
    spec TEXT NOT NULL
  ) STRICT;
  CREATE INDEX unfinished_tasks ON tasks (rank) WHERE rank NOT NULL AND status IN ('pending', 'in progress', 'failed');
  CREATE INDEX tasks_by_number ON tasks (number) WHERE rank NOT NULL;
  CREATE INDEX tasks_by_change ON tasks (changedAt);
  CREATE TABLE statuses (key INTEGER, since INTEGER, status TEXT NOT NULL, PRIMARY KEY (key, since)) STRICT, WITHOUT ROWID;`;

export type TaskSummary = {
  key: number;
  number: number;
  id: string;
  title: string;
  status: TaskStatus;
  attempts: number;
};

/** `spent` counts the failed attempts since attempts were last granted. `reason` says why the task failed. */
export type Task = TaskSummary & { spent: number; reason: Reason | null; spec: PlanTask };

type Row = TaskSummary & { spent: number; reason: string | null; spec: string };

const SUMMARY = 'key, number, id, title, status, attempts';
const SELECT = `SELECT ${SUMMARY}, spent, reason, spec FROM tasks`;
const taskOf = (row: Row): Task => ({ ...row, reason: JSON.parse(row.reason ?? 'null'), spec: JSON.parse(row.spec) });

export class Tasks {
  readonly #db: Database;
  readonly #journal: Journal<Happening>;

  constructor(db: Database, journal: Journal<Happening>) {
    this.#db = db;
    this.#journal = journal;
  }

  get(key: number): Task {
    const row = this.#db.get<Row>(`${SELECT} WHERE key = ?`, key);
    if (!row) throw new Error(`The store has no task ${key}`);
    return taskOf(row);
  }

  all(): Task[] {
    return this.#db.all<Row>(`${SELECT} WHERE rank NOT NULL ORDER BY number`).map(taskOf);
  }

  summaries(): TaskSummary[] {
    return this.#db.all(`SELECT ${SUMMARY} FROM tasks WHERE rank NOT NULL ORDER BY number`);
  }

  /** The tasks of the plan whose status has changed since the event `seq`. */
  changedSince(seq: number): TaskSummary[] {
    return this.#db.all(`SELECT ${SUMMARY} FROM tasks WHERE changedAt > ? AND rank NOT NULL`, seq);
  }

  numbered(number: number): Task | undefined {
    const row = this.#db.get<Row>(`${SELECT} WHERE number = ? AND rank NOT NULL`, number);
    return row && taskOf(row);
  }

  size(): number {
    return (
      this.#db.get<{ size: number | null }>('SELECT max(number) AS size FROM tasks WHERE rank NOT NULL')?.size ?? 0
    );
  }

  next(): Task | undefined {
    const row = this.#db.get<Row>(
      `${SELECT} WHERE rank NOT NULL AND status IN ('pending', 'in progress', 'failed') ORDER BY rank LIMIT 1`,
    );
    return row && taskOf(row);
  }

  /** By task number: the status when the event `seq` was the newest, and the status now. */
  statusesAt(seq: number): Map<number, { key: number; was: TaskStatus; is: TaskStatus }> {
    const sql = `SELECT number, key, status AS "is",
      iif(changedAt <= ?, status, (SELECT status FROM statuses WHERE key = tasks.key AND since <= ? ORDER BY since DESC LIMIT 1)) AS was
      FROM tasks WHERE rank NOT NULL`;
    const rows = this.#db.all<{ number: number; key: number; was: TaskStatus; is: TaskStatus }>(sql, seq, seq);
    return new Map(rows.map((row) => [row.number, row]));
  }

  add(spec: PlanTask, rank: number): number {
    const status: TaskStatus = spec.done ? 'completed' : 'pending';
    const sql = 'INSERT INTO tasks (number, rank, id, title, status, spec) VALUES (?, ?, ?, ?, ?, ?)';
    const key = this.#db.run(sql, spec.number, rank, spec.id, spec.title, status, JSON.stringify(spec));
    this.#db.run('INSERT INTO statuses VALUES (?, 0, ?)', key, status);
    return key;
  }

  revise(key: number, spec: PlanTask, rank: number): void {
    const sql = 'UPDATE tasks SET number = ?, rank = ?, id = ?, title = ?, spec = ? WHERE key = ?';
    this.#db.run(sql, spec.number, rank, spec.id, spec.title, JSON.stringify(spec), key);
  }

  remove(key: number): void {
    this.#db.run('UPDATE tasks SET rank = NULL WHERE key = ?', key);
  }

  setStatus(key: number, status: TaskStatus, reason: Reason | null = null): void {
    const { number, title, attempts } = this.get(key);
    this.#journal.log({ type: 'task.status', task: number, title, status, attempts });
    const { seq } = this.#journal.latest();
    const sql = 'UPDATE tasks SET status = ?, reason = ?, changedAt = ? WHERE key = ?';
    this.#db.run(sql, status, reason && JSON.stringify(reason), seq, key);
    this.#db.run('INSERT INTO statuses VALUES (?, ?, ?)', key, seq, status);
  }

  count(key: number, { attempts = 0, spent = 0 }: { attempts?: number; spent?: number }): void {
    this.#db.run('UPDATE tasks SET attempts = attempts + ?, spent = spent + ? WHERE key = ?', attempts, spent, key);
  }

  grantAttempts(key: number): void {
    this.#db.run('UPDATE tasks SET spent = 0 WHERE key = ?', key);
  }
}
