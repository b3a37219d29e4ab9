// Which commands an attempt's gate has, and one run of each.

import type { CheckKey, gateEffects } from '../../../machines/gate-setup.ts';
import type { AttemptKey } from '../../../machines/shared/keys.ts';
import { NO_ATTEMPT } from '../../../machines/shared/keys.ts';
import { bestOf, type CheckResult, knownBy } from '../../core/gate/check-result.ts';
import type { Check, Gate } from '../../core/gate/checks.ts';
import {
  checksWithOriginalTests,
  gateFrom,
  judgeCheck,
  judgeWithOriginalTests,
  needsWholeSuite,
} from '../../core/gate/checks.ts';
import { failsAsBefore } from '../../core/gate/old-failures.ts';
import { describeFailures, shortNames } from '../../core/gate/ratchet.ts';
import { type FileVersion, reversed } from '../../core/patch/change-set.ts';
import { describeRun } from '../../core/results/describe.ts';
import { environmentFaultIn } from '../../core/results/environment.ts';
import { oneLine } from '../../core/text/printable.ts';
import { list } from '../../core/text/wording.ts';
import type { TestRun } from '../../persistence/run/tables/commands.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import { readText } from '../../workspace/files/files.ts';
import { listFiles } from '../../workspace/files/listing.ts';
import { gatesInPlace } from '../../workspace/in-place.ts';
import { dropWrites, type Kept, warnOfDenials } from '../commands/admit.ts';
import { execute, recordRun, runForAttempt } from '../commands/execute.ts';
import { gateOf, isQuick, quickTestOf, ratchetedOf, suiteOf } from '../commands/list.ts';
import {
  baselineOf,
  brokenEnvironment,
  checkResultOf,
  isBaselineGreen,
  knownIn,
  nextBaseline,
} from '../shared/baseline.ts';
import type { Actor, CommandScope, RunScope, StoreScope, WorkspaceScope } from '../shared/scope.ts';
import { inWorkspace } from '../shared/scope.ts';
import { mayChangeFor } from '../shared/task-files.ts';

export const mayEndRed = ({ tasks, rulings }: StoreScope['store'], key: AttemptKey): boolean =>
  tasks.get(key.task).spec.expectsFailure || rulings.grants(key, 'endsRed');

/** Gathers what the gate's decisions rest on. */
export function readGate(scope: RunScope, key: AttemptKey, checks = scope.store.gates.checks(key)): Gate {
  const { root, store, settings } = scope;
  const [byField, broughtIn] = [mayChangeFor(store, key.task), store.edits.broughtIn(key)];
  return gateFrom({
    spec: store.tasks.get(key.task).spec,
    files: store.edits.of(key),
    read: (path) => readText(root, path),
    checks,
    isQuick: isQuick(scope, checks),
    baselineOf: (command) => store.baselines.get(command),
    mayChange: (path, role) => broughtIn.has(path) || byField(path, role),
    mayEndRed: mayEndRed(store, key),
    isKnown: knownIn(scope, key),
    isKnownToSettings: knownBy(settings.knownFailures),
  });
}

/** Does `work` with the `others` in the place of some of the attempt's files, and gives it all the files that are on top. */
export async function withOtherFiles<Result>(
  { store, workspace }: WorkspaceScope,
  key: AttemptKey,
  others: readonly FileVersion[],
  work: (files: readonly FileVersion[]) => Promise<Result>,
): Promise<Result> {
  const own = store.edits.of(key);
  const files = own.map((file) => others.find(({ path }) => path === file.path) ?? file);
  workspace.write(files);
  return work(files).finally(() => workspace.write(own));
}

