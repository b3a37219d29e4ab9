import {
  blockAfter,
  nameOf,
  noResults,
  type Reader,
  type Runner,
  SCRIPT_TESTS,
  testFailure,
  totalOf,
  withFailureCount,
  withPassCount,
} from './results.ts';

const TEST = /^ ([✓↓□]) +(\S.* > .*?)(?: \d+ms)?(?: \((?:retry|repeat) x\d+\))*$/;
const FAILED = /^ FAIL +(.*?)( \[ .* \])?$/;

const readVitest: Reader = (lines) => {
  if (!lines.some((line) => /^ *Test Files +\d/.test(line))) return undefined;
  const results = noResults();
  for (const [index, line] of lines.entries()) {
    const [, mark, test] = TEST.exec(line) ?? [];
    if (test)
      results[mark === '✓' ? 'passed' : 'skipped'].push(nameOf(mark === '✓' ? test : test.replace(/ \[[^\]]*\]$/, '')));
    const [, name, file] = FAILED.exec(line) ?? [];
    // A test with several errors is listed once for each.
    if (name === undefined || results.failed.at(-1)?.name === nameOf(name)) continue;
    const details = blockAfter(lines, index, (next) => next.startsWith('⎯')).filter((next) => !FAILED.test(next));
    results.failed.push(testFailure(nameOf(name), details, file !== undefined));
  }
  return withPassCount(
    withFailureCount(results, totalOf(lines, /^ *Tests +(\d+) failed/)),
    totalOf(lines, /^ *Tests +(?:.*\| )?(\d+) passed/),
  );
};

export const vitest: Runner = {
  read: readVitest,
  command: /^vitest(\.m?js)?(?= |$)/,
  naming: '--reporter=verbose',
  files: SCRIPT_TESTS,
};
