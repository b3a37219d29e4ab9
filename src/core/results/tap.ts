import { type EventLog, Parser, type Result } from 'tap-parser';
import { isScriptName, nameOf, noResults, type Reader, type Results, testFailure } from './results.ts';

const PLAN = /^1\.\.\d+/;
const POINT = /^(not )?ok\b/;

/** One command may print several reports. The details of passes are dropped, as YAML is slow to read. */
function reportsIn(lines: readonly string[]): string[] {
  const reports: string[][] = [[]];
  let seen: 'nothing' | 'points' | 'plan' | 'end' = 'nothing';
  let detailsEnd: string | undefined;
  for (const [index, line] of lines.entries()) {
    if (/^ +---$/.test(line) && /^ *ok\b/.test(lines[index - 1] ?? '')) detailsEnd = line.replace('---', '...');
    if (detailsEnd !== undefined) {
      if (line === detailsEnd) detailsEnd = undefined;
      continue;
    }
    const isPlan = PLAN.test(line);
    if (
      line.startsWith('TAP version') ||
      (isPlan && seen === 'plan') ||
      (seen === 'end' && (isPlan || POINT.test(line)))
    ) {
      reports.push([]);
      seen = 'nothing';
    }
    if (isPlan) seen = seen === 'points' ? 'end' : 'plan';
    else if (seen === 'nothing' && POINT.test(line)) seen = 'points';
    reports.at(-1)?.push(line);
  }
  return reports.map((report) => `${report.join('\n')}\n`);
}

function messageOf({ diag }: Result): string[] {
  const said: unknown = diag?.error ?? diag?.message;
  if (typeof said !== 'string')
    return Object.entries(diag ?? {}).map(([field, value]) => `${field}: ${JSON.stringify(value)}`);
  return [...said.split('\n'), ...(typeof diag.location === 'string' ? [`at ${diag.location}`] : [])];
}

function collect(events: EventLog, groups: readonly string[], results: Results): void {
  let children: EventLog = [];
  let comments: string[] = [];
  for (const [type, payload] of events) {
    if (type === 'child') children = payload;
    if (type === 'comment' && !payload.startsWith('# Subtest')) comments.push(payload.replace(/^# ?|\n$/g, ''));
    if (type !== 'assert') continue;
    const point: Result = payload;
    const title = point.name || `test ${point.id}`;
    const name = nameOf(...groups, title);
    const failedBefore = results.failed.length;
    const isGroup = children.some(([kind]) => kind === 'assert') || point.diag?.type === 'suite';
    collect(children, [...groups, title], results);
    const isFile = groups.length === 0 && isScriptName(title);
    if (point.skip || point.todo) results.skipped.push(name);
    else if (point.ok && !isGroup) results.passed.push(name);
    else if (!point.ok && results.failed.length === failedBefore)
      results.failed.push(testFailure(name, isFile && comments.length > 0 ? comments : messageOf(point), isFile));
    [children, comments] = [[], []];
  }
}

/** The Test Anything Protocol, which is also what node:test prints into a pipe up to Node 22. */
export const readTap: Reader = (lines) => {
  const results = noResults();
  for (const report of reportsIn(lines)) collect(Parser.parse(report), [], results);
  return results;
};
