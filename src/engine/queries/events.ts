import { setTimeout as sleep } from 'node:timers/promises';
import type { Layout } from '../../persistence/layout.ts';
import type { LogEvent, LoggedEvent } from '../../persistence/run/events.ts';
import { isRunLive, layoutFor, noRun, openRun, type ProjectOptions } from '../project/project.ts';

const PAGE_EVENTS = 1000;
const POLL_MS = 100;

/** Something that happened in a run. `seq` grows with each event, and `atMs` is its time since the epoch. */
export type RunEvent = Exclude<LogEvent, { type: 'run.controlOnly' | 'command.running' }> & {
  seq: number;
  atMs: number;
};

/** The machines' own steps are left out of what programs are shown: their names change as the charts do. */
export const isPublic = (event: LoggedEvent): event is RunEvent =>
  !['state', 'run.controlOnly', 'command.running'].includes(event.type);

export type EventsOptions = ProjectOptions & {
  /** Gives only the events with a higher `seq`. */
  after?: number;
  /** Goes on with new events for as long as a process is running the plan. */
  follow?: boolean;
};

/** All that is in a run's log after the event `after`. */
export async function* loggedEvents(layout: Layout, after: number, follow: boolean): AsyncGenerator<LoggedEvent> {
  const store = openRun(layout, 'read');
  if (!store) throw noRun();
  try {
    for (let seq = after; ; ) {
      const mayGrow = follow && isRunLive(layout);
      const page = store.journal.eventsAfter(seq, PAGE_EVENTS);
      yield* page;
      seq = page.at(-1)?.seq ?? seq;
      if (page.length === PAGE_EVENTS) continue;
      if (!mayGrow) return;
      await sleep(POLL_MS);
    }
  } finally {
    store.db.close();
  }
}

/** The stored events of the project's run, oldest first. */
export async function* events({ after = 0, follow = false, ...project }: EventsOptions = {}): AsyncGenerator<RunEvent> {
  for await (const event of loggedEvents(layoutFor(project), after, follow)) if (isPublic(event)) yield event;
}
