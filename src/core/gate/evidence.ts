// Whether a task's tests fail without its change.
import { narrowedTo } from '../results/commands.ts';
import { passesOf } from '../results/results.ts';
import { type CheckResult, without as except, namesOf } from './check-result.ts';
import type { Gate } from './checks.ts';

const STORED_NAMES = 50;

/** A command's results without the change to the source, and with it. */
export type Pair = { without: CheckResult; now: CheckResult };
type Found = { evidence: 'proven' | 'weak' | 'unproven' | 'not needed'; tests: string[] };

/** The tests that failed `without` the change, and pass `now` that it is there. */
export function provingTests(without: CheckResult, now: CheckResult): string[] {
  const failed = namesOf(without.results?.failed.filter(({ isLoadError }) => !isLoadError) ?? []);
  // Two files may each have a test of one name.
  const mended = except(failed, namesOf(now.results?.failed ?? []));
  const passing = new Set(now.results?.passed);
  return mended.filter((name) => passing.has(name) || Boolean(now.results?.unnamedPasses));
}

/** Whether a command was the worse without the change, although no test says so by name. */
function failsToRun(without: CheckResult, now: CheckResult): boolean {
  const failing = new Set(namesOf(now.results?.failed ?? []));
  if (without.results?.failed.length)
    return without.results.failed.some(({ name, isLoadError }) => isLoadError && !failing.has(name));
  // A narrowed run whose tests all pass may still miss a coverage threshold.
  return without.exitCode !== 0 && now.exitCode === 0 && (without.exitCode === null || passesOf(without.results) === 0);
}

const testChecksOf = ({ checks }: Gate): { command: string; isSuite: boolean; now: CheckResult }[] =>
  checks.flatMap(({ command, role, result: now }) =>
    now && (role === 'own' || role === 'suite') ? { command, isSuite: role === 'suite', now } : [],
  );

/** The baseline is a run without the change already, of all the tests that the change leaves alone. */
function baselinePairs(gate: Gate): Pair[] {
  if (gate.edits.touchesTests && !gate.edits.onlyAddsToTests) return [];
  return testChecksOf(gate).flatMap(({ command, now }) => {
    const without = gate.baselineOf(command);
    return without ? { without, now } : [];
  });
}

/** What the baselines show, together with the `runs` that have been made without the change. */
export function evidenceOf(gate: Gate, runs: readonly Pair[]): Found {
  if (gate.spec.kind === 'merge') return { evidence: 'not needed', tests: [] };
  const pairs = [...baselinePairs(gate), ...runs];
  const tests = [...new Set(pairs.flatMap(({ without, now }) => provingTests(without, now)))].slice(0, STORED_NAMES);
  if (tests.length > 0) return { evidence: 'proven', tests };
  if (gate.edits.sourcesAsBefore.length === 0) return { evidence: 'not needed', tests };
  return { evidence: pairs.some(({ without, now }) => failsToRun(without, now)) ? 'weak' : 'unproven', tests };
}

/** The commands to run without the change, until one proves it. The suite runs only the tests that are new or changed. */
export function commandsForEvidence(gate: Gate): { command: string; now: CheckResult }[] {
  if (['proven', 'not needed'].includes(evidenceOf(gate, []).evidence)) return [];
  const { testPaths } = gate.edits;
  return testChecksOf(gate)
    .filter(({ isSuite }) => !isSuite || testPaths.length > 0)
    .map(({ command, isSuite, now }) => ({
      command: isSuite ? narrowedTo(command, testPaths, gate.read) : command,
      now,
    }));
}
