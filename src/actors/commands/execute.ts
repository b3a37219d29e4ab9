// Runs a command for an attempt or for the suite, and stores how it went.

import type { AttemptKey } from '../../../machines/shared/keys.ts';
import { NO_ATTEMPT } from '../../../machines/shared/keys.ts';
import { isGreen } from '../../core/gate/check-result.ts';
import { digestOfState, type FileHistory, type FileVersion } from '../../core/patch/change-set.ts';
import { environmentFaultIn } from '../../core/results/environment.ts';
import { oneLine } from '../../core/text/printable.ts';
import type { TestRun } from '../../persistence/run/tables/commands.ts';
import type { Loan } from '../../persistence/run/tables/edits.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import type { TestResult } from '../../workspace/exec/tester.ts';
import { bringTo, readState } from '../../workspace/files/files.ts';
import { gatesInPlace } from '../../workspace/in-place.ts';
import { describeBlocked } from '../../workspace/sandbox/advice.ts';
import type { Change, Ran } from '../../workspace/workspace.ts';
import { knownIn } from '../shared/baseline.ts';
import { type CommandScope, inAttempt, type WorkspaceScope } from '../shared/scope.ts';
import { dropWrites, type Kept, keepWrites, NOTHING_KEPT } from './admit.ts';
import { inCheckout, ownsCheckout } from './in-checkout.ts';
import { onWorkers } from './on-workers.ts';

const QUICK_MS = 2000;

type Command = {
  /** A `tool` is a command of the task that is no test, such as a generator. */
  kind: 'test' | 'tool' | 'setup' | 'shell';
  command: string;
  /** The files on top of the base, if they are not the attempt's stored edits. The workspace has them already. */
  files?: readonly FileVersion[];
  /** Set if its writes are kept: the files that it is expected to write, besides lock files and snapshots. */
  claims?: Loan['claims'];
  asksIfPristine?: boolean;
};

type Result = TestResult & { worker?: string; written?: FileVersion[] };

/** Writes what a command has changed elsewhere into the workspace, as if it had run there. */
function bringHome({ root, access }: WorkspaceScope, written: readonly FileVersion[]): void {
  const arrivals = written.flatMap(({ path, after }): FileHistory[] => {
    const place = access.toWrite(path);
    const before = 'denied' in place || place.path !== path ? 'other' : readState(root, path);
    return before === 'other'
      ? []
      : [{ path, before, after, head: null, folder: '', versions: [digestOfState(before)] }];
  });
  bringTo('after', root, arrivals);
}

/** Logs a task's command once it has run for a while, which spares the quick ones a write. */
async function announcing(
  { store: { journal }, secrets }: WorkspaceScope,
  { task: key }: AttemptKey,
  command: string,
  run: () => Promise<Result>,
): Promise<Result> {
  if (key === NO_ATTEMPT.task) return run();
  const event = { type: 'command.running', key, command: oneLine(secrets.mask(command)), sinceMs: Date.now() } as const;
  const timer = setTimeout(() => {
    // A timer has nobody to report to. If a fault lasts, the next step meets it too.
    try {
      journal.commit(() => journal.log(event));
    } catch {}
  }, QUICK_MS);
  return run().finally(() => clearTimeout(timer));
}

/**
 * Runs a command that executes a model's code: in the workspace, on a worker or in the checkout. Wherever that is, it
 * gives what has changed in the workspace.
 */
export async function execute(scope: WorkspaceScope, key: AttemptKey, order: Command, step: Step): Promise<Ran> {
  const { store, workspace, workers, workspaces, settings, secrets } = scope;
  const { kind, command, files = store.edits.of(key), claims = null, asksIfPristine = false } = order;
  const [{ signal }, { tester }] = [step, workspace];
  const isInCheckout = (kind === 'test' || kind === 'setup') && ownsCheckout(scope, key);
  const isSerial = isInCheckout || (settings.serialTests && kind !== 'setup');
  const run = async (): Promise<Result> => {
    const elsewhere = { kind: kind === 'setup' ? kind : 'test', command, files, claims } as const;
    if (workers) return onWorkers(scope, workers, key, elsewhere, signal);
    if (isInCheckout) return inCheckout(scope, key, elsewhere, step);
    const method = kind === 'setup' ? 'setUp' : kind === 'shell' ? kind : 'test';
    const here = async (): Promise<Result> => ({ results: null, ...(await tester[method](command, signal)) });
    if (isSerial || kind === 'setup') return here();
    const [tookTurns, result] = [workspaces.takesTurns, await workspaces.alongside(here)];
    const sharesPorts = workspaces.hasSeveralJobs && typeof tester.sandbox?.reachOf('test') !== 'object';
    if (tookTurns || !sharesPorts || !environmentFaultIn(result, ['port'])) return result;
    workspaces.takesTurns = true;
    return workspaces.serially(here);
  };
  const watched = (): Promise<[Result, Change[]]> =>
    workspace.watch(async () => {
      const { written = [], ...result } = await announcing(scope, key, command, run);
      bringHome(scope, written);
      return result;
    }, signal);

  const wasPristine = asksIfPristine && (workers !== undefined || isInCheckout || (await workspace.isPristine(signal)));
  const [result, changes] = await (isSerial ? workspaces.serially(watched) : watched());
  return { ...result, worker: result.worker ?? null, command: secrets.mask(command), changes, wasPristine };
}

