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

const TEST = /^ +(?:TRY \d+ )?(PASS|LEAK|FAIL|TIMEOUT|ABORT|SIG[A-Z]+|SKIP) \[[^\]]*\] (?:\([^)]*\) )?(\S+) (\S+)$/;
const SUMMARY = /^ +Summary \[.*? tests? run: (\d+) passed/;

/** A test that is tried again has several verdicts, of which the last holds. The summary repeats the failures. */
const readNextest: Reader = (lines) => {
  const end = lines.findLastIndex((line) => SUMMARY.test(line));
  if (end < 0) return undefined;
  const results = noResults();
  const last = new Map<string, { verdict: string; index: number }>();
  for (const [index, line] of lines.slice(0, end).entries()) {
    const [, verdict, binary, test] = TEST.exec(line) ?? [];
    if (verdict) last.set(nameOf(binary, test), { verdict, index });
  }
  for (const [name, { verdict, index }] of last) {
    if (/PASS|LEAK|SKIP/.test(verdict)) results[verdict === 'SKIP' ? 'skipped' : 'passed'].push(name);
    else
      results.failed.push(
        testFailure(
          name,
          blockAfter(lines, index, (next) => TEST.test(next) || /^─|stack backtrace/.test(next)),
        ),
      );
  }
  return withPassCount(results, totalOf(lines, SUMMARY));
};

export const nextest: Runner = {
  read: readNextest,
  command: /^cargo nextest run\b/,
  naming: '--no-fail-fast',
  isNamingFirst: true,
};
