import { z } from 'zod';
import { parseJson } from '../text/json.ts';
import { blockAfter, nameOf, noResults, type Reader, type Results, type TestRunner, testFailure } from './results.ts';

const PACKAGE = /^(ok {2}|FAIL|\? {3})\t(\S+)(?: \[(\w+ failed)\])?/;
/** A test's own output may stand before it, if that has no newline. */
const TEST = /( *)--- (PASS|FAIL|SKIP): (\S+)/;
const RUNNING = /^=== (?:RUN|CONT|NAME) +(\S+)/;
const Event = z.object({ Package: z.string().default(''), Output: z.string() });

const isWrapped = (line: string): boolean => line.startsWith('{"') && line.includes('"Action":');

/** With -json, the same lines come wrapped, and those of several packages are mixed. Before Go 1.24, a build's failure comes bare. */
function unwrapped(lines: readonly string[]): readonly string[] {
  const packages = new Map<string, string[]>();
  for (const line of lines.filter(isWrapped)) {
    const event = parseJson(line, Event);
    if ('problem' in event) continue;
    const { Package: name, Output: text } = event.value;
    packages.set(name, packages.get(name) ?? []);
    packages.get(name)?.push(text.trimEnd());
  }
  return [lines.filter((line) => !isWrapped(line)), ...packages.values()].flat();
}

function readPackage(name: string, lines: readonly string[], results: Results): void {
  const printed = new Map<string, string[]>();
  const verdicts = new Map<string, string>();
  let current: string[] = [];
  for (const line of lines) {
    const [, , verdict, ended] = TEST.exec(line) ?? [];
    const test = ended ?? RUNNING.exec(line)?.[1];
    if (ended && verdict) verdicts.set(ended, verdict);
    if (test === undefined) current.push(line);
    else {
      current = printed.get(test) ?? [];
      printed.set(test, current);
    }
  }
  const parentsOf = (tests: string[]): Set<string> => new Set(tests.map((test) => test.replace(/\/?[^/]*$/, '')));
  const parents = parentsOf([...verdicts.keys()]);
  const failedParents = parentsOf([...verdicts].flatMap(([test, verdict]) => (verdict === 'FAIL' ? [test] : [])));
  for (const [test, verdict] of verdicts) {
    const whole = nameOf(name, ...test.split('/'));
    const details = printed.get(test)?.filter((line) => line !== 'FAIL') ?? [];
    if (verdict === 'FAIL' && !failedParents.has(test)) results.failed.push(testFailure(whole, details));
    if (verdict !== 'FAIL' && !parents.has(test)) results[verdict === 'PASS' ? 'passed' : 'skipped'].push(whole);
  }
}

const readGo: Reader = (output) => {
  const lines = unwrapped(output);
  const results = noResults();
  let start = 0;
  for (const [index, line] of lines.entries()) {
    const [, verdict, name = '', stage] = PACKAGE.exec(line) ?? [];
    if (!verdict) continue;
    const own = lines.slice(start, index);
    const [failedBefore, passedBefore] = [results.failed.length, results.passed.length];
    start = index + 1;
    readPackage(name, own, results);
    const isQuiet = results.passed.length === passedBefore && !own.some((one) => RUNNING.test(one));
    if (verdict.startsWith('ok') && isQuiet && !line.includes('[no tests')) results.passed.push(name);
    // A panic ends the package's tests as surely as a compile error does.
    const panic = own.findIndex((one) => one.startsWith('panic: '));
    if (verdict !== 'FAIL' || (panic < 0 && results.failed.length > failedBefore)) continue;
    const heading = lines.findIndex((one) => one === `# ${name}` || one.startsWith(`# ${name} `));
    const details =
      stage && heading >= 0
        ? blockAfter(lines, heading, (next) => !/^\S+:\d|^\t/.test(next))
        : own.slice(Math.max(0, panic));
    results.failed.push(testFailure(name, details, true));
  }
  return start > 0 ? results : undefined;
};

export const go: TestRunner = { read: readGo, command: /^go test\b/, naming: '-v', isNamingFirst: true };
