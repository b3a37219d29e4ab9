import { gave, kinds, nothing, policy, RESUME, reason, since } from './samples.ts';

const setback = (kind) => ({ setback: kind && { kind, detail: '' } });
const inAttempt = (steps) => since(steps, gave('openAttempt'));
const changesTree = (step) =>
  step.effect === 'proposer' ||
  step.effect === 'agent' ||
  gave('carryOver', 'carried')(step) ||
  (step.effect === 'writePatch' && step.id !== 'writeTested') ||
  gave('runHooks', 'changedTree')(step) ||
  step.output?.kind === 'branchMoved';
const passed = (step) => step.effect === 'gate' && step.output.setback === null;
const isTested = (steps) =>
  since(steps, changesTree).some(passed) &&
  since(inAttempt(steps), gave('doubtCopy', 'unfit')).filter(gave('gate')).every(passed);

const whileApart = ({ value, context }) => [
  ...(value.attempting === 'awaitingTurn' ? [{ type: 'TURN' }] : []),
  ...(value.attempting === 'pausedBeforeCarryOver' ? [RESUME] : []),
  ...(value.attempting && context.conflicts === 0 ? [{ type: 'WITHDRAW' }] : []),
];
const whileDelegated = ({ value, context }) => [
  ...(value.attempting === 'delegating'
    ? [{ ...RESUME, policy: context.policy }, RESUME, { type: 'PAUSE', reason }, { type: 'WITHDRAW' }]
    : []),
  ...(value.attempting === 'pausedBeforeCarryOver' ? [{ ...RESUME, policy: context.policy }] : []),
];
const isReviewed = (context) => context.policy.review !== 'off';
const whileReviewed = ({ value, context }) =>
  value.attempting === 'reviewing'
    ? [{ ...RESUME, policy: context.policy }, { type: 'PAUSE', reason }, { type: 'WITHDRAW' }]
    : [];
/** What comes after the gate is the same for a task that has worked apart, was delegated or is reviewed, so there only the first sample is taken. */
const unlessApart = (samples) => (input, context) =>
  samples(input, context).slice(0, context.isApart || context.isDelegated || isReviewed(context) ? 1 : undefined);

