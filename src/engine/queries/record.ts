import { badUsage } from '../../core/errors.ts';
import type { FileDiff } from '../../core/patch/file-diff.ts';
import { excerptOf, headOf } from '../../core/text/excerpt.ts';
import { spelledOut } from '../../core/text/printable.ts';
import type { Layout } from '../../persistence/layout.ts';
import { labelOf, publicNumberOf } from '../../persistence/run/attempt-labels.ts';
import type { LoggedEvent } from '../../persistence/run/events.ts';
import type { Store } from '../../persistence/run/store.ts';
import { type Attempt, endingOf } from '../../persistence/run/tables/attempts.ts';
import type { TestRun } from '../../persistence/run/tables/commands.ts';
import type { StoredRuling } from '../../persistence/run/tables/rulings.ts';
import type { Task } from '../../persistence/run/tables/tasks.ts';
import { attemptPage, taskPage } from '../../persistence/views/pages.ts';
import { findNamed } from '../project/plan.ts';
import { layoutFor, type ProjectOptions, readRun } from '../project/project.ts';
import { shownDiffsOf } from './changes.ts';
import { pointInTime } from './summary/entries.ts';

export function findTask(store: Store, name: string): Task {
  const summaries = store.tasks.summaries();
  const found = findNamed(summaries, name);
  if (found) return store.tasks.get(found.key);
  throw badUsage(
    `The run has no task "${name}". Its tasks are numbered 1 to ${summaries.length}; "agentic-flow status" lists them.`,
  );
}

/** A task and each of its attempts, as Markdown. */
export function showTask(name: string, options: ProjectOptions = {}): string {
  return readRun(layoutFor(options), (store) => {
    const task = findTask(store, name);
    const attempts = store.attempts.of(task.key);
    return [taskPage(task, attempts), ...attempts.map((attempt) => attemptPage(store, task, attempt))].join('\n');
  });
}

const PERIOD_EVENTS = 20_000;
/** A task's machines start a few events before its status changes, and end a few after. */
const MARGIN_EVENTS = 50;
const OUTPUT_CHARS = 50_000;
const MESSAGE_CHARS = 30_000;
const SHOWN_MESSAGES = 1000;

export type Utterance = {
  role: 'system' | 'brief' | 'reply' | 'call' | 'result' | 'error' | 'note';
  label: string;
  text: string;
};

export type TaskRecord = {
  body: string;
  hint: string | null;
  attempts: (Pick<Attempt, 'attempt' | 'outcome' | 'summary'> & { label: string; number: number })[];
  /** The attempt that was asked for, or else the latest. */
  shown:
    | (Attempt & {
        durationMs: number;
        files: FileDiff[];
        rulings: StoredRuling[];
        testRuns: TestRun[];
        conversation: Utterance[];
      })
    | null;
  /** In the past, what the attempt that was under way had done so far. The store has the rest of it only as it ended. */
  steps: LoggedEvent[] | null;
};

/** A call's arguments as a person would read them: what it is about, and then its diff as a diff. */
function callOf(name: string, json: string): Utterance {
  try {
    const { diff = '', ...rest } = JSON.parse(json);
    return {
      role: 'call',
      label: `${name} ${Object.values(rest).join(' ')}`,
      text: String(diff).split(/\r?\n/).map(spelledOut).join('\n'),
    };
  } catch {
    return { role: 'call', label: name, text: json };
  }
}

function conversationOf({ messages }: Store, key: Attempt): Utterance[] {
  const all: Utterance[] = [];
  for (const { by, ...found } of messages.allOf(key)) {
    const { opening } = found;
    all.push(
      { role: 'system', label: 'Instructions', text: opening.system },
      { role: 'brief', label: by === 'author' ? 'Brief' : `The ${by}'s brief`, text: opening.text },
    );
    for (const message of found.messages) {
      const { role, text } = message;
      if (role === 'note') all.push({ role, label: 'Engine', text });
      else if (role === 'result')
        all.push({ role: message.isError ? 'error' : role, label: message.isError ? 'Refused' : 'Result', text });
      else
        all.push(
          ...(text.trim() ? [{ role, label: opening.model, text }] : []),
          ...message.calls.map((call) => callOf(call.name, call.arguments)),
        );
    }
  }
  const left = all.length - SHOWN_MESSAGES;
  if (left > 0) all.splice(2, left, { role: 'note', label: 'Engine', text: `${left} earlier messages are not shown.` });
  return all.map((one) => ({ ...one, label: headOf(one.label, 300), text: headOf(one.text, MESSAGE_CHARS) }));
}

/** The events around the last time that a task was in progress, up to the event `seq`. */
export function eventsInProgress({ tasks, journal }: Store, key: number, seq: number): LoggedEvent[] {
  const period = tasks.lastInProgress(key, seq);
  if (!period) return [];
  const last = Math.min(seq, (period.until ?? seq) + MARGIN_EVENTS);
  const first = Math.max(0, period.since - MARGIN_EVENTS, last - PERIOD_EVENTS);
  return journal.eventsAfter(first, last - first);
}

/** An attempt as it was when it had just ended. */
const asItEnded = (attempt: Attempt): Attempt =>
  attempt.outcome === 'rewound' ? { ...attempt, outcome: 'passed' } : attempt;

const asItIs = (attempt: Attempt): Attempt => ({ ...attempt, summary: endingOf(attempt) });

/** An attempt by its number, or anything that is stored as one by its key. By default, the latest. */
type Which = { number?: number; key?: number };

/** What the store holds of a task, and of one attempt at it: now, or at the step `at`. */
export function recordOf(layout: Layout, name: string, { number, key }: Which = {}, at?: number): TaskRecord {
  return readRun(layout, (store) => {
    const task = findTask(store, name);
    const [all, past] = [store.attempts.of(task.key), pointInTime(store, at)];
    const isWanted = (one: Attempt): boolean => one.attempt === key || publicNumberOf(one) === number;
    if ((number ?? key) !== undefined && !all.some(isWanted))
      throw badUsage(`Task ${name} has no attempt ${number ?? key}.`);
    const begun = all.filter(({ startedAtMs }) => !past || startedAtMs <= past.atMs);
    const attempts = past
      ? begun.filter(({ endedAtMs }) => (endedAtMs ?? Infinity) <= past.atMs).map(asItEnded)
      : all.map(asItIs);
    const open = begun[attempts.length];
    const shown = attempts.find(isWanted) ?? (open ? undefined : attempts.at(-1));
    const isOfOpen = (event: LoggedEvent): boolean =>
      'attempt' in event && event.task === task.number && event.attempt === (open && publicNumberOf(open));
    return {
      body: headOf(task.spec.body, MESSAGE_CHARS),
      hint: past ? (begun.at(-1)?.hint ?? null) : task.hint,
      attempts: [...attempts, ...(open ? [{ ...open, outcome: null, summary: '' }] : [])].map((one) => ({
        attempt: one.attempt,
        label: labelOf(one),
        number: publicNumberOf(one),
        outcome: one.outcome,
        summary: one.summary,
      })),
      shown: shown
        ? {
            ...shown,
            durationMs: store.clock.timeOf(shown),
            files: shownDiffsOf(store.edits.of(shown)),
            rulings: store.rulings.of(shown),
            testRuns: store.testRuns.of(shown).map((run) => ({ ...run, output: excerptOf(run.output, OUTPUT_CHARS) })),
            conversation: conversationOf(store, shown),
          }
        : null,
      steps:
        past && open && !shown
          ? eventsInProgress(store, task.key, past.seq).filter(isOfOpen).slice(-SHOWN_MESSAGES)
          : null,
    };
  });
}
