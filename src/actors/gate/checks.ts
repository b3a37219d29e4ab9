// Which commands an attempt's gate has, and one run of each.

import type { CheckKey, gateEffects } from '../../../machines/gate-setup.ts';
import type { AttemptKey } from '../../../machines/shared/vocabulary.ts';
import { bestOf, type CheckResult } from '../../core/gate/check-result.ts';
import {
  type CheckFailure,
  compareWithBaseline,
  type GateRules,
  judgeOwnCheck,
  shortNames,
} from '../../core/gate/ratchet.ts';
import { concealed } from '../../core/gate/weakening.ts';
import { type FileVersion, reversed } from '../../core/patch/change-set.ts';
import { describeRun } from '../../core/results/describe.ts';
import { passesOf } from '../../core/results/results.ts';
import { isTestFile } from '../../core/rules/paths.ts';
import { oneLine } from '../../core/text/printable.ts';
import { list } from '../../core/text/wording.ts';
import { NO_ATTEMPT, type TestRun } from '../../persistence/run/tables/commands.ts';
import type { Check } from '../../persistence/run/tables/gates.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import { listFiles } from '../../workspace/files/listing.ts';
import { gatesInPlace } from '../../workspace/in-place.ts';
import { dropWrites, type Kept, warnOfDenials } from '../commands/admit.ts';
import { execute, recordRun, runForAttempt } from '../commands/execute.ts';
import { gateOf, quickTestOf, ratchetedOf } from '../commands/list.ts';
import { baselineOf, checkResultOf, isBaselineGreen, nextBaseline } from '../shared/baseline.ts';
import type { Actor, RunScope, StoreScope, WorkspaceScope } from '../shared/scope.ts';
import { inWorkspace } from '../shared/scope.ts';
import { type AttemptRules, comparisonsOf, describeFailures, rulesOf, withOtherFiles } from './rules.ts';

/** In a project that had no tests and was red for it, configuration has had nothing to guard. A script may hold checks itself. */
async function hadNothingToGuard(
  { root, store, git }: RunScope,
  key: AttemptKey,
  command: string,
  { edits, definitions }: AttemptRules,
): Promise<boolean> {
  const before = store.baselines.get(command);
  if (before && (before.exitCode === 0 || passesOf(before.results) > 0 || before.results?.failed.length)) return false;
  if (edits.isOnlyNewConfiguration) return true;
  if (
    edits.protectedPaths.some(
      (path) =>
        isTestFile(path) ||
        definitions.get(command)?.scripts.has(path) ||
        definitions.get(command)?.makefiles.has(path),
    )
  )
    return false;
  const created = new Set(store.edits.pathsOf(key));
  return (await listFiles(root, git)).every(
    (path) => !isTestFile(path) || created.has(path) || /\.md$|__init__|\/\.\w+$/.test(path),
  );
}

async function isAffected(
  scope: RunScope,
  key: AttemptKey,
  { command, role }: Check,
  rules: AttemptRules,
): Promise<boolean> {
  const { protectedPaths, definitionPaths } = rules.edits;
  const definition = rules.definitions.get(command);
  if (role === 'check')
    return definitionPaths.some(
      (path) =>
        definition?.scripts.has(path) || definition?.packageScripts.has(path) || definition?.makefiles.has(path),
    );
  return protectedPaths.length > 0 && (role === 'own' || !(await hadNothingToGuard(scope, key, command, rules)));
}

/** Only the whole suite can show what an edit to existing tests or an early exit does, and whether tests alone end red. */
function needsWholeSuite(scope: RunScope, key: AttemptKey): boolean {
  const { edits } = rulesOf(scope, key, gateOf(scope, key.task, true));
  const isOnlyTests = edits.touchesTests && !edits.isSourceChanged;
  return isOnlyTests || edits.protectedPaths.length + edits.rewrittenPaths.length > 0 || edits.addsExitToSource;
}

