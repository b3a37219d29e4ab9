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

export const unittest: Runner = { read: readUnittest, command: /^unittest\b/, naming: '-v' };
export const django: Runner = { read: () => undefined, command: /^manage\.py test\b/, naming: '-v 2' };