const listChecks: Actor<typeof gateEffects.listChecks, RunScope> = async (scope, key, step) => {
  const { root, store, git } = scope;
  const isWhole = quickTestOf(scope).length > 0 && needsWholeSuite(readGate(scope, key, gateOf(scope, key.task, true)));
  const commands = gateOf(scope, key.task, isWhole);
  const gate = readGate(scope, key, commands);
  // Most changes touch no protected file, and are spared the listing.
  const again = gate.edits.protectedPaths.length > 0 ? checksWithOriginalTests(gate, await listFiles(root, git)) : [];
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
  const tried = await runAsCommitted(scope, input, keepsWrites, step);
  const { command, role, result } = tried.listed;
  warnOfDenials(scope, command, tried.run, step);
  const [gate, before] = [readGate(scope, input), baselineOf(scope, command)];
  const { failure, failsOnlyInNewTests } = judgeCheck(gate, tried.listed, before, ratchetedOf(scope));

  step.record(() => store.attempts.note(input, { failedTests: describeFailures(failure?.failures ?? []) }));
  const [{ testedHead, testedWork }, taken] = [store.attempts.get(input), store.baselines.takenOn(command)];
  const facts = {
    hasWritten: tried.run.kept.length > 0,
    failsOnlyInNewTests,
    failsAsBefore: role !== 'own' && failsAsBefore(store.baselines.get(command), result),
    blamesEnvironment: environmentFaultIn(tried.run) !== undefined,
    // Workers never see the user's uncommitted work.
    isBaselineStale:
      role !== 'own' &&
      taken !== undefined &&
      (taken.head !== testedHead || (taken.work !== testedWork && !scope.workers)),
  };
  const kind = result.exitCode === null ? 'timedOut' : 'failed';
  const lost = tried.run.unwanted.length > 0 ? ` (what it wrote to ${list(tried.run.unwanted, 3)} was not kept)` : '';
  if (failure) return { kind, detail: (failure.summary || describeRun(tried.run)) + lost, ...facts };
  if (input.isSecondTry) noteFlaky(scope, input, tried, step);
  return { kind: 'passed', ...facts };
};

const checkEnvironment: Actor<typeof gateEffects.checkEnvironment, CommandScope> = async (scope, input, step) => {
  const { store, workspaces } = scope;
  const [listed, key] = [listedFor(scope, input), { task: input.task, attempt: input.attempt }];
  // A task's own command may need the task's files, and so may the dependencies that its set-up has changed.
  const [command] = listed.role === 'own' ? [...quickTestOf(scope), ...suiteOf(scope)] : [listed.command];
  const before = command === undefined ? undefined : store.baselines.get(command);
  const isCurrent =
    command !== undefined && store.baselines.takenOn(command)?.head === store.attempts.get(key).testedHead;
  if (!before || !isCurrent || store.gates.setups(key).size > 0) return { kind: 'sound' };
  const files = store.edits.of(key).map(reversed);
  try {
    const workspaceScope = await workspaces.isolate(scope, key, files, 'lastUse', step.signal);
    const ran = await execute(workspaceScope, key, { kind: 'test', command, files }, step);
    const reason = brokenEnvironment(before, checkResultOf(scope, command, ran), ran);
    return reason ? { kind: 'blocked', reason } : { kind: 'sound' };
  } finally {
    workspaces.invalidate(key);
  }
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
  const gate = readGate(scope, input);
  const tried = await withOtherFiles(scope, input, gate.edits.originals, (files) =>
    runOnce(scope, input, { keepsWrites: false, files }, step),
  );
  const { command, result } = tried.listed;
  const failure = judgeWithOriginalTests({ ...gate, checks: gate.checks.with(input.check, tried.listed) }, command);
  if (failure) return { kind: result.exitCode === null ? 'timedOut' : 'failed', detail: failure.summary };
  if (input.isSecondTry) noteFlaky(scope, input, tried, step);
  return { kind: 'passed' };
};

export const checkActors = {
  listChecks: inWorkspace(listChecks),
  runCheck: inWorkspace(runCheck),
  checkEnvironment,
  retakeBaseline: inWorkspace(retakeBaseline),
  runCheckWithOriginalTests: inWorkspace(runCheckWithOriginalTests),
};
