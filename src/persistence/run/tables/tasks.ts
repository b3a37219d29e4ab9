import type { Evidence, Reason } from '../../../../machines/shared/vocabulary.ts';
import { type PlanTask, unplanned } from '../../../core/plan/plan.ts';
import type { Database } from '../../database.ts';
import { Table } from '../../database.ts';
import type { Journal } from '../../runtime/journal.ts';
import type { LogEvent } from '../events.ts';
import type { TaskStatus } from '../progress.ts';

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
    note TEXT,
    hint TEXT,
    isRepair INTEGER NOT NULL,
    needsPerson INTEGER NOT NULL DEFAULT 0, -- set while it is provisional until a person accepts it
    isChosen INTEGER NOT NULL DEFAULT 1,
    changedAt INTEGER NOT NULL DEFAULT 0, -- the newest event when its status last changed
    spec TEXT NOT NULL,
    evidence TEXT,
    addedAt INTEGER NOT NULL DEFAULT 0 -- the newest event when it joined the run
  ) STRICT;
  CREATE INDEX unfinished_tasks ON tasks (rank) WHERE rank NOT NULL AND isChosen AND status IN ('pending', 'in progress', 'failed');
  CREATE INDEX unconfirmed_tasks ON tasks (number) WHERE status = 'provisional' AND NOT needsPerson;
  CREATE TABLE dependencies (task INTEGER, needs INTEGER, PRIMARY KEY (task, needs)) STRICT, WITHOUT ROWID;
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
  /** Why it waits, or how it was completed if not by a gate. */
  note: string | null;
  evidence: Evidence | null;
};

/**
 * `spent` counts the failed attempts since attempts were last granted. `reason` says why the task failed. `hint` is
 * what a person last said when they had it tried again.
 */
export type Task = TaskSummary & { spent: number; reason: Reason | null; hint: string | null; spec: PlanTask };

type Row = TaskSummary & { spent: number; reason: string | null; hint: string | null; spec: string };

const SUMMARY = 'key, number, id, title, status, attempts, note, evidence';
const SELECT = `SELECT ${SUMMARY}, spent, reason, hint, spec FROM tasks`;
const taskOf = (row: Row): Task => ({ ...row, reason: JSON.parse(row.reason ?? 'null'), spec: JSON.parse(row.spec) });

export class Tasks extends Table {
  readonly #journal: Journal<LogEvent>;

  constructor(db: Database, journal: Journal<LogEvent>) {
    super(db);
    this.#journal = journal;
  }

  get(key: number): Task {
    const row = this.db.get<Row>(`${SELECT} WHERE key = ?`, key);
    if (!row) throw new Error(`The store has no task ${key}`);
    return taskOf(row);
  }

  /** The tasks that come from the plan. */
  all(): Task[] {
    return this.db.all<Row>(`${SELECT} WHERE rank NOT NULL AND NOT isRepair ORDER BY number`).map(taskOf);
  }

  /** The closing task, which stands after the plan's once the run has needed it. */
  repair(): Task | undefined {
    const row = this.db.get<Row>(`${SELECT} WHERE rank NOT NULL AND isRepair`);
    return row && taskOf(row);
  }

  /** The keys of the provisional tasks that wait for a person to accept their changes to the tests. */
  suspect(): number[] {
    return this.db
      .all<{ key: number }>('SELECT key FROM tasks WHERE needsPerson AND rank NOT NULL')
      .map(({ key }) => key);
  }

  /** The keys of the provisional tasks that only wait for a green suite. */
  unconfirmed(): number[] {
    const sql = `SELECT key FROM tasks WHERE status = 'provisional' AND NOT needsPerson AND rank NOT NULL ORDER BY number`;
    return this.db.all<{ key: number }>(sql).map(({ key }) => key);
  }

  summaries(): TaskSummary[] {
    return this.db.all(`SELECT ${SUMMARY} FROM tasks WHERE rank NOT NULL ORDER BY number`);
  }

  /** The tasks that the run had when the event `seq` was the newest. Of what has changed since, only the status is known. */
  summariesAt(seq: number): TaskSummary[] {
    const sql = `SELECT key, number, id, title, attempts, iif(changedAt <= seq, note, NULL) AS note,
      iif(changedAt <= seq, evidence, NULL) AS evidence,
      iif(changedAt <= seq, status, (SELECT status FROM statuses WHERE key = tasks.key AND since <= seq ORDER BY since DESC LIMIT 1)) AS status
      FROM tasks, (SELECT ? AS seq) WHERE rank NOT NULL AND addedAt < seq ORDER BY number`;
    return this.db.all(sql, seq);
  }

