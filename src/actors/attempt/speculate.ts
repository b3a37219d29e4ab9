import type { attemptEffects } from '../../../machines/attempt-setup.ts';
import { setupsFor } from '../../core/gate/setups.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { fateOf } from '../../core/rules/writes.ts';
import { readText } from '../../workspace/files/files.ts';
import { gatesInPlace } from '../../workspace/in-place.ts';
import { execute } from '../shared/commands/execute.ts';
import { gateOf } from '../shared/commands/list.ts';
import { factsAbout } from '../shared/commands/written.ts';
import type { Actor, CommandScope } from '../shared/scope.ts';
import { rebased } from './rebase.ts';

/**
 * Runs the gate's commands on the tree that the attempt will probably be judged on. Nothing is stored. The gate takes a
 * result only if its files turn out the same to the byte, and otherwise runs as if there were none.
 */
export const speculate: Actor<typeof attemptEffects.speculate, CommandScope> = async (
  scope,
  { ahead, ...key },
  step,
) => {
  const { root, store, settings, workspaces } = scope;
  if (gatesInPlace(scope) || settings.serialTests) return;
  const open = store.attempts.open();
  const line = [...ahead.flatMap((task) => open.filter((other) => other.task === task)), key];
  const changes = line.flatMap((attempt) => changeSetOf(store.edits.of(attempt)));
  const paths = changes.map(({ path }) => path);
  if (setupsFor(paths, settings.setup, (path) => readText(root, path) ?? '').length > 0) return;
  const { files, conflicts } = await rebased(scope, changes);
  if (conflicts.length > 0) return;

  const workspaceScope = await workspaces.isolate(scope, key, files, 'none', step.signal);
  if (paths.some((path) => workspaceScope.userChanges.has(path))) return;
  for (const { command, role } of gateOf(workspaceScope, key.task)) {
    const ran = await execute(
      workspaceScope,
      key,
      { kind: 'test', command, files, asksIfPristine: role === 'suite' },
      step,
    );
    if (factsAbout(workspaceScope, ran.changes, { own: paths }).some((write) => fateOf(write, 'test') !== 'artifact'))
      return;
    workspaces.noteResult(key, command, { ...ran, changes: [] });
    if (ran.exitCode !== 0) return;
  }
};
