import {
  blocked,
  failures,
  gave,
  key,
  kinds,
  nothing,
  onlyIf,
  policy,
  reason,
  resume,
  resumeOrControlOnly,
  saysWhyItPauses,
  since,
} from './samples.ts';

const usual = {
  ...key,
  retryModelIndex: 0,
  isDelegated: false,
  isAlone: true,
  mayPassUnchanged: false,
  next: 'propose',
  policy,
};
const moved = (isSpeculationStale, ...ahead) => ({ type: 'QUEUE_MOVED', ahead, isSpeculationStale });
const hasChild = (state) => ['proposing', 'delegating', 'testing', 'reviewing', 'landing'].includes(state.value);

/** The ways in which landing goes wrong are sampled for the plainest attempt only. They are the same for all. */
const isPlain = ({ isAlone, isDelegated, mayPassUnchanged, policy: { review, requiresProof } }) =>
  !requiresProof && isAlone && !isDelegated && !mayPassUnchanged && review === 'off';

function whileBesideOthers(state) {
  const { ahead } = state.context;
  if (ahead === null) return onlyIf(state.matches('queued'), moved(true), moved(true, 2, 3));
  return onlyIf(ahead.length > 0, moved(true, ...ahead.slice(1)), moved(false, ...ahead.slice(1)));
}

const changesTheTree = (step) =>
  (step.effect === 'rebase' && step.output.kind !== 'asTested') ||
  (step.effect === 'proposer' && step.input.continuation === null) ||
  ['agent', 'inheritChanges'].includes(step.effect) ||
  gave('land', 'needsRetest', 'stale')(step);
const isTested = (steps) =>
  since(steps, changesTheTree).some(({ effect, output }) => effect === 'gate' && !output.failure);
const hasPassed = ({ after }) => after.output?.failure === null;

