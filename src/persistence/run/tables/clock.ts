import { Table } from '../../database.ts';
import { type Period, type Timed, timeWithin } from '../periods.ts';
import { IS_NOTABLE } from './run.ts';

/** A row says that the engine was still alive at `atMs`, when `seq` was the newest event. */
export const HEARTBEATS_TABLES = 'CREATE TABLE heartbeats (seq INTEGER PRIMARY KEY, atMs INTEGER NOT NULL) STRICT;';

const HEARTBEAT_MS = 1000;

/** The run's working time. It counts only what is stored, so a crash takes nothing from it, and a stop adds nothing. */
export class Clock extends Table {
  /** Stores a heartbeat each second, and gives the function that ends that. */
  start(): () => void {
    const timer = setInterval(() => {
      // A timer has nobody to report to. If a fault lasts, the next step meets it too.
      try {
        this.db.runUnsynced('INSERT OR REPLACE INTO heartbeats SELECT max(seq), ? FROM events', Date.now());
      } catch {}
    }, HEARTBEAT_MS);
    return () => clearInterval(timer);
  }

  /** Up to the last sign of life, or up to the event `seq`. */
  periods(seq?: number): Period[] {
    const last = seq ?? this.db.get<{ seq: number }>('SELECT coalesce(max(seq), 0) AS seq FROM events')?.seq ?? 0;
    const timeIn = (table: 'events' | 'heartbeats', at: number): number =>
      this.db.get<{ atMs: number }>(`SELECT atMs FROM ${table} WHERE seq = ?`, at)?.atMs ?? 0;
    // No process was at work after a stop, and none may have been before any of the others.
    const breaks = this.db.all<{ start: number }>(`SELECT seq + (type = 'run.stopped') AS start
      FROM events INDEXED BY notable_events WHERE ${IS_NOTABLE}
      AND type IN ('run.stopped', 'run.resumed', 'run.controlOnly', 'plan.revised')`);
    const starts = [...new Set([1, ...breaks.map(({ start }) => start)])].filter((start) => start <= last);
    return starts.map((start, index) => {
      const end = (starts[index + 1] ?? last + 1) - 1;
      const toMs = Math.max(timeIn('events', end), end === seq ? 0 : timeIn('heartbeats', end));
      return { fromMs: timeIn('events', start), toMs };
    });
  }

  timeOf(attempt: Timed): number {
    return timeWithin(this.periods(), attempt);
  }

  /** Jobs that run side by side count once. */
  workedMs(seq?: number): number {
    return timeWithin(this.periods(seq), { startedAtMs: 0, endedAtMs: null });
  }
}
