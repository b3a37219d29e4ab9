// The test runners that are known, and how a command's output is put to them.

import { go } from './go.ts';
import { bun, deno, denoLoadErrors, jest, mocha, nodeTest, vitest } from './javascript.ts';
import { django, pytest, unittest } from './python.ts';
import {
  blockAfter,
  merged,
  NEW_REPORT,
  nameOf,
  noResults,
  ofPackages,
  type Reader,
  type Results,
  type TestRunner,
  testFailure,
} from './results.ts';
import { minitest, readRspec, rspec } from './ruby.ts';
import { cargo, nextest } from './rust.ts';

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

const ctest: TestRunner = { read: readCtest, command: /^ctest\b/, naming: '--output-on-failure' };

/** Gradle reports in JUnit's XML, and writes none for a test task that it takes to be up to date. */
const gradle: TestRunner = {
  command: /^gradlew?(?= (.* )?(test|check)( |$))/,
  naming: 'cleanTest --continue',
  isNamingFirst: true,
  // Its daemon would leave the command's process group.
  environment: ({ GRADLE_OPTS = '' }) => ({ GRADLE_OPTS: `${GRADLE_OPTS} -Dorg.gradle.daemon=false`.trim() }),
};

const phpunit: TestRunner = { command: /^phpunit(\.phar)?(?= |$)/, naming: `--log-junit ${NEW_REPORT}` };

export const RUNNERS: readonly TestRunner[] = [
  nodeTest,
  vitest,
  jest,
  mocha,
  bun,
  deno,
  pytest,
  unittest,
  django,
  go,
  cargo,
  nextest,
  ctest,
  gradle,
  rspec,
  minitest,
  phpunit,
];

async function fromReports(documents: readonly string[]): Promise<Results[]> {
  if (documents.length === 0) return [];
  const { readJunit } = await import('./junit.ts');
  return documents.flatMap((text) => readRspec(text) ?? readJunit(text) ?? []);
}

function xmlIn(lines: readonly string[]): string[] {
  const start = lines.findIndex((line) => /^(<\?xml.*\?>)?<testsuites?[\s>]/.test(line));
  const end = lines.findLastIndex((line) => /<\/testsuites?>\s*$/.test(line));
  return start >= 0 && end >= start ? [lines.slice(start, end + 1).join('\n')] : [];
}

/** `isStrict` takes TAP only by its first line, where a stray "ok" is likelier than a report without that. */
async function reportsIn(lines: readonly string[], isStrict: boolean): Promise<Results[]> {
  const found = RUNNERS.flatMap(({ read }) => read?.(lines) ?? []);
  const tapSign = isStrict || found.length > 0 ? /^TAP version \d+$/ : /^(TAP version \d+$|(not )?ok (\d+\b|- ))/;
  if (lines.some((line) => tapSign.test(line))) found.push((await import('./tap.ts')).readTap(lines) ?? merged([]));
  return found;
}

/** What pnpm, Turborepo, Nx and Lerna put before a package's lines: `packages/a test: `, `a:test: ` or `a: `. */
const PREFIX = /^(\S+|\S+ \S+):(?: |$)/;
const MAX_PACKAGES = 2000;

/** Packages are tested side by side, so their lines are sorted apart. */
async function reportOfPackages(lines: readonly string[]): Promise<Results | undefined> {
  const outputs = new Map<string, string[]>();
  for (const line of lines) {
    const [whole, prefix] = PREFIX.exec(line) ?? [];
    if (!whole || !prefix) continue;
    if (!outputs.has(prefix) && outputs.size < MAX_PACKAGES) outputs.set(prefix, []);
    outputs.get(prefix)?.push(line.slice(whole.length));
  }
  const packages: [string, Results][] = [];
  for (const [prefix, own] of outputs) {
    const found = await reportsIn(own, true);
    if (found.length > 0) packages.push([prefix, merged(found)]);
  }
  return packages.length > 0 ? ofPackages(Object.fromEntries(packages)) : undefined;
}

/**
 * The tests that a command has reported, or null if it has named none in a form that is known. One command may run
 * several runners. The `reports` in files count only if the output says less, since they tell of the same tests.
 */
export async function readResults(
  output: readonly string[],
  root: string,
  reports: () => string[],
): Promise<Results | null> {
  const lines = output.map((line) => line.replaceAll(`${root}/`, ''));
  const found = await reportsIn(lines, false);
  const printed = found.length > 0 ? merged(found) : await reportOfPackages(lines);
  if (printed?.unnamedPasses === 0) return printed;

  const documents = xmlIn(lines);
  const reported = await fromReports(documents.length > 0 ? documents : reports());
  return reported.length > 0
    ? merged([...reported, { ...noResults(), failed: denoLoadErrors(lines) }])
    : (printed ?? null);
}
