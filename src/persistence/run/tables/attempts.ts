import type { AttemptKey } from '../../../../machines/shared/keys.ts';
import type { Evidence, Failure } from '../../../../machines/shared/vocabulary.ts';
import { Table } from '../../database.ts';
import { type Period, type Timed, timeWithin } from '../periods.ts';

export const ATTEMPTS_TABLES = `
  CREATE TABLE attempts (
    task INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    purpose TEXT NOT NULL,
    startedAtMs INTEGER NOT NULL,
    endedAtMs INTEGER,
    outcome TEXT,
    summary TEXT NOT NULL DEFAULT '',
    analysis TEXT NOT NULL DEFAULT '',
    failedTests TEXT NOT NULL DEFAULT '',
    flaky TEXT NOT NULL DEFAULT '',
    suspicion TEXT NOT NULL DEFAULT '',
    suspectDiff TEXT NOT NULL DEFAULT '',
    report TEXT NOT NULL DEFAULT '',
    failure TEXT,
    cause TEXT NOT NULL DEFAULT '',
    hint TEXT,
    review TEXT NOT NULL DEFAULT '',
    verdict TEXT,
    isDelegated INTEGER NOT NULL DEFAULT 0,
    model TEXT NOT NULL DEFAULT '',
    context TEXT NOT NULL DEFAULT '',
    testedHead TEXT,
    message TEXT,
    commitId TEXT,
    inputTokens INTEGER NOT NULL DEFAULT 0,
    outputTokens INTEGER NOT NULL DEFAULT 0,
    costUsd REAL DEFAULT 0, -- NULL once a reply had no known price
    knownUsd REAL NOT NULL DEFAULT 0,
    testedWork TEXT NOT NULL DEFAULT '',
    rewording TEXT NOT NULL DEFAULT '',
    evidence TEXT,
    provingTests TEXT NOT NULL DEFAULT '',
    testedChange TEXT NOT NULL DEFAULT '',
    awaitsSuite INTEGER NOT NULL DEFAULT 0,
    reviewName TEXT NOT NULL DEFAULT '',
    cacheReadTokens INTEGER NOT NULL DEFAULT 0,
    unreportedReplies INTEGER NOT NULL DEFAULT 0,
    session TEXT,
    size TEXT NOT NULL DEFAULT '',
    remarks TEXT NOT NULL DEFAULT '',
    suspectPaths TEXT NOT NULL DEFAULT '',
    accepts INTEGER,
    isAlone INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (task, attempt)
  ) STRICT;
  CREATE INDEX open_attempts ON attempts (task) WHERE outcome IS NULL;
  CREATE INDEX passed_attempts ON attempts (endedAtMs) WHERE outcome = 'passed';
  CREATE INDEX attempts_awaiting_suite ON attempts (endedAtMs) WHERE awaitsSuite;`;

/** An attempt is `abandoned` if it ended for a reason of a person's making. It then counts for nothing. */
export type Outcome = 'passed' | 'failed' | 'abandoned' | 'rewound';

/** The changes that a person's `accept` or `rewind` makes are kept as an attempt's are, and so is a closing review. */
export type Purpose = 'task' | 'accept' | 'rewind' | 'review';

/** `inputTokens` includes those read from or written to the provider's cache. An unknown cost is null, never 0. */
export type Usage = { inputTokens: number; outputTokens: number; costUsd: number | null };

/** What one reply has used. If it `isUnreported`, its counts are 0 for want of any. */
export type Charge = Usage & { cacheReadTokens?: number; isUnreported?: boolean };

type Metering = { cacheReadTokens: number; unreportedReplies: number };

export const totalOf = (parts: readonly Usage[]): Usage => ({
  inputTokens: parts.reduce((sum, { inputTokens }) => sum + inputTokens, 0),
  outputTokens: parts.reduce((sum, { outputTokens }) => sum + outputTokens, 0),
  costUsd: parts.some(({ costUsd }) => costUsd === null)
    ? null
    : parts.reduce((sum, { costUsd }) => sum + (costUsd ?? 0), 0),
});

export type ReviewVerdict = 'no findings' | 'findings' | 'no verdict';

