import { createHash } from 'node:crypto';
import type { gateEffects, SetupOutcome } from '../../../machines/gate-setup.ts';
import type { AttemptKey } from '../../../machines/shared/keys.ts';
import { essenceOf, type Setup, setupsFor } from '../../core/gate/setups.ts';
import { describeRun } from '../../core/results/describe.ts';
import { environmentFaultIn, missingProgramOf } from '../../core/results/environment.ts';
import { plainText } from '../../core/text/encoding.ts';
import { oneLine } from '../../core/text/printable.ts';
import type { TestRun } from '../../persistence/run/tables/commands.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import { readText } from '../../workspace/files/files.ts';
import { type Kept, keepWrites, warnOfDenials } from '../commands/admit.ts';
import { execute, recordRun } from '../commands/execute.ts';
import type { Actor, RunScope, WorkspaceScope } from '../shared/scope.ts';
import { inWorkspace } from '../shared/scope.ts';

const UNCHANGED = '';

export const setupsOf = ({ root, store, settings }: RunScope, key: AttemptKey): Setup[] =>
  setupsFor(store.edits.pathsOf(key), settings.setup, (path) => readText(root, path));

/** Sums up how a set-up's manifests now differ from what they were before the attempt. */
function stampOf({ root, store }: RunScope, key: AttemptKey, manifests: readonly string[]): string {
  const changed = store.edits
    .of(key)
    .filter(({ path }) => manifests.includes(path))
    .flatMap(({ path, before }) => {
      const now = essenceOf(path, readText(root, path));
      return now === essenceOf(path, before ? plainText(before.bytes) : undefined) ? [] : [path, now];
    });
  return changed.length === 0 ? UNCHANGED : createHash('sha256').update(JSON.stringify(changed)).digest('hex');
}

/** The set-up that the attempt's manifests call for, beyond what has been `done` with the stamps given. */
export const setupsDue = (scope: RunScope, key: AttemptKey, done: ReadonlyMap<string, string | null>): Setup[] =>
  setupsOf(scope, key).filter(
    ({ command, manifests }) => stampOf(scope, key, manifests) !== (done.get(command) ?? UNCHANGED),
  );

/** Runs one set-up, and adds what it writes to the change set. */
export async function runInstall(
  scope: WorkspaceScope,
  key: AttemptKey,
  { command, writes }: Setup,
  step: Step,
): Promise<TestRun & Kept> {
  const { store } = scope;
  const ran = await execute(scope, key, { kind: 'setup', command, claims: writes }, step);
  const run = recordRun(scope, key, 'setup', ran, step);
  const kept = keepWrites(scope, key, { changes: ran.changes, writer: 'other', claims: writes }, step);
  // A project may have the lock file of a tool that this user does without. The tests then show whether it was needed.
  const missing = scope.settings.setup ? undefined : missingProgramOf(run);
  const message = `${missing} is not installed, so \`${oneLine(run.command, 60)}\` is left out. Its lock file may be out of date.`;
  if (missing) step.record(() => store.journal.log({ type: 'warning', message }));
  const exitCode = missing ? 0 : run.exitCode;
  // By then the lock files that it has written are among the manifests.
  step.record(() => {
    const manifests = setupsOf(scope, key).find((setup) => setup.command === command)?.manifests ?? [];
    store.gates.noteSetup(key, command, exitCode === 0 ? stampOf(scope, key, manifests) : null);
  });
  return { ...run, ...kept, exitCode };
}

/** Takes the next step towards dependencies that match the attempt's manifests. */
export async function runDueSetup(
  scope: WorkspaceScope,
  key: AttemptKey,
  step: Step,
): Promise<(TestRun & Kept) | undefined> {
  const [due] = setupsDue(scope, key, scope.store.gates.setups(key));
  const run = due && (await runInstall(scope, key, due, step));
  if (run) warnOfDenials(scope, run.command, run, step);
  return run;
}

const setUp: Actor<typeof gateEffects.setUp, WorkspaceScope> = async (scope, key, step): Promise<SetupOutcome> => {
  const run = await runDueSetup(scope, key, step);
  if (!run) return { kind: 'upToDate' };
  const fault = environmentFaultIn(run, missingProgramOf(run) ? ['dependency'] : ['disk']);
  const message = `Set-up cannot run: ${fault}. No attempt is spent. Mend that, and resume.`;
  if (fault) return { kind: 'blocked', reason: { code: 'ENVIRONMENT_BROKEN', message } };
  return run.exitCode === 0 ? { kind: 'advanced' } : { kind: 'failed', detail: describeRun(run) };
};

export const setupActors = { setUp: inWorkspace(setUp) };
