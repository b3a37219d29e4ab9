// The test runners of JavaScript: node:test, Vitest, Jest, Mocha, and those of Bun and Deno.
import {
  blockAfter,
  isScriptName,
  NEW_REPORT,
  nameOf,
  noResults,
  type Reader,
  SCRIPT_TESTS,
  type TestFailure,
  type TestRunner,
  testFailure,
  totalOf,
  withFailureCount,
  withPassCount,
} from './results.ts';

const NODE_ENTRY = /^( *)([▶✔✖﹣⚠]) (.*?)( \([\d.]+ms\))?( # .*)?$/;

/** The `spec` reporter of node:test. A group opens with ▶ and closes with its own result. */
const readNodeSpec: Reader = (lines) => {
  if (!lines.some((line) => /^ℹ tests \d+$/.test(line))) return undefined;
  const results = noResults();
  const groups: { title: string; failedBefore: number }[] = [];
  const recap = lines.indexOf('✖ failing tests:');
  const detailsOf = (index: number): string[] =>
    blockAfter(lines, index, (line) => /^\S/.test(line) || NODE_ENTRY.test(line));
  let isRecap = false;
  let lastEntry = -1;

  for (const [index, line] of lines.entries()) {
    if (line === '✖ failing tests:' || line.startsWith('> ')) isRecap = line.startsWith('✖');
    const [, indent = '', mark, title = '', time, directive] = NODE_ENTRY.exec(line) ?? [];
    if (isRecap || !mark) continue;
    const [printed, depth] = [lines.slice(lastEntry + 1, index), indent.length / 2];
    lastEntry = index;
    const [closed] = groups.splice(depth);
    const group = closed?.title === title ? closed : undefined;
    const name = nameOf(...groups.map((one) => one.title), title);
    const isFile = depth === 0 && isScriptName(title);
    if (mark === '▶' && !time) groups.push({ title, failedBefore: results.failed.length });
    else if (directive || mark === '﹣' || mark === '⚠') results.skipped.push(name);
    else if (mark === '✔' && !group) results.passed.push(name);
    else if (mark === '✖' && (!group || group.failedBefore === results.failed.length)) {
      const again = recap < 0 ? -1 : lines.indexOf(line.trim(), recap);
      results.failed.push(testFailure(name, isFile ? printed : detailsOf(again < 0 ? index : again), isFile));
    }
  }
  return results;
};

export const nodeTest: TestRunner = {
  read: readNodeSpec,
  command: /^node( --\S+)* --test( --\S+)*$/,
  files: SCRIPT_TESTS,
};

const VITEST_TEST = /^ ([✓↓□]) +(\S.* > .*?)(?: \d+ms)?(?: \((?:retry|repeat) x\d+\))*$/;
const VITEST_FAILED = /^ FAIL +(.*?)( \[ .* \])?$/;

const readVitest: Reader = (lines) => {
  if (!lines.some((line) => /^ *Test Files +\d/.test(line))) return undefined;
  const results = noResults();
  for (const [index, line] of lines.entries()) {
    const [, mark, test] = VITEST_TEST.exec(line) ?? [];
    if (test)
      results[mark === '✓' ? 'passed' : 'skipped'].push(nameOf(mark === '✓' ? test : test.replace(/ \[[^\]]*\]$/, '')));
    const [, name, file] = VITEST_FAILED.exec(line) ?? [];
    // A test with several errors is listed once for each.
    if (name === undefined || results.failed.at(-1)?.name === nameOf(name)) continue;
    const details = blockAfter(lines, index, (next) => next.startsWith('⎯')).filter(
      (next) => !VITEST_FAILED.test(next),
    );
    results.failed.push(testFailure(nameOf(name), details, file !== undefined));
  }
  return withPassCount(
    withFailureCount(results, totalOf(lines, /^ *Tests +(\d+) failed/)),
    totalOf(lines, /^ *Tests +(?:.*\| )?(\d+) passed/),
  );
};

export const vitest: TestRunner = {
  read: readVitest,
  command: /^vitest(\.m?js)?(?= |$)/,
  naming: '--reporter=verbose',
  files: SCRIPT_TESTS,
};

