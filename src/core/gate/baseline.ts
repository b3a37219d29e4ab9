import { partsOf } from '../results/results.ts';
import { byName, type CheckResult, compareNames, isIncomplete, lostSince, namesOf, without } from './check-result.ts';
import type { TestEdits } from './test-edits.ts';

/**
 * A test that must pass before the suite counts as green, since `task`, which was meant to end red, kept it from running.
 * Tests that have never run are known only from their source, so it is enough that `anyOf` them turns up.
 */
type PendingTest = { name: string; task: number; anyOf?: string[] };

/** How a command of the suite last ended on work that was kept, and whether it has ever passed in this run. */
export type Baseline = CheckResult & { pending: PendingTest[]; hasPassed?: boolean };

export type RedTask = { task: number; edits: TestEdits };

export function stillPending(pending: readonly PendingTest[], now: CheckResult): PendingTest[] {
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
  pending: [...stillPending(before?.pending ?? [], now), ...(redTask ? newlyPending(before, now, redTask) : [])],
});
