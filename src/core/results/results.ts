import { clip } from '../text/printable.ts';

const MESSAGE_CHARS = 2000;
const NAME_CHARS = 500;

/** A load error stands for a whole file or package, whose tests could not run or were cut short. */
export type TestFailure = { name: string; message: string; isLoadError: boolean };

/**
 * What a test runner has reported. A name leads from the file or package through the groups to the test, and may occur
 * more than once. A runner that only counts its passes leaves `passed` empty.
 */
export type Results = {
  passed: string[];
  unnamedPasses: number;
  skipped: string[];
  failed: TestFailure[];
  /** The same for each package that has reported behind a monorepo runner's prefix. */
  packages?: Record<string, Results>;
};

/** Reads one runner's report out of a command's output, and gives nothing if there is none. */
export type Reader = (lines: readonly string[]) => Results | undefined;

/** All that the engine knows of one test runner. */
export type TestRunner = {
  /** Left out if it writes a report file, or prints what another runner does. */
  read?: Reader;
  /** Matches the runner's own words at the start of a command, after any launcher such as `npx`. */
  command: RegExp;
  /** The option that makes it name every test. It goes at the end, or with `isNamingFirst` right after those words. */
  naming?: string;
  isNamingFirst?: boolean;
  /** Variables that do the same, through any wrapper. */
  environment?: (inherited: Record<string, string | undefined>) => Record<string, string | undefined>;
  /** Matches the test files that can be given to it as arguments. */
  files?: RegExp;
};

export const SCRIPT_TESTS = /[._-](test|spec)\.[cm]?[jt]sx?$/;

/** A word for `sh`: a new file in the folder that the engine reads reports from, which is outside the project. */
export const NEW_REPORT = '"$(mktemp "$AGENTIC_FLOW_REPORTS/XXXXXX")"';

export const noResults = (): Results => ({ passed: [], unnamedPasses: 0, skipped: [], failed: [] });

export const nameOf = (...parts: (string | undefined)[]): string => clip(parts.filter(Boolean).join(' > '), NAME_CHARS);

/** The parts of a name. What pytest puts in brackets is data, and is not split. */
export function partsOf(name: string): string[] {
  const [, path = '', parameters = ''] = /^(\S+::[^[]*)(\[.*)$/s.exec(name) ?? ['', name];
  return path.split(/ > |::/).map((part, index, all) => (index === all.length - 1 ? part + parameters : part));
}

/** The test's own name, without its file and groups. */
export const leafOf = (name: string): string => partsOf(name).at(-1) ?? name;

/** The names of the file and the groups that a test is in. */
export const groupsOf = (name: string): string[] =>
  Array.from(name.matchAll(/ > /g), ({ index }) => name.slice(0, index));

export function testFailure(name: string, lines: readonly string[], isLoadError = false): TestFailure {
  const telling = lines.filter((line) => !/^\s+at .*(node:|node_modules|<anonymous>\)$)/.test(line));
  const indent = telling.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), 80);
  const text = telling.map((line) => line.slice(indent).trimEnd()).join('\n');
  return { name, message: clip(text.replace(/\n{2,}/g, '\n').trim(), MESSAGE_CHARS), isLoadError };
}

/** The lines after `start`, up to the first that `isEnd` accepts. */
export function blockAfter(lines: readonly string[], start: number, isEnd: (line: string) => boolean): string[] {
  const block = lines.slice(start + 1, start + 200);
  const end = block.findIndex(isEnd);
  return end < 0 ? block : block.slice(0, end);
}

/** Adds up the numbers that `pattern` captures. */
export const totalOf = (lines: readonly string[], pattern: RegExp): number =>
  lines.reduce((sum, line) => sum + Number(pattern.exec(line)?.[1] ?? 0), 0);

/** A runner that names only some passes picks them by chance, such as the slow ones, so they are only counted. */
export const withPassCount = (results: Results, passes: number): Results =>
  results.passed.length >= passes ? results : { ...results, passed: [], unnamedPasses: passes };

/** Names never outweigh a higher total: the failures that were only counted become one more. */
export const withFailureCount = (results: Results, failures: number): Results =>
  results.failed.length >= failures
    ? results
    : { ...results, failed: [...results.failed, testFailure(`${failures - results.failed.length} unnamed`, [])] };

export const merged = (all: readonly Results[]): Results => ({
  passed: all.flatMap((one) => one.passed),
  unnamedPasses: all.reduce((sum, one) => sum + one.unnamedPasses, 0),
  skipped: all.flatMap((one) => one.skipped),
  failed: all.flatMap((one) => one.failed),
});

export const passesOf = (results: Results | null): number =>
  results ? results.passed.length + results.unnamedPasses : 0;

/** node:test reports a file as a test of its own if it has no tests, or if it fails outside them. */
export const isScriptName = (name: string): boolean => /^\S+\.[cm]?[jt]sx?$/.test(name);

export const ofPackages = (packages: Record<string, Results>): Results => ({
  ...merged(Object.values(packages)),
  packages,
});

/**
 * A monorepo runner prints nothing for a package that it has cached, finds unaffected, or has not got to. Such a package
 * stands as it did `before`, unless the exit code says otherwise.
 */
export function withSilentPackages(
  before: Results | null | undefined,
  now: Results | null,
  exitCode: number | null,
): Results | null {
  if (!before?.packages || !(now ? now.packages : exitCode === 0)) return now;
  const standing = Object.entries(before.packages).filter(([, { failed }]) => exitCode !== 0 || failed.length === 0);
  return ofPackages({ ...Object.fromEntries(standing), ...now?.packages });
}