type Notes = {
  endedAtMs: number | null;
  outcome: Outcome | null;
  /** How it ended, in one line. This is for people: code reads `outcome`, `failure` and `cause`. */
  summary: string;
  /** Why it failed, what it asked, or how it was taken back after it had landed. */
  cause: string;
  /** What a person should know of a change that has landed, a sentence a line. */
  remarks: string;
  /** The engine's account of a failure, for the next attempt. */
  analysis: string;
  /** The tests that the gate held against it, with their messages. */
  failedTests: string;
  /** What failed and then passed at its gate. */
  flaky: string;
  /** How it has weakened the tests, if it has, and its changes to existing tests, with their paths a line each. */
  suspicion: string;
  suspectDiff: string;
  suspectPaths: string;
  /** How well its tests show that it was done, and the names of those that fail without its change, a line each. */
  evidence: Evidence | null;
  provingTests: string;
  /** A digest of all that the gate last passed on. */
  testedChange: string;
  /** 1 from when it has passed a quick gate until the whole suite has run. */
  awaitsSuite: 0 | 1;
  /** Which closing review it is, if it is one. */
  reviewName: string;
  /** The sub-agent's last words. */
  report: string;
  failure: Failure['kind'] | null;
  /** The task's hint when it began. */
  hint: string | null;
  /** The reviewer's last words, and what they came to. */
  review: string;
  verdict: ReviewVerdict | null;
  /** 1 for an outside agent's attempt. */
  isDelegated: 0 | 1;
  /** The outside agent's session, if it was cut short and can be resumed. */
  session: string | null;
  model: string;
  /** The files that its sub-agent was shown, and why. */
  context: string;
  /** The commit that was checked out when the gate began, and a digest of the user's uncommitted work then. */
  testedHead: string | null;
  testedWork: string;
  /** The commit message that its sub-agent wrote after a hook had refused the first. */
  rewording: string;
  /** The commit message, as the hooks left it. */
  message: string | null;
  commitId: string | null;
  /** How much it changed, once it has landed, as in "2 files, +10 −3". */
  size: string;
  /** For an accept, the attempt whose change it commits. */
  accepts: number | null;
  /** 1 for a rewind that leaves the later tasks as they are. */
  isAlone: 0 | 1;
};

/** `number` counts only those of its task with the same purpose. People and models know an attempt by that, and not by its key. */
export type Numbered = AttemptKey & { purpose: Purpose; number: number };

const NUMBER = `attempt - (SELECT count(*) FROM attempts AS other
  WHERE other.task = attempts.task AND other.attempt < attempts.attempt AND other.purpose != attempts.purpose) AS number`;

export type Attempt = Numbered & Usage & Metering & Notes & { startedAtMs: number };

/** What an attempt asked instead of finishing, if anything. */
export const questionOf = (attempt: Attempt | undefined): string => (attempt?.failure === 'asked' ? attempt.cause : '');

/** How an attempt ended, and what has become of it since. */
export const endingOf = ({ outcome, summary, cause }: Pick<Attempt, 'outcome' | 'summary' | 'cause'>): string =>
  outcome === 'rewound' ? `${summary}, and later ${cause}` : summary;

const RESULT = [
  'task',
  'purpose',
  'outcome',
  'summary',
  'failure',
  'cause',
  'remarks',
  'report',
  'evidence',
  'provingTests',
  'suspicion',
  'suspectDiff',
  'suspectPaths',
  'verdict',
  'review',
  'commitId',
  'size',
  'accepts',
] as const;

/** What came of an attempt. */
export type AttemptResult = Pick<Attempt, 'attempt' | (typeof RESULT)[number]>;

export type Totals = Usage & { attempts: number; durationMs: number };

export class Attempts extends Table {
  get({ task, attempt }: AttemptKey): Attempt {
    const row = this.db.get<Attempt>(`SELECT *, ${NUMBER} FROM attempts WHERE task = ? AND attempt = ?`, task, attempt);
    if (!row) throw new Error(`The store has no attempt ${attempt} at task ${task}`);
    return row;
  }

  of(task: number): Attempt[] {
    return this.db.all(`SELECT *, ${NUMBER} FROM attempts WHERE task = ? ORDER BY attempt`, task);
  }

