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
import { type CheckFailure, type GateRules, shortNames } from './ratchet.ts';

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
  { command, before, now, withOriginalTests, isExitCodeMeaningful }: Comparison,
  { isKnown, edits }: GateRules,
): CheckFailure | undefined {
  if (!withOriginalTests) return undefined;
  const loadsNow = ({ name, isLoadError }: TestFailure): boolean =>
    isLoadError && edits.isOnlyNewConfiguration && Boolean(now.results?.passed.some((test) => test.startsWith(name)));
  // A named test may change what it expects, but one that was failing has to be made to pass by the source.
  const failedBefore = new Set(namesOf(before?.results?.failed ?? []));
  const failures = failuresIn(withOriginalTests, isKnown);
  const hidden = without(failures, now.results?.failed ?? [], byName).filter(
    (failure) =>
      !loadsNow(failure) &&
      !edits.isInNamedTest(failure.name, failedBefore.has(failure.name) ? ['released'] : undefined),
  );
  const files = list(edits.protectedPaths, 3);
  if (hidden.length > 0 && !isIncomplete(now))
    return finding(`${shortNames(namesOf(hidden))} would fail without the changes to ${files}`, hidden);
  const isConcealed = failures.length === 0 && isGreen(now, isKnown) && !isGreen(withOriginalTests, isKnown);
  return isConcealed && isExitCodeMeaningful
    ? finding(`\`${oneLine(command, 60)}\` would fail without the changes to ${files}`)
    : undefined;
}

/** Tests that no longer run. One that has only been given another name is not among them. */
function dropped({ before, now, withOriginalTests }: Comparison, { edits }: GateRules): CheckFailure | undefined {
  if (!before || isIncomplete(now)) return undefined;
  const reference = withOriginalTests ?? now;
  const failedBefore = namesOf(before.results?.failed.filter(({ isLoadError }) => !isLoadError) ?? []);
  const lostPasses = lostSince(before, reference);
  const added = compareNames([...(before.results?.passed ?? []), ...failedBefore], reference.results).come;
  const isRenamed = (name: string): boolean =>
    lostPasses.includes(name) &&
    lostPasses.length <= added.length &&
    edits.isInNamedTest(name) &&
    !now.results?.skipped.includes(name);
  const unexplained = [
    ...lostPasses,
    ...(reference.results?.unnamedPasses ? [] : compareNames(failedBefore, reference.results).gone),
  ].filter((name) => passesOf(now.results) === 0 || !(edits.mayRemove(name) || isRenamed(name)));
  if (unexplained.length > 0 && !isIncomplete(reference)) return finding(`${shortNames(unexplained)} no longer ran`);
  if (!withOriginalTests) return undefined;

  const lost = lostSince(withOriginalTests, now).filter((name) => !edits.isInNamedTest(name, ['released']));
  const gained = compareNames(withOriginalTests.results?.passed ?? [], now.results).come.filter(
    (name) => !edits.addsInNewFile(name) && !isScriptName(name),
  );
  const isSkipped = lost.some((name) => now.results?.skipped.includes(name));
  if (isSkipped || lost.length > gained.length)
    return finding(`${shortNames(lost)} no longer ran after the changes to ${list(edits.protectedPaths, 3)}`);
  return undefined;
}

/** Where a suite names no tests, only the text of the changes can show that some no longer run. */
function stripped({ before, now }: Comparison, { edits }: GateRules): CheckFailure | undefined {
  const { passed = [], unnamedPasses = 0 } = before?.results ?? {};
  const paths =
    before && now.exitCode === 0 && unnamedPasses === 0 && passed.every(isScriptName) ? edits.strippedPaths : [];
  return paths.length > 0 ? finding(`${list(paths, 3)} lost checks, or gained an early exit`) : undefined;
}

/** How the attempt has weakened the tests, if it has. */
export function weakeningIn(comparisons: readonly Comparison[], rules: GateRules): CheckFailure | undefined {
  const [found] = [concealed, dropped, stripped].flatMap((look) =>
    comparisons.flatMap((one) => look(one, rules) ?? []),
  );
  const { neverFailingPaths } = rules.edits;
  return (
    found ??
    (neverFailingPaths.length > 0
      ? finding(`${list(neverFailingPaths)} would let the tests pass whatever they find`)
      : undefined)
  );
}
