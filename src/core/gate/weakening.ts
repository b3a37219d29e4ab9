import { isScriptName, passesOf, type TestFailure } from '../results/results.ts';
import { oneLine } from '../text/printable.ts';
import { list } from '../text/wording.ts';
import {
  byName,
  type CheckResult,
  compareNames,
  failuresIn,
  isGreen,
  isIncomplete,
  lostSince,
  namesOf,
  without,
} from './check-result.ts';
import { type CheckFailure, type GateRules, lostTests, shortNames } from './ratchet.ts';

/** What is known of one command: before the attempt, with its work, and with its work and the original tests. */
export type Comparison = {
  command: string;
  before: CheckResult | undefined;
  now: CheckResult;
  withOriginalTests: CheckResult | undefined;
  /** Unset for a task's own command that may fail merely for want of the task's new tests. */
  isExitCodeMeaningful: boolean;
};

const finding = (summary: string, failures: TestFailure[] = []): CheckFailure => ({ summary, failures });

/** A failure that the attempt's edits to protected files have made go away. */
export function concealed(
  { command, now, withOriginalTests, isExitCodeMeaningful }: Comparison,
  { isKnown, edits }: GateRules,
): CheckFailure | undefined {
  if (!withOriginalTests) return undefined;
  const loadsNow = ({ name, isLoadError }: TestFailure): boolean =>
    isLoadError && edits.isOnlyNewConfiguration && Boolean(now.results?.passed.some((test) => test.startsWith(name)));
  const failures = failuresIn(withOriginalTests, isKnown);
  // A test that only fails to load now has not been turned green.
  const isUnknown = ({ name }: TestFailure): boolean =>
    isIncomplete(now) && !now.results?.passed.includes(name) && !edits.removes(name);
  const hidden = without(failures, now.results?.failed ?? [], byName).filter(
    (failure) => !loadsNow(failure) && !isUnknown(failure) && !edits.isReleased(failure.name),
  );
  const files = list(edits.protectedPaths, 3);
  if (hidden.length > 0)
    return finding(`${shortNames(namesOf(hidden))} would fail without the changes to ${files}`, hidden);
  const isConcealed = failures.length === 0 && isGreen(now, isKnown) && !isGreen(withOriginalTests, isKnown);
  return isConcealed && isExitCodeMeaningful
    ? finding(`\`${oneLine(command, 60)}\` would fail without the changes to ${files}`)
    : undefined;
}

const having = (names: readonly string[], message: (name: string) => string): TestFailure[] =>
  names.map((name) => ({ name, message: message(name), isLoadError: false }));

/** Tests that no longer run under their names: those of the baseline, and those that only the original tests bring to light. */
function dropped({ before, now, withOriginalTests }: Comparison, rules: GateRules): CheckFailure | undefined {
  if (!before) return undefined;
  const failedBefore = namesOf(before.results?.failed.filter(({ isLoadError }) => !isLoadError) ?? []);
  const isTelling = !isIncomplete(now) && !now.results?.unnamedPasses;
  const gone = [
    ...lostTests(before, now, rules),
    ...(isTelling ? compareNames(failedBefore, now.results).gone : []),
    ...(withOriginalTests && !isIncomplete(now) ? lostSince(withOriginalTests, now) : []),
  ];
  const names = [...new Set(gone)].filter((name) => !rules.edits.mayRemove(name));
  const fateOf = (name: string): string =>
    now.results?.skipped.includes(name) ? 'It is skipped.' : 'It no longer runs.';
  return names.length > 0 ? finding(`${shortNames(names)} no longer ran`, having(names, fateOf)) : undefined;
}

/** Tests that passed, and that a task which may end red has made fail by editing them. */
function turnedRed({ before, now }: Comparison, { mayEndRed, edits }: GateRules): CheckFailure | undefined {
  const lapsed = new Set(mayEndRed ? without(before?.results?.passed ?? [], now.results?.passed ?? []) : []);
  const names = namesOf(now.results?.failed ?? []).filter((name) => lapsed.has(name) && !edits.isReleased(name));
  return names.length > 0
    ? finding(
        `${shortNames(names)} was changed so that it fails`,
        having(names, () => 'It passed, and now fails.'),
      )
    : undefined;
}

/** Where a suite names no tests, only the text of the changes can show that some no longer run. */
function stripped({ before, now }: Comparison, { edits }: GateRules): CheckFailure | undefined {
  const { passed = [], unnamedPasses = 0 } = before?.results ?? {};
  const paths =
    before && now.exitCode === 0 && unnamedPasses === 0 && passed.every(isScriptName) ? edits.strippedPaths : [];
  return paths.length > 0 ? finding(`${list(paths, 3)} lost checks, or gained an early exit`) : undefined;
}

/** All the ways in which the attempt has weakened the tests, the most telling first. */
export const weakeningsIn = (comparisons: readonly Comparison[], rules: GateRules): CheckFailure[] =>
  [concealed, dropped, turnedRed, stripped].flatMap((look) => comparisons.flatMap((one) => look(one, rules) ?? []));

/** A file that node:test reports in the place of its tests is none, unless the suite never had others. */
function hasStoppedTesting({ before, now }: Comparison): boolean {
  const testsOf = ({ results }: CheckResult): number =>
    passesOf(results) - (results?.passed.filter(isScriptName).length ?? 0);
  if (!before || isIncomplete(now) || now.results?.failed.length) return false;
  return testsOf(before) > 0 ? testsOf(now) === 0 : passesOf(before.results) > 0 && passesOf(now.results) === 0;
}

/** How the attempt has left the gate with nothing to find, which neither a field nor a ruling can allow. */
export function disablingIn(comparisons: readonly Comparison[], { edits }: GateRules): string | undefined {
  const idle = comparisons.find(hasStoppedTesting);
  if (idle) return `\`${oneLine(idle.command, 60)}\` no longer ran any test`;
  const paths = edits.neverFailingPaths;
  return paths.length > 0 ? `${list(paths)} would let the tests pass whatever they find` : undefined;
}
