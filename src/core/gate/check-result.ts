import { groupsOf, leafOf, passesOf, type Results, type TestFailure } from '../results/results.ts';
import { count } from '../text/wording.ts';

/** One run of one command. `exitCode` is null if it ran out of time, and `results` if it named no tests. */
export type CheckResult = { exitCode: number | null; results: Results | null };

/** Whether a test is known to fail, by the settings or by a ruling. `twins` are the failures of that name before it. */
export type IsKnown = (name: string, twins?: number) => boolean;

/** An entry is a test's whole name or its end, in which `*` stands for anything. */
export function knownBy(entries: readonly string[]): IsKnown {
  const patterns = entries.map((entry) => entry.replace(/[\\^$.+?()[\]{}|]/g, '\\$&').replace(/\*+/g, '.*'));
  const pattern = new RegExp(`(^| > |::)(${patterns.join('|')})$`, 's');
  return (name) => entries.length > 0 && pattern.test(name);
}

export function failuresIn({ results }: CheckResult, isKnown: IsKnown): TestFailure[] {
  const seen = new Map<string, number>();
  return (results?.failed ?? []).filter(({ name }) => {
    const twins = seen.get(name) ?? 0;
    seen.set(name, twins + 1);
    return !isKnown(name, twins);
  });
}

/** Named failures outweigh the exit code either way: a pipe can swallow it, and a known failure sets it. */
export function isGreen(result: CheckResult, isKnown: IsKnown): boolean {
  if (result.exitCode === null) return false;
  if (!result.results?.failed.length) return result.exitCode === 0;
  // A known failure may have kept all else from running.
  return failuresIn(result, isKnown).length === 0 && passesOf(result.results) > 0;
}

/** Whether something has kept tests from running, so that their absence says nothing about them. */
export const isIncomplete = ({ exitCode, results }: CheckResult): boolean =>
  results?.failed.length
    ? results.failed.some(({ isLoadError }) => isLoadError)
    : exitCode !== 0 && passesOf(results) === 0;

export const namesOf = (failures: readonly TestFailure[]): string[] => failures.map(({ name }) => name);

/** `items` without one for each of `others` that has the same key. */
export function without<Item>(
  items: readonly Item[],
  others: readonly Item[],
  keyOf: (item: Item) => unknown = (item) => item,
): Item[] {
  const counts = new Map<unknown, number>();
  for (const key of others.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return items.filter((item) => {
    const left = counts.get(keyOf(item)) ?? 0;
    counts.set(keyOf(item), left - 1);
    return left <= 0;
  });
}

export const byName = ({ name }: { name: string }): string => name;

/** Ports, times and random ids differ from run to run, and a test may be moved to another file or group. */
const likenessOf = (name: string): string => leafOf(name).replace(/\/tmp\/\S+|[\da-f-]{8,}|[\d.:-]{4,}/g, '#');

/** Those of the `expected` tests that did not run in `now`, and the tests that ran although they were not expected. */
export function compareNames(expected: readonly string[], now: Results | null): { gone: string[]; come: string[] } {
  const ran = [...(now?.passed ?? []), ...namesOf(now?.failed ?? [])];
  const [missing, extra] = [without(expected, ran), without(ran, expected)];
  const skipped = new Set(now?.skipped);
  const groups = new Set(extra.flatMap(groupsOf));
  const absent = missing.filter((name) => !skipped.has(name) && !groups.has(name));
  return {
    gone: [...missing.filter((name) => skipped.has(name)), ...without(absent, extra, likenessOf)],
    come: without(extra, absent, likenessOf),
  };
}

/**
 * Two runs on one tree as one, in which a test has failed only if it passed in neither. Also gives the flaky ones: the
 * tests, or else the command.
 */
export function bestOf(first: CheckResult, second: CheckResult): { result: CheckResult; flaky: string[] } {
  if (!first.results || !second.results || second.exitCode === null) return { result: second, flaky: [] };
  const recovered = without(first.results.failed, second.results.failed, byName);
  const passedFirst = new Set(without(first.results.passed, second.results.passed));
  const lapsed = second.results.failed.filter(({ name }) => passedFirst.has(name));
  const failed = without(second.results.failed, lapsed, byName);
  return {
    result: {
      exitCode: failed.length === 0 && lapsed.length > 0 ? 0 : second.exitCode,
      results: { ...second.results, failed, passed: [...second.results.passed, ...namesOf(lapsed)] },
    },
    flaky: namesOf([...recovered, ...lapsed]),
  };
}

/** The tests that passed `before` and have not run `now`. Those that were only counted are one entry. */
export function lostSince(before: CheckResult, now: CheckResult): string[] {
  const failedAnew = without(now.results?.failed ?? [], before.results?.failed ?? [], byName).length;
  const fewer = passesOf(before.results) - passesOf(now.results) - failedAnew;
  if (before.results?.unnamedPasses || now.results?.unnamedPasses) return fewer > 0 ? [count(fewer, 'test')] : [];
  const stillFailing = without(namesOf(before.results?.failed ?? []), now.results?.passed ?? []);
  const failed = without(
    now.results?.failed ?? [],
    stillFailing.map((name) => ({ name, message: '', isLoadError: false })),
    byName,
  );
  return compareNames(before.results?.passed ?? [], now.results && { ...now.results, failed }).gone;
}
