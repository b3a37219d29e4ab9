// What failed before the run, and what becomes of it.
import { filesIn } from '../plan/mentions.ts';
import type { PlanTask } from '../plan/plan.ts';
import { partsOf, passesOf, type TestFailure } from '../results/results.ts';
import { byName, type CheckResult, isIncomplete, namesOf, without } from './check-result.ts';

const MAX_SHARE_OF_TESTS = 0.1;

/**
 * If the plan does not ask to mend them, a few named failures are `known`. Otherwise a check is `leftOut`, and a suite is
 * `tooRed` for the gate to mean much.
 */
type OldVerdict = 'known' | 'leftOut' | 'tooRed';

/** A command that has been red since before the run. `tests` have failed all along, and each has the files that may hold it. */
export type OldFailures = { tests: { name: string; files: string[] }[]; verdict?: OldVerdict };

type TestFile = { path: string; text: string };

const isSameFile = (path: string, mention: string): boolean => `/${path}`.endsWith(`/${mention}`);

/** The file that a test's name gives, or else those that spell the most of its parts. What fails to load has no titles. */
function filesHolding({ name, isLoadError }: TestFailure, files: readonly TestFile[]): string[] {
  const parts = partsOf(name).map((part) => part.replace(/(?<=\w) ?[[(].*/s, ''));
  const named = files.filter(({ path }) => parts.some((part) => isSameFile(path, part)));
  if (named.length > 0 || isLoadError) return named.map(({ path }) => path);
  const scores = files.map(({ text }) => parts.filter((part) => text.includes(part)).length);
  const best = scores.reduce((most, score) => Math.max(most, score), 1);
  return files.flatMap(({ path }, index) => (scores[index] === best ? path : []));
}

/** Whether the failures are a few single tests or files, beside which the others have run. */
function areFew(failures: readonly TestFailure[], { results }: CheckResult): boolean {
  const all = passesOf(results) + (results?.failed.length ?? 0);
  return failures.length > 0 && failures.length <= all * MAX_SHARE_OF_TESTS;
}

export const oldFailuresOf = (failures: readonly TestFailure[], files: readonly TestFile[]): OldFailures => ({
  tests: failures.map((failure) => ({ name: failure.name, files: filesHolding(failure, files) })),
});

/** A test that has passed since is held to that. */
export function stillOld(old: OldFailures | undefined, now: CheckResult): OldFailures | undefined {
  const failing = new Set(namesOf(now.results?.failed ?? []));
  if (!old || (now.exitCode === 0 && failing.size === 0)) return undefined;
  const passing = new Set(now.results?.passed);
  const mayStillFail = (name: string): boolean => failing.has(name) || (isIncomplete(now) && !passing.has(name));
  const tests = old.tests.filter(({ name }) => mayStillFail(name));
  return tests.length === 0 && old.tests.length > 0 ? undefined : { ...old, tests };
}

/** The old failures that lie in no file which one of the `tasks` names. */
export function outsideOf(tasks: readonly PlanTask[], { tests }: OldFailures): OldFailures['tests'] {
  const words = tasks.flatMap(({ title, body, files, tests: own }) => [title, body, ...files, ...own]).join('\n');
  const mentions = filesIn(words);
  const isNamed = (path: string): boolean => words.includes(path) || mentions.some((one) => isSameFile(path, one));
  return tests.filter(({ files }) => !files.some(isNamed));
}

/**
 * What becomes of `tests`, which the plan does not ask to mend. A package that does not load, a mere count, or a
 * command that `mayStop` at a failure can hide any number.
 */
export function verdictOn(
  tests: OldFailures['tests'],
  result: CheckResult,
  { isCheck, mayStop }: { isCheck: boolean; mayStop: boolean },
): OldVerdict {
  const filesOf = new Map(tests.map(({ name, files }) => [name, files]));
  const failures = result.results?.failed.filter(({ name }) => filesOf.has(name)) ?? [];
  const isVague = ({ name, isLoadError }: TestFailure): boolean =>
    /^\d+ unnamed$/.test(name) || (isLoadError && filesOf.get(name)?.length === 0);
  return areFew(failures, result) && !mayStop && !failures.some(isVague) ? 'known' : isCheck ? 'leftOut' : 'tooRed';
}

/** Whether nothing fails that has not since before the run. */
export const isOnlyOld = ({ results, old }: CheckResult & { old?: OldFailures }): boolean =>
  old !== undefined && (results?.failed ?? []).every(({ name }) => old.tests.some((test) => test.name === name));

/** Whether `now` is red only as `before` was, so that a second try would show nothing. */
export function failsAsBefore(before: CheckResult | undefined, now: CheckResult): boolean {
  const [earlier, failed] = [before?.results?.failed ?? [], now.results?.failed ?? []];
  if (failed.length > 0) return without(failed, earlier, byName).length === 0;
  return earlier.length === 0 && now.exitCode !== 0 && now.exitCode === before?.exitCode;
}
