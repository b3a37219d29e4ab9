// The baseline of a command, and whether a run of it does worse.
import { groupsOf, isScriptName, leafOf, partsOf, passesOf, type TestFailure } from '../results/results.ts';
import { couldNotRun } from '../rules/commands.ts';
import { isTestFile } from '../rules/paths.ts';
import { oneLine } from '../text/printable.ts';
import { list } from '../text/wording.ts';
import {
  byName,
  type CheckResult,
  compareNames,
  failuresIn,
  type IsKnown,
  isGreen,
  isIncomplete,
  lostSince,
  namesOf,
  without,
} from './check-result.ts';
import { type OldFailures, stillOld } from './old-failures.ts';
import type { TestEdits } from './test-edits.ts';

const SHOWN_FAILURES = 20;

/**
 * A test that must pass before the suite counts as green, since `task`, which was meant to end red, kept it from running.
 * Tests that have never run are known only from their source, so it is enough that `anyOf` them turns up.
 */
type PendingTest = { name: string; task: number; anyOf?: string[] };

/** How a command of the suite last ended on work that was kept, and whether it has ever passed in this run. */
export type Baseline = CheckResult & { pending: PendingTest[]; hasPassed?: boolean; old?: OldFailures };

export type RedTask = { task: number; edits: TestEdits };

/** Whether a command is green, and no test of it is pending. */
export const isFullyGreen = (baseline: Baseline, isKnown: IsKnown): boolean =>
  baseline.pending.length === 0 && isGreen(baseline, isKnown);

function stillPending(pending: readonly PendingTest[], now: CheckResult): PendingTest[] {
  if (pending.length === 0 || now.results?.unnamedPasses) return now.exitCode === 0 ? [] : [...pending];
  const open = new Set(compareNames(pending.map(byName), now.results && { ...now.results, failed: [] }).gone);
  const passing = new Set(now.results?.passed.flatMap(partsOf).map((part) => part.replace(/\[.*\]$/s, '')));
  return pending.filter(({ name, anyOf }) => (anyOf ? !anyOf.some((title) => passing.has(title)) : open.has(name)));
}

function newlyPending(before: CheckResult | undefined, now: CheckResult, { task, edits }: RedTask): PendingTest[] {
  const failed = now.results?.failed ?? [];
  const kept = new Set([...namesOf(failed), ...(before && isIncomplete(now) ? lostSince(before, now) : [])]);
  const lapsed = without(before?.results?.passed ?? [], now.results?.passed ?? []);
  const tests = lapsed.filter((name) => kept.has(name) && !edits.removes(name)).map((name) => ({ name, task }));
  const isNewlyBroken = without(failed, before?.results?.failed ?? [], byName).some(({ isLoadError }) => isLoadError);
  // A suite that names only its packages or scripts would never show a new test.
  const namesTests =
    !before?.results?.passed.length ||
    before.results.passed.some((name) => !/^\S+[./]\S+$/.test(name) || name.includes('::'));
  const [name, ...others] = isNewlyBroken && namesTests ? edits.addedTitles : [];
  return name === undefined ? tests : [...tests, { name, task, anyOf: [name, ...others] }];
}

/** The baseline once `now` is kept. */
export const advance = (before: Baseline | undefined, now: CheckResult, redTask?: RedTask): Baseline => ({
  exitCode: now.exitCode,
  results: now.results,
  hasPassed: before?.hasPassed === true || now.exitCode === 0,
  old: stillOld(before?.old, now),
  pending: [...stillPending(before?.pending ?? [], now), ...(redTask ? newlyPending(before, now, redTask) : [])],
});

/** What one attempt is held to. It `mayEndRed` by a field or by a ruling. A ruling excuses only what a baseline has. */
export type GateRules = {
  mustPass: boolean;
  mayEndRed: boolean;
  isKnown: IsKnown;
  isKnownToSettings: IsKnown;
  edits: TestEdits;
};

/** Why a check has failed. With no `summary`, the exit code is all that there is to say. */
export type CheckFailure = { summary: string; failures: TestFailure[] };

const BY_EXIT_CODE: CheckFailure = { summary: '', failures: [] };

export const shortNames = (names: readonly string[]): string =>
  list([...new Set(names.map((name) => oneLine(leafOf(name), 60)))], 3);

export function describeFailures(failures: readonly TestFailure[]): string {
  const more = failures.length > SHOWN_FAILURES ? [`… and ${failures.length - SHOWN_FAILURES} more`] : [];
  const shown = failures
    .slice(0, SHOWN_FAILURES)
    .map(({ name, message }) => `- ${name}\n${message.replace(/^/gm, '  ')}`.trimEnd());
  return [...shown, ...more].join('\n');
}

function failing(failures: TestFailure[], passedBefore: (name: string) => boolean): CheckFailure {
  const [regressions, others] = [true, false].map((wanted) =>
    failures.filter(({ name }) => passedBefore(name) === wanted),
  );
  const [tests = [], files = []] = [false, true].map((wanted) =>
    others?.filter(({ isLoadError }) => isLoadError === wanted),
  );
  const parts = [
    regressions?.length && `regression in ${shortNames(namesOf(regressions))}`,
    tests.length && `${shortNames(namesOf(tests))} failed`,
    files.length && `${shortNames(namesOf(files))} failed to load or to finish`,
  ];
  return { summary: parts.filter(Boolean).join('; '), failures: [...(regressions ?? []), ...tests, ...files] };
}