/** Names each host once. */
export function warnOfBlocked({ store, warnedOf }: CommandScope, hosts: readonly string[], step: Step): void {
  const fresh = [...new Set(hosts)].filter((host) => !warnedOf.has(host));
  for (const host of fresh) warnedOf.add(host);
  if (fresh.length > 0) step.record(() => store.journal.log({ type: 'warning', message: describeBlocked(fresh) }));
}

/** Stores a command's run with the step. */
export function recordRun(
  scope: CommandScope,
  key: AttemptKey,
  runBy: TestRun['runBy'],
  ran: Ran,
  step: Step,
): TestRun & Ran {
  const { store } = scope;
  const run = { ...ran, runBy };
  const { command, durationMs, worker } = ran;
  const facts = { command, passed: isGreen(ran, knownIn(scope, key)), durationMs, worker };
  step.record(() => {
    store.testRuns.add(key, run);
    if (key === NO_ATTEMPT) store.journal.log({ type: 'suite.ran', ...facts });
    else if (runBy === 'setup') store.journal.log({ type: 'setup.ran', ...inAttempt(store, key), ...facts });
    else if (runBy !== 'shell' && runBy !== 'withoutChange')
      store.journal.log({
        type: 'tests.ran',
        ...inAttempt(store, key),
        ...facts,
        asTheyWere: runBy === 'withOriginalTests',
      });
  });
  warnOfBlocked(scope, ran.blocked ?? [], step);
  return run;
}

/**
 * Stores `commands` as the attempt's regenerations, if ignored files of the checkout have been remade since `sinceMs`.
 * Those are in no edit, so each workspace runs the commands again.
 */
export async function noteRegenerations(
  { store, workspace, workspaces }: WorkspaceScope,
  { task, attempt }: AttemptKey,
  { commands, sinceMs }: { commands: readonly string[]; sinceMs: number },
  step: Step,
): Promise<void> {
  if (commands.length === 0) return;
  if (!(await workspace.hasRegeneratedSince(sinceMs, step.signal))) return;
  for (const regeneration of commands.map((command) => ({ task, attempt, command }))) {
    workspaces.noteRegenerated(regeneration);
    step.record(() => store.regenerations.add(regeneration));
  }
}

type Order = Pick<TestRun, 'runBy'> &
  Pick<Command, 'command' | 'files' | 'asksIfPristine'> & {
    keepsWrites: boolean;
    /** Set if an earlier run on exactly these files will do. */
    mayReuse?: boolean;
    /** Set for a command that the plan names, and that is none of the gate's. What it writes is meant. */
    isNamed?: boolean;
  };

/** Runs a command for an attempt, and stores it with what it has written. */
export async function runForAttempt(
  scope: WorkspaceScope,
  key: AttemptKey,
  { runBy, keepsWrites, isNamed = false, mayReuse = false, ...order }: Order,
  step: Step,
): Promise<TestRun & Ran & Kept> {
  const { store, workspaces } = scope;
  const [{ command }, sinceMs] = [order, Date.now()];
  const claims = keepsWrites ? store.tasks.get(key.task).spec.files : null;
  const ran =
    (mayReuse ? workspaces.takeResult(key, command) : undefined) ??
    (await execute(scope, key, { kind: isNamed ? 'tool' : 'test', claims, ...order }, step));
  const run = recordRun(scope, key, runBy, ran, step);
  if (!keepsWrites) {
    dropWrites(scope, ran.changes);
    return { ...run, ...NOTHING_KEPT };
  }
  if (isNamed && ran.exitCode === 0) await noteRegenerations(scope, key, { commands: [command], sinceMs }, step);
  const writer = isNamed ? 'tool' : ran.exitCode === 0 ? 'test' : 'failingTest';
  const writes = keepWrites(scope, key, { changes: ran.changes, writer }, step);
  const isReusable = runBy === 'sub-agent' && ran.exitCode === 0 && writes.kept.length + writes.unwanted.length === 0;
  // In place, only a run in the checkout counts, and anything may change there.
  if (isReusable && !gatesInPlace(scope)) workspaces.noteResult(key, command, { ...ran, changes: [] });
  return { ...run, ...writes };
}