  numbered(task: number, number: number): Attempt | undefined {
    return this.of(task).find((one) => one.purpose === 'task' && one.number === number);
  }

  find({ task, attempt }: AttemptKey): Numbered | undefined {
    return this.db.get(
      `SELECT task, attempt, purpose, ${NUMBER} FROM attempts WHERE task = ? AND attempt = ?`,
      task,
      attempt,
    );
  }

  /** The attempts that have not ended. */
  open(): Attempt[] {
    return this.db.all(`SELECT *, ${NUMBER} FROM attempts WHERE outcome IS NULL`);
  }

  /** The commits of the tasks whose work still stands, oldest first. */
  committed(): (AttemptKey & { commitId: string })[] {
    return this.db.all(`SELECT task, attempt, commitId FROM attempts CROSS JOIN tasks ON key = task
      WHERE outcome = 'passed' AND purpose != 'rewind' AND commitId NOT NULL AND rank NOT NULL
      AND status IN ('completed', 'provisional') ORDER BY endedAtMs`);
  }

  /** The commits of tasks that have since been taken out of the plan. */
  committedOutsidePlan(): { title: string; commitId: string }[] {
    return this.db.all(`SELECT title, commitId FROM tasks CROSS JOIN attempts ON task = key
      WHERE rank IS NULL AND outcome = 'passed' AND purpose != 'rewind' AND commitId NOT NULL`);
  }

  /** The task that the run last worked on. */
  lastTask(): number | undefined {
    return this.db.get<{ task: number }>(
      `SELECT task FROM attempts WHERE purpose != 'review' ORDER BY rowid DESC LIMIT 1`,
    )?.task;
  }

  /** The tasks that have an attempt whose work does not stand. */
  triedTasks(): Set<number> {
    const sql = `SELECT DISTINCT task FROM attempts WHERE outcome != 'passed'`;
    return new Set(this.db.all<{ task: number }>(sql).map(({ task }) => task));
  }

  keys(): Numbered[] {
    return this.db.all(`SELECT task, attempt, purpose, ${NUMBER} FROM attempts`);
  }

  /** The attempts whose work stands, at `task` and, unless it `isAlone`, at every task after it. Newest first. */
  keptFrom(task: number, isAlone: boolean): Attempt[] {
    const sql = `SELECT attempts.*, ${NUMBER} FROM attempts JOIN tasks ON key = task WHERE outcome = 'passed' AND purpose != 'rewind'
      AND rank ${isAlone ? '=' : '>='} (SELECT rank FROM tasks WHERE key = ?)
      ORDER BY (SELECT max(seq) FROM edits WHERE edits.task = key AND edits.attempt = attempts.attempt) DESC`;
    return this.db.all(sql, task);
  }

  passedSince(atMs: number): (AttemptKey & { endedAtMs: number })[] {
    const sql = `SELECT task, attempt, endedAtMs FROM attempts WHERE outcome = 'passed' AND endedAtMs >= ? ORDER BY endedAtMs`;
    return this.db.all(sql, atMs);
  }

  /** The last of each closing review that has come to its end. */
  closingReviews(): Attempt[] {
    const ended = this.db.all<Attempt>(
      `SELECT *, ${NUMBER} FROM attempts WHERE purpose = 'review' AND verdict NOT NULL ORDER BY attempt`,
    );
    return [...new Map(ended.map((review) => [review.reviewName, review])).values()];
  }

  /** The attempts that have landed on a quick gate since the whole suite last ran, oldest first. */
  awaitingSuite(): AttemptKey[] {
    return this.db.all(
      `SELECT task, attempt FROM attempts WHERE awaitsSuite AND outcome = 'passed' ORDER BY endedAtMs`,
    );
  }

  noteSuiteRun(): void {
    this.db.run('UPDATE attempts SET awaitsSuite = 0 WHERE awaitsSuite');
  }

  isRewound(task: number): boolean {
    return this.db.get(`SELECT 1 FROM attempts WHERE task = ? AND outcome = 'rewound'`, task) !== undefined;
  }

  nextKey(task: number): AttemptKey {
    return { task, attempt: (this.of(task).at(-1)?.attempt ?? 0) + 1 };
  }

