// The test runners of Python: pytest, unittest and Django's.
import {
  blockAfter,
  nameOf,
  noResults,
  type Reader,
  type TestRunner,
  testFailure,
  totalOf,
  withFailureCount,
  withPassCount,
} from './results.ts';

const TOTALS = /^(=+ )?(no tests ran|\d+ [a-z ]+(, \d+ [a-z ]+)*) in \d[\d.]*s( \([\d:]+\))?( =+)?$/;
const SUMMARY = /^=+ short test summary info =+$/;
const ENTRY = /^(PASSED|FAILED|SUBFAILED|ERROR|XFAIL|XPASS)(?:\(.*?\)|\[.*?\])* (.*?(?:\[.*?\])?)(?: - (.*))?$/;
/** With -v, the one place where a skipped test has its name. */
const PROGRESS = /^(\S+::.*?) (PASSED|SKIPPED)\b/;
const HEADING = /^_+ (?:ERROR (?:collecting|at \w+ of) )?(.*?) _+$/;

const readPytest: Reader = (lines) => {
  const totals = lines.filter((line) => TOTALS.test(line));
  if (totals.length === 0 && !lines.some((line) => SUMMARY.test(line))) return undefined;
  const results = noResults();
  const passedInProgress: string[] = [];
  const headings = new Map<string, number>();
  let isSummary = false;

  for (const [index, line] of lines.entries()) {
    isSummary = SUMMARY.test(line) || (isSummary && !TOTALS.test(line));
    const [[, heading], [, running, result]] = [HEADING.exec(line) ?? [], PROGRESS.exec(line) ?? []];
    if (heading) headings.set(heading, index);
    if (running) (result === 'PASSED' ? passedInProgress : results.skipped).push(nameOf(running));
    const [, word, id = '', said = ''] = (isSummary && ENTRY.exec(line)) || [];
    if (word === 'PASSED' || word === 'XPASS') results.passed.push(nameOf(id));
    if (word === 'XFAIL') results.skipped.push(nameOf(id));
    if (!/FAILED|ERROR/.test(word ?? '')) continue;
    const start = headings.get(id.replace(/^.*?::/, '').replace('::', '.'));
    const details = start === undefined ? [] : blockAfter(lines, start, (next) => /^(_+ .* _+$|={3}|-{3})/.test(next));
    const telling = details.filter((next) => /^([E>] |\S+:\d+: )/.test(next));
    results.failed.push(testFailure(nameOf(id), telling.length > 0 ? telling : [said], !id.includes('::')));
  }
  const counted = withPassCount(
    { ...results, passed: results.passed.length > 0 ? results.passed : passedInProgress },
    totalOf(totals, /(\d+) passed/),
  );
  // A test whose subtest has failed is also listed as passed.
  const failed = new Set(results.failed.map(({ name }) => name));
  const passed = counted.passed.filter((name) => !failed.has(name));
  return withFailureCount({ ...counted, passed }, totalOf(totals, /(\d+) failed/));
};

export const pytest: TestRunner = {
  read: readPytest,
  command: /^pytest\b/,
  // One failure is not to keep the other tests from running.
  environment: ({ PYTEST_ADDOPTS = '' }) => ({
    PYTEST_ADDOPTS: `${PYTEST_ADDOPTS} -rfEpX --maxfail=0 --continue-on-collection-errors`.trim(),
  }),
  files: /(^|\/)test_[^/]*\.py$|_test\.py$/,
};

const RAN = /^Ran (\d+) tests? in [\d.]+s$/;
const STARTED = /^(\w+) \(([\w.]+)\)( \.\.\. .*)?$/;
const FAILED = /^(?:FAIL|ERROR|UNEXPECTED SUCCESS): ([\w.]+) \(([\w.]+)\)/;

/** From Python 3.11 on, the place in brackets ends in the test's own name. */
const testOf = (title: string, place: string): string =>
  place.includes('_FailedTest') ? title : nameOf(place.replace(new RegExp(`\\.${title}$`), ''), title);

/** Python's unittest, and Django's runner. A test's output may stand between its name and its verdict. */
const readUnittest: Reader = (lines) => {
  if (!lines.some((line) => RAN.test(line))) return undefined;
  const results = noResults();
  const started = new Map<string, 'passed' | 'skipped'>();
  let current = '';
  for (const [index, line] of lines.entries()) {
    const [[, title, place = ''], [, failed, where = '']] = [STARTED.exec(line) ?? [], FAILED.exec(line) ?? []];
    if (title) current = testOf(title, place);
    if (title) started.set(current, 'passed');
    if (current && /(^|\.\.\. )(skipped ['"]|expected failure$)/.test(line)) started.set(current, 'skipped');
    if (!failed || results.failed.some(({ name }) => name === testOf(failed, where))) continue;
    const details = blockAfter(lines, index + 1, (next) => /^(={70}|-{70})$/.test(next));
    results.failed.push(
      testFailure(testOf(failed, where), details, /_FailedTest/.test(where) || /^setUp(Class|Module)$/.test(failed)),
    );
  }
  for (const { name } of results.failed) started.delete(name);
  for (const [name, verdict] of started) results[verdict].push(name);
  const others =
    results.failed.length +
    totalOf(lines, /^(?:OK|FAILED) \(.*skipped=(\d+)/) +
    totalOf(lines, /^(?:OK|FAILED) \(.*\bexpected failures=(\d+)/);
  return withPassCount(results, totalOf(lines, RAN) - others);
};

export const unittest: TestRunner = { read: readUnittest, command: /^unittest\b/, naming: '-v' };
export const django: TestRunner = { command: /^manage\.py test\b/, naming: '-v 2' };
