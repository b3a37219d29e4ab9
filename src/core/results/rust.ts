// The test runners of Rust: cargo test and nextest.
import {
  blockAfter,
  nameOf,
  noResults,
  type Reader,
  type TestRunner,
  testFailure,
  totalOf,
  withPassCount,
} from './results.ts';

const TARGET = /^ +Running (?:unittests )?(\S+) \(|^ +Doc-tests /;
const CARGO_TEST = /^test (.*?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|ignored)\b/;
const BROKEN = /^error: could not compile `([^`]+)`/;

/** A documentation test is named after its line, which moves. */
const steady = (test: string): string => test.replace(/ \(line \d+\)$/, '');

const readCargo: Reader = (lines) => {
  const crates = new Set(lines.flatMap((line) => BROKEN.exec(line)?.[1] ?? []));
  if (crates.size === 0 && !lines.some((line) => line.startsWith('test result: '))) return undefined;
  const results = noResults();
  const printed = new Map<string, string[]>();
  let target: string | undefined;

  for (const [index, line] of lines.entries()) {
    if (TARGET.test(line)) target = TARGET.exec(line)?.[1];
    const [[, test, verdict], [, heading]] = [CARGO_TEST.exec(line) ?? [], /^---- (.*) stdout ----$/.exec(line) ?? []];
    if (test) results[verdict === 'ok' ? 'passed' : 'skipped'].push(nameOf(target, steady(test)));
    if (heading)
      printed.set(
        heading,
        blockAfter(lines, index, (next) => /^(---- |failures:$|note: run with)/.test(next)),
      );
    // The closing list is the one place that names the failures under --quiet too.
    for (let next = index + 1; line === 'failures:' && lines[next]?.startsWith('    '); next++) {
      const failed = lines[next]?.trim() ?? '';
      results.failed.push(testFailure(nameOf(target, steady(failed)), printed.get(failed) ?? []));
    }
  }
  const errors = lines.slice(lines.findIndex((line) => line.startsWith('error'))).slice(0, 60);
  for (const crate of crates) results.failed.push(testFailure(crate, errors, true));
  return withPassCount(results, totalOf(lines, /^test result: \w+\. (\d+) passed/));
};

export const cargo: TestRunner = {
  read: readCargo,
  command: /^cargo test\b/,
  naming: '--no-fail-fast',
  isNamingFirst: true,
};

const NEXTEST_TEST =
  /^ +(?:TRY \d+ )?(PASS|LEAK|FAIL|TIMEOUT|ABORT|SIG[A-Z]+|SKIP) \[[^\]]*\] (?:\([^)]*\) )?(\S+) (\S+)$/;
const NEXTEST_SUMMARY = /^ +Summary \[.*? tests? run: (\d+) passed/;

/** A test that is tried again has several verdicts, of which the last holds. The summary repeats the failures. */
const readNextest: Reader = (lines) => {
  const end = lines.findLastIndex((line) => NEXTEST_SUMMARY.test(line));
  if (end < 0) return undefined;
  const results = noResults();
  const last = new Map<string, { verdict: string; index: number }>();
  for (const [index, line] of lines.slice(0, end).entries()) {
    const [, verdict, binary, test] = NEXTEST_TEST.exec(line) ?? [];
    if (verdict) last.set(nameOf(binary, test), { verdict, index });
  }
  for (const [name, { verdict, index }] of last) {
    if (/PASS|LEAK|SKIP/.test(verdict)) results[verdict === 'SKIP' ? 'skipped' : 'passed'].push(name);
    else
      results.failed.push(
        testFailure(
          name,
          blockAfter(lines, index, (next) => NEXTEST_TEST.test(next) || /^─|stack backtrace/.test(next)),
        ),
      );
  }
  return withPassCount(results, totalOf(lines, NEXTEST_SUMMARY));
};

export const nextest: TestRunner = {
  read: readNextest,
  command: /^cargo nextest run\b/,
  naming: '--no-fail-fast',
  isNamingFirst: true,
};