  add({ task, attempt }: AttemptKey, purpose: Purpose, startedAtMs = Date.now()): void {
    this.db.run(
      'INSERT INTO attempts (task, attempt, purpose, startedAtMs) VALUES (?, ?, ?, ?)',
      task,
      attempt,
      purpose,
      startedAtMs,
    );
  }

  note({ task, attempt }: AttemptKey, notes: Partial<Notes>): void {
    const columns = Object.keys(notes).map((column) => `${column} = ?`);
    this.db.run(
      `UPDATE attempts SET ${columns} WHERE task = ? AND attempt = ?`,
      ...Object.values(notes),
      task,
      attempt,
    );
  }

  charge(
    { task, attempt }: AttemptKey,
    { inputTokens, outputTokens, costUsd, cacheReadTokens = 0, isUnreported = false }: Charge,
  ): void {
    const sql = `UPDATE attempts SET inputTokens = inputTokens + ?, outputTokens = outputTokens + ?, costUsd = costUsd + ?,
      knownUsd = knownUsd + ?, cacheReadTokens = cacheReadTokens + ?, unreportedReplies = unreportedReplies + ?
      WHERE task = ? AND attempt = ?`;
    this.db.run(
      sql,
      inputTokens,
      outputTokens,
      costUsd,
      costUsd ?? 0,
      cacheReadTokens,
      Number(isUnreported),
      task,
      attempt,
    );
  }

  metering(): Metering {
    const sql =
      'SELECT total(cacheReadTokens) AS cacheReadTokens, total(unreportedReplies) AS unreportedReplies FROM attempts';
    return this.db.get<Metering>(sql) ?? { cacheReadTokens: 0, unreportedReplies: 0 };
  }

  /** What the run has cost at the least. */
  knownUsd(): number {
    return this.db.get<{ usd: number }>('SELECT total(knownUsd) AS usd FROM attempts')?.usd ?? 0;
  }

  /** By task: its last attempt that had passed or failed by `untilMs`. */
  results(untilMs: number): Map<number, AttemptResult> {
    const sql = `SELECT max(attempt) AS attempt, ${RESULT} FROM attempts
      WHERE outcome != 'abandoned' AND purpose IN ('task', 'accept') AND endedAtMs <= ? GROUP BY task`;
    return new Map(this.db.all<AttemptResult>(sql, untilMs).map((result) => [result.task, result]));
  }

  /**
   * By task: what the attempts came to in the run's `periods`. Usage is stored by the attempt, so in the past it counts
   * only from the attempt's end.
   */
  totals(periods: readonly Period[], isPast: boolean): Map<number, Totals> {
    const sql = `SELECT task, total(purpose = 'task' AND NOT (counts AND outcome IS 'abandoned')) AS attempts, 0 AS durationMs,
      total(inputTokens * counts) AS inputTokens, total(outputTokens * counts) AS outputTokens,
      iif(total(counts AND costUsd IS NULL), NULL, total(costUsd * counts)) AS costUsd
      FROM (SELECT *, NOT isPast OR coalesce(endedAtMs <= atMs, 0) AS counts FROM attempts, (SELECT ? AS atMs, ? AS isPast))
      WHERE startedAtMs <= atMs OR NOT isPast GROUP BY task`;
    const rows = this.db.all<Totals & { task: number }>(sql, periods.at(-1)?.toMs ?? 0, Number(isPast));
    const byTask = new Map(rows.map(({ task, ...totals }) => [task, totals]));
    const times = `SELECT task, startedAtMs, endedAtMs FROM attempts WHERE purpose != 'rewind'`;
    for (const attempt of this.db.all<Timed & { task: number }>(times)) {
      const totals = byTask.get(attempt.task);
      if (totals) totals.durationMs += timeWithin(periods, attempt);
    }
    return byTask;
  }

  usage(): Usage {
    const sql = `SELECT total(inputTokens) AS inputTokens, total(outputTokens) AS outputTokens,
      iif(count(costUsd) = count(*), total(costUsd), NULL) AS costUsd FROM attempts`;
    return this.db.get<Usage>(sql) ?? { inputTokens: 0, outputTokens: 0, costUsd: 0 };
  }
}
