import { changeSetOf } from '../../core/patch/change-set.ts';
import { DIFF_CHARS, renderDiff } from '../../core/patch/render.ts';
import { verdictOf } from '../../core/results/describe.ts';
import { excerptOf } from '../../core/text/excerpt.ts';
import { describeEvidence, describeRuling, duration, fenced, onWorker, usageLine } from '../../core/text/wording.ts';
import { labelOf } from '../run/attempt-labels.ts';
import type { Store } from '../run/store.ts';
import { type Attempt, endingOf, totalOf } from '../run/tables/attempts.ts';
import type { TestRun } from '../run/tables/commands.ts';
import type { Task } from '../run/tables/tasks.ts';

const OUTPUT_CHARS = 8000;

const page = (...blocks: (string | false | undefined)[]): string => `${blocks.filter(Boolean).join('\n\n')}\n`;

const RUN_BY: Record<TestRun['runBy'], string> = {
  gate: 'the gate',
  withoutChange: 'the gate, without the change to the source',
  shell: 'the sub-agent, in a shell',
  withOriginalTests: 'the gate, with the original tests',
  setup: 'set-up',
  'sub-agent': 'the sub-agent',
  hook: 'git',
};
const resultOf = (run: TestRun): string =>
  `${verdictOf(run)} in ${duration(run.durationMs)}, run by ${RUN_BY[run.runBy]}${onWorker(run)}`;

export function taskPage(task: Task, attempts: readonly Attempt[]): string {
  const log = attempts.map((one) => `- ${labelOf(one)}: ${endingOf(one) || 'Not finished'}`);
  return page(
    `# Task ${task.number}: ${task.title}`,
    `Status: ${task.status}${task.note ? ` (${task.note})` : ''}`,
    attempts.length > 0 && `Usage: ${usageLine(totalOf(attempts))}`,
    task.hint ? `Hint: ${task.hint}` : undefined,
    task.spec.body,
    log.length > 0 && '## Attempts',
    log.join('\n'),
  );
}

const quote = (text: string): string =>
  text
    .trim()
    .replace(/^(?=[\s\S])/gm, '> ')
    .replace(/ +$/gm, '');

/** Splits a report at its "Analysis" heading. It is quoted, so that it cannot pose as the engine. */
function partsOf(report: string): { summary: string; analysis: string } {
  const [summary = '', ...rest] = report.replace(/^[#* ]*summary[*: ]*$/im, '').split(/^[#* ]*analysis[*: ]*$/im);
  return { summary: quote(summary), analysis: quote(rest.join('\n')) };
}

/** An attempt's report. The changes and the tests are the engine's own record; the sub-agent's words are quoted. */
export function attemptPage(store: Store, task: Task, attempt: Attempt): string {
  const diff = renderDiff(changeSetOf(store.edits.of(attempt)), DIFF_CHARS);
  const [runs, rulings] = [store.testRuns.of(attempt), store.rulings.of(attempt)];
  const last =
    runs.findLast(({ runBy, exitCode }) => runBy === 'gate' || (exitCode !== 0 && runBy !== 'withoutChange')) ??
    runs.at(-1);
  const [said, isTry] = [partsOf(attempt.report), attempt.purpose === 'task'];
  const facts = [
    `- Result: ${endingOf(attempt) || 'Not finished'}`,
    attempt.outcome !== null && attempt.commitId && `- Commit: ${attempt.commitId}`,
    attempt.endedAtMs !== null && `- Time: ${duration(store.clock.timeOf(attempt))}`,
    attempt.evidence && `- Evidence: ${describeEvidence(attempt, 20)}`,
    attempt.model && `- Model: ${attempt.model}`,
    isTry && `- Usage: ${usageLine(attempt, attempt)}`,
  ];
  return page(
    `# Task ${task.number}, ${labelOf(attempt).toLowerCase()}: ${task.title}`,
    facts.filter(Boolean).join('\n'),
    isTry && '## Summary',
    isTry && (said.summary || 'The sub-agent wrote no report.'),
    attempt.context && '### Files shown',
    attempt.context,
    '## Changes',
    diff ? fenced(diff, 'diff') : 'None.',
    attempt.suspicion ? '## Protected tests' : attempt.suspectDiff && '## Changes to existing tests',
    attempt.suspicion && `${attempt.suspicion}.`,
    attempt.suspectDiff && fenced(attempt.suspectDiff, 'diff'),
    rulings.length > 0 && '## Rulings',
    rulings.map((ruling) => `- ${describeRuling(ruling)}`).join('\n'),
    '## Tests',
    runs.map((run) => `- \`${run.command}\` ${resultOf(run)}`).join('\n') || 'None ran.',
    attempt.failedTests && fenced(attempt.failedTests, 'text'),
    last?.output && `The output of \`${last.command}\`:`,
    last?.output && fenced(excerptOf(last.output, OUTPUT_CHARS), 'text'),
    attempt.verdict ? '## Review' : undefined,
    attempt.verdict ? quote(attempt.review) : undefined,
    isTry && '## Analysis',
    isTry && (attempt.analysis || (!said.analysis && 'Nothing to add.')),
    said.analysis,
  );
}

export const testLog = (label: string, runs: readonly TestRun[]): string =>
  runs.map((run) => `=== ${label}: ${run.command}\n=== ${resultOf(run)}\n${run.output}\n\n`).join('');
