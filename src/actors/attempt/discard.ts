import type { attemptEffects } from '../../../machines/attempt-setup.ts';
import { list } from '../../core/text/wording.ts';
import { modifiedExternally } from '../../workspace/checkout.ts';
import { ownsCheckout } from '../shared/commands/in-checkout.ts';
import type { Actor, CommandScope } from '../shared/scope.ts';

export const discardChanges: Actor<typeof attemptEffects.discardChanges, CommandScope> = (scope, key) => {
  const { store, workspaces } = scope;
  workspaces.release(key);
  if (!ownsCheckout(scope, key)) return { kind: 'discarded' };
  const hasInstalled = store.gates.setups(key).size > 0;
  const theirs = hasInstalled || store.gates.checks(key).length > 0 ? modifiedExternally(scope, key) : [];
  if (theirs.length === 0) return { kind: hasInstalled ? 'needsSetup' : 'discarded' };
  const { number } = store.tasks.get(key.task);
  return {
    kind: 'keptFiles',
    detail: `You changed ${list(theirs)} while task ${number} was tested in your checkout. That is left as it is, and may still hold the task's edits. Commit or discard it. The task then starts afresh, at no cost in attempts.`,
  };
};
