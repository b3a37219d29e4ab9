import type { Database } from '../../database.ts';
import type { LoggedEvent } from '../events.ts';

const IS_NOTABLE = `type IN ('run.resumed', 'run.controlOnly', 'plan.revised', 'run.stopped', 'warning', 'tests.flaky', 'agent.asked')`;

export const NOTABLE_INDEX = `CREATE INDEX notable_events ON events (seq) WHERE ${IS_NOTABLE};`;

/** Before one of these, no process may have been at work. */
const OPENINGS: readonly string[] = ['run.resumed', 'run.controlOnly', 'plan.revised'];

/** The few events that say something of the run as a whole, found without reading its log. */
export class NotableEvents {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  until(seq: number): LoggedEvent[] {
    return this.#db
      .all<{ json: string }>(`SELECT * FROM events INDEXED BY notable_events WHERE ${IS_NOTABLE} AND seq <= ?`, seq)
      .map(({ json, ...columns }) => ({ ...columns, ...JSON.parse(json) }));
  }

  /** How long processes had been at work on the run by the event `seq`. Jobs that run side by side count once. */
  workedMs(seq: number): number {
    const timeOf = (at: number): number =>
      this.#db.get<{ atMs: number }>('SELECT atMs FROM events WHERE seq = ?', at)?.atMs ?? 0;
    const breaks = this.until(seq).flatMap((event) =>
      event.type === 'run.stopped' ? event.seq + 1 : OPENINGS.includes(event.type) ? event.seq : [],
    );
    const starts = [...new Set([1, ...breaks])].filter((start) => start <= seq);
    const spans = starts.map((start, index) => timeOf((starts[index + 1] ?? seq + 1) - 1) - timeOf(start));
    return spans.reduce((sum, ms) => sum + Math.max(0, ms), 0);
  }
}
