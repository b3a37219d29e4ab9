import { acceptedBy } from '../../../actors/shared/decisions.ts';
import { MAX_QUESTION_CHARS } from '../../../core/conversation/report.ts';
import { oneLine } from '../../../core/text/printable.ts';
import type { Store } from '../../../persistence/run/store.ts';
import { type Attempt, type AttemptResult, questionOf } from '../../../persistence/run/tables/attempts.ts';
import type { StoredRuling } from '../../../persistence/run/tables/rulings.ts';
import type { TaskSummary } from '../../../persistence/run/tables/tasks.ts';

/** An earlier step of a run, and its time. */
export type PointInTime = { seq: number; atMs: number };

/** A task, with the attempt that its status rests on. */
export type Entry = TaskSummary & {
  last: (AttemptResult & { rulings: StoredRuling[] }) | undefined;
  /** What its sub-agent has asked, if it waits for the answer. */
  question: string;
  /** Set if none of its work has landed, and an attempt has left a change to accept. */
  hasChanges: boolean;
  /** The attempt that did, unless that is the last in the task's record. */
  earlierChange: number | null;
  /** What its next attempt will be told. */
  hint: string | null;
};

/** A change that a person has accepted keeps all that was said of it when it failed. */
function withWordsOfAccepted(attempts: readonly Attempt[], result: AttemptResult): AttemptResult {
  const failed = attempts.find(({ attempt }) => attempt === result.accepts);
  const { report, suspicion, suspectDiff, suspectPaths, verdict, review } = failed ?? result;
  return { ...result, report, suspicion, suspectDiff, suspectPaths, verdict, review, summary: failed?.summary ?? '' };
}

/** The run's tasks as they stand, or as they stood at `past`. */
export function entriesOf(store: Store, past?: PointInTime): Entry[] {
  const { tasks, attempts, rulings } = store;
  const [hints, tried] = [tasks.openHints(), attempts.triedTasks()];
  const results = attempts.results(past?.atMs ?? Number.MAX_SAFE_INTEGER);
  return (past ? tasks.summariesAt(past.seq) : tasks.summaries()).map((task) => {
    const latest = results.get(task.key);
    const result = latest?.purpose === 'accept' ? withWordsOfAccepted(attempts.of(task.key), latest) : latest;
    const isKept = result?.outcome === 'passed' || (past !== undefined && result?.outcome === 'rewound');
    const isDone = task.status === 'completed' || task.status === 'provisional';
    // In the past, a task has a note only if it has not changed since.
    const question = task.status === 'waiting' && task.note !== null ? questionOf(attempts.of(task.key).at(-1)) : '';
    const hasFailed =
      task.status === 'failed' || (task.status === 'waiting' && !question && result?.outcome === 'failed');
    const last = result && ((isDone && isKept) || hasFailed) ? { ...result, rulings: rulings.of(result) } : undefined;
    const left = past || isKept || !tried.has(task.key) ? undefined : acceptedBy(store, { task: task.key });
    return {
      ...task,
      evidence: task.evidence ?? (past && isDone ? (last?.evidence ?? null) : null),
      last,
      question: oneLine(question, MAX_QUESTION_CHARS),
      hasChanges: left !== undefined,
      earlierChange: left && left.attempt !== attempts.of(task.key).at(-1)?.attempt ? left.number : null,
      hint: hints.get(task.key) ?? null,
    };
  });
}

/** The step `at`, unless that is the latest or is not given. */
export function pointInTime({ journal }: Store, at: number | undefined): PointInTime | undefined {
  const [event, next] = at === undefined ? [] : journal.eventsAfter(at - 1, 2);
  return event && next && { seq: event.seq, atMs: event.atMs };
}
