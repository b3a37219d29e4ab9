import type { landEffects } from '../../../machines/land.ts';
import { reversed } from '../../core/patch/change-set.ts';
import { describeRun } from '../../core/results/describe.ts';
import { isNamedBy } from '../../core/rules/paths.ts';
import { oneLine } from '../../core/text/printable.ts';
import { list } from '../../core/text/wording.ts';
import { bringTo, isOurs, readState } from '../../workspace/files/files.ts';
import { runPostCommitHook } from '../../workspace/git/hooks.ts';
import { setupsDue, setupsOf } from '../gate/set-up.ts';
import { execute, recordRun } from '../shared/commands/execute.ts';
import { dropWrites } from '../shared/commands/keep.ts';
import { restore } from '../shared/ownership.ts';
import type { Actor, CommandScope } from '../shared/scope.ts';

export const updateCheckout: Actor<typeof landEffects.updateCheckout, CommandScope> = async (scope, key, step) => {
  const { root, store, git, settings, secrets, warnedOf } = scope;
  const { commitId, isInPlace } = store.attempts.get(key);
  const files = store.edits.of(key);
  if (commitId === null && files.some((file) => !isOurs(readState(root, file.path), file))) return { kind: 'stale' };
  const kept = commitId === null ? bringTo('after', root, files) : await restore(scope, key, 'after', commitId);
  const message = `You changed ${list(kept)} just as task ${store.tasks.get(key.task).number} landed. Your version is left as it is, and may lack the task's change.`;
  if (kept.length > 0) step.record(() => store.journal.log({ type: 'warning', message }));
  for (const { task, command } of isInPlace ? [] : store.regenerations.upTo(key)) {
    const advice = `Files that git ignores may be out of date in your checkout. Run \`${oneLine(secrets.mask(command), 90)}\` there.`;
    if (task !== key.task || warnedOf.has(command)) continue;
    warnedOf.add(command);
    step.record(() => store.journal.log({ type: 'warning', message: advice }));
  }
  if (git && commitId !== null)
    await runPostCommitHook(git, { timeoutMs: settings.testTimeout * 1000, signal: step.signal });
  // With workers, nothing is installed on this machine.
  const done = isInPlace ? store.gates.setups(key) : new Map();
  return { kind: settings.temporal === 'off' && setupsDue(scope, key, done).length > 0 ? 'needsSetup' : 'updated' };
};

/** Installs in the checkout what its manifests call for, once an attempt has landed or been taken back. No file is to change. */
export const setUpCheckout: Actor<typeof landEffects.setUpCheckout, CommandScope> = async (
  scope,
  { side, ...key },
  step,
) => {
  const { store, workspaces } = scope;
  const warn = (message: string): void => step.record(() => store.journal.log({ type: 'warning', message }));
  for (const { command, writes } of side === 'after' ? setupsDue(scope, key, new Map()) : setupsOf(scope, key)) {
    const outputs = () =>
      store.edits
        .of(key)
        .flatMap((file) => (isNamedBy(writes, file.path) ? (side === 'after' ? file : reversed(file)) : []));
    const workspaceScope = await workspaces.inPlace(scope, outputs(), step.signal);
    const own = store.edits.pathsOf(key);
    const theirs = [...workspaceScope.userChanges()].filter((path) => isNamedBy(writes, path) && !own.includes(path));
    if (theirs.length > 0) {
      warn(
        `Your checkout's dependencies may be out of date: \`${command}\` was not run there, as you have changed ${list(theirs)}.`,
      );
      continue;
    }
    const ran = await execute(workspaceScope, key, { kind: 'setup', command }, step.signal);
    const run = recordRun(workspaceScope, key, 'setup', ran, step);
    dropWrites(
      workspaceScope,
      key,
      command,
      ran.changes.filter(({ path }) => !own.includes(path) || isNamedBy(writes, path)),
      step,
    );
    workspaceScope.workspace.write(outputs());
    if (run.exitCode !== 0) warn(`Your checkout's dependencies may be out of date: ${describeRun(run)}`);
  }
};
