import { verdictOf } from '../../../core/results/describe.ts';
import { excerptOf, failuresOf } from '../../../core/text/excerpt.ts';
import { oneLine } from '../../../core/text/printable.ts';
import { list } from '../../../core/text/wording.ts';
import { renderPrompt } from '../../../llm/prompts.ts';
import type { TestRun } from '../../../persistence/run/tables/test-runs.ts';
import type { Kept } from '../../shared/commands/admit.ts';

const OUTPUT_CHARS = 12_000;
const PASSING_TESTS_CHARS = 2000;
const LISTED_FILES = 30;
const LISTED_DENIALS = 10;

/** What a model is told of a command: how it ended, what it printed, and what became of the files that it wrote. */
export function describeCommand({ kept, denials, unwanted, artifacts, ...run }: TestRun & Kept): string {
  const { runBy, exitCode, output } = run;
  const isShell = runBy === 'shell';
  const shown =
    isShell || exitCode === 0
      ? excerptOf(output, isShell ? OUTPUT_CHARS : PASSING_TESTS_CHARS)
      : failuresOf(output, OUTPUT_CHARS);
  const writes = renderPrompt('command-writes', {
    kept: list(kept, LISTED_FILES),
    dropped: list(unwanted, LISTED_FILES),
    artifacts: list(isShell ? artifacts : [], LISTED_FILES),
    reasons: [...new Set(denials.map(({ why }) => why))].slice(0, LISTED_DENIALS),
  });
  const ending =
    isShell && exitCode !== null ? `Exit code ${exitCode}.` : `\`${oneLine(run.command, 4000)}\` ${verdictOf(run)}.`;
  return [`${ending}\n${shown}`.trimEnd(), writes].filter(Boolean).join('\n\n');
}
