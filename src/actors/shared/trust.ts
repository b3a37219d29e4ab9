// Whether gates may run in isolated workspaces, or have to run in place.
import type { Policy } from '../../../machines/shared/vocabulary.ts';
import type { Settings } from '../../core/settings/settings.ts';
import type { RunRecord } from '../../persistence/run/tables/run.ts';
import { suiteOf } from './commands/list.ts';
import type { Scope } from './scope.ts';

export const ifUntrusted = ({ workspace, worktree }: Settings): Policy['ifUntrusted'] =>
  workspace === 'isolated' ? 'warn' : worktree ? 'pause' : 'workInPlace';

export const isMounted = ({ tester }: Scope): boolean => tester.sandbox !== undefined;

/** Workers run the commands in clones of their own. */
const hasChoice = ({ settings }: Scope): boolean => settings.workspace !== 'in-place' && settings.temporal === 'off';

const mayFallBack = (scope: Scope): boolean => hasChoice(scope) && ifUntrusted(scope.settings) === 'workInPlace';

/** What was found with the mount says nothing about a workspace without it, nor the other way round. */
function trustOf(scope: Scope): RunRecord['trust'] {
  const { trust } = scope.store.run.get();
  return trust?.isMounted === isMounted(scope) ? trust : null;
}

export const suiteRunsInPlace = (scope: Scope): boolean =>
  scope.settings.workspace === 'in-place' || (mayFallBack(scope) && trustOf(scope)?.isTrusted === false);

/** A run that is taken up in mid-attempt may have a workspace that has never been tried. */
export const gatesInPlace = (scope: Scope): boolean =>
  suiteRunsInPlace(scope) || (mayFallBack(scope) && !isMounted(scope) && trustOf(scope) === null);

export function isWorkspaceUntried(scope: Scope): boolean {
  const trust = trustOf(scope);
  const isKnown = trust?.isTrusted && trust.commands.join('\n') === suiteOf(scope).join('\n');
  return hasChoice(scope) && !suiteRunsInPlace(scope) && !isKnown;
}
