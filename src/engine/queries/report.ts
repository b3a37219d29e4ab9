import { verdictOf } from '../../core/results/describe.ts';
import { Secrets } from '../../core/rules/secrets.ts';
import { describeEvidence, evidenceTotals } from '../../core/text/evidence.ts';
import { headOf } from '../../core/text/page.ts';
import { oneLine, printable } from '../../core/text/printable.ts';
import { count, duration, fenced, usageLine } from '../../core/text/wording.ts';
import { isLocked } from '../../persistence/lock.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Attempt } from '../../persistence/run/tables/attempts.ts';
import type { Task } from '../../persistence/run/tables/tasks.ts';
import type { TestRun } from '../../persistence/run/tables/test-runs.ts';
import { layoutFor, type ProjectOptions, readRun } from '../project/project.ts';
import { caveatsOf, type Status, statusOf, whereabouts } from './status.ts';

/** With these, a report stays within the 65,536 characters that GitHub allows a description. */
const LISTED_TASKS = 100;
const LISTED_NOTES = 10;
const REVIEW_CHARS = 1000;

/** Stays plain text on a forge: no markup, no mention of a person, and no word that closes an issue. */
const text = (words: string, maxChars = 120): string =>
  oneLine(words, maxChars)
    .replace(/[\\`*_~[\]<>|&]/g, '\\$&')
    .replace(/[@#](?=\w)/g, '$&&#8203;');

const code = (command: string): string =>
  `\`\` ${oneLine(command, 100).replace(/`+/g, '`').replaceAll('|', '\\|')} \`\``.replace(/^`` ([^`]*) ``$/, '`$1`');

const section = (title: string, lines: readonly string[], most: number): string[] =>
  lines.length === 0
    ? []
    : [
        `## ${title}`,
        [...lines.slice(0, most), ...(lines.length > most ? [`\n… and ${lines.length - most} more.`] : [])].join('\n'),
      ];

const latest = (runs: readonly TestRun[]): TestRun[] => [...new Map(runs.map((run) => [run.command, run])).values()];

const verdictsOf = (runs: readonly TestRun[]): string[] =>
  latest(runs).map((run) => `${code(run.command)} ${verdictOf(run)}`);

type Entry = { task: Task; last: Attempt | undefined; gate: TestRun[] };

function rowOf({ task, last, gate }: Entry): string {
  const commit = last?.outcome === 'passed' ? last.commitId?.slice(0, 7) : '';
  const status = `${task.status}${task.status === 'completed' && task.note ? ` (${text(task.note, 80)})` : ''}`;
  const cells = [
    task.number,
    text(task.title),
    status,
    task.attempts,
    commit ?? '',
    verdictsOf(gate).slice(-2).join(', '),
    task.evidence === 'proven' && last ? text(describeEvidence(last, 2), 150) : (task.evidence ?? ''),
  ];
  return `| ${cells.join(' | ')} |`;
}

function waitingLines(entries: readonly Entry[], { reason }: Status): string[] {
  const ofTasks = entries.flatMap(({ task: { number, title, status, note, reason: failure } }) =>
    ['waiting', 'provisional', 'failed'].includes(status)
      ? `- Task ${number} (${text(title, 60)}) is ${status}: ${text(note ?? failure?.message ?? '', 1000)}`
      : [],
  );
  const isTold =
    ofTasks.length > 0 &&
    /^(TASKS_WAITING|TESTS_CHANGED|PROOF_MISSING|ATTEMPTS_EXHAUSTED|REVIEW_FINDINGS)$/.test(reason?.code ?? '');
  return [...(reason && !isTold ? [`- ${text(reason.message, 1000)}`] : []), ...ofTasks];
}

function reportOf(store: Store, status: Status): string {
  const run = store.run.get();
  const entries = status.tasks.flatMap(({ number }): Entry[] => {
    const task = store.tasks.numbered(number);
    const last =
      task && task.status !== 'pending'
        ? store.attempts.of(task.key).findLast(({ purpose }) => purpose !== 'rewind')
        : undefined;
    return task
      ? [{ task, last, gate: last ? store.testRuns.of(last).filter(({ runBy }) => runBy === 'gate') : [] }]
      : [];
  });
  const done = entries.filter(({ task }) => task.status === 'completed').length;
  const baselines = [...new Set([...run.suite, ...store.baselines.found(), ...(run.overrides.checks ?? [])])].flatMap(
    (command) => {
      const now = store.baselines.get(command);
      const { passed = [], failed = [] } = now?.results ?? {};
      const named = now?.results ? ` (${passed.length} passed, ${failed.length} failed)` : '';
      return now
        ? `- ${code(command)} ${now.exitCode === 0 ? 'passes' : 'fails'} after the tasks that are done${named}.`
        : [];
    },
  );
  const findings = entries.flatMap(({ task, last }) =>
    last?.verdict === 'findings'
      ? `Task ${task.number}:\n\n${fenced(headOf(last.review, REVIEW_CHARS), 'text')}\n`
      : [],
  );
  const closing = store.attempts
    .closingReviews()
    .map(
      ({ reviewName, verdict, review }) =>
        `The closing review (${text(reviewName)}) has ${verdict}${verdict === 'findings' ? `:\n\n${fenced(headOf(review, 3 * REVIEW_CHARS), 'text')}` : '.'}\n`,
    );
  return [
    `# ${text(run.title || run.source)}`,
    `${done} of ${count(entries.length, 'task')} done, ${text(whereabouts({ ...status, worktree: null }))}. The run is ${status.state}.`,
    ...(evidenceTotals(status.tasks) ? [`Evidence: ${evidenceTotals(status.tasks)}.`] : []),
    ...caveatsOf(status).map((caveat) => text(caveat, 1000)),
    ...section('Waiting for a person', waitingLines(entries, status), LISTED_NOTES),
    ...section(
      'Tasks',
      [
        '| | Task | Status | Attempts | Commit | Its gate | Evidence |\n|---|---|---|---|---|---|---|',
        ...entries.map(rowOf),
      ],
      LISTED_TASKS + 1,
    ),
    ...section('Tests', baselines.length > 0 ? baselines : ['No test suite has run.'], LISTED_NOTES),
    ...section('Review findings', [...closing, ...findings], LISTED_NOTES),
    '## Cost',
    `${usageLine(status.usage, status)}, in ${duration(store.workedMs())}.`,
  ].join('\n\n');
}

/** The run as a pull request's description, in Markdown. */
export function report(options: ProjectOptions = {}): string {
  const layout = layoutFor(options);
  const isLive = isLocked(layout.lock);
  return printable(new Secrets(process.env).mask(readRun(layout, (store) => reportOf(store, statusOf(store, isLive)))));
}
