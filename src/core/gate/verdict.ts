// What the results of all checks come to. Work may pass each of them, and still have weakened the tests or not be done.
import { isScriptName, partsOf, passesOf } from '../results/results.ts';
import { oneLine } from '../text/printable.ts';
import { isIncomplete, namesOf } from './check-result.ts';
import { comparisonsOf, type Gate } from './checks.ts';
import { advance, type Baseline, type CheckFailure, isFullyGreen, shortNames } from './ratchet.ts';
import { type Comparison, disablingIn, weakeningsIn } from './weakening.ts';

/** Git labels each side with its commit. */
const CONFLICT_MARKER = /^[<>]{7,} [0-9a-f]{40}/m;
const NAME_FILTER = /\s(--test-name-pattern|--testNamePattern|-t|-k|-g|--grep|-run)\b/;

/** What no words can allow is `notDone`, or `disabled`: the suite runs no test any more, or cannot fail. */
export type GateResult =
  | { kind: 'notDone' | 'disabled'; detail: string }
  | { kind: 'passed'; isGreen: boolean }
  | { kind: 'newTestsUnrun'; isGreen: boolean; detail: string }
  | { kind: 'weakened'; isGreen: boolean; detail: string; isSourceChanged: boolean; isCommandChanged: boolean };

/** A filter that matches nothing exits 0, and node:test then reports each file as a test that passed. */
function ranNoTest({ command, before, now: { exitCode, results } }: Comparison): boolean {
  const isOnlyFiles = NAME_FILTER.test(command) && results?.unnamedPasses === 0 && results.passed.every(isScriptName);
  return before === undefined && exitCode === 0 && results !== null && (passesOf(results) === 0 || isOnlyFiles);
}

function hasNewFailure({ before, now }: Comparison): boolean {
  const known = new Set(namesOf(before?.results?.failed ?? []));
  return now.results?.failed.length
    ? now.results.failed.some(({ name }) => !known.has(name) || isIncomplete(now))
    : now.exitCode !== 0;
}

/** The new tests' titles, if none of them ran. That can be told only where the runners name every test, and all could be loaded. */
function unrunTitles(comparisons: readonly Comparison[], titles: readonly string[]): string[] {
  const all = comparisons.flatMap(({ now }) => now.results ?? []);
  const ran = all.flatMap(({ passed, failed }) => [...passed, ...namesOf(failed)]);
  const isTelling =
    comparisons.every(({ now }) => !isIncomplete(now) && !now.results?.unnamedPasses) &&
    all.some(
      ({ passed, skipped }) =>
        skipped.length > 0 || passed.some((name) => !/^\S+[./]\S+$/.test(name) || name.includes('::')),
    );
  const parts = ran.flatMap(partsOf);
  return isTelling && !titles.some((title) => parts.some((part) => part.includes(title))) ? [...titles] : [];
}

/** Why the task is not done, if that is plain. */
function whyNotDone(comparisons: readonly Comparison[], { spec, checks, files }: Gate): string | undefined {
  const marked = spec.merges && files.find(({ after }) => CONFLICT_MARKER.test(after?.bytes.toString() ?? ''));
  if (marked) return `${marked.path} still has conflict markers`;
  if (spec.expectsFailure)
    return comparisons.length > 0 && !comparisons.some(hasNewFailure)
      ? 'the task is meant to end red, but no new test fails'
      : undefined;
  const own = checks.flatMap(({ command, role }) => (role === 'own' ? command : []));
  const idle = comparisons.find((one) => own.includes(one.command) && ranNoTest(one));
  return idle && `\`${oneLine(idle.command, 60)}\` ran no test`;
}

type Findings = {
  disabling: string | undefined;
  weakenings: CheckFailure[];
  /** The worst that has been done to the tests, in a few words. It is empty if they are in order. */
  suspicion: string;
  notDone: string | undefined;
  /** Set if none of its new tests ran. A quick gate need not run them. */
  unrun: CheckFailure | undefined;
};

export function findingsOf(gate: Gate): Findings {
  const comparisons = comparisonsOf(gate);
  const [disabling, weakenings] = [disablingIn(comparisons, gate), weakeningsIn(comparisons, gate)];
  const titles = gate.mayEndRed || gate.isQuick ? [] : unrunTitles(comparisons, gate.edits.newTitles);
  return {
    disabling,
    weakenings,
    suspicion: [weakenings[0]?.summary, disabling].filter(Boolean).join(', and '),
    notDone: gate.files.length > 0 ? whyNotDone(comparisons, gate) : undefined,
    unrun:
      titles.length > 0 ? { summary: `none of its new tests ran (${shortNames(titles)})`, failures: [] } : undefined,
  };
}

/** Which commands must be green for the project to be, and which of them are its builds. */
type Requirements = { isRequired: (command: string, baseline?: Baseline) => boolean; builds: readonly string[] };

/** Whether the whole suite will be green once the attempt has landed. */
function endsGreen(gate: Gate, { isRequired, builds }: Requirements): boolean {
  const redTask = gate.mayEndRed ? { task: gate.spec.number, edits: gate.edits } : undefined;
  const required = gate.checks.flatMap(({ command, role, result }) => {
    const baseline = result && advance(gate.baselineOf(command), result, redTask);
    return (role === 'suite' || role === 'check') && isRequired(command, baseline) ? { command, role, baseline } : [];
  });
  return (
    !gate.isQuick &&
    required.every(({ baseline }) => baseline && isFullyGreen(baseline, gate.isKnown)) &&
    required.some(({ command, role }) => role === 'suite' || builds.includes(command))
  );
}

export function resultOf(gate: Gate, findings: Findings, requirements: Requirements): GateResult {
  const { disabling, weakenings, suspicion: detail, notDone, unrun } = findings;
  if (disabling) return { kind: 'disabled', detail };
  if (notDone) return { kind: 'notDone', detail: notDone };
  const isGreen = endsGreen(gate, requirements);
  const { isSourceChanged, definitionPaths } = gate.edits;
  if (weakenings.length > 0)
    return { kind: 'weakened', isGreen, detail, isSourceChanged, isCommandChanged: definitionPaths.length > 0 };
  return unrun ? { kind: 'newTestsUnrun', isGreen, detail: unrun.summary } : { kind: 'passed', isGreen };
}
