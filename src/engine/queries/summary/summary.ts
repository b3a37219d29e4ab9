// The one summary of a run. The closing lines, `status`, `watch`, the report and the page only lay it out.

import { answerIn, summaryIn } from '../../../core/conversation/report.ts';
import { oneLine } from '../../../core/text/printable.ts';
import { count, describeEvidence, duration, list } from '../../../core/text/wording.ts';
import { isArchive, type Layout } from '../../../persistence/layout.ts';
import { isPauseAsked, machinesIn, type TaskStatus } from '../../../persistence/run/progress.ts';
import type { Store } from '../../../persistence/run/store.ts';
import { type Totals, totalOf } from '../../../persistence/run/tables/attempts.ts';
import type { StoredRuling } from '../../../persistence/run/tables/rulings.ts';
import { isRunLive, layoutFor, type ProjectOptions, readRun } from '../../project/project.ts';
import { type Status, statusOf } from '../status.ts';
import { headingOf, nextCommandOf } from './action-items.ts';
import { Activities } from './activities.ts';
import { cautionsOf } from './cautions.ts';
import { type Entry, entriesOf, type PointInTime } from './entries.ts';
import { titleOfRun } from './title.ts';
import { capitalised, waitWords } from './words.ts';

export type TaskProgress = Omit<Entry, 'last'> &
  Totals & {
    /** A task stays in progress while its run is paused or dead, but is not shown so. */
    shownStatus: TaskStatus | 'stopped';
    /** The number of the attempt that is under way. */
    attempt?: number;
    /** What it is doing, what it has done, or why it has not. */
    sentence: string;
    /** The whole report of a task that needed no change, such as a study. */
    answer: string;
    size: string;
    commit: string | null;
    /** Its evidence in words, with the tests that prove it. */
    proof: string;
  };

export type RunSummary = Omit<Status, 'tasks'> & {
  title: string;
  /** Why it has stopped or waits, in a few words. */
  heading: string | null;
  /** What is under way or still to come: a wait, a pause, and notes that no attempt has seen yet. */
  notices: string[];
  isPausing: boolean;
  /** The notes that an attempt may still be shown. */
  notes: string[];
  isArchived: boolean;
  tasks: TaskProgress[];
  workedMs: number;
  /** The command with which it goes on, if it has stopped short of its end. */
  next: string | null;
};

const NO_TOTALS: Totals = { attempts: 0, durationMs: 0, inputTokens: 0, outputTokens: 0, costUsd: 0 };

/** In the place of all that is stored only as it is today. */
const NOTHING_YET = {
  state: 'running',
  reason: null,
  heading: null,
  needs: [],
  notices: [],
  notes: [],
  isPausing: false,
  next: null,
  waiting: null,
  asksAbout: null,
  commands: [],
  passesOnlyWith: [],
  pullRequest: null,
  cacheReadTokens: 0,
  unreportedReplies: 0,
} satisfies Partial<RunSummary>;

const isAnswer = (rulings: readonly StoredRuling[]): boolean =>
  rulings.some(({ exception, kind }) => exception === 'noChange' && kind === 'granted');

function sentenceOf({ status, note, last }: Entry, activity: () => string): string {
  if (status === 'in progress') return capitalised(activity());
  if (status === 'failed') return last?.summary ?? 'Failed';
  if (status === 'pending') return 'Not started';
  const summary = last && status !== 'waiting' ? summaryIn(last.report) : '';
  return summary || capitalised(note ?? (status === 'completed' && !last ? 'done before this run' : status));
}

/** What the suite is at while it runs with no attempt, by its machine's state. */
const SUITE_PHRASES: Partial<Record<string, string>> = {
  takingBaseline: 'running the suite for a baseline',
  proving: 'trying whether the tests read the workspace',
  judging: 'asking the judge about the tests that fail already',
  confirming: 'running the suite on the last commit',
  bisecting: 'looking for the task that broke the suite',
};

