import { partsOf } from '../results/results.ts';
import { byName, type CheckResult, compareNames, isIncomplete, lostSince, namesOf, without } from './check-result.ts';
import type { TestEdits } from './test-edits.ts';

/**
 * A test that must pass before the suite counts as green, since `task`, which was meant to end red, kept it from running.
 * Tests that have never run are known only from their source, so it is enough that `anyOf` them turns up.
 */
type Debt = { name: string; task: number; anyOf?: string[] };

/** How a command of the suite last ended on work that was kept, and whether it has ever passed in this run. */
export type Baseline = CheckResult & { owed: Debt[]; hasPassed?: boolean };

export type Debtor = { task: number; edits: TestEdits };

export function unpaid(owed: readonly Debt[], now: CheckResult): Debt[] {
  if (owed.length === 0 || now.results?.unnamedPasses) return now.exitCode === 0 ? [] : [...owed];
  const open = new Set(compareNames(owed.map(byName), now.results && { ...now.results, failed: [] }).gone);
  const passing = new Set(now.results?.passed.flatMap(partsOf).map((part) => part.replace(/\[.*\]$/s, '')));
  return owed.filter(({ name, anyOf }) => (anyOf ? !anyOf.some((title) => passing.has(title)) : open.has(name)));
}

function incurred(before: CheckResult | undefined, now: CheckResult, { task, edits }: Debtor): Debt[] {
  const failed = now.results?.failed ?? [];
  const kept = new Set([...namesOf(failed), ...(before && isIncomplete(now) ? lostSince(before, now) : [])]);
  const lapsed = without(before?.results?.passed ?? [], now.results?.passed ?? []);
  const debts = lapsed.filter((name) => kept.has(name) && !edits.removes(name)).map((name) => ({ name, task }));
  const isNewlyBroken = without(failed, before?.results?.failed ?? [], byName).some(({ isLoadError }) => isLoadError);
  // A suite that names only its packages or scripts would never show a new test.
  const namesTests =
    !before?.results?.passed.length ||
    before.results.passed.some((name) => !/^\S+[./]\S+$/.test(name) || name.includes('::'));
  const [name, ...others] = isNewlyBroken && namesTests ? edits.addedTitles : [];
  return name === undefined ? debts : [...debts, { name, task, anyOf: [name, ...others] }];
}

/** The baseline once `now` is kept. */
export const advance = (before: Baseline | undefined, now: CheckResult, debtor?: Debtor): Baseline => ({
  exitCode: now.exitCode,
  results: now.results,
  hasPassed: before?.hasPassed === true || now.exitCode === 0,
  owed: [...unpaid(before?.owed ?? [], now), ...(debtor ? incurred(before, now, debtor) : [])],
});
