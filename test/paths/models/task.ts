import { gave, kinds, nothing, policy, RESUME, reason, since } from './samples.ts';

const setback = (kind) => ({ setback: kind && { kind, detail: '' } });
const inAttempt = (steps) => since(steps, gave('openAttempt'));
const changesTree = (step) =>
  step.effect === 'proposer' || gave('runHooks', 'changedTree')(step) || step.output?.kind === 'branchMoved';
const passed = (step) => step.effect === 'gate' && step.output.setback === null;
const isTested = (steps) =>
  since(steps, changesTree).some(passed) && inAttempt(steps).filter(gave('gate')).every(passed);

export default {
  inputs: ['edit', 'verify', 'commit', 'manual', 'repair'].map((kind) => ({ task: 1, kind, spent: 0, policy })),
  essence: ({ attempt: _, proviso: __, branchMoves, haveHooksRun, hasChanges, ...context }) =>
    context.setback ? context : { ...context, branchMoves, haveHooksRun, hasChanges },
  events: (state) => [
    ...(state.context.kind === 'repair' ? [] : [{ type: 'RESUME', policy: state.context.policy }]),
    ...(state.context.kind === 'repair' ? [] : [{ type: 'WITHDRAW' }]),
    ...(state.matches({ attempting: 'proposing' }) || state.matches({ attempting: 'testing' })
      ? [{ type: 'PAUSE', reason }]
      : []),
    ...(state.matches('opening') ? [{ ...RESUME, policy: { ...policy, shouldCommit: false } }] : []),
  ],
  outputs: {
    openAttempt: (_, { attempt }) => [{ attempt: attempt + 1 }],
    proposer: (_, { kind }) =>
      [null, ...(kind === 'repair' ? [] : ['outOfTurns', 'violation', 'unsafe', 'disturbed'])].map(setback),
    // What follows a change does not depend on the kind of task, and a change once seen does not go away.
    inspectChanges: (_, { kind, hasChanges, haveHooksRun }) => [
      ...kinds('disturbed'),
      ...(kind === 'edit' ? kinds('changed') : []),
      ...(hasChanges && haveHooksRun ? [] : kinds('unchanged', 'thwarted')),
    ],
    gate: () => [
      ...['none', 'person'].map((proviso) => ({ setback: null, proviso })),
      { ...setback('testsFailed'), proviso: 'suite' },
    ],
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
    undoSetup: nothing,
    closeAttempt: nothing,
    failTask: nothing,
    deferTask: nothing,
    serveTask: nothing,
  },
  invariants: {
    'never committed or completed without a passing gate on that tree': (step, before) =>
      !['prepareCommit', 'landCommit', 'completeTask'].includes(step.effect) || isTested(before),
    'an edit task is never completed with no change': ({ effect, after: { context } }) =>
      effect !== 'completeTask' || context.kind !== 'edit' || context.hasChanges,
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
      const movesOn = step.effect === 'openAttempt' || (step.after.output && step.effect !== 'completeTask');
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
    'a task is recorded with the proviso that its last gate gave': (step, before) =>
      step.effect !== 'completeTask' || step.input.proviso === before.findLast(gave('gate')).output.proviso,
    'it says that the suite is green exactly when a green gate completed it': (step) =>
      !step.after.output ||
      step.after.output.isGreen === (step.effect === 'completeTask' && step.input.proviso === 'none'),
  },
};
