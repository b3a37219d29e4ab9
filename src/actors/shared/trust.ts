// Whether gates may run in isolated workspaces, or have to run in place.
import type { Policy } from '../../../machines/shared/vocabulary.ts';
import type { Settings } from '../../core/settings/settings.ts';
import type { RunRecord } from '../../persistence/run/tables/run.ts';
import { suiteOf } from './commands/list.ts';
import type { CommandScope, RunScope } from './scope.ts';

export const ifUntrusted = ({ workspace, worktree }: Settings): Policy['ifUntrusted'] =>
  workspace === 'isolated' ? 'warn' : worktree ? 'pause' : 'workInPlace';

export const isMounted = ({ tester }: Pick<CommandScope, 'tester'>): boolean => tester.sandbox !== undefined;

/** Workers run the commands in clones of their own. */
const hasChoice = ({ settings }: Pick<RunScope, 'settings'>): boolean =>
  settings.workspace !== 'in-place' && settings.temporal === 'off';

const mayFallBack = (scope: Pick<RunScope, 'settings'>): boolean =>
  hasChoice(scope) && ifUntrusted(scope.settings) === 'workInPlace';

/** What was found with the mount says nothing about a workspace without it, nor the other way round. */
function trustOf(scope: Pick<CommandScope, 'store' | 'tester'>): RunRecord['trust'] {
  const { trust } = scope.store.run.get();
  return trust?.isMounted === isMounted(scope) ? trust : null;
}

export const suiteRunsInPlace = (scope: Pick<CommandScope, 'settings' | 'store' | 'tester'>): boolean =>
  scope.settings.workspace === 'in-place' || (mayFallBack(scope) && trustOf(scope)?.isTrusted === false);

/** A run that is resumed in mid-attempt may have a workspace that has never been tried. */
export const gatesInPlace = (scope: Pick<CommandScope, 'settings' | 'store' | 'tester'>): boolean =>
  suiteRunsInPlace(scope) || (mayFallBack(scope) && !isMounted(scope) && trustOf(scope) === null);

export function isWorkspaceUntried(scope: CommandScope): boolean {
  const trust = trustOf(scope);
  const isKnown = trust?.isTrusted && trust.commands.join('\n') === suiteOf(scope).join('\n');
  return hasChoice(scope) && !suiteRunsInPlace(scope) && !isKnown;
}
