import {
  blockAfter,
  nameOf,
  noResults,
  type Reader,
  type Runner,
  testFailure,
  totalOf,
  withPassCount,
} from './results.ts';

const TARGET = /^ +Running (?:unittests )?(\S+) \(|^ +Doc-tests /;
const TEST = /^test (.*?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|ignored)\b/;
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
    const [[, test, verdict], [, heading]] = [TEST.exec(line) ?? [], /^---- (.*) stdout ----$/.exec(line) ?? []];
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

export const cargo: Runner = {
  read: readCargo,
  command: /^cargo test\b/,
  naming: '--no-fail-fast',
  isNamingFirst: true,
};
