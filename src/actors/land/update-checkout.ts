import type { landEffects } from '../../../machines/land.ts';
import type { AttemptKey } from '../../../machines/shared/keys.ts';
import { needsNoRepeat, type Setup } from '../../core/gate/setups.ts';
import { describeRun } from '../../core/results/describe.ts';
import { isNamedBy } from '../../core/rules/paths.ts';
import { oneLine } from '../../core/text/printable.ts';
import { list } from '../../core/text/wording.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import { currentUserChanges, restore } from '../../workspace/checkout.ts';
import { bringTo, isOurs, readState } from '../../workspace/files/files.ts';
import { hasPostCommitHook, runPostCommitHook } from '../../workspace/git/hooks.ts';
import { placeForHooks } from '../../workspace/guests.ts';
import { gatesInPlace } from '../../workspace/in-place.ts';
import { recordRun, warnOfBlocked } from '../commands/execute.ts';
import { runInCheckout } from '../commands/in-checkout.ts';
import { setupsDue, setupsOf } from '../gate/set-up.ts';
import type { Actor, CommandScope } from '../shared/scope.ts';

/** The hook runs in the workspace, and nothing that it writes is kept. */
async function runPostCommit(scope: CommandScope, key: AttemptKey, commit: string, step: Step): Promise<void> {
  const { workspace } = await scope.workspaces.enter(scope, key, step.signal);
  const place = await placeForHooks(workspace, step.signal, commit);
  const limits = { timeoutMs: scope.settings.testTimeout * 1000, signal: step.signal };
  const [{ blocked = [] }, changes] = await workspace.watch(() => runPostCommitHook(place, limits), step.signal);
  workspace.undo(changes.map(({ path }) => path));
  warnOfBlocked(scope, blocked, step);
}

/** Nothing runs in the checkout, so its dependencies and build output stay as they are. Each workspace makes up for that. */
function leaveToUser(scope: CommandScope, key: AttemptKey, setups: readonly Setup[], step: Step): void {
  const { store, secrets, workspaces, warnedOf } = scope;
  const builds = store.regenerations.upTo(key).flatMap(({ task, command }) => (task === key.task ? command : []));
  const done = store.gates.setups(key);
  // What was built may rest on what was installed, so it comes again after that.
  const commands = [...new Set([...setups.map(({ command }) => command), ...builds])];
  for (const command of commands) {
    if (done.get(command)) workspaces.noteRegenerated({ ...key, command });
    if (setups.length > 0) step.record(() => store.regenerations.add({ ...key, command }));
    if (scope.run.overrides.worktree || warnedOf.has(command) || needsNoRepeat(command)) continue;
    warnedOf.add(command);
    const message = `Files that git ignores may be out of date in your checkout. Run \`${oneLine(secrets.mask(command), 90)}\` there.`;
    step.record(() => store.journal.log({ type: 'warning', message }));
  }
}

const updateCheckout: Actor<typeof landEffects.updateCheckout, CommandScope> = async (scope, key, step) => {
  const { root, store, git, settings } = scope;
  const { commitId } = store.attempts.get(key);
  const files = store.edits.of(key);
  if (commitId === null && files.some((file) => !isOurs(readState(root, file.path), file))) return { kind: 'stale' };
  const kept = commitId === null ? bringTo('after', root, files) : await restore(scope, key, 'after', commitId);
  const message = `You changed ${list(kept)} just as task ${store.tasks.get(key.task).number} landed. Your version is left as it is, and may lack the task's change.`;
  if (kept.length > 0) step.record(() => store.journal.log({ type: 'warning', message }));
  if (git && commitId !== null && hasPostCommitHook(git)) await runPostCommit(scope, key, commitId, step);
  const isInPlace = gatesInPlace(scope);
  // With workers, nothing is installed on this machine.
  const due = settings.temporal === 'off' ? setupsDue(scope, key, isInPlace ? store.gates.setups(key) : new Map()) : [];
  if (isInPlace) return { kind: due.length > 0 ? 'needsSetup' : 'updated' };
  leaveToUser(scope, key, due, step);
  return { kind: 'updated' };
};

/** In place, installs what its manifests call for, once an attempt has landed or been taken back. No file is to change. */
const setUpCheckout: Actor<typeof landEffects.setUpCheckout, CommandScope> = async (scope, { side, ...key }, step) => {
  const { root, store } = scope;
  const warn = (why: string): void =>
    step.record(() =>
      store.journal.log({ type: 'warning', message: `Your checkout's dependencies may be out of date: ${why}` }),
    );
  const own = store.edits.pathsOf(key);
  for (const { command, writes } of side === 'after' ? setupsDue(scope, key, new Map()) : setupsOf(scope, key)) {
    const userChanges = await currentUserChanges(scope, step.signal);
    const theirs = [...userChanges].filter((path) => isNamedBy(writes, path) && !own.includes(path));
    if (theirs.length > 0) {
      warn(`\`${command}\` was not run there, as you have changed ${list(theirs)}.`);
      continue;
    }
    // Lent as they are, the attempt's files come back so too.
    const files = own.flatMap((path) => {
      const after = readState(root, path);
      return after === 'other' ? [] : { path, after };
    });
    const result = await scope.workspaces.serially(() =>
      runInCheckout(scope, { kind: 'setup', command, files, claims: null }, step),
    );
    const ran = { ...result, command: scope.secrets.mask(command), worker: null, changes: [], wasPristine: false };
    const run = recordRun(scope, key, 'setup', ran, step);
    if (run.exitCode !== 0) warn(describeRun(run));
  }
};

export const checkoutActors = { updateCheckout, setUpCheckout };