const listChecks: Actor<typeof gateEffects.listChecks, RunScope> = async (scope, key, step) => {
  const { store } = scope;
  const commands = gateOf(scope, key.task, quickTestOf(scope).length > 0 && needsWholeSuite(scope, key));
  const rules = rulesOf(scope, key, commands);
  const again: Check[] = [];
  for (const listed of commands)
    if (await isAffected(scope, key, listed, rules)) again.push({ ...listed, role: 'withOriginalTests' });
  step.record(() => store.gates.list(key, [...commands, ...again]));

  return { commands: commands.length, checks: commands.length + again.length };
};

type Tried = { run: TestRun & Kept; listed: Check & { result: CheckResult }; flaky: string[] };

function listedFor({ store }: StoreScope, input: CheckKey): Check {
  const listed = store.gates.checks(input)[input.check];
  if (!listed) throw new Error(`The gate has no check ${input.check}`);
  return listed;
}

async function runOnce(
  scope: WorkspaceScope,
  input: CheckKey,
  order: { keepsWrites: boolean; mayReuse?: false; files?: readonly FileVersion[] },
  step: Step,
): Promise<Tried> {
  const [listed, key] = [listedFor(scope, input), { task: input.task, attempt: input.attempt }];
  const { command, role, result: first } = listed;
  const runBy = role === 'withOriginalTests' ? role : 'gate';
  const run = await runForAttempt(
    scope,
    key,
    {
      ...order,
      runBy,
      command,
      mayReuse: !input.isSecondTry && order.mayReuse !== false,
      asksIfPristine: role === 'suite',
    },
    step,
  );
  const second = checkResultOf(scope, command, run);
  const { result, flaky } = input.isSecondTry && first ? bestOf(first, second) : { result: second, flaky: [] };
  step.record(() =>
    scope.store.gates.noteCheck(key, input.check, {
      ...listed,
      result,
      isFresh: run.wasPristine && run.unwanted.length === 0,
    }),
  );
  return { run, listed: { ...listed, result }, flaky };
}

/**
 * A command may pass by remaking a tracked file that is then not kept. In a fresh clone, a build tool may take that file
 * for up to date, so the command has to pass that way too.
 */
async function runAsCommitted(
  scope: WorkspaceScope,
  input: CheckKey,
  keepsWrites: boolean,
  step: Step,
): Promise<Tried> {
  const { workspace, workers } = scope;
  const tried = await runOnce(scope, input, { keepsWrites }, step);
  const { exitCode, kept, denials, unwanted } = tried.run;
  const stale = unwanted.filter((path) => workspace.base.tracked.has(path));
  if (exitCode !== 0 || stale.length === 0 || gatesInPlace(scope) || workers) return tried;
  workspace.touch(stale);
  const again = await runOnce(scope, input, { keepsWrites: false, mayReuse: false }, step);
  workspace.undo(stale);
  return { ...again, run: { ...again.run, kept, denials, unwanted } };
}

function noteFlaky({ store }: StoreScope, key: CheckKey, { run: { command }, flaky: tests }: Tried, step: Step): void {
  step.record(() => {
    store.attempts.note(key, { flaky: shortNames(tests) || `\`${oneLine(command, 60)}\`` });
    store.journal.log({ type: 'tests.flaky', command, tests });
  });
}

