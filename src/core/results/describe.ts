import { firstFailure } from '../text/excerpt.ts';
import { oneLine } from '../text/printable.ts';

/** `exitCode` is null after a time-out. */
type Run = { command: string; exitCode: number | null; output: string };

export const verdictOf = ({ exitCode }: Pick<Run, 'exitCode'>): string =>
  exitCode === null ? 'timed out' : exitCode === 0 ? 'passed' : `failed with exit code ${exitCode}`;

/** For a command that names no failing test. */
export function describeRun(run: Run): string {
  const sign = run.exitCode ? firstFailure(run.output) : '';
  return `\`${oneLine(run.command, 60)}\` ${run.exitCode === 0 ? 'ran no tests' : verdictOf(run)}${sign && `: ${sign}`}`;
}
