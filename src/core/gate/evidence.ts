// Whether a task's tests fail without its change.
import { passesOf } from '../results/results.ts';
import { type CheckResult, without as except, namesOf } from './check-result.ts';

/** The tests that failed `without` the change, and pass `now` that it is there. */
export function provingTests(without: CheckResult, now: CheckResult): string[] {
  const failed = namesOf(without.results?.failed.filter(({ isLoadError }) => !isLoadError) ?? []);
  // Two files may each have a test of one name.
  const mended = except(failed, namesOf(now.results?.failed ?? []));
  const passing = new Set(now.results?.passed);
  return mended.filter((name) => passing.has(name) || Boolean(now.results?.unnamedPasses));
}

/** Whether a command was the worse without the change, although no test says so by name. */
export function failsToRun(without: CheckResult, now: CheckResult): boolean {
  const failing = new Set(namesOf(now.results?.failed ?? []));
  if (without.results?.failed.length)
    return without.results.failed.some(({ name, isLoadError }) => isLoadError && !failing.has(name));
  // A narrowed run whose tests all pass may still miss a coverage threshold.
  return without.exitCode !== 0 && now.exitCode === 0 && (without.exitCode === null || passesOf(without.results) === 0);
}
