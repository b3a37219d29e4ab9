import { blockAfter, nameOf, noResults, type Reader, type Runner, testFailure } from './results.ts';

const TEST = /^ *\d+\/\d+ +Test +#\d+: (.*?) \.{3,} *(?:\*{3})?(.*?) +[\d.]+ sec$/;

const readCtest: Reader = (lines) => {
  if (!lines.some((line) => TEST.test(line) || line === 'No tests were found!!!')) return undefined;
  const results = noResults();
  for (const [index, line] of lines.entries()) {
    const [, name, verdict = ''] = TEST.exec(line) ?? [];
    if (name === undefined) continue;
    if (/^Passed|^Skipped|\(Disabled\)/.test(verdict))
      results[verdict === 'Passed' ? 'passed' : 'skipped'].push(nameOf(name));
    else {
      const details = blockAfter(
        lines,
        index,
        (next) => /^ +Start +\d+: |% tests passed/.test(next) || TEST.test(next),
      );
      results.failed.push(testFailure(nameOf(name), [verdict, ...details], verdict === 'Not Run'));
    }
  }
  return results;
};

export const ctest: Runner = { read: readCtest, command: /^ctest\b/, naming: '--output-on-failure' };
