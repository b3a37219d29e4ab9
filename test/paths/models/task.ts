import { gave, kinds, nothing, policy, RESUME, reason, since } from './samples.ts';

const setback = (kind) => ({ setback: kind && { kind, detail: '' } });
const inAttempt = (steps) => since(steps, gave('openAttempt'));
const changesTree = (step) =>
  step.effect === 'proposer' || gave('runHooks', 'changedTree')(step) || step.output?.kind === 'branchMoved';
const isTested = (steps) =>
  since(steps, changesTree).some(gave('runGateCommand', 'allPassed')) &&
  !inAttempt(steps).some(gave('runGateCommand', 'failed'));

export default {
  inputs: ['edit', 'verify', 'commit', 'manual'].map((kind) => ({ task: 1, kind, spent: 0, policy })),
  essence: ({ attempt: _, command, branchMoves, haveHooksRun, hasChanges, ...context }) =>
    context.setback ? context : { ...context, command, branchMoves, haveHooksRun, hasChanges },
  events: (state) => [
    { type: 'RESUME', policy: state.context.policy },
    { type: 'WITHDRAW' },
    ...(state.matches({ attempting: 'proposing' }) ? [{ type: 'PAUSE', reason }] : []),
    ...(state.matches('opening') ? [{ ...RESUME, policy: { ...policy, shouldCommit: false } }] : []),
  ],
  outputs: {
    openAttempt: (_, { attempt }) => [{ attempt: attempt + 1 }],
    proposer: () => [null, 'outOfTurns', 'violation', 'unsafe', 'disturbed'].map(setback),
    // What follows a change does not depend on the kind of task, and a change once seen does not go away.
    inspectChanges: (_, { kind, hasChanges, haveHooksRun }) => [
      ...kinds('disturbed'),
      ...(kind === 'edit' ? kinds('changed') : []),
      ...(hasChanges && haveHooksRun ? [] : kinds('unchanged', 'thwarted')),
    ],
    runGateCommand: ({ command }, { branchMoves }) =>
      kinds('failed', 'allPassed', ...(command + branchMoves === 0 ? ['moreToRun'] : [])),
    runHooks: () => [...kinds('accepted', 'changedTree', 'disturbed'), { kind: 'refused', detail: 'pre-commit' }],
    prepareCommit: (_, { spent }) => [
      ...kinds('prepared', 'disturbed', ...(spent === 0 ? ['branchMoved'] : [])),
      { kind: 'blocked', reason },
    ],
    landCommit: (_, { spent }) => [
      ...kinds('landed', ...(spent === 0 ? ['branchMoved'] : [])),
      { kind: 'blocked', reason },
    ],
    completeTask: nothing,
    rollBack: () => [{ kind: 'clean' }, { kind: 'keptFiles', detail: 'a.txt' }],
    closeAttempt: nothing,
    failTask: nothing,
    deferTask: nothing,
    serveTask: nothing,
  },
  invariants: {
    'never committed or completed without a passing gate on that tree': (step, before) =>
      !['prepareCommit', 'landCommit', 'completeTask'].includes(step.effect) || isTested(before),
    'an edit task is never completed with no change': ({ effect, after: { context } }) =>
      effect !== 'completeTask' || context.kind === 'verify' || context.hasChanges,
    'a manual task only ever waits': ({ effect, after }) =>
      after.context.kind !== 'manual' || [undefined, 'deferTask'].includes(effect),
    'never more attempts than the limit': (step, before) =>
      step.effect !== 'openAttempt' ||
      before.filter((one) => one.effect === 'closeAttempt' && one.input.isSpent).length < policy.maxAttempts,
    'never committed before the hooks have run': (step, before) =>
      step.effect !== 'prepareCommit' || inAttempt(before).some(gave('runHooks', 'accepted', 'changedTree')),
    'a landed commit is followed only by completion': (step, before) =>
      !before.some(gave('landCommit', 'landed')) || [undefined, 'completeTask'].includes(step.effect),
    'completed only once its commit has landed': (step, before) =>
      step.effect !== 'completeTask' ||
      !step.after.context.policy.shouldCommit ||
      !step.after.context.hasChanges ||
      before.some(gave('landCommit', 'landed')),
    'an attempt that does not complete is rolled back and written up before anything else': (step, before) => {
      const movesOn = step.effect === 'openAttempt' || step.after.output?.isTested === false;
      const steps = inAttempt(step.effect === 'openAttempt' ? before : [...before, step]);
      return (
        !movesOn ||
        !before.some(gave('openAttempt')) ||
        (steps.some(gave('rollBack')) && steps.some(gave('closeAttempt')))
      );
    },
    'no attempt follows a broken rule': (step, before) =>
      step.effect !== 'openAttempt' ||
      !before.some(({ output }) => ['violation', 'unsafe'].includes(output?.setback?.kind)),
    'it says that it was tested exactly when a gate completed it': (step) =>
      !step.after.output || step.after.output.isTested === (step.effect === 'completeTask'),
  },
};
