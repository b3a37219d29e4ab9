// The test runners of Ruby: RSpec and minitest.
import { z } from 'zod';
import { quote } from '../rules/commands.ts';
import { parseJson } from '../text/json.ts';
import {
  blockAfter,
  nameOf,
  noResults,
  type Reader,
  type Results,
  type TestRunner,
  testFailure,
  totalOf,
  withFailureCount,
  withPassCount,
} from './results.ts';

const RspecReport = z.object({
  messages: z.array(z.string()).default([]),
  examples: z.array(
    z.object({
      description: z.string(),
      full_description: z.string(),
      file_path: z.string(),
      status: z.string(),
      exception: z.object({ class: z.string(), message: z.string() }).optional(),
    }),
  ),
});
const OUTSIDE_EXAMPLES = /^\s*(?:An error occurred|While loading) (?:while loading )?(?:\.\/(\S+\.rb)|.*)/;

/** The report of RSpec's JSON formatter. */
export function readRspec(json: string): Results | undefined {
  const report = parseJson(json, RspecReport);
  if ('problem' in report) return undefined;
  const results = noResults();
  for (const { description, full_description: full, file_path: file, status, exception } of report.value.examples) {
    const group = full.slice(0, full.length - description.length).trim();
    // An example with no title is named after its matcher, which may show an object's address.
    const name = nameOf(file.replace(/^\.\//, ''), group, description.replace(/#<.*/s, '#<>'));
    if (status === 'failed')
      results.failed.push(testFailure(name, `${exception?.class}: ${exception?.message}`.split('\n')));
    else results[status === 'passed' ? 'passed' : 'skipped'].push(name);
  }
  for (const message of report.value.messages) {
    const [heading, file] = OUTSIDE_EXAMPLES.exec(message) ?? [];
    if (heading) results.failed.push(testFailure(nameOf(file ?? heading.trim()), message.split('\n'), true));
  }
  return results;
}

export const rspec: TestRunner = {
  command: /^rspec\b/,
  environment: ({ SPEC_OPTS = '', AGENTIC_FLOW_REPORTS }) => ({
    SPEC_OPTS: `${SPEC_OPTS} --format progress --format json --out ${quote(`${AGENTIC_FLOW_REPORTS}/rspec`)}`.trim(),
  }),
  files: /_spec\.rb$/,
};

const TOTALS = /^(\d+) runs, \d+ assertions, (\d+) failures, (\d+) errors, (\d+) skips/;
/** The tests of a spec are numbered in their order, so the number is no part of a name. */
const TEST = /^(\S.*?)#(?:test_\d{4}_|(?=test_))(.*?)(?: = (?:[\d.]+ s = .)?$|(?: \[.*:\d+\])?:$| = )/;
const HEADING = /^( *\d+\) )?(Failure|Error):$/;

/** What a test prints stands between its name and its verdict. */
const readMinitest: Reader = (lines) => {
  const totals = lines.filter((line) => TOTALS.test(line));
  if (totals.length === 0) return undefined;
  const results = noResults();
  let current = '';
  for (const [index, line] of lines.entries()) {
    const [, group, title] = TEST.exec(line) ?? [];
    if (group) current = nameOf(group, title);
    const [, verdict] = /\d s = ([.S])$/.exec(line) ?? [];
    if (verdict) results[verdict === '.' ? 'passed' : 'skipped'].push(current);
    if (group && HEADING.test(lines[index - 1] ?? ''))
      results.failed.push(
        testFailure(
          current,
          blockAfter(lines, index, (next) => next === ''),
        ),
      );
  }
  const failures = totalOf(totals, /(\d+) failures/) + totalOf(totals, /(\d+) errors/);
  const passes = totalOf(totals, TOTALS) - failures - totalOf(totals, /(\d+) skips/);
  return withPassCount(withFailureCount(results, failures), passes);
};

export const minitest: TestRunner = {
  read: readMinitest,
  command: /^rake test\b/,
  environment: ({ TESTOPTS = '' }) => ({ TESTOPTS: `${TESTOPTS} -v`.trim() }),
};
