import { verdictOf } from '../../core/results/describe.ts';
import { Secrets } from '../../core/rules/secrets.ts';
import { codeSpan } from '../../core/text/code-spans.ts';
import { blockInItem, inlineText, tableRow, titleText } from '../../core/text/markdown.ts';
import { oneLine } from '../../core/text/printable.ts';
import { duration, evidenceTotals, usageLine } from '../../core/text/wording.ts';
import type { Store } from '../../persistence/run/store.ts';
import { isRunLive, readRun } from '../project/project.ts';
import { layoutOfRun, type WhichRun } from './runs.ts';
import type { ActionItem } from './summary/action-items.ts';
import { type Caution, labelOf } from './summary/cautions.ts';
import { type RunSummary, summarizeIn, type TaskProgress } from './summary/summary.ts';
import { grouped, tallyOf, whereabouts } from './summary/words.ts';

/** With these, a report stays within the 65,536 characters that GitHub allows a description. Answers get what is left. */
const CHARS = { all: 65_000, needs: 10_000, cautionsOfAKind: 3000, tasks: 28_000, tests: 2000 };
const TITLE_CHARS = 160;

const text = (words: string, maxChars = 120): string => inlineText(words, maxChars);

const code = (command: string): string => codeSpan(oneLine(command, 100));

/** As many items as there is room for, and how many more there are. The first always has room. */
function within<Item>(maxChars: number, items: readonly Item[], write: (item: Item) => string): string[] {
  const written: string[] = [];
  let room = maxChars;
  for (const item of items) {
    const line = write(item);
    room -= line.length + 1;
    if (room < 0 && written.length > 0) return [...written, `\n… and ${items.length - written.length} more.\n`];
    written.push(line);
  }
  return written;
}

const section = (title: string, lines: readonly string[]): string[] =>
  lines.length === 0 ? [] : [`## ${title}`, lines.join('\n').trimEnd()];

function actionItemLines({ heading, text: said, diff, commands }: ActionItem): string {
  const choices = commands.map(({ command, does }) => `\n  - ${text(does)}: ${code(command)}`);
  return `- **${text(heading, 200)}.** ${text(said, 1000)}${diff ? blockInItem(diff, 'diff') : ''}${choices.join('')}`;
}

const cautionItem = (caution: Caution): string =>
  `- **${labelOf(caution)}:**${caution.kind === 'findings' ? blockInItem(caution.text, 'text') : ` ${text(caution.text, 600)}`}`;

function rowOf(store: Store, task: TaskProgress): string {
  const { key, number, title, status, shownStatus, note, attempts, commit, sentence, size, evidence, proof } = task;
  const last = ['pending', 'skipped'].includes(status)
    ? undefined
    : store.attempts.of(key).findLast(({ purpose }) => purpose !== 'rewind');
  const gate = last ? store.testRuns.of(last).filter(({ runBy }) => runBy === 'gate') : [];
  const latest = [...new Map(gate.map((run) => [run.command, run])).values()].slice(-2);
  return tableRow([
    number,
    text(title) + (last ? `<br>${text(sentence, 200)}` : ''),
    `${shownStatus}${status === 'completed' && note ? ` (${text(note, 80)})` : ''}`,
    attempts,
    commit ?? '',
    latest.map((run) => `${code(run.command)} ${verdictOf(run)}`).join(', '),
    evidence === 'proven' ? text(proof, 150) : (evidence ?? ''),
    size,
  ]);
}

/** Each answer is whole, or else left to `show`. */
function answerItems(tasks: readonly TaskProgress[], roomChars: number): string[] {
  const answered = tasks.filter(({ answer }) => answer !== '');
  let room = roomChars;
  const items = answered.flatMap(({ number, title, answer }) => {
    const item = `- **Task ${number}, ${text(title)}:**${blockInItem(answer, 'text')}`;
    if (item.length >= room) return [];
    room -= item.length + 1;
    return item;
  });
  const left = answered.length - items.length;
  return left > 0 ? [...items, `\n… and ${left} more, which \`agentic-flow show\` prints.`] : items;
}

function suiteItems({ run, baselines }: Store): string[] {
  const { suite, overrides } = run.get();
  const items = [...new Set([...suite, ...baselines.found(), ...(overrides.checks ?? [])])].flatMap((command) => {
    const now = baselines.get(command);
    const { passed = [], failed = [] } = now?.results ?? {};
    const named = now?.results ? ` (${passed.length} passed, ${failed.length} failed)` : '';
    return now
      ? `- ${code(command)} ${now.exitCode === 0 ? 'passes' : 'fails'} after the tasks that are done${named}.`
      : [];
  });
  return items.length > 0 ? items : ['No test suite has run.'];
}

function bodyOf(store: Store, summary: RunSummary): string {
  const { state, tasks, needs, cautions, usage, workedMs } = summary;
  const clear = store.attempts.closingReviews().filter(({ verdict }) => verdict === 'no findings');
  const parts = [
    `${tallyOf(tasks)}, ${text(whereabouts({ ...summary, worktree: null }))}. The run is ${state}${summary.isArchived ? ', and archived' : ''}.`,
    ...section('Waiting for a person', within(CHARS.needs, needs, actionItemLines)),
    ...section(
      'Read closely',
      grouped(cautions, ({ kind }) => kind).flatMap((ofKind) => within(CHARS.cautionsOfAKind, ofKind, cautionItem)),
    ),
    ...section('Tasks', [
      '| | Task | Status | Attempts | Commit | Its gate | Evidence | Size |\n|---|---|---|---|---|---|---|---|',
      ...within(CHARS.tasks, tasks, (task) => rowOf(store, task)),
    ]),
    ...(evidenceTotals(tasks) ? [`Evidence: ${evidenceTotals(tasks)}.`] : []),
    ...section('Tests', [
      ...within(CHARS.tests, suiteItems(store), String),
      ...clear.map(({ reviewName }) => `- The closing review (${text(reviewName, 40)}) has no findings.`),
    ]),
    ...section('Cost', [`${usageLine(usage, summary)}, in ${duration(workedMs)}.`]),
  ];
  const answers = answerItems(tasks, CHARS.all - parts.join('\n\n').length);
  return [...parts, ...section('Tasks that needed no change', answers)].join('\n\n');
}

/** A plan's title stands for all of its tasks, so it is given with their tally while any is not done. */
function titleOf({ title, tasks }: RunSummary): string {
  const isWhole = tasks.every(({ status }) => status === 'completed');
  return titleText(title, TITLE_CHARS) + (isWhole ? '' : ` (${tallyOf(tasks)})`);
}

/** The run as a pull request: a title in plain text, and a body in Markdown that does not repeat it. */
export function reportParts(which: WhichRun = {}): { title: string; body: string } {
  const layout = layoutOfRun(which);
  const isLive = isRunLive(layout);
  const secrets = new Secrets(process.env);
  return readRun(layout, (store) => {
    const summary = summarizeIn(layout, store, isLive);
    return { title: secrets.mask(titleOf(summary)), body: secrets.mask(bodyOf(store, summary)) };
  });
}

/** Both as one Markdown text. */
export function report(which: WhichRun = {}): string {
  const { title, body } = reportParts(which);
  return `# ${text(title, title.length)}\n\n${body}`;
}
