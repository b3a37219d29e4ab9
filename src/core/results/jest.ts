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

const FILE = /^ ?(?:PASS|FAIL) +(\S.*?)(?: \([\d.]+ m?s.*\))?$/;
const TEST = /^( +)(✓|✕|○ skipped|✎ todo) (.*?)(?: \([\d.]+ m?s\))?$/;
const DETAILS = /^ {2}● (.*)$/;

const readJest: Reader = (lines) => {
  if (!lines.some((line) => /^Test Suites: .*\d+ total/.test(line))) return undefined;
  const results = noResults();
  const groups: string[] = [];
  let file: string | undefined;
  let isListing = false;
  let isRecap = false;

  for (const [index, line] of lines.entries()) {
    if (line === 'Summary of all failing tests' || line.startsWith('Test Suites:'))
      isRecap = line.startsWith('Summary');
    if (isRecap) continue;
    const [[, opened], [, indent = '', mark, title], [, failed]] = [
      FILE.exec(line) ?? [],
      TEST.exec(line) ?? [],
      DETAILS.exec(line) ?? [],
    ];
    if (opened) file = opened;
    isListing = opened !== undefined || (isListing && line.startsWith('  ') && !failed);
    if (failed && failed !== 'Console') {
      const isLoadError = failed === 'Test suite failed to run';
      const name = isLoadError ? nameOf(file) : nameOf(file, ...failed.split(' › '));
      const details = blockAfter(lines, index, (next) => /^ {0,2}\S/.test(next));
      if (results.failed.at(-1)?.name !== name) results.failed.push(testFailure(name, details, isLoadError));
    } else if (isListing && mark) {
      const name = nameOf(file, ...groups.slice(0, indent.length / 2 - 1), title);
      if (mark !== '✕') results[mark === '✓' ? 'passed' : 'skipped'].push(name);
    } else if (isListing && !opened) groups[line.search(/\S/) / 2 - 1] = line.trim();
  }
  return withPassCount(
    withFailureCount(results, totalOf(lines, /^Tests: +(\d+) failed/)),
    totalOf(lines, /^Tests: .*?(\d+) passed/),
  );
};

export const jest: Runner = {
  read: readJest,
  command: /^(jest(\.js)?|react-scripts test)(?= |$)/,
  naming: '--verbose',
  // Jest 30 names no passes if it takes its reader for a model.
  environment: () => ({ CLAUDECODE: undefined, AI_AGENT: undefined }),
  files: SCRIPT_TESTS,
};
