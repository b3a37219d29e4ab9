import type { attemptEffects } from '../../../machines/attempt-setup.ts';
import { list } from '../../core/text/wording.ts';
import { restore } from '../shared/ownership.ts';
import type { Actor, CommandScope } from '../shared/scope.ts';

export const discardChanges: Actor<typeof attemptEffects.discardChanges, CommandScope> = async (scope, key, step) => {
  const { store, workspaces, settings } = scope;
  const { isInPlace } = store.attempts.get(key);
  workspaces.release(key);
  const kept = isInPlace ? await restore(scope, key, 'before') : [];
  step.record(() => store.attempts.note(key, { rolledBackAtMs: Date.now() }));
  const hasInstalled = isInPlace && store.gates.setups(key).size > 0 && settings.temporal === 'off';
  if (kept.length === 0) return { kind: hasInstalled ? 'needsSetup' : 'discarded' };
  const { number } = store.tasks.get(key.task);
  return {
    kind: 'keptFiles',
    detail: `You changed ${list(kept)} while task ${number} was editing there. That is left as it is, and may still hold the task's edits; the rest of the attempt was taken back. Commit or discard what is left. The task then starts afresh, at no cost in attempts.`,
  };
};