function missing(names: readonly string[], now: CheckResult): CheckFailure {
  const skipped = new Set(now.results?.skipped);
  const fateOf = (name: string): string => (skipped.has(name) ? 'is now skipped' : 'no longer runs');
  return {
    summary: `${shortNames(names)} passed before, and ${names.length > 1 ? 'no longer run' : fateOf(names[0] ?? '')}`,
    failures: names.map((name) => ({ name, message: `It passed before, and ${fateOf(name)}.`, isLoadError: false })),
  };
}

/** Judges one of a task's own commands, which has no past. `passed` are the tests that pass in the suite. */
export function judgeOwnCheck(
  now: CheckResult,
  passed: ReadonlySet<string>,
  rules: GateRules,
): CheckFailure | undefined {
  const shirked =
    passesOf(now.results) === 0 ? (now.results?.skipped.filter((name) => rules.edits.adds(name)) ?? []) : [];
  if (isGreen(now, rules.isKnown))
    return shirked.length > 0 && !rules.mayEndRed
      ? { summary: `${shortNames(shirked)} is skipped, and no test passed`, failures: [] }
      : undefined;
  if (rules.mayEndRed && now.exitCode !== null && !couldNotRun(now.exitCode)) return undefined;
  return failing(now.exitCode === null ? [] : failuresIn(now, rules.isKnown), (name) => passed.has(name));
}

/** The failures that are the attempt's doing, of those that the suite did not have before. */
function blamed(
  fresh: TestFailure[],
  before: Baseline,
  { mayEndRed, isKnown, edits }: GateRules,
  didPass: (name: string) => boolean,
): TestFailure[] {
  return fresh.filter(({ name, isLoadError }) => {
    // A new test may keep its own file or package from loading. If another file stops loading, the source has broken it.
    if (mayEndRed && isLoadError) return edits.isSourceChanged && isTestFile(name) && !edits.mayAffect(name);
    // Changing what a test expects, ahead of the code, is a way of writing a failing test. That edit is weighed later.
    if (didPass(name)) return !(mayEndRed && !edits.isSourceChanged && edits.mayAffect(name));
    if (mayEndRed) return false;
    if (isGreen(before, isKnown) || edits.adds(name)) return true;
    // Any other may have been failing all along, behind a load error or a runner that stops at the first failure.
    return !isIncomplete(before) && (isLoadError || edits.touchesTests);
  });
}

/** The tests that passed and no longer run. Those behind a load error are only pending, if the task may end red. */
export const lostTests = (before: CheckResult, now: CheckResult, { mayEndRed, edits }: GateRules): string[] =>
  lostSince(before, now).filter((name) => !(mayEndRed && isIncomplete(now) && !edits.removes(name)));

/** The ratchet: judges a command of the suite against how it stood before the attempt. */
export function compareWithBaseline(before: Baseline, now: CheckResult, rules: GateRules): CheckFailure | undefined {
  const { mustPass, mayEndRed, isKnown, edits } = rules;
  if (now.exitCode === null) return BY_EXIT_CODE;
  const wasGreen = isGreen(before, isKnown);
  const pending = before.pending.map(byName);
  const lapsed = new Set(without([...(before.results?.passed ?? []), ...pending], now.results?.passed ?? []));
  const failures = failuresIn(now, isKnown);
  const fresh = without(failuresIn(now, rules.isKnownToSettings), before.results?.failed ?? [], byName);
  const wasCounted = (name: string): boolean =>
    Boolean(before.results?.unnamedPasses) && !edits.adds(name) && !isIncomplete(before) && !isIncomplete(now);
  const wasInPassingGroup = (name: string): boolean =>
    groupsOf(name).some((group) => lapsed.has(group)) && !edits.adds(name);
  const didPass = (name: string): boolean => lapsed.has(name) || wasCounted(name) || wasInPassingGroup(name);

  const held = mustPass && failures.length > 0 ? failures : blamed(fresh, before, rules, didPass);
  if (held.length > 0) return failing(held, didPass);
  if (!isGreen(now, isKnown) && (mustPass || (wasGreen && !mayEndRed))) return BY_EXIT_CODE;
  const overdue = mustPass ? stillPending(before.pending, now) : [];
  if (overdue.length > 0) return missing(overdue.map(byName), now);

  const silenced = without(now.results?.passed.filter(isScriptName) ?? [], before.results?.passed ?? []).filter(
    (name) => !edits.adds(name),
  );
  if (edits.addsExitToSource && silenced.length > 0)
    return { summary: `${shortNames(silenced)} ended before any test had run`, failures: [] };

  // A loss that an edit to the tests may explain is weighed once the original tests have run. So is any in a green suite.
  const hasNewLoadError = isIncomplete(now) && (fresh.some(({ isLoadError }) => isLoadError) || failures.length === 0);
  const isExplained = (name: string): boolean =>
    hasNewLoadError
      ? edits.removes(name)
      : (wasGreen && passesOf(now.results) > 0) || edits.mayAffect(name) || edits.mayRemove(name);
  const lost = lostTests(before, now, rules);
  return lost.some((name) => edits.addsExitToSource || !isExplained(name)) ? missing(lost, now) : undefined;
}
