import type { attemptEffects } from '../../../machines/attempt-setup.ts';
import { isGreen, knownBy } from '../../core/gate/check-result.ts';
import { reversed } from '../../core/patch/change-set.ts';
import { gatesInPlace } from '../../workspace/in-place.ts';
import { execute } from '../shared/commands/execute.ts';
import type { Actor, CommandScope } from '../shared/scope.ts';
import { landedSince } from './rebase.ts';

/** Runs the command that the gate failed on once more, on the attempt's work as it was proposed. */
export const testAlone: Actor<typeof attemptEffects.testAlone, CommandScope> = async (scope, key, step) => {
  const { store, settings, workspaces } = scope;
  const { startedAtMs } = store.attempts.get(key);
  const [command, landed] = [store.gates.lastTried(key), store.attempts.passedSince(startedAtMs)];
  if (!command || landed.length === 0 || gatesInPlace(scope)) return { kind: 'failsAlone' };
  // Of several states of one file, the last holds.
  const files = [
    ...landed.toReversed().flatMap((other) => store.edits.of(other).map(reversed)),
    ...store.edits.asProposed(key),
  ];
  const workspaceScope = await workspaces.isolate(scope, key, files, 'lastUse', step.signal);
  const ran = await execute(workspaceScope, key, { kind: 'test', command, files }, step);
  if (!isGreen(ran, knownBy(settings.knownFailures))) return { kind: 'failsAlone' };
  return { kind: 'passesAlone', detail: `it passes alone, but not together with ${landedSince(store, key)}` };
};
