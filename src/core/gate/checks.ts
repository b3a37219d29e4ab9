// An attempt's gate: what the attempt is held to, which checks it needs, and what the result of one comes to.

import type { FileChange } from '../patch/change-set.ts';
import { changeSetOf } from '../patch/change-set.ts';
import type { PlanTask } from '../plan/plan.ts';
import { passesOf } from '../results/results.ts';
import { isTestFile } from '../rules/paths.ts';
import { plainText } from '../text/encoding.ts';
import type { CheckResult, IsKnown } from './check-result.ts';
import { type Definition, definitionOf, type ReadText } from './definition.ts';
import type { MayChange } from './permissions.ts';
import { type Baseline, type CheckFailure, compareWithBaseline, type GateRules, judgeOwnCheck } from './ratchet.ts';
import { isLockFile } from './setups.ts';
import { TestEdits } from './test-edits.ts';
import { type Comparison, concealed } from './weakening.ts';

/** One run of one command at a gate. `isOwn` is set if the task names the command, also when it is the suite's too. */
export type Check = {
  command: string;
  role: 'own' | 'suite' | 'check' | 'withOriginalTests';
  isOwn: boolean;
  result?: CheckResult;
  /** Set if it ran on a workspace that was as good as made afresh. */
  isFresh?: boolean;
};

type GateFacts = {
  spec: PlanTask;
  /** Every file that the attempt has edited, even if it has changed it back. */
  files: readonly FileChange[];
  /** Reads the project with the attempt's change. */
  read: ReadText;
  checks: readonly Check[];
  /** Set if the checks leave some of the suite to the end of the phase. */
  isQuick: boolean;
  baselineOf: (command: string) => Baseline | undefined;
  mayChange: MayChange;
  mayEndRed: boolean;
  isKnown: IsKnown;
  isKnownToSettings: IsKnown;
};

export type Gate = GateFacts & GateRules & { definitions: Map<string, Definition> };

/** Commands are followed through the project's files as they were before the attempt. */
export function gateFrom(facts: GateFacts): Gate {
  const changes = changeSetOf(facts.files).filter(({ path }) => !isLockFile(path));
  const earlier = new Map(changes.map(({ path, before }) => [path, before ? plainText(before.bytes) : undefined]));
  const read: ReadText = (path) => (earlier.has(path) ? earlier.get(path) : facts.read(path));
  const definitions = new Map(facts.checks.map(({ command }) => [command, definitionOf(command, read)]));
  return {
    ...facts,
    mustPass: facts.spec.kind === 'repair',
    edits: new TestEdits(changes, [...definitions.values()], facts.mayChange),
    definitions,
  };
}

/** Only the whole suite can show what an edit to existing tests or an early exit does, and whether tests alone end red. */
export function needsWholeSuite({ edits }: Gate): boolean {
  const isOnlyTests = edits.touchesTests && !edits.isSourceChanged;
  return isOnlyTests || edits.protectedPaths.length + edits.rewrittenPaths.length > 0 || edits.addsExitToSource;
}

/** Whether any of the `paths` is one of these `parts` of a command. */
const isPartOf = (
  { definitions }: Gate,
  command: string,
  parts: ('scripts' | 'packageScripts' | 'makefiles' | 'programs')[],
  paths: string[],
): boolean => paths.some((path) => parts.some((part) => definitions.get(command)?.[part].has(path)));

/** In a project that had no tests and was red for it, configuration has had nothing to guard. A script may hold checks itself. */
function hadNothingToGuard(gate: Gate, command: string, projectPaths: readonly string[]): boolean {
  const [before, { protectedPaths, isOnlyNewConfiguration }] = [gate.baselineOf(command), gate.edits];
  if (before && (before.exitCode === 0 || passesOf(before.results) > 0 || before.results?.failed.length)) return false;
  if (isOnlyNewConfiguration) return true;
  if (protectedPaths.some(isTestFile) || isPartOf(gate, command, ['scripts', 'makefiles'], protectedPaths))
    return false;
  const created = new Set(gate.files.map(({ path }) => path));
  return projectPaths.every((path) => !isTestFile(path) || created.has(path) || /\.md$|__init__|\/\.\w+$/.test(path));
}

/** The checks that an edit to protected files may bear on. They run again, with those files as they were. */
export function checksWithOriginalTests(gate: Gate, projectPaths: readonly string[]): Check[] {
  const { protectedPaths, definitionPaths } = gate.edits;
  const isAffected = ({ command, role }: Check): boolean =>
    role === 'check'
      ? isPartOf(gate, command, ['scripts', 'packageScripts', 'makefiles'], definitionPaths)
      : protectedPaths.length > 0 && (role === 'own' || !hadNothingToGuard(gate, command, projectPaths));
  return gate.checks.filter(isAffected).map((check) => ({ ...check, role: 'withOriginalTests' }));
}

/** Judges one run on the change as it is, against its command's baseline. `suite` are the commands that have one. */
export function judgeCheck(
  gate: Gate,
  { role, isOwn, result }: Check & { result: CheckResult },
  before: Baseline,
  suite: readonly string[],
): { failure: CheckFailure | undefined; failsOnlyInNewTests: boolean } {
  const passed = (): Set<string> => new Set(suite.flatMap((one) => gate.baselineOf(one)?.results?.passed ?? []));
  const failureUnder = (rules: GateRules): CheckFailure | undefined =>
    role === 'own'
      ? judgeOwnCheck(result, passed(), { ...rules, isKnown: gate.isKnownToSettings })
      : ((isOwn ? judgeOwnCheck(result, passed(), rules) : undefined) ?? compareWithBaseline(before, result, rules));
  const failure = failureUnder(gate);
  const mayBeMeant = failure !== undefined && !gate.mustPass && gate.edits.touchesTests;
  return { failure, failsOnlyInNewTests: mayBeMeant && failureUnder({ ...gate, mayEndRed: true }) === undefined };
}

export function comparisonsOf(gate: Gate): Comparison[] {
  const { checks, baselineOf, edits } = gate;
  return checks.flatMap(({ command, role, result }) => {
    if (role === 'withOriginalTests' || !result) return [];
    const runsProtected = isPartOf(gate, command, ['programs', 'packageScripts', 'makefiles'], edits.protectedPaths);
    return {
      command,
      before: role === 'own' ? undefined : baselineOf(command),
      now: result,
      withOriginalTests: checks.find((one) => one.command === command && one.role === 'withOriginalTests')?.result,
      isExitCodeMeaningful: role !== 'own' || (runsProtected && result.results === null),
    };
  });
}

/** Judges a command's run with the original tests, once that is among the gate's checks. */
export function judgeWithOriginalTests(gate: Gate, command: string): CheckFailure | undefined {
  const comparison = comparisonsOf(gate).find((one) => one.command === command);
  return comparison && concealed(comparison, gate);
}
