import type { taskEffects } from '../../../machines/task-setup.ts';
import { changeSetOf } from '../../patch/change-set.ts';
import { positionOf } from '../../workspace/git/status.ts';
import { isDisturbed } from '../ownership.ts';
import type { Actor } from '../scope.ts';

export const inspectChanges: Actor<typeof taskEffects.inspectChanges> = async (scope, key, step) => {
  const { store, git } = scope;
  if (changeSetOf(store.edits.of(key)).length === 0)
    return { kind: store.messages.hasCalled(key, 'apply_patch') ? 'thwarted' : 'unchanged' };
  const testedHead = git ? (await positionOf(git, step.signal)).head : null;
  step.record(() => store.attempts.note(key, { testedHead }));
  return { kind: (await isDisturbed(scope, key, testedHead)) ? 'disturbed' : 'changed' };
};
