import { verdictOf } from '../../core/results/describe.ts';
import { Secrets } from '../../core/rules/secrets.ts';
import { oneLine, printable } from '../../core/text/printable.ts';
import { duration, evidenceTotals, fenced, usageLine } from '../../core/text/wording.ts';
import type { Store } from '../../persistence/run/store.ts';
import { isRunLive, readRun } from '../project/project.ts';
import { layoutOfRun, type WhichRun } from './runs.ts';
import type { ActionItem } from './summary/action-items.ts';
import { type Caution, labelOf } from './summary/cautions.ts';
import { type RunSummary, summarizeIn, type TaskProgress } from './summary/summary.ts';
import { grouped, tallyOf, whereabouts } from './summary/words.ts';

/** With these, a report stays within the 65,536 characters that GitHub allows a description. Answers get what is left. */
const CHARS = { all: 65_000, needs: 10_000, cautionsOfAKind: 3000, tasks: 28_000, tests: 2000 };

/** Stays plain text on a forge: no markup, no mention of a person, and no word that closes an issue. */
const text = (words: string, maxChars = 120): string =>
  oneLine(words, maxChars)
    .replace(/[\\`*_~[\]<>|&]/g, '\\$&')
    .replace(/[@#](?=\w)/g, '$&&#8203;');

const code = (command: string): string =>
  `\`\` ${oneLine(command, 100).replace(/`+/g, '`').replaceAll('|', '\\|')} \`\``.replace(/^`` ([^`]*) ``$/, '`$1`');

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

const block = (lines: string, language: string): string => `\n\n${fenced(lines, language).replace(/^/gm, '  ')}\n`;

function actionItemLines({ heading, text: said, diff, commands }: ActionItem): string {
  const choices = commands.map(({ command, does }) => `\n  - ${text(does)}: ${code(command)}`);
  return `- **${text(heading, 200)}.** ${text(said, 1000)}${diff ? block(diff, 'diff') : ''}${choices.join('')}`;
}

const cautionItem = (caution: Caution): string =>
  `- **${labelOf(caution)}:**${caution.kind === 'findings' ? block(caution.text, 'text') : ` ${text(caution.text, 600)}`}`;

function rowOf(store: Store, task: TaskProgress): string {
  const { key, number, title, status, note, attempts, commit, sentence, size, evidence, proof } = task;
  const last = ['pending', 'skipped'].includes(status)
    ? undefined
    : store.attempts.of(key).findLast(({ purpose }) => purpose !== 'rewind');
  const gate = last ? store.testRuns.of(last).filter(({ runBy }) => runBy === 'gate') : [];
  const latest = [...new Map(gate.map((run) => [run.command, run])).values()].slice(-2);
  const cells = [
    number,
    text(title) + (last ? `<br>${text(sentence, 200)}` : ''),
    `${status}${status === 'completed' && note ? ` (${text(note, 80)})` : ''}`,
    attempts,
    commit ?? '',
    latest.map((run) => `${code(run.command)} ${verdictOf(run)}`).join(', '),
    evidence === 'proven' ? text(proof, 150) : (evidence ?? ''),
    size,
  ];
  return `| ${cells.join(' | ')} |`;
}

/** Each answer is whole, or else left to `show`. */
function answerItems(tasks: readonly TaskProgress[], roomChars: number): string[] {
  const answered = tasks.filter(({ answer }) => answer !== '');
  let room = roomChars;
  const items = answered.flatMap(({ number, title, answer }) => {
    const item = `- **Task ${number}, ${text(title)}:**${block(answer, 'text')}`;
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

function reportOf(store: Store, summary: RunSummary): string {
  const { title, plan, state, tasks, needs, cautions, usage, workedMs } = summary;
  const clear = store.attempts.closingReviews().filter(({ verdict }) => verdict === 'no findings');
  const parts = [
    `# ${text(title || plan)}`,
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

/** The run as a pull request's description, in Markdown. */
export function report(which: WhichRun = {}): string {
  const layout = layoutOfRun(which);
  const isLive = isRunLive(layout);
  return printable(
    new Secrets(process.env).mask(readRun(layout, (store) => reportOf(store, summarizeIn(layout, store, isLive)))),
  );
}
