import {
  blockAfter,
  nameOf,
  noResults,
  type Reader,
  type Runner,
  testFailure,
  totalOf,
  withFailureCount,
  withPassCount,
} from './results.ts';

const PASSING = /^ {2}(\d+) passing \(\d+\w+\)$/;
const ENTRY = /^( {2,})([✔✓] |- |\d+\) )?(.*?)(?: \(\d+ms\))?$/;

/** Mocha's `spec` reporter, which is its default. The failures' details follow the totals. */
const readMocha: Reader = (lines) => {
  const end = lines.findLastIndex((line) => PASSING.test(line));
  if (end < 0) return undefined;
  const results = noResults();
  const groups: string[] = [];
  for (const line of lines.slice(0, end)) {
    const [, indent, mark, title = ''] = ENTRY.exec(line) ?? [];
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
  return withPassCount(withFailureCount(results, totalOf(lines, /^ {2}(\d+) failing$/)), totalOf(lines, PASSING));
};

export const mocha: Runner = { read: readMocha, command: /^_?mocha(?= |$)/ };
