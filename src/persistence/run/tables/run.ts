import type { FollowUp } from '../../../../machines/run-context.ts';
import type { Overrides } from '../../../core/settings/settings.ts';
import { damaged } from '../../damage.ts';
import { Table } from '../../database.ts';
import type { LoggedEvent } from '../events.ts';

export const RUN_TABLES = `
  CREATE TABLE run (id INTEGER PRIMARY KEY CHECK (id = 1), json TEXT NOT NULL) STRICT;
  CREATE TABLE plan (id INTEGER PRIMARY KEY CHECK (id = 1), bytes BLOB NOT NULL) STRICT;`;

/** `isPersons` is unset for the issue of an author who may not write to the repository. Its words allow nothing. */
export type Goal = { text: string; issue: number | null; isPersons: boolean };

export type RunRecord = {
  id: string;
  startedAtMs: number;
  /** The plan's file: relative to the project if it is inside it, so that the project can move. */
  source: string;
  title: string;
  preamble: string;
  /** The plan's own test commands. */
  planTests: string[];
  /** The test commands that every task must pass, from the settings, the plan, or the project as it was at the start. */
  suite: string[];
  /** How its commands were last confined. */
  sandbox: 'full' | 'partial' | 'off';
  /** The newest event when the plan was last read. */
  revisedAt: number;
  overrides: Overrides;
  /** `.agentic/config.json` as it was last seen, so that an edit to it can be told from what a flag overrode. */
  config: Overrides;
  /** Null outside git, and on a detached HEAD. */
  branch: string | null;
  /** Unset outside git, and under `--no-commit`. */
  isCommitting: boolean;
  /** The folder in which it works, while that is not the user's checkout. */
  worktree: string | null;
  /** If the run has a branch of its own, the one that the user's checkout was on at the start. */
  homeBranch: string | null;
  /** Each task that has been added to those of the plan. */
  followUps: Omit<FollowUp, 'id'>[];
  /** What its plan was drafted for. */
  goal?: Goal;
  /** The test commands that are trusted to read a workspace with no sandbox. Null until that has been tried. */
  trustedCommands: string[] | null;
  /** The user's uncommitted files, if the suite passes on the last commit only with them. */
  passesOnlyWith: string[];
};

export class Run extends Table {
  get(): RunRecord {
    const row = this.db.get<{ json: string }>('SELECT json FROM run');
    if (!row) throw damaged('it holds no run');
    return JSON.parse(row.json);
  }

  set(record: RunRecord): void {
    this.db.run('INSERT OR REPLACE INTO run VALUES (1, ?)', JSON.stringify(record));
  }

  planBytes(): Buffer {
    return this.db.get<{ bytes: Buffer }>('SELECT bytes FROM plan')?.bytes ?? Buffer.alloc(0);
  }

  setPlanBytes(bytes: Buffer): void {
    this.db.run('INSERT OR REPLACE INTO plan VALUES (1, ?)', bytes);
  }
}

export const IS_NOTABLE = `type IN ('run.resumed', 'run.controlOnly', 'plan.revised', 'run.stopped', 'warning', 'tests.flaky', 'agent.asked')`;

export const NOTABLE_INDEX = `CREATE INDEX notable_events ON events (seq) WHERE ${IS_NOTABLE};`;

/** The few events that say something of the run as a whole, found without reading its log. */
export class NotableEvents extends Table {
  until(seq: number): LoggedEvent[] {
    return this.db
      .all<{ json: string }>(`SELECT * FROM events INDEXED BY notable_events WHERE ${IS_NOTABLE} AND seq <= ?`, seq)
      .map(({ json, ...columns }) => ({ ...columns, ...JSON.parse(json) }));
  }
}
