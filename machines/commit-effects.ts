import { effect } from './effect.ts';
import type { AttemptKey, Reason } from './vocabulary.ts';

type Blocked = { kind: 'blocked'; reason: Reason };

/** The effects that take a stored change set into the project and onto the branch, or back out. */
export const commitEffects = {
  writePatch: effect<AttemptKey, { kind: 'written' | 'disturbed' }>(),
  runHooks: effect<
    AttemptKey,
    { kind: 'accepted' | 'changedTree' | 'disturbed' } | { kind: 'refused'; detail: string }
  >(),
  prepareCommit: effect<AttemptKey, { kind: 'prepared' | 'branchMoved' | 'disturbed' } | Blocked>(),
  landCommit: effect<AttemptKey, { kind: 'landed' | 'branchMoved' } | Blocked>(),
  rollBack: effect<AttemptKey, { kind: 'clean' } | { kind: 'keptFiles'; detail: string }>(),
};