const runCheck: Actor<typeof gateEffects.runCheck, WorkspaceScope> = async (scope, { keepsWrites, ...input }, step) => {
  const { store } = scope;
  const checks = store.gates.checks(input);
  const tried = await runAsCommitted(scope, input, keepsWrites, step);
  const { command, role, isOwn, result } = tried.listed;
  warnOfDenials(scope, command, tried.run, step);
  const rules = rulesOf(scope, input, checks);
  const passed = (): Set<string> =>
    new Set(ratchetedOf(scope).flatMap((one) => store.baselines.get(one)?.results?.passed ?? []));
  const failureUnder = (held: GateRules): CheckFailure | undefined =>
    (isOwn ? judgeOwnCheck(result, passed(), held) : undefined) ??
    (role === 'own' ? undefined : compareWithBaseline(baselineOf(scope, command), result, held));
  const checkFailure = failureUnder(rules);

  step.record(() => store.attempts.note(input, { failedTests: describeFailures(checkFailure?.failures ?? []) }));
  const [{ testedHead, testedWork }, taken] = [store.attempts.get(input), store.baselines.takenOn(command)];
  const facts = {
    hasWritten: tried.run.kept.length > 0,
    failsOnlyInNewTests:
      checkFailure !== undefined &&
      !rules.mustPass &&
      rules.edits.touchesTests &&
      failureUnder({ ...rules, mayEndRed: true }) === undefined,
    // Workers never see the user's uncommitted work.
    isBaselineStale:
      role !== 'own' &&
      taken !== undefined &&
      (taken.head !== testedHead || (taken.work !== testedWork && !scope.workers)),
  };
  const kind = result.exitCode === null ? 'timedOut' : 'failed';
  const lost = tried.run.unwanted.length > 0 ? ` (what it wrote to ${list(tried.run.unwanted, 3)} was not kept)` : '';
  if (checkFailure) return { kind, detail: (checkFailure.summary || describeRun(tried.run)) + lost, ...facts };
  if (input.isSecondTry) noteFlaky(scope, input, tried, step);
  return { kind: 'passed', ...facts };
};

const retakeBaseline: Actor<typeof gateEffects.retakeBaseline, WorkspaceScope> = async (scope, input, step) => {
  const { store } = scope;
  const [{ command }, files] = [listedFor(scope, input), store.edits.of(input).map(reversed)];
  const { testedHead: head, testedWork: work } = store.attempts.get(input);
  const ran = await withOtherFiles(scope, input, files, () =>
    execute(scope, input, { kind: 'test', command, files }, step),
  );
  dropWrites(scope, ran.changes);
  scope.workspace.undo();
  recordRun(scope, NO_ATTEMPT, 'gate', ran, step);
  const { baseline, write } = nextBaseline(scope, command, checkResultOf(scope, command, ran), { head, work });
  const cause = store.attempts.awaitingSuite().length > 0 ? 'since it last ran' : 'with your own changes';
  const message = `\`${oneLine(scope.secrets.mask(command), 60)}\` has turned red ${cause}. Tasks are provisional until it is green.`;
  if (isBaselineGreen(scope, baselineOf(scope, command)) && !isBaselineGreen(scope, baseline))
    step.record(() => store.journal.log({ type: 'warning', message }));
  step.record(write);
};

const runCheckWithOriginalTests: Actor<typeof gateEffects.runCheckWithOriginalTests, WorkspaceScope> = async (
  scope,
  input,
  step,
) => {
  const { store } = scope;
  const checks = store.gates.checks(input);
  const rules = rulesOf(scope, input, checks);
  const tried = await withOtherFiles(scope, input, rules.edits.originals, (files) =>
    runOnce(scope, input, { keepsWrites: false, files }, step),
  );
  const { command, result } = tried.listed;
  const comparison = comparisonsOf(scope, checks.with(input.check, tried.listed), rules).find(
    (one) => one.command === command,
  );
  const checkFailure = comparison && concealed(comparison, rules);
  if (checkFailure) return { kind: result.exitCode === null ? 'timedOut' : 'failed', detail: checkFailure.summary };
  if (input.isSecondTry) noteFlaky(scope, input, tried, step);
  return { kind: 'passed' };
};

export const checkActors = {
  listChecks: inWorkspace(listChecks),
  runCheck: inWorkspace(runCheck),
  retakeBaseline: inWorkspace(retakeBaseline),
  runCheckWithOriginalTests: inWorkspace(runCheckWithOriginalTests),
};
