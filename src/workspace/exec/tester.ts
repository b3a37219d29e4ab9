import { mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { scriptsOf } from '../../core/gate/definition.ts';
import { scriptFor } from '../../core/gate/setups.ts';
import { namingEnvironment, namingEveryTest } from '../../core/results/commands.ts';
import type { Results } from '../../core/results/results.ts';
import { readResults } from '../../core/results/runners.ts';
import { isToolFolder } from '../../core/rules/artifacts.ts';
import { quote } from '../../core/rules/commands.ts';
import type { Secrets } from '../../core/rules/secrets.ts';
import type { Settings } from '../../core/settings/settings.ts';
import { readText } from '../files/files.ts';
import { entriesOf } from '../files/listing.ts';
import { statAt } from '../files/places.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Use } from '../sandbox/spec.ts';
import { buildsBefore } from './built-output.ts';
import type { CommandResult, Place, Runner, Wrapper } from './runner.ts';

/** Past this much output, tests are not known by name, and the exit code decides. */
const MAX_READ_CHARS = 32_000_000;
const BUILD_FAILURE_CHARS = 4000;
const MODULE_DEPTH = 3;
const BUILD_REPORTS = ['target/surefire-reports', 'target/failsafe-reports', 'build/test-results/test'];
const USUAL_REPORTS = [
  'junit.xml',
  'report.xml',
  'results.xml',
  'test-results.xml',
  'test-results',
  'reports',
  ...BUILD_REPORTS,
  'target/nextest/default',
];

/** Husky would try to write git's configuration, and Yarn refuses to update its lock file under CI. */
const INSTALLING = { HUSKY: '0', YARN_ENABLE_IMMUTABLE_INSTALLS: 'false' };

/** Each module of a Maven or Gradle build has reports of its own. */
function moduleReports(root: string, command: string): string[] {
  const below = (folder: string, depth: number): string[] =>
    entriesOf(join(root, folder))
      .filter((entry) => depth > 0 && entry.isDirectory() && entry.name !== 'src' && !isToolFolder(entry.name))
      .flatMap(({ name }) => [join(folder, name), ...below(join(folder, name), depth - 1)]);
  const modules = /\b(mvnw?|gradlew?)\b/.test(command) ? below('', MODULE_DEPTH) : [];
  return modules.flatMap((module) => BUILD_REPORTS.map((folder) => join(module, folder)));
}

export type TestResult = CommandResult & { results: Results | null };

/** Runs the commands that execute a model's code: in the sandbox, if there is one. */
export class Tester {
  readonly sandbox: Sandbox | undefined;
  readonly runner: Runner;
  readonly #settings: Settings;
  readonly #secrets: Secrets;

  constructor(runner: Runner, sandbox: Sandbox | undefined, settings: Settings, secrets: Secrets) {
    this.sandbox = sandbox;
    this.runner = runner;
    this.#settings = settings;
    this.#secrets = secrets;
  }

  /** The same, in a workspace. */
  at(place: Place, sandbox: Sandbox | undefined): Tester {
    return new Tester(this.runner.at(place), sandbox, this.#settings, this.#secrets);
  }

  setUp(command: string, signal: AbortSignal): Promise<CommandResult> {
    return this.runner.run({ line: scriptFor(command), env: INSTALLING, signal, ...this.#confined('setup') });
  }

  /** Runs a model's own command, with no variable that looks like a secret. Models write for bash, so that is preferred. */
  shell(command: string, signal: AbortSignal): Promise<CommandResult> {
    const unset = Object.keys(this.#secrets.secretVariables(this.#settings.passEnv)).map((name) => [name, undefined]);
    return this.runner.run({
      line: `exec "$(command -v bash || echo sh)" -c ${quote(command)}`,
      env: { ...Object.fromEntries(unset), ...INSTALLING, GIT_PAGER: 'cat', PYTHONDONTWRITEBYTECODE: '1' },
      signal,
      ...this.#confined('shell'),
    });
  }

  /** A build that fails is shown, and the tests still run: the gate judges the build as a check of its own. */
  async test(command: string, signal: AbortSignal): Promise<TestResult> {
    let [failures, buildMs] = ['', 0];
    for (const line of buildsBefore(this.runner.root, command)) {
      const { exitCode, output, durationMs } = await this.runner.run({ line, signal, ...this.#confined('test') });
      buildMs += durationMs;
      if (exitCode !== 0)
        failures += `\`${line}\` ran first, and failed:\n${output.slice(-BUILD_FAILURE_CHARS).toWellFormed()}\n`;
    }
    const reports = realpathSync(mkdtempSync(join(tmpdir(), 'agentic-flow-')));
    const result = await this.#runTests(command, reports, signal).finally(() =>
      rm(reports, { recursive: true, force: true }).catch(() => {}),
    );
    return { ...result, output: failures + result.output, durationMs: buildMs + result.durationMs };
  }

  /** Runners are told to write their reports to the folder `reports`. */
  async #runTests(command: string, reports: string, signal: AbortSignal): Promise<TestResult> {
    const { root, seenAt, env: inherited } = this.runner;
    const lines: string[] = [];
    let chars = 0;
    const earlier = this.#reports(command);
    const result = await this.runner.run({
      line: namingEveryTest(command, (path) => readText(root, path)),
      env: {
        AGENTIC_FLOW_REPORTS: reports,
        ...namingEnvironment({ ...inherited, AGENTIC_FLOW_REPORTS: reports }),
        // Python knows a cached file by its size and its second, and would miss a change that is quickly taken back.
        PYTHONDONTWRITEBYTECODE: '1',
      },
      signal,
      onLine: (line) => {
        chars += line.length + 1;
        if (chars <= MAX_READ_CHARS) lines.push(line);
      },
      ...this.#confined('test', [reports]),
    });
    const written = (): string[] => {
      const asked = entriesOf(reports).map((entry) => (entry.isFile() ? readText(reports, entry.name) : ''));
      const own = [...this.#reports(command)].filter(([path, writtenMs]) => earlier.get(path) !== writtenMs);
      // The project's own report would tell of the same tests.
      const texts = asked.some(Boolean) ? asked : own.map(([path]) => readText(root, path));
      return texts.map((text) => this.#secrets.mask(text ?? ''));
    };
    return { ...result, results: await readResults(chars <= MAX_READ_CHARS ? lines : [], seenAt, written) };
  }

  #confined<Kind extends Use['kind']>(
    kind: Kind,
    writable: string[] = [],
  ): { kind: Kind; wrapper: Wrapper | undefined; timeoutMs: number } {
    return { kind, wrapper: this.sandbox?.confine({ kind, writable }), timeoutMs: this.#settings.testTimeout * 1000 };
  }

  /** The files that may be JUnit reports, with when each was written. */
  #reports(command: string): Map<string, number> {
    const { root } = this.runner;
    const named =
      `${command} ${scriptsOf(readText(root, 'package.json')).test}`.match(/(?<![\w./-])[\w.][\w./-]*\.xml\b/g) ?? [];
    const paths = [...this.#settings.junitReports, ...named, ...USUAL_REPORTS, ...moduleReports(root, command)].flatMap(
      (place) =>
        statAt(join(root, place))?.isDirectory()
          ? entriesOf(join(root, place)).map(({ name }) => join(place, name))
          : [join(place)],
    );
    return new Map(
      paths.flatMap((path) => {
        const stats = path.endsWith('.xml') ? statAt(join(root, path)) : undefined;
        return stats?.isFile() ? [[path, stats.mtimeMs]] : [];
      }),
    );
  }
}