const JEST_FILE = /^ ?(?:PASS|FAIL) +(\S.*?)(?: \([\d.]+ ?m?s.*\))?$/;
const JEST_TEST = /^( +)(✓|✕|○ skipped|✎ todo) (.*?)(?: \([\d.]+ ?m?s\))?$/;
const JEST_DETAILS = /^ {2}● (.*)$/;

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
      JEST_FILE.exec(line) ?? [],
      JEST_TEST.exec(line) ?? [],
      JEST_DETAILS.exec(line) ?? [],
    ];
    // Jest marks its own remarks as it does failures, such as an open handle after the totals.
    if (opened || line.startsWith('Test Suites:')) file = opened;
    isListing = opened !== undefined || (isListing && line.startsWith('  ') && !failed);
    if (file && failed && failed !== 'Console') {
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

export const jest: TestRunner = {
  read: readJest,
  command: /^(jest(\.js)?|react-scripts test)(?= |$)/,
  naming: '--verbose',
  // Jest 30 names no passes if it takes its reader for a model.
  environment: () => ({ CLAUDECODE: undefined, AI_AGENT: undefined }),
  files: SCRIPT_TESTS,
};

const MOCHA_PASSING = /^ {2}(\d+) passing \(\d+\w+\)$/;
const MOCHA_ENTRY = /^( {2,})([✔✓] |- |\d+\) )?(.*?)(?: \(\d+ms\))?$/;

/** Mocha's `spec` reporter, which is its default. The failures' details follow the totals. */
const readMocha: Reader = (lines) => {
  const end = lines.findLastIndex((line) => MOCHA_PASSING.test(line));
  if (end < 0) return undefined;
  const results = noResults();
  const groups: string[] = [];
  for (const line of lines.slice(0, end)) {
    const [, indent, mark, title = ''] = MOCHA_ENTRY.exec(line) ?? [];
    if (indent === undefined || indent.length % 2 === 1 || title === '') continue;
    const depth = indent.length / 2 - 1;
    const name = nameOf(...groups.slice(0, depth), title);
    if (!mark) groups[depth] = title;
    else if (!/^\d/.test(mark)) results[mark === '- ' ? 'skipped' : 'passed'].push(name);
    else {
      const start = lines.findIndex((one, index) => index > end && one.startsWith(`  ${mark}`));
      const details = start < 0 ? [] : blockAfter(lines, start, (next) => /^ {2}\d+\) /.test(next));
      results.failed.push(testFailure(name, details, /^"(before|after) (all|each)" hook/.test(title)));
    }
  }
  return withPassCount(withFailureCount(results, totalOf(lines, /^ {2}(\d+) failing$/)), totalOf(lines, MOCHA_PASSING));
};

export const mocha: TestRunner = { read: readMocha, command: /^_?mocha(?= |$)/ };

const BUN_FILE = /^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/;
const BUN_TEST = /^\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?$/;

/** Bun prints a failure's details before its name. Its JUnit reporter could not be switched on behind a wrapper. */
const readBun: Reader = (lines) => {
  if (!lines.some((line) => /^Ran \d+ tests? across \d+ files?\./.test(line))) return undefined;
  const results = noResults();
  let file: string | undefined;
  let lastEntry = 0;
  for (const [index, line] of lines.entries()) {
    const [[, opened], [, mark, title]] = [BUN_FILE.exec(line) ?? [], BUN_TEST.exec(line) ?? []];
    if (opened || /^\d+ tests? (skipped|todo|failed):$/.test(line)) file = opened;
    if (!file) continue;
    if (line === '# Unhandled error between tests')
      results.failed.push(
        testFailure(
          nameOf(file),
          blockAfter(lines, index + 1, (next) => /^-{9,}$/.test(next)),
          true,
        ),
      );
    else if (mark === 'fail') {
      const details = lines.slice(lastEntry + 1, index).filter((one) => !/^(\s*\d+ \||\s*\^$|::error )/.test(one));
      results.failed.push(testFailure(nameOf(file, title), details.slice(-40)));
    } else if (mark) results[mark === 'pass' ? 'passed' : 'skipped'].push(nameOf(file, title));
    if (opened || mark) lastEntry = index;
  }
  return withPassCount(withFailureCount(results, totalOf(lines, /^ +(\d+) fail$/)), totalOf(lines, /^ +(\d+) pass$/));
};

export const bun: TestRunner = { read: readBun, command: /^bun test\b/, files: SCRIPT_TESTS };

/** The files that Deno could not load, which its JUnit report leaves out. */
export const denoLoadErrors = (lines: readonly string[]): TestFailure[] =>
  lines.flatMap((line, index) => {
    const [, file] = /^(\S.*) \(uncaught error\)$/.exec(line) ?? [];
    const isExplained = file && lines[index + 1]?.startsWith('error: ');
    return isExplained
      ? testFailure(
          nameOf(file),
          blockAfter(lines, index, (next) => next === ''),
          true,
        )
      : [];
  });

export const deno: TestRunner = { command: /^deno test\b/, naming: `--junit-path=${NEW_REPORT}` };
