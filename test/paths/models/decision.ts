import { blocked, gave, kinds, nothing, onlyIf, policy, reason, resumeOrControlOnly } from './samples.ts';

export default {
  inputs: [{ decision: { task: 1, kind: 'rewind', by: 'command' }, policy }],
  essence: ({ attempt, rebases }) => [attempt, rebases],
  events: (state) => [...resumeOrControlOnly(state), ...onlyIf(state.matches('landing'), { type: 'PAUSE', reason })],
  outputs: {
    evaluateDecision: (_, { attempt }) => [
      ...onlyIf(attempt === null, { kind: 'statusOnly' }),
      { kind: 'changesFiles', attempt: 2 },
      { kind: 'refused', detail: 'No.' },
    ],
    land: () => [...kinds('landed', 'stale'), { kind: 'refused', detail: 'pre-commit' }, blocked],
    discardChanges: () => kinds('discarded'),
    recordDecision: nothing,
    refuseDecision: nothing,
  },
  invariants: {
    'changes are recorded only once they have landed': ({ effect, input }, before) =>
      effect !== 'recordDecision' || input.attempt === null || before.some(gave('land', 'landed')),
    'a refusal leaves nothing behind, and says why': ({ effect, input }, before) =>
      effect !== 'refuseDecision' ||
      (input.why !== '' && (input.attempt !== null) === before.some(gave('land')) && !gave('land')(before.at(-1))),
    'it says whether it was carried out': (step) =>
      step.after.status !== 'done' || (step.after.output.kind === 'carriedOut') === (step.effect === 'recordDecision'),
    'what has landed is never discarded': ({ effect }, before) =>
      effect !== 'discardChanges' || !before.some(gave('land', 'landed')),
  },
};
