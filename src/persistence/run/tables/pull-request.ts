import type { Comment } from '../../../core/pull-request/comments.ts';
import type { ForgeKind } from '../../../core/pull-request/origin.ts';
import { Table } from '../../database.ts';
import { Journal, journalTables } from '../../runtime/journal.ts';
import type { PullRequestEvent } from '../events.ts';

const PREFIX = 'pull_request_';

export const PULL_REQUEST_TABLES = `${journalTables(PREFIX)}
  CREATE TABLE pull_request (id INTEGER PRIMARY KEY CHECK (id = 1), json TEXT NOT NULL) STRICT;
  CREATE TABLE comments (
    id TEXT PRIMARY KEY,
    thread TEXT NOT NULL,
    request TEXT NOT NULL -- as it stood when it was first read; empty if it was not heard
  ) STRICT;
  CREATE TABLE feedback (id TEXT PRIMARY KEY, json TEXT NOT NULL, stage TEXT NOT NULL) STRICT;`;

export type PullRequestRecord = {
  forge: ForgeKind;
  branch: string;
  base: string;
  opened: { number: number; url: string; state: 'open' | 'closed' | 'merged'; author: string } | null;
  /** The local branch's tip, when all of it last was on origin. */
  pushed: string;
  /** The tips on origin, as they were last seen. */
  tips: { branch: string; base: string };
  /** Set if the branch has new commits both here and on origin. */
  isDiverged: boolean;
  /** What we last wrote. Whatever differs from that on the forge is a person's choice. */
  described: { title: string; report: string; isDraft: boolean } | null;
  /** The failed checks that fail on the base too. */
  failingOnBase: string[];
  /** Why it needs a person. */
  problem: string | null;
};

/** What one follow-up task is for. Later feedback on the same `subject` takes the place of a task that is stuck. */
export type Feedback = { id: string; subject: string; text: string } & (
  | { kind: 'comments'; last: Comment; answers: string[] }
  | { kind: 'checks'; head: string; names: string[] }
  | { kind: 'merge'; commit: string }
);

type Stage = 'read' | 'added' | 'answered';

/** They are in the run's store, so that feedback becomes a task in one transaction. */
export class PullRequestTables extends Table {
  readonly journal = new Journal<PullRequestEvent>(this.db, PREFIX);

  find(): PullRequestRecord | undefined {
    const row = this.db.get<{ json: string }>('SELECT json FROM pull_request');
    return row && JSON.parse(row.json);
  }

  get(): PullRequestRecord {
    const record = this.find();
    if (!record) throw new Error('The run has no pull request');
    return record;
  }

  note(changes: Partial<PullRequestRecord>): void {
    this.db.run('INSERT OR REPLACE INTO pull_request VALUES (1, ?)', JSON.stringify({ ...this.find(), ...changes }));
  }

  /** Whether its machine was cut off, or is at work. */
  isUnderWay(): boolean {
    const { status, tags } = (this.journal.snapshot() ?? {}) as { status?: string; tags?: string[] };
    return status === 'active' && (!tags?.includes('resting') || this.journal.inbox().length > 0);
  }

  hasRead({ id }: Comment): boolean {
    return this.db.get('SELECT 1 FROM comments WHERE id = ?', id) !== undefined;
  }

  noteRead({ id, thread }: Comment, request: string): void {
    this.db.run('INSERT OR IGNORE INTO comments VALUES (?, ?, ?)', id, thread, request);
  }

  requestsIn(thread: string): string[] {
    const sql = `SELECT request FROM comments WHERE thread = ? AND request != '' ORDER BY rowid`;
    return this.db.all<{ request: string }>(sql, thread).map(({ request }) => request);
  }

  /** Oldest first. */
  feedback(): (Feedback & { stage: Stage })[] {
    return this.db
      .all<{ json: string; stage: Stage }>('SELECT json, stage FROM feedback ORDER BY rowid')
      .map(({ json, stage }) => ({ ...JSON.parse(json), stage }));
  }

  /** Checks and conflicts that have no task yet are found afresh each time, as the branch may have moved. */
  addFeedback(found: readonly Feedback[]): void {
    this.db.run(`DELETE FROM feedback WHERE stage = 'read' AND json ->> 'kind' != 'comments'`);
    for (const one of found)
      this.db.run(`INSERT OR IGNORE INTO feedback VALUES (?, ?, 'read')`, one.id, JSON.stringify(one));
  }

  advance({ id }: Feedback, stage: Stage): void {
    this.db.run('UPDATE feedback SET stage = ? WHERE id = ?', stage, id);
  }
}
