import { existsSync } from 'node:fs';
import { NO_ATTEMPT } from '../../../machines/shared/keys.ts';
import { damaged, tooNew } from '../damage.ts';
import { Database } from '../database.ts';
import { FORMAT_VERSION, migrate } from '../migrations.ts';
import { Journal, journalTables } from '../runtime/journal.ts';
import type { LogEvent } from './events.ts';
import { ATTEMPTS_TABLES, Attempts } from './tables/attempts.ts';
import { BLOBS_TABLES } from './tables/blobs.ts';
import { Clock, HEARTBEATS_TABLES } from './tables/clock.ts';
import {
  ARTIFACTS_TABLES,
  Artifacts,
  DISPATCHES_TABLES,
  Dispatches,
  REGENERATIONS_TABLES,
  Regenerations,
  TEST_RUNS_TABLES,
  TestRuns,
} from './tables/commands.ts';
import { EDITS_TABLES, Edits, LOANS_TABLES, Loans } from './tables/edits.ts';
import { Baselines, GATES_TABLES, Gates } from './tables/gates.ts';
import { MESSAGES_TABLES, Messages } from './tables/messages.ts';
import { Handovers, HINTS_TABLES, Hints, NOTES_TABLES, Notes } from './tables/notes.ts';
import { PULL_REQUEST_TABLES, PullRequestTables } from './tables/pull-request.ts';
import { RULINGS_TABLES, Rulings } from './tables/rulings.ts';
import { NOTABLE_INDEX, NotableEvents, RUN_TABLES, Run } from './tables/run.ts';
import { TASKS_TABLES, Tasks } from './tables/tasks.ts';

const TABLES = [
  journalTables(),
  NOTABLE_INDEX,
  HEARTBEATS_TABLES,
  RUN_TABLES,
  TASKS_TABLES,
  ATTEMPTS_TABLES,
  EDITS_TABLES,
  BLOBS_TABLES,
  LOANS_TABLES,
  ARTIFACTS_TABLES,
  REGENERATIONS_TABLES,
  MESSAGES_TABLES,
  TEST_RUNS_TABLES,
  DISPATCHES_TABLES,
  GATES_TABLES,
  NOTES_TABLES,
  HINTS_TABLES,
  RULINGS_TABLES,
  PULL_REQUEST_TABLES,
];

/** Everything that is known about one run. */
export class Store {
  readonly db: Database;
  readonly journal: Journal<LogEvent>;
  readonly notable: NotableEvents;
  readonly clock: Clock;
  readonly run: Run;
  readonly tasks: Tasks;
  readonly attempts: Attempts;
  readonly edits: Edits;
  readonly loans: Loans;
  readonly artifacts: Artifacts;
  readonly regenerations: Regenerations;
  readonly messages: Messages;
  readonly testRuns: TestRuns;
  readonly dispatches: Dispatches;
  readonly baselines: Baselines;
  readonly gates: Gates;
  readonly rulings: Rulings;
  readonly notes: Notes;
  readonly hints: Hints;
  readonly handovers: Handovers;
  readonly pullRequest: PullRequestTables;

  private constructor(db: Database) {
    this.db = db;
    this.journal = new Journal(db);
    this.notable = new NotableEvents(db);
    this.clock = new Clock(db);
    this.run = new Run(db);
    this.tasks = new Tasks(db, this.journal);
    this.attempts = new Attempts(db);
    this.edits = new Edits(db);
    this.loans = new Loans(db);
    this.artifacts = new Artifacts(db);
    this.regenerations = new Regenerations(db);
    this.messages = new Messages(db);
    this.testRuns = new TestRuns(db);
    this.dispatches = new Dispatches(db);
    this.baselines = new Baselines(db);
    this.gates = new Gates(db);
    this.rulings = new Rulings(db);
    this.notes = new Notes(db);
    this.hints = new Hints(db);
    this.handovers = new Handovers(db);
    this.pullRequest = new PullRequestTables(db);
  }

  /** The number of the task that a command is for, or null if it is the suite's. */
  taskNumberOf(key: number): number | null {
    return key === NO_ATTEMPT.task ? null : this.tasks.get(key).number;
  }

  /** Makes the tables and lets `fill` write the run into them in one transaction, so that there is never half a run. */
  static create(path: string, fill: (store: Store) => void): Store {
    const store = new Store(new Database(path, 'write'));
    try {
      store.journal.commit(() => {
        store.db.exec(`${TABLES.join('\n')} PRAGMA user_version = ${FORMAT_VERSION}`);
        fill(store);
      });
      return store;
    } catch (error) {
      store.db.close();
      throw error;
    }
  }

  /** Opens the stored run, if there is one. An older format is migrated: for a reader, in a copy in memory. */
  static open(path: string, access: 'read' | 'write'): Store | undefined {
    if (!existsSync(path)) return undefined;
    const file = new Database(path, access);
    let db: Database | undefined;
    try {
      const { version } = file;
      if (version > FORMAT_VERSION) throw tooNew(version, FORMAT_VERSION);
      if (version === 0) return undefined;
      const current = access === 'read' && version < FORMAT_VERSION ? file.copyInMemory() : file;
      migrate(current);
      db = current;
      return new Store(db);
    } finally {
      if (db !== file) file.close();
    }
  }

  static openToWrite(path: string): Store {
    const store = Store.open(path, 'write');
    if (!store) throw damaged('it holds no run');
    return store;
  }
}
