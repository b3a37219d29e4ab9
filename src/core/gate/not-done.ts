// Work that passes its checks, and is plainly not done all the same.
import { isScriptName, partsOf, passesOf } from '../results/results.ts';
import { oneLine } from '../text/printable.ts';
import { isIncomplete, namesOf } from './check-result.ts';
import type { Comparison } from './weakening.ts';

const NAME_FILTER = /\s(--test-name-pattern|--testNamePattern|-t|-k|-g|--grep|-run)\b/;

/** A filter that matches nothing exits 0, and node:test then reports each file as a test that passed. */
function ranNoTest({ command, before, now: { exitCode, results } }: Comparison): boolean {
  const isOnlyFiles = NAME_FILTER.test(command) && results?.unnamedPasses === 0 && results.passed.every(isScriptName);
  return before === undefined && exitCode === 0 && results !== null && (passesOf(results) === 0 || isOnlyFiles);
}

function hasNewFailure({ before, now }: Comparison): boolean {
  const known = new Set(namesOf(before?.results?.failed ?? []));
  return now.results?.failed.length
    ? now.results.failed.some(({ name }) => !known.has(name) || isIncomplete(now))
    : now.exitCode !== 0;
}

/** The new tests' titles, if none of them ran. That can be told only where the runners name every test, and all could be loaded. */
export function unrunTitles(comparisons: readonly Comparison[], titles: readonly string[]): string[] {
  const all = comparisons.flatMap(({ now }) => now.results ?? []);
  const ran = all.flatMap(({ passed, failed }) => [...passed, ...namesOf(failed)]);
  const isTelling =
    comparisons.every(({ now }) => !isIncomplete(now) && !now.results?.unnamedPasses) &&
    all.some(
      ({ passed, skipped }) =>
        skipped.length > 0 || passed.some((name) => !/^\S+[./]\S+$/.test(name) || name.includes('::')),
    );
  const parts = ran.flatMap(partsOf);
  return isTelling && !titles.some((title) => parts.some((part) => part.includes(title))) ? [...titles] : [];
}

/** Why the task is not done, if that is plain. `own` are the task's own commands. */
export function whyNotDone(
  comparisons: readonly Comparison[],
  { own, expectsFailure }: { own: readonly string[]; expectsFailure: boolean },
): string | undefined {
  if (expectsFailure)
    return comparisons.length > 0 && !comparisons.some(hasNewFailure)
      ? 'the task is meant to end red, but no new test fails'
      : undefined;
  const idle = comparisons.find((one) => own.includes(one.command) && ranNoTest(one));
  return idle && `\`${oneLine(idle.command, 60)}\` ran no test`;
}
