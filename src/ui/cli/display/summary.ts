import { oneLine } from '../../../core/text/printable.ts';
import { count, duration, evidenceTotals, usageLine } from '../../../core/text/wording.ts';
import type { ActionItem } from '../../../engine/queries/summary/action-items.ts';
import { type Caution, labelOf } from '../../../engine/queries/summary/cautions.ts';
import type { RunSummary, TaskProgress } from '../../../engine/queries/summary/summary.ts';
import { capitalised, grouped, tallyOf, whereabouts } from '../../../engine/queries/summary/words.ts';
import type { RunState } from '../../../persistence/run/progress.ts';
import { paint, plain } from './output.ts';

const SHOWN_ACTION_ITEMS = 20;
const SHOWN_OF_A_KIND = 5;
const EXIT_CODES: Partial<Record<RunState, number>> = { completed: 0, paused: 3 };

/** A completed run has needs only if its pull request has. */
export const exitCodeOf = ({ state, needs }: Pick<RunSummary, 'state' | 'needs'>): number =>
  EXIT_CODES[state === 'completed' && needs.length > 0 ? 'paused' : state] ?? 1;

type ShownStatus = TaskProgress['shownStatus'];

const MARKS: Record<ShownStatus, string> = {
  pending: paint('dim', '·'),
  'in progress': paint('cyan', '▸'),
  stopped: paint('yellow', '■'),
  completed: paint('green', '✔'),
  failed: paint('red', '✘'),
  skipped: paint('dim', '–'),
  provisional: paint('yellow', '◐'),
  waiting: paint('yellow', '?'),
};

export const markOf = (status: ShownStatus): string => MARKS[status];

export function statusWords({
  status,
  attempts,
  attempt,
  note,
}: Pick<TaskProgress, 'attempts' | 'attempt' | 'note'> & { status: ShownStatus }): string {
  const tries = attempt ? ` (attempt ${attempt})` : attempts > 0 ? ` (${count(attempts, 'attempt')})` : '';
  return `${status}${tries}${note ? `: ${note}` : ''}`;
}

const indented = (text: string, spaces: number): string => text.replace(/^/gm, ' '.repeat(spaces));

const section = (title: string, lines: readonly string[]): string[] =>
  lines.length === 0 ? [] : ['', paint('bold', title), ...lines];

const more = (left: number): string[] =>
  left > 0 ? [paint('dim', `  … and ${left} more, which "agentic-flow inspect" shows`)] : [];

function actionItemLines({ heading, text, diff, commands }: ActionItem, next: string | null): string[] {
  const own = commands.filter(({ command }) => command !== next);
  const width = Math.max(...own.map(({ command }) => command.length));
  return [
    paint('yellow', `  ${heading}`),
    ...[text, diff].flatMap((part) => (part ? plain(indented(part, 4)) : [])),
    ...own.map(({ command, does }) => `    ${paint('cyan', command.padEnd(width))}  ${paint('dim', `# ${does}`)}`),
  ];
}

const cautionLines = (ofKind: readonly Caution[]): string[] => [
  ...ofKind
    .slice(0, SHOWN_OF_A_KIND)
    .map((one) => `  ${paint('yellow', `${labelOf(one)}:`)} ${plain(oneLine(one.text, 400))}`),
  ...more(ofKind.length - SHOWN_OF_A_KIND),
];

function taskLines(task: TaskProgress): string[] {
  const { status, shownStatus, note, number, title, attempts, attempt, evidence, sentence, size, commit } = task;
  const words = statusWords({ status: shownStatus, attempts, attempt, note: status === 'waiting' ? null : note });
  const facts = [`— ${words}${evidence ? ` [${evidence}]` : ''}`, size, commit].filter(Boolean).join(' · ');
  const line = `${markOf(shownStatus)} Task ${number}: ${plain(oneLine(title, 100))} ${paint('dim', facts)}`;
  const hasMoreToSay =
    status === 'in progress' || (attempts > 0 && (status === 'completed' || status === 'provisional'));
  return hasMoreToSay ? [line, plain(`    ${oneLine(sentence, 200)}`)] : [line];
}

/** Where the latest commands ran, unless that was all on this machine. */
function commandLines({ commands }: RunSummary): string[] {
  if (commands.every(({ worker, state }) => worker === null && state !== 'waiting')) return [];
  return commands.map(({ task, command, state, worker }) => {
    const place = state === 'waiting' ? '' : ` on ${worker ?? 'this machine'}`;
    return plain(`  ${task === null ? 'Suite' : `Task ${task}`}: ${oneLine(command, 60)} ${state}${place}`);
  });
}

function summaryLines(summary: RunSummary, details: readonly string[]): string[] {
  const { state, reason, needs, cautions, notices, tasks, usage, workedMs, next, pullRequest } = summary;
  const style = state === 'completed' ? 'green' : state === 'halted' ? 'red' : state === 'running' ? 'cyan' : 'yellow';
  const shown = needs.slice(0, SHOWN_ACTION_ITEMS).flatMap((need) => actionItemLines(need, next));
  const body = [
    ...section('Needs you', [...shown, ...more(needs.length - SHOWN_ACTION_ITEMS)]),
    ...section('Read closely', grouped(cautions, ({ kind }) => kind).flatMap(cautionLines)),
    ...details,
  ];
  const isDecisionDue = needs.some((need) => need.tasks.length > 0);
  return [
    paint(style, `${capitalised(state)}${reason ? ` (${reason.code})` : ''}`) +
      plain(`: ${tallyOf(tasks)}, ${whereabouts(summary)}.`),
    ...(pullRequest ? [plain(`Pull request #${pullRequest.number} is ${pullRequest.state}: ${pullRequest.url}`)] : []),
    ...notices.map((notice) => plain(oneLine(notice, 1000))),
    ...body,
    ...(body.length > 0 ? [''] : []),
    ...(evidenceTotals(tasks) ? [`Evidence: ${evidenceTotals(tasks)}.`] : []),
    paint('dim', `Usage: ${usageLine(usage, summary)}, in ${duration(workedMs)}`),
    ...(next ? [plain(`Next: ${isDecisionDue ? 'decide, and then ' : ''}${next}`)] : []),
  ];
}

/** The summary without its tasks, which have just been shown. */
export const closingLines = (summary: RunSummary): string[] => summaryLines(summary, []);

export const statusLines = (summary: RunSummary): string[] =>
  summaryLines(summary, [
    ...section(summary.plan, summary.tasks.flatMap(taskLines)),
    ...section('Latest commands', commandLines(summary)),
  ]);