function suiteNotice({ journal, run }: Store): string[] {
  const phrase = SUITE_PHRASES[String(machinesIn(journal).find(({ machine }) => machine === 'suite')?.value)];
  const commands = list(run.get().suite.map((command) => `\`${oneLine(command, 60)}\``));
  const sinceMs = Date.now() - journal.latest().atMs;
  return phrase ? [`It is ${phrase}${commands && ` (${commands})`}, for ${duration(sinceMs)} so far.`] : [];
}

function noticesOf(store: Store, { state, waiting }: Status, isPausing: boolean): string[] {
  const notes = state === 'completed' ? [] : store.notes.of(null);
  return [
    ...(state !== 'running' ? [] : waiting ? [`It is ${waitWords(waiting)}.`] : suiteNotice(store)),
    ...(isPausing ? ['It will pause when its running tasks have ended.'] : []),
    ...(notes.length > 0 ? [`The next attempt gets ${count(notes.length, 'note')}: ${notes.join(' · ')}`] : []),
  ];
}

/** How a run stands, or how it stood at `past`. Nothing that came later is in that, and nothing needs a person. */
export function summarize(store: Store, isLive: boolean, past?: PointInTime): RunSummary {
  const entries = entriesOf(store, past);
  const now = statusOf(store, isLive, past ? [] : entries);
  const { seq } = past ?? store.journal.latest();
  const isRunning = now.state === 'running';
  const periods = store.clock.periods(past?.seq);
  const totals = store.attempts.totals(periods, past !== undefined);
  const activities = Activities.at(store, entries, seq);
  const open = past ? [] : store.attempts.open().filter(({ purpose }) => purpose === 'task');

  const tasks = entries.map((entry): TaskProgress => {
    const { last, ...task } = entry;
    const spent = totals.get(task.key) ?? NO_TOTALS;
    const isStopped = task.status === 'in progress' && !isRunning && !past;
    const activity = (): string =>
      isStopped ? `stopped while ${activities.of(task, periods.at(-1)?.toMs)}` : activities.of(task, past?.atMs);
    return {
      ...task,
      ...spent,
      shownStatus: isStopped ? 'stopped' : task.status,
      attempts: past ? spent.attempts : task.attempts,
      attempt: open.find((one) => one.task === task.key)?.number,
      sentence: sentenceOf(entry, activity),
      answer: last && isAnswer(last.rulings) ? answerIn(last.report) : '',
      size: last?.size ?? '',
      commit: last?.commitId?.slice(0, 7) ?? null,
      proof: task.evidence
        ? describeEvidence({ evidence: task.evidence, provingTests: last?.provingTests ?? '' }, 2)
        : '',
    };
  });
  const common = {
    ...now,
    title: titleOfRun(store.run.get(), entries),
    isArchived: false,
    tasks,
    workedMs: store.clock.workedMs(past?.seq),
  };
  if (past)
    return {
      ...common,
      ...NOTHING_YET,
      usage: totalOf([...totals.values()]),
      cautions: cautionsOf(store, entries, { ...NOTHING_YET, past }),
    };
  const isPausing = isRunning && isPauseAsked(store.journal);
  return {
    ...common,
    heading: headingOf(now) ?? null,
    notices: noticesOf(store, now, isPausing),
    isPausing,
    notes: store.notes.open(),
    next: nextCommandOf(store, now),
  };
}

/** No command reaches an archived run, and one that named its tasks would act on the current run's. */
export function summarizeIn(layout: Layout, store: Store, isLive: boolean, past?: PointInTime): RunSummary {
  const summary = summarize(store, isLive, past);
  if (!isArchive(layout)) return summary;
  const needs = summary.needs.map((need) => ({ ...need, commands: [] }));
  const cautions = past ? summary.cautions : cautionsOf(store, entriesOf(store), { ...summary, isOver: true });
  return { ...summary, isArchived: true, needs, cautions, notices: [], next: null };
}

export function readSummary(project: ProjectOptions = {}): RunSummary {
  const layout = layoutFor(project);
  const isLive = isRunLive(layout);
  return readRun(layout, (store) => summarize(store, isLive));
}