export default {
  inputs: [
    usual,
    { ...usual, isAlone: false },
    { ...usual, policy: { ...policy, requiresProof: true } },
    { ...usual, mayPassUnchanged: true, next: 'rebase' },
    { ...usual, isDelegated: true, policy: { ...policy, hasAgent: true } },
    { ...usual, next: 'inherit', policy: { ...policy, review: 'fix' } },
    { ...usual, policy: { ...policy, review: 'report' } },
    { ...usual, isAlone: false, isDelegated: true, policy: { ...policy, hasAgent: true, review: 'fix' } },
  ],
  // Once the change is being discarded, how far it had come has no bearing.
  essence: ({ pendingConfirmation: _, ...context }, value) =>
    context.failure && value !== 'evaluatingReview' ? [context.failure.kind, context.isAlone, context.policy] : context,
  events: (state) => {
    const { isAlone, isDelegated, isWithdrawn, rebases } = state.context;
    if (rebases > 0) return onlyIf(state.matches('paused'), resume(state));
    return [
      ...resumeOrControlOnly(state),
      ...(isAlone ? [] : whileBesideOthers(state)),
      ...onlyIf(isAlone && !isWithdrawn, { type: 'WITHDRAW' }),
      ...onlyIf(hasChild(state), { type: 'PAUSE', reason }),
      ...onlyIf(['proposing', 'delegating'].includes(state.value), resume(state, { hasAgent: !isDelegated })),
    ];
  },
  outputs: {
    inheritChanges: () => [...kinds('incomplete', 'complete'), { kind: 'refused', detail: 'a link' }],
    proposer: () => failures(null, 'violation'),
    agent: () => failures(null, 'outOfScope'),
    speculate: nothing,
    askForProof: () => [{ kind: 'asked', continuation: { conversation: 1, turn: 2 } }, ...kinds('notAsked')],
    rebase: (_, { rebases, wasAskedForProof }) => [
      ...kinds('changed', ...onlyIf(wasAskedForProof, 'asTested')),
      ...onlyIf(
        rebases === 0,
        ...kinds('unchanged', 'patchesRejected'),
        { kind: 'conflict', detail: 'a.txt' },
        { ...blocked, kind: 'userChangesInTheWay' },
        blocked,
      ),
    ],
    gate: ({ needsEvidence }, context) => [
      ...['none', 'person'].map((pendingConfirmation) => ({
        failure: null,
        pendingConfirmation,
        evidence: needsEvidence ? 'proven' : null,
      })),
      ...onlyIf(needsEvidence && context.policy.requiresProof, {
        failure: null,
        pendingConfirmation: 'none',
        evidence: 'unproven',
      }),
      { ...failures('testsFailed')[0], pendingConfirmation: 'suite' },
    ],
    reviewer: () => failures(null, 'outOfTurns'),
    evaluateReview: () => [...kinds('noFindings'), { kind: 'findings', detail: 'A stub.' }],
    land: (_, context) =>
      [
        ...kinds(
          'landed',
          ...onlyIf(!context.haveHooksPassed, 'needsRetest'),
          ...onlyIf(context.isWithdrawn, 'withdrawn'),
        ),
        ...onlyIf(isPlain(context), { kind: 'refused', detail: 'pre-commit' }, ...kinds('stale'), blocked),
      ].map((ending) => ({ ...ending, haveHooksPassed: true })),
    discardChanges: () => [...kinds('discarded', 'needsSetup'), { kind: 'keptFiles', detail: 'a.txt' }],
    setUpCheckout: nothing,
    testAlone: () => [...kinds('failsAlone'), { kind: 'passesAlone', detail: 'task 2' }],
  },
  invariants: {
    ...saysWhyItPauses,
    'nothing is reviewed, landed or passed without a passing gate on that tree': (step, before) =>
      !(['reviewer', 'land'].includes(step.effect) || hasPassed(step)) ||
      isTested(step.effect === 'gate' ? [step] : before),
    'it passes exactly when its change has landed, or when there is none and none is needed': (step) =>
      hasPassed(step) ===
      (gave('land', 'landed')(step) || (step.effect === 'gate' && !step.output.failure && !step.input.hasChanges)),
    'an unproven change is asked about at most once, and waits for a person if proof is required': (step, before) =>
      before.filter(gave('askForProof')).length <= 1 &&
      (!hasPassed(step) || !step.after.context.isUnproven || step.after.output.pendingConfirmation === 'person'),
    'any other passes with the pending confirmation that its last gate gave': (step, before) =>
      !hasPassed(step) ||
      step.after.context.isUnproven ||
      step.after.output.pendingConfirmation === [...before, step].findLast(gave('gate')).output.pendingConfirmation,
    'it never waits in a queue that it has not asked to join': (step, before) =>
      !step.state.matches('queued') ||
      [...before, step].flatMap(({ told }) => told).findLast(({ type }) => type.endsWith('QUEUE'))?.type === 'QUEUE',
    'only the first in the queue is rebased, tested and landed': ({ effect }, before) =>
      !['rebase', 'gate', 'land'].includes(effect) || (before.at(-1)?.after.context.ahead ?? []).length === 0,
    'reviewed work lands only after its one review, and with findings only if they are just to be recorded': (
      { effect, policy: { review } },
      before,
    ) =>
      effect !== 'land' ||
      review === 'off' ||
      before.filter(gave('evaluateReview', 'noFindings', review === 'report' && 'findings')).length === 1,
    'it fails only once its change has been discarded': (step, before) =>
      !step.after.output?.failure || [...before, step].some(gave('discardChanges')),
    'nothing is proposed, tested or landed once it has been discarded': ({ effect }, before) =>
      !['proposer', 'agent', 'gate', 'land'].includes(effect) || !before.some(gave('discardChanges')),
    'a broken rule is never excused': ({ after }, before) =>
      !after.output ||
      !before.some(({ output }) => output?.failure?.kind === 'violation') ||
      after.output.failure.kind === 'violation',
    'a process that is there only for a command rebases and tests nothing': ({ effect, policy }) =>
      !(policy.isControlOnly && ['rebase', 'speculate', 'testAlone'].includes(effect)),
  },
};
