import type { AttemptKey } from '../../../../machines/shared/vocabulary.ts';
import { isGreen, knownBy } from '../../../core/gate/check-result.ts';
import type { FileHistory } from '../../../core/patch/change-set.ts';
import { NO_ATTEMPT, type TestRun } from '../../../persistence/run/tables/test-runs.ts';
import type { Step } from '../../../persistence/runtime/effects.ts';
import type { TestResult } from '../../../workspace/exec/tester.ts';
import { describeBlocked } from '../../../workspace/sandbox/advice.ts';
import type { Ran } from '../../../workspace/workspace.ts';
import { type CommandScope, inAttempt, type WorkspaceScope } from '../scope.ts';
import { noteInFlight } from './in-flight.ts';
import { onWorkers } from './on-workers.ts';

export type Command = {
  kind: 'test' | 'setup' | 'shell';
  command: string;
  /** The files on top of the base, if they are not the attempt's stored edits. The workspace has them already. */
  files?: readonly FileHistory[];
  /** Set if, in place, all that it writes is taken for the attempt's. */
  takesAll?: boolean;
  asksIfPristine?: boolean;
};

/** Runs a command that executes a model's code, here or on a worker, and gives what it has changed in the workspace. */
export async function execute(
  scope: WorkspaceScope,
  key: AttemptKey,
  order: Command,
  signal: AbortSignal,
): Promise<Ran> {
  const { workspace, workers, workspaces, settings, secrets } = scope;
  const { kind, command, takesAll = false, asksIfPristine = false } = order;
  const { tester } = workspace;
  const work = async (): Promise<TestResult & { worker: string | null }> => {
    noteInFlight(scope, key, takesAll);
    if (workers) return onWorkers(scope, workers, key, { ...order, kind: kind === 'setup' ? kind : 'test' }, signal);
    const result = tester[kind === 'setup' ? 'setUp' : kind](command, signal);
    return { results: null, ...(await result), worker: null };
  };
  const wasPristine = asksIfPristine && (workers !== undefined || (await workspace.isPristine(signal)));
  const watched = (): ReturnType<typeof workspace.watch<Awaited<ReturnType<typeof work>>>> =>
    workspace.watch(work, signal);
  const [result, changes] = await (settings.serialTests && kind !== 'setup' ? workspaces.serially(watched) : watched());
  return { ...result, command: secrets.mask(command), changes, wasPristine };
}

/** Names each host once. */
export function warnOfBlocked({ store, warnedOf }: CommandScope, hosts: readonly string[], step: Step): void {
  const fresh = [...new Set(hosts)].filter((host) => !warnedOf.has(host));
  for (const host of fresh) warnedOf.add(host);
  if (fresh.length > 0) step.record(() => store.journal.log({ type: 'warning', message: describeBlocked(fresh) }));
}

/** Stores a command's run with the step. */
export function recordRun(
  scope: WorkspaceScope,
  key: AttemptKey,
  runBy: TestRun['runBy'],
  ran: Ran,
  step: Step,
): TestRun & Ran {
  const { store, settings } = scope;
  const run = { ...ran, runBy };
  const { command, durationMs, worker } = ran;
  const facts = { command, passed: isGreen(ran, knownBy(settings.knownFailures)), durationMs, worker };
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
