import { gave, kinds, nothing, policy, RESUME, reason } from './samples.ts';

const decision = { task: 1, kind: 'rewind', by: 'command' };

export default {
  inputs: [true, false].map((shouldCommit) => ({ decision, policy: { ...policy, shouldCommit } })),
  essence: ({ attempt }) => attempt,
  events: () => [RESUME],
  outputs: {
    weighDecision: () => [
      ...kinds('statusOnly'),
      { kind: 'changesFiles', attempt: 2 },
      { kind: 'refused', detail: 'No.' },
    ],
    writePatch: () => kinds('written', 'disturbed'),
    runHooks: () => [...kinds('accepted', 'changedTree', 'disturbed'), { kind: 'refused', detail: 'pre-commit' }],
    prepareCommit: () => [...kinds('prepared', 'disturbed', 'branchMoved'), { kind: 'blocked', reason }],
    landCommit: () => [...kinds('landed', 'branchMoved'), { kind: 'blocked', reason }],
    rollBack: () => kinds('clean'),
    recordDecision: nothing,
    refuseDecision: nothing,
  },
  invariants: {
    'changes are recorded only once they are written and, with git, have landed': (
      { effect, after: { context } },
      before,
    ) =>
      effect !== 'recordDecision' ||
      context.attempt === null ||
      before.some(context.policy.shouldCommit ? gave('landCommit', 'landed') : gave('writePatch', 'written')),
    'a refusal leaves nothing behind, and says why': ({ effect, input }, before) =>
      effect !== 'refuseDecision' ||
      (input.why !== '' && before.some(gave('writePatch')) === before.some(gave('rollBack'))),
    'a landed commit is never rolled back': ({ effect }, before) =>
      effect !== 'rollBack' || !before.some(gave('landCommit', 'landed')),
  },
};