  /** The events between which a task was last in progress, up to the event `seq`. `until` is null if it still was. */
  lastInProgress(key: number, seq: number): { since: number; until: number | null } | undefined {
    const sql = `SELECT since, (SELECT min(since) FROM statuses WHERE key = period.key AND since > period.since AND since <= ?) AS until
      FROM statuses AS period WHERE key = ? AND since <= ? AND status = 'in progress' ORDER BY since DESC LIMIT 1`;
    return this.db.get(sql, seq, key, seq);
  }

  /** The tasks of the plan whose status has changed since the event `seq`. */
  changedSince(seq: number): TaskSummary[] {
    return this.db.all(`SELECT ${SUMMARY} FROM tasks WHERE changedAt > ? AND rank NOT NULL`, seq);
  }

  numbered(number: number): Task | undefined {
    const row = this.db.get<Row>(`${SELECT} WHERE number = ? AND rank NOT NULL`, number);
    return row && taskOf(row);
  }

  /** The key that the next task to be added will get. */
  nextKey(): number {
    return this.db.get<{ key: number }>('SELECT coalesce(max(key), 0) + 1 AS key FROM tasks')?.key ?? 1;
  }

  size(): number {
    return this.db.get<{ size: number | null }>('SELECT max(number) AS size FROM tasks WHERE rank NOT NULL')?.size ?? 0;
  }

  /** The first unfinished task in order whose written dependencies are met. */
  next(): Task | undefined {
    const row =
      this.db.get<Row>(`${SELECT} WHERE rank NOT NULL AND isChosen AND status IN ('pending', 'in progress', 'failed')
      AND NOT isRepair AND NOT EXISTS (SELECT 1 FROM dependencies JOIN tasks AS needed ON needed.key = needs
        WHERE task = tasks.key AND needed.status NOT IN ('completed', 'skipped', 'provisional'))
      ORDER BY rank LIMIT 1`);
    return row && taskOf(row);
  }

  /** Where each task of the plan stands, by its number. */
  availabilities(): Map<number, { key: number; status: TaskStatus; isChosen: number }> {
    const sql = 'SELECT number, key, status, isChosen FROM tasks WHERE rank NOT NULL AND NOT isRepair ORDER BY rank';
    const rows = this.db.all<{ number: number; key: number; status: TaskStatus; isChosen: number }>(sql);
    return new Map(rows.map((row) => [row.number, row]));
  }

  /** The keys of the tasks after `key` that the run has done anything about. One that a person skipped is not among them. */
  workedOnAfter(key: number): number[] {
    const sql = `SELECT key FROM tasks WHERE rank > (SELECT rank FROM tasks WHERE key = ?) AND changedAt > 0
      AND (status NOT IN ('pending', 'skipped') OR key IN (SELECT task FROM attempts WHERE outcome = 'rewound')) ORDER BY rank`;
    return this.db.all<{ key: number }>(sql, key).map((row) => row.key);
  }

  /** Limits the run to the tasks with these numbers, or lifts the limit. */
  choose(numbers: ReadonlySet<number> | undefined): void {
    if (!numbers) this.db.run('UPDATE tasks SET isChosen = 1 WHERE NOT isChosen');
    else
      this.db.run(
        'UPDATE tasks SET isChosen = number IN (SELECT value FROM json_each(?))',
        JSON.stringify([...numbers]),
      );
  }

  isSelective(): boolean {
    return this.db.get('SELECT 1 FROM tasks WHERE NOT isChosen') !== undefined;
  }

  leaveOutFrom(key: number): void {
    this.db.run('UPDATE tasks SET isChosen = 0 WHERE key >= ?', key);
  }

  /** Notes what depends on what. It is called once the plan's tasks have their numbers. */
  link(): void {
    this.db.exec(`DELETE FROM dependencies;
      INSERT OR IGNORE INTO dependencies SELECT task.key, needed.key
      FROM tasks AS task CROSS JOIN json_each(task.spec, '$.dependsOn') AS number
      CROSS JOIN tasks AS needed ON needed.number = number.value AND needed.rank NOT NULL WHERE task.rank NOT NULL`);
  }

