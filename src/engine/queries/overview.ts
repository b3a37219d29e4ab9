import { existsSync, statSync } from 'node:fs';
import { type OpenQuestion, openQuestion } from '../../actors/stages/steering.ts';
import { nameOfAgent } from '../../core/settings/settings.ts';
import type { Layout } from '../../persistence/layout.ts';
import type { LoggedEvent } from '../../persistence/run/events.ts';
import { Journal } from '../../persistence/runtime/journal.ts';
import { guideStores, hasRun, isRunLive, peek, readRun } from '../project/project.ts';
import { History, type Mark, type Presence, presentAfter } from './history.ts';
import { eventsInProgress } from './record.ts';
import { pointInTime } from './summary/entries.ts';
import { type RunSummary, summarizeIn } from './summary/summary.ts';

const RECENT_EVENTS = 40;
const TALK_EVENTS = 300;
const CLOCK_MS = 1000;

/** A run's summary at one step, and its timeline. */
export type RunOverview = RunSummary & {
  model: string;
  isPast: boolean;
  steps: number;
  /** The events up to the step that is shown, which is the last of them. */
  events: LoggedEvent[];
  marks: Mark[];
  question: OpenQuestion | null;
  /** Under `--step`, what the run has last said. */
  said: string | null;
};

export type Overview = { run: RunOverview | null; present: Presence[] };

/** The stores that are no run's: the todo list, the draft, and the guide that was last used. */
function ownStores(layout: Layout): string[] {
  const usedAt = (path: string): number =>
    Math.max(...[path, `${path}-wal`].map((file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0));
  const [guide] = guideStores(layout).sort((a, b) => usedAt(b) - usedAt(a));
  return [layout.todo, layout.draft, guide ?? []].flat().filter(existsSync);
}

const presentNow = (journal: Pick<Journal, 'eventsAfter' | 'latest'>): readonly Presence[] =>
  presentAfter(journal.eventsAfter(journal.latest().seq - TALK_EVENTS, TALK_EVENTS));

const presentIn = (path: string): readonly Presence[] => peek(path, (db) => presentNow(new Journal(db)));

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
      isRunLive(layout) && Math.floor(Date.now() / CLOCK_MS),
      readRun(layout, ({ run, journal, notes, pullRequest }) => [
        run.get().id,
        journal.latest().seq,
        pullRequest.journal.latest().seq,
        journal.inbox().length,
        notes.of(null).length,
      ]),
    ];
    return JSON.stringify([
      run,
      ownStores(layout)
        .flatMap(presentIn)
        .map(({ state, previous }) => [state, previous]),
    ]);
  }

  /** How things stand, or stood at the step `at`. Of the tasks' machines, it has only those of the task with the key `task`. */
  overview(at?: number, task?: number): Overview {
    const layout = this.#layout;
    const besides = at === undefined ? ownStores(layout).flatMap(presentIn) : [];
    if (!hasRun(layout)) return { run: null, present: besides };
    const isLive = isRunLive(layout);
    return readRun(layout, (store) => {
      const { journal } = store;
      const past = pointInTime(store, at);
      const summary = summarizeIn(layout, store, isLive, past);
      const { overrides } = store.run.get();
      const steps = journal.latest().seq;
      const history = this.#historyOf(summary.runId, steps);
      history.follow(journal);
      const seq = past?.seq ?? steps;
      const said = summary.asksAbout === null ? [] : journal.eventsOfType('stage.said', steps - TALK_EVENTS);
      const run = {
        ...summary,
        model: nameOfAgent(overrides) ?? overrides.model ?? '',
        isPast: past !== undefined,
        steps,
        events: journal.eventsAfter(Math.max(0, seq - RECENT_EVENTS), Math.min(seq, RECENT_EVENTS)),
        marks: history.marksNow(isLive),
        question: past ? null : openQuestion(store),
        said: said.at(-1)?.message ?? null,
      };
      const all = history.presentAt(journal, seq);
      const isOfTask = ({ actor }: { actor: string }): boolean => `${actor}/`.startsWith(`run/task.${task}/`);
      const ofRun = all.filter(({ actor }) => !actor.startsWith('run/task.'));
      // The history forgets a machine that has ended once another of its kind starts, so a task's are replayed.
      const period = task === undefined ? [] : eventsInProgress(store, task, seq);
      const replayed = presentAfter(period.filter((event) => event.type === 'state' && isOfTask(event)));
      const ofTask = replayed.length > 0 ? replayed : all.filter(isOfTask);
      const ofPullRequest = past ? [] : presentNow(store.pullRequest.journal);
      return { run, present: [...ofTask, ...ofRun, ...ofPullRequest, ...besides] };
    });
  }

  #historyOf(runId: string, steps: number): History {
    // A store that was rebuilt has the same id, and a shorter log.
    const isSame = this.#known?.runId === runId && this.#known.steps <= steps;
    this.#known = { runId, steps, history: (isSame && this.#known?.history) || new History() };
    return this.#known.history;
  }
}