export default {
  inputs: [
    ...['edit', 'verify', 'commit', 'manual', 'repair'].map((kind) => ({
      task: 1,
      kind,
      spent: 0,
      isApart: false,
      policy,
    })),
    { task: 1, kind: 'edit', spent: 1, isApart: true, policy },
    { task: 1, kind: 'edit', spent: 1, isApart: false, policy: { ...policy, hasAgent: true } },
    ...['fix', 'report'].map((review) => ({
      task: 1,
      kind: 'edit',
      spent: 1,
      isApart: false,
      policy: { ...policy, review },
    })),
  ],
  essence: ({ attempt: _, proviso: __, branchMoves, haveHooksRun, hasChanges, ...context }) =>
    context.setback ? context : { ...context, branchMoves, haveHooksRun, hasChanges },
  events: (state) =>
    state.context.isDelegated || state.context.policy.hasAgent
      ? whileDelegated(state)
      : state.context.isApart
        ? whileApart(state)
        : isReviewed(state.context)
          ? whileReviewed(state)
          : [
              ...(state.context.kind === 'repair' ? [] : [{ type: 'RESUME', policy: state.context.policy }]),
              ...(state.context.kind === 'repair' ? [] : [{ type: 'WITHDRAW' }]),
              ...(state.matches({ attempting: 'proposing' }) || state.matches({ attempting: 'testing' })
                ? [{ type: 'PAUSE', reason }]
                : []),
              ...(state.matches({ attempting: 'proposing' }) &&
              state.context.kind === 'edit' &&
              state.context.spent === 1
                ? [{ ...RESUME, policy: { ...policy, hasAgent: true } }]
                : []),
              ...(state.matches('opening') ? [{ ...RESUME, policy: { ...policy, shouldCommit: false } }] : []),
            ],
  outputs: {
    openAttempt: ({ isDelegated }, { attempt }) => [{ attempt: attempt + 1, isDelegated }],
    agent: () => [null, 'outOfScope'].map(setback),
    proposer: (_, context) =>
      [
        null,
        ...(context.kind === 'repair' || context.isApart || isReviewed(context)
          ? []
          : ['outOfTurns', 'violation', 'unsafe', 'disturbed', 'asked']),
      ].map(setback),
    reviewer: () => [null, 'outOfTurns'].map(setback),
    weighReview: () => [...kinds('noFindings'), { kind: 'findings', detail: 'A stub.' }],
    inheritChanges: nothing,
    doubtCopy: () => kinds('fair', 'unfit'),
    testAhead: () => [],
    carryOver: ({ isForCopy, hasPassed }, { isDelegated }) => [
      ...kinds(isForCopy ? 'carriedToCopy' : 'carried', ...(hasPassed ? ['carriedAsTested'] : [])),
      ...(isDelegated ? [] : [{ kind: 'conflict', detail: 'a.txt' }]),
      { kind: 'blocked', reason },
    ],
    writePatch: () => kinds('written', 'disturbed'),
    testAlone: () => [...kinds('failsAlone'), { kind: 'passesAlone', detail: 'task 2' }],
    // What follows a change does not depend on the kind of task, and a change once seen does not go away.
    inspectChanges: (_, { kind, hasChanges, haveHooksRun, isApart, isDelegated }) =>
      isApart || isDelegated
        ? kinds('changed')
        : [
            ...kinds('disturbed'),
            ...(kind === 'edit' ? kinds('changed') : []),
            ...(hasChanges && haveHooksRun ? [] : kinds('unchanged', 'thwarted')),
          ],
    gate: () => [
      ...['none', 'person'].map((proviso) => ({ setback: null, proviso })),
      { ...setback('testsFailed'), proviso: 'suite' },
    ],
    runHooks: unlessApart(() => [
      ...kinds('accepted', 'changedTree', 'disturbed'),
      { kind: 'refused', detail: 'pre-commit' },
    ]),
    prepareCommit: unlessApart((_, { spent }) => [
      ...kinds('prepared', 'disturbed', ...(spent === 0 ? ['branchMoved'] : [])),
      { kind: 'blocked', reason },
    ]),
    landCommit: unlessApart((_, { spent }) => [
      ...kinds('landed', ...(spent === 0 ? ['branchMoved'] : [])),
      { kind: 'blocked', reason },
    ]),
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
    'work done apart reaches the project, and the gate, only in its turn': ({ effect, after }, before) =>
      !after.context.isApart ||
      !['carryOver', 'writePatch', 'gate', 'landCommit'].includes(effect) ||
      since(before, (one) => gave('openAttempt')(one) || gave('carryOver', 'blocked')(one)).some(
        ({ type }) => type === 'TURN',
      ),
    "an outside agent's work is written to the project only once it has passed the gate, if a copy can judge it": (
      { effect, input, after },
      before,
    ) =>
      !after.context.isDelegated ||
      !(effect === 'writePatch' || (effect === 'carryOver' && !input.isForCopy)) ||
      inAttempt(before).some((one) => passed(one) || gave('doubtCopy', 'unfit')(one)),
    'conflicts cost no attempt, up to a limit': ({ effect, input, after }) =>
      effect !== 'closeAttempt' || input.setback.kind !== 'conflict' || input.isSpent === after.context.conflicts > 3,
    'only work that has passed the gate is reviewed': (step, before) => step.effect !== 'reviewer' || isTested(before),
    'reviewed work is completed only after its review, and with findings only if they are just to be recorded': (
      { effect, after: { context } },
      before,
    ) =>
      effect !== 'completeTask' ||
      !isReviewed(context) ||
      inAttempt(before).filter(gave('weighReview', 'noFindings', context.policy.review === 'report' && 'findings'))
        .length === 1,
    'findings get a bounded number of fixes, each of which starts from the work': (step, before) =>
      step.effect !== 'proposer' ||
      ((step.after.context.policy.review !== 'fix' ||
        before.filter(gave('weighReview', 'findings')).length <= policy.maxFixes) &&
        inAttempt(before).some(gave('inheritChanges')) ===
          (before.findLast(gave('closeAttempt'))?.input.setback.kind === 'findings')),
    'a question costs no attempt, and none follows it': ({ effect, input }, before) =>
      (effect !== 'closeAttempt' || input.setback.kind !== 'asked' || !input.isSpent) &&
      (effect !== 'openAttempt' || before.findLast(gave('closeAttempt'))?.input.setback.kind !== 'asked'),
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