  /** By task number: the status when the event `seq` was the newest, and the status now. */
  statusesAt(seq: number): Map<number, { key: number; was: TaskStatus; is: TaskStatus }> {
    const sql = `SELECT number, key, status AS "is",
      iif(changedAt <= ?, status, (SELECT status FROM statuses WHERE key = tasks.key AND since <= ? ORDER BY since DESC LIMIT 1)) AS was
      FROM tasks WHERE rank NOT NULL`;
    const rows = this.db.all<{ number: number; key: number; was: TaskStatus; is: TaskStatus }>(sql, seq, seq);
    return new Map(rows.map((row) => [row.number, row]));
  }

  add(spec: PlanTask, rank: number): number {
    const status: TaskStatus = spec.done ? 'completed' : spec.isDropped ? 'skipped' : 'pending';
    const sql =
      'INSERT INTO tasks (number, rank, id, title, status, isRepair, spec, addedAt) VALUES (?, ?, ?, ?, ?, ?, ?, ?)';
    const key = this.db.run(
      sql,
      spec.number,
      rank,
      spec.id,
      spec.title,
      status,
      Number(spec.kind === 'repair'),
      JSON.stringify(spec),
      this.#journal.latest().seq,
    );
    this.db.run('INSERT INTO statuses VALUES (?, 0, ?)', key, status);
    return key;
  }

  /** A row for work that has attempts as a task does, but no place in the plan. Its number is 0. */
  addUnlisted(key: number, title: string): void {
    const spec = unplanned({ number: 0, id: '', title, body: '', kind: 'manual' });
    const sql = `INSERT OR IGNORE INTO tasks (key, number, id, title, status, isRepair, spec) VALUES (?, 0, '', ?, 'skipped', 0, ?)`;
    this.db.run(sql, key, title, JSON.stringify(spec));
  }

  revise(key: number, spec: PlanTask, rank: number): void {
    const sql = 'UPDATE tasks SET number = ?, rank = ?, id = ?, title = ?, spec = ? WHERE key = ?';
    this.db.run(sql, spec.number, rank, spec.id, spec.title, JSON.stringify(spec), key);
  }

  remove(key: number): void {
    this.db.run('UPDATE tasks SET rank = NULL WHERE key = ?', key);
  }

  setStatus(
    key: number,
    status: TaskStatus,
    {
      reason,
      note,
      needsPerson = false,
      evidence,
      attempt,
    }: { reason?: Reason; note?: string; needsPerson?: boolean; evidence?: Evidence | null; attempt?: number } = {},
  ): void {
    const { number, title, attempts, ...before } = this.get(key);
    // A provisional task keeps its evidence when it is confirmed or accepted.
    const kept = evidence ?? (status === 'completed' && before.status === 'provisional' ? before.evidence : null);
    this.db.run('UPDATE tasks SET evidence = ? WHERE key = ?', kept, key);
    this.#journal.log({ type: 'task.status', task: number, title, status, attempts, attempt, note: note ?? null });
    const { seq } = this.#journal.latest();
    const sql = 'UPDATE tasks SET status = ?, reason = ?, note = ?, needsPerson = ?, changedAt = ? WHERE key = ?';
    this.db.run(sql, status, reason ? JSON.stringify(reason) : null, note ?? null, Number(needsPerson), seq, key);
    this.db.run('INSERT INTO statuses VALUES (?, ?, ?)', key, seq, status);
  }

  count(key: number, { attempts = 0, spent = 0 }: { attempts?: number; spent?: number }): void {
    this.db.run('UPDATE tasks SET attempts = attempts + ?, spent = spent + ? WHERE key = ?', attempts, spent, key);
  }

  /** By key: the hints of the tasks that are still to be done. */
  openHints(): Map<number, string> {
    const sql = `SELECT key, hint FROM tasks WHERE hint NOT NULL AND status NOT IN ('completed', 'provisional')`;
    return new Map(this.db.all<{ key: number; hint: string }>(sql).map(({ key, hint }) => [key, hint]));
  }

  /** The task keeps its hint if none is given, and loses it if that is empty. */
  grantAttempts(key: number, hint?: string): void {
    this.db.run(`UPDATE tasks SET spent = 0, hint = nullif(coalesce(?, hint), '') WHERE key = ?`, hint ?? null, key);
  }
}
