import { isLockFile } from '../../core/gate/setups.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { renderDiff } from '../../core/patch/render.ts';
import { shortenDiff } from '../../core/patch/shorten.ts';
import { verdictOf } from '../../core/results/describe.ts';
import { failuresOf, headOf } from '../../core/text/excerpt.ts';
import { oneLine } from '../../core/text/printable.ts';
import { count, duration, fenced, usageLine } from '../../core/text/wording.ts';
import { isSettled } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Attempt } from '../../persistence/run/tables/attempts.ts';
import { endingOf } from '../../persistence/run/tables/attempts.ts';
import type { Task } from '../../persistence/run/tables/tasks.ts';

const DIFF_CHARS = 12_000;
const EVIDENCE_CHARS = 2000;

const triesOf = (store: Store, task: Task): Attempt[] =>
  store.attempts.of(task.key).filter(({ purpose }) => purpose === 'task');

function diffOf(store: Store, task: Task): string {
  const last = triesOf(store, task).at(-1);
  const changes = last ? changeSetOf(store.edits.of(last)) : [];
  const diff = renderDiff(changes.toSorted((a, b) => Number(isLockFile(a.path)) - Number(isLockFile(b.path))));
  if (diff === '') return 'No file was changed.';
  const rest = diff.length > DIFF_CHARS ? `\n"agentic-flow show ${task.number}" has the rest.` : '';
  return `${last?.outcome === 'passed' ? '' : 'Its last attempt, which was taken back:\n'}${fenced(shortenDiff(diff, DIFF_CHARS), 'diff')}${rest}`;
}

function testsOf(store: Store, task: Task): string {
  const last = triesOf(store, task).at(-1);
  const runs = new Map(
    (last ? store.testRuns.of(last) : []).filter(({ runBy }) => runBy === 'gate').map((run) => [run.command, run]),
  );
  const lines = [...runs.values()].map(
    (run) => `\`${oneLine(run.command)}\` ${verdictOf(run)} in ${duration(run.durationMs)}.`,
  );
  return lines.join('\n') || 'No tests ran.';
}

function failuresIn(store: Store, task: Task): string {
  const failed = triesOf(store, task).filter(({ outcome }) => outcome === 'failed');
  const last = failed.at(-1);
  if (!last)
    return `No attempt at task ${task.number} has failed.${task.note ? ` It is ${task.status}: ${task.note}.` : ''}`;
  const output =
    store.testRuns.of(last).findLast(({ exitCode, runBy }) => exitCode !== 0 && runBy !== 'withoutChange')?.output ??
    '';
  const evidence = last.failedTests ? headOf(last.failedTests, EVIDENCE_CHARS) : failuresOf(output, EVIDENCE_CHARS);
  return [
    ...failed.slice(-10).map(({ number, summary }) => `Attempt ${number}: ${summary}`),
    ...(evidence ? [fenced(evidence, 'text')] : []),
  ].join('\n');
}

function reportOf(store: Store, task: Task): string {
  const report =
    triesOf(store, task)
      .at(-1)
      ?.report.replace(/^#+ .*$/gm, '') ?? '';
  return report.trim() ? `The sub-agent said: "${oneLine(report, 1500)}"` : 'The sub-agent wrote no report.';
}

export function whatIsNext(store: Store): string {
  const next = store.tasks.next();
  const left = store.tasks.summaries().filter(({ status }) => !isSettled(status)).length;
  if (next?.status === 'failed') return `Task ${next.number} has failed, so going on halts the run.`;
  return next
    ? `Next is task ${next.number} (${oneLine(next.title, 80)}), with ${count(left, 'task')} left.`
    : 'No task is left to run.';
}

export const isKept = ({ status }: Task): boolean => status === 'completed' || status === 'provisional';

/** Whether a task's work is on the branch. */
export function whatIsKept(store: Store, task: Task): string {
  if (task.status === 'skipped') return `The run goes on without task ${task.number}.`;
  if (!isKept(task)) return `Task ${task.number} is ${task.status}, and its work is not committed.`;
  const commitId = triesOf(store, task).at(-1)?.commitId;
  return `Task ${task.number} is kept${commitId ? `, in commit ${commitId.slice(0, 7)}` : ` as ${task.status}`}.`;
}

/** What a task has come to: its status, its diff and its tests. */
export function describeTask(store: Store, task: Task): string {
  const last = triesOf(store, task).at(-1);
  const commitId = last?.commitId;
  const hasMoreToSay = last && (last.outcome !== 'passed' || task.note !== null);
  const ending = `It is ${task.status} after ${count(task.attempts, 'attempt')}${commitId ? `, in commit ${commitId.slice(0, 7)}` : ''}.`;
  return [diffOf(store, task), testsOf(store, task), `${ending}${hasMoreToSay ? ` ${endingOf(last)}` : ''}`].join('\n');
}

const TOPICS: readonly (readonly [RegExp, (store: Store, task: Task) => string])[] = [
  [
    /fail|wrong|error|broke|retr(y|ied)|attempt|happened|provisional|flaky|\bred\b|n[o']t (it )?(pass|work)/,
    failuresIn,
  ],
  [
    /cost|token|money|spent|expensive|price/,
    (store) => `The run so far: ${usageLine(store.attempts.usage(), store.attempts.metering())}.`,
  ],
  [/\btest|\bpass|green|suite/, testsOf],
  [/^why\b|explain|summar|report|reason|did (it|you) do|understand/, reportOf],
  [/diff|change|file|edit|touch|code/, diffOf],
  [/left|remain|progress|status|how far|where|which task|how many|\bdone|finished|after this|\bnext/, whatIsNext],
];

/** Answers a question from the run's record, if it is about something that the record holds. */
export function answerFromRecord(store: Store, key: number, question: string): string | undefined {
  const words = question.toLowerCase();
  const task = store.tasks.numbered(Number(/\btask (\d{1,6})\b/.exec(words)?.[1] ?? 0)) ?? store.tasks.get(key);
  return TOPICS.find(([sign]) => sign.test(words))?.[1](store, task);
}
