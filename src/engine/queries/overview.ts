import { existsSync, statSync } from 'node:fs';
import { type OpenQuestion, openQuestion } from '../../actors/stages/steering.ts';
import { nameOfAgent } from '../../core/settings/settings.ts';
import type { Layout } from '../../persistence/layout.ts';
import { isLocked } from '../../persistence/lock.ts';
import type { LoggedEvent } from '../../persistence/run/events.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Usage } from '../../persistence/run/tables/attempts.ts';
import { Journal } from '../../persistence/runtime/journal.ts';
import { guideStores, peek } from '../project/peek.ts';
import { hasRun, readRun } from '../project/project.ts';
import { History, type Mark, type Presence, presentAfter } from './history.ts';
import { type Status, statusOf } from './status.ts';

const RECENT_EVENTS = 40;
const TALK_EVENTS = 300;
const CLOCK_MS = 1000;

export type TaskRow = Status['tasks'][number] & Usage & { key: number; durationMs: number };

/** A run as it was at one step. `state` and `reason` are always those of today. */
export type RunOverview = Omit<Status, 'tasks' | 'usage'> & {
  title: string;
  model: string;
  tasks: TaskRow[];
  steps: number;
  /** The events up to the step that is shown, which is the last of them. */
  events: LoggedEvent[];
  marks: Mark[];
  question: OpenQuestion | null;
  /** Under `--step`, what the run has last said. */
  said: string | null;
};

export type Overview = { run: RunOverview | null; present: Presence[] };

function tasksAt(
  store: Store,
  tasks: Status['tasks'],
  { seq, atMs }: { seq: number; atMs: number },
  isNow: boolean,
): TaskRow[] {
  const [statuses, totals] = [store.tasks.statusesAt(seq), store.attempts.totals(atMs)];
  return tasks.map((task) => {
    const { key = 0, was = task.status } = statuses.get(task.number) ?? {};
    const { attempts, ...spent } = totals.get(key) ?? {
      attempts: 0,
      inputTokens: 0,
      outputTokens: 0,
      costUsd: 0,
      durationMs: 0,
    };
    return { ...task, ...spent, key, ...(isNow ? {} : { status: was, attempts, note: null }) };
  });
}

/** The stores that are no run's: the todo list, the draft, and the guide that was last used. */
function ownStores(layout: Layout): string[] {
  const usedAt = (path: string): number =>
    Math.max(...[path, `${path}-wal`].map((file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0));
  const [guide] = guideStores(layout).sort((a, b) => usedAt(b) - usedAt(a));
  return [layout.todo, layout.draft, guide ?? []].flat().filter(existsSync);
}

const presentIn = (path: string): readonly Presence[] =>
  peek(path, (db) => {
    const journal = new Journal(db);
    return presentAfter(journal.eventsAfter(journal.latest().seq - TALK_EVENTS, TALK_EVENTS));
  });

/** Looks at a project again and again, from any process, and writes nothing. */
export class Watcher {
  readonly #layout: Layout;
  #known: { runId: string; history: History; steps: number } | undefined;

  constructor(layout: Layout) {
    this.#layout = layout;
  }

  /** A text that changes whenever the overview would. */
  version(): string {
    const layout = this.#layout;
    const run = hasRun(layout) && [
      // A live task's time goes on between its steps.
      isLocked(layout.lock) && Math.floor(Date.now() / CLOCK_MS),
      readRun(layout, (store) => [store.run.get().id, store.journal.latest().seq]),
    ];
    return JSON.stringify([
      run,
      ownStores(layout)
        .flatMap(presentIn)
        .map(({ state, previous }) => [state, previous]),
    ]);
  }

  /** How things stand, or stood at the step `at`. */
  overview(at?: number): Overview {
    const layout = this.#layout;
    const besides = at === undefined ? ownStores(layout).flatMap(presentIn) : [];
    if (!hasRun(layout)) return { run: null, present: besides };
    const isLive = isLocked(layout.lock);
    return readRun(layout, (store) => {
      const { journal } = store;
      const { usage: _, ...status } = statusOf(store, isLive);
      const { title, overrides } = store.run.get();
      const steps = journal.latest().seq;
      const history = this.#historyOf(status.runId, steps);
      history.follow(journal);
      const seq = Math.min(at ?? steps, steps);
      const events = journal.eventsAfter(Math.max(0, seq - RECENT_EVENTS), Math.min(seq, RECENT_EVENTS));
      const atMs = at === undefined && isLive ? Date.now() : (events.at(-1)?.atMs ?? 0);
      const said = status.asksAbout === null ? [] : journal.eventsOfType('stage.said', steps - TALK_EVENTS);
      const run = {
        ...status,
        title,
        model: nameOfAgent(overrides) ?? overrides.model ?? '',
        tasks: tasksAt(store, status.tasks, { seq, atMs }, seq === steps),
        steps,
        events,
        marks: history.marksNow(isLive),
        question: openQuestion(store),
        said: said.at(-1)?.message ?? null,
      };
      return { run, present: [...history.presentAt(journal, seq), ...besides] };
    });
  }

  #historyOf(runId: string, steps: number): History {
    // A store that was rebuilt has the same id, and a shorter log.
    const isSame = this.#known?.runId === runId && this.#known.steps <= steps;
    this.#known = { runId, steps, history: (isSame && this.#known?.history) || new History() };
    return this.#known.history;
  }
}
