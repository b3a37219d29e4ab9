import {
  failures,
  gave,
  nothing,
  onlyIf,
  policy,
  reason,
  resume,
  resumeOrControlOnly,
  saysWhyItPauses,
} from './samples.ts';

const usual = { task: 1, kind: 'edit', spent: 0, failedAttempts: 0, isAlone: true, policy };
const closed = (steps) => steps.filter(gave('closeAttempt')).map(({ input }) => input);
const REFUSED = { kind: 'nothingToChange', detail: '', refusal: 'No.' };
const KINDS = ['testsFailed', 'violation', 'unsafe', 'outOfScope', 'modifiedExternally', 'asked', 'nothingToChange'];

export default {
  inputs: [
    ...['edit', 'verify', 'commit', 'manual', 'repair', 'merge'].map((kind) => ({ ...usual, kind })),
    { ...usual, isAlone: false },
    { ...usual, kind: 'verify', policy: { ...policy, hasAgent: true, review: 'fix' } },
  ],
  essence: ({ attempt: _, failedAttempts: __, ...context }) => context,
  events: (state) => {
    const { kind, isAlone, isWithdrawn } = state.context;
    const isAttempting = state.matches('attempting');
    if (kind !== 'edit') return [resume(state)];
    return isAlone
      ? [
          ...resumeOrControlOnly(state),
          ...onlyIf(!isWithdrawn, { type: 'WITHDRAW' }),
          ...onlyIf(isAttempting, { type: 'PAUSE', reason }),
        ]
      : onlyIf(isAttempting, ...['QUEUE', 'UNQUEUE'].map((type) => ({ type, task: 1 })), {
          type: 'QUEUE_MOVED',
          ahead: [],
          isSpeculationStale: true,
        });
  },
  outputs: {
    openAttempt: (_, { attempt }) => [{ attempt: attempt + 1 }],
    attempt: (_, { kind, isAlone, isWithdrawn, policy: { review } }) => [
      ...['none', 'person'].map((pendingConfirmation) => ({ failure: null, pendingConfirmation })),
      ...failures(
        ...(isWithdrawn ? ['withdrawn'] : kind === 'edit' && isAlone ? KINDS : ['testsFailed']),
        ...onlyIf(!isAlone, 'conflict'),
        ...onlyIf(review === 'fix', 'findings'),
      ).map((ending) => ({ ...ending, pendingConfirmation: 'suite' })),
      ...onlyIf(isAlone && !isWithdrawn, { failure: REFUSED, pendingConfirmation: 'suite' }),
    ],
    completeTask: ({ pendingConfirmation }) => [{ isConfirmed: pendingConfirmation === 'none' }],
    closeAttempt: nothing,
    failTask: nothing,
    deferTask: nothing,
    completeCommitTask: nothing,
  },
  invariants: {
    ...saysWhyItPauses,
    'a task is completed exactly when an attempt has passed, with the pending confirmation that this gave': (
      step,
      before,
    ) => {
      const last = before.findLast(({ effect }) => effect);
      const hasPassed = last?.effect === 'attempt' && last.output.failure === null;
      return (
        !step.effect ||
        (step.effect === 'completeTask'
          ? hasPassed && step.input.pendingConfirmation === last.output.pendingConfirmation
          : !hasPassed)
      );
    },
    'an attempt that has failed is written up before anything else': ({ effect }, before) =>
      !effect || effect === 'closeAttempt' || !before.findLast((one) => one.effect)?.output?.failure,
    "an attempt's requests reach the run, and one that has failed beside others leaves the queue": (step) => {
      const hasFailed = step.effect === 'attempt' && step.output.failure !== null && !step.after.context.isAlone;
      const due = hasFailed ? 'UNQUEUE' : ['QUEUE', 'UNQUEUE', 'PAUSE'].find((type) => type === step.type);
      return due === undefined || step.told.some(({ type }) => type === due);
    },
    'never more attempts than the limit': ({ effect }, before) =>
      effect !== 'openAttempt' || closed(before).filter(({ isSpent }) => isSpent).length < policy.maxAttempts,
    'conflicts cost no attempt, up to a limit': ({ effect, input, after }) =>
      effect !== 'closeAttempt' || input.failure.kind !== 'conflict' || input.isSpent === after.context.conflicts > 3,
    'what a person has caused, or is asked, costs no attempt': ({ effect, input }) =>
      effect !== 'closeAttempt' ||
      !['modifiedExternally', 'withdrawn', 'asked'].includes(input.failure.kind) ||
      !input.isSpent,
    'no attempt follows a broken rule, a question or a withdrawal': ({ effect }, before) =>
      effect !== 'openAttempt' ||
      !(
        before.some(({ type }) => type === 'WITHDRAW') ||
        closed(before).some(({ failure }) => ['violation', 'unsafe', 'asked'].includes(failure.kind))
      ),
    'no attempt is opened by a process that is there only for a command': ({ effect, policy }) =>
      effect !== 'openAttempt' || !policy.isControlOnly,
    'findings get a bounded number of fixes, each of which starts from the work': (
      { effect, input, after },
      before,
    ) => {
      const kinds = closed(before).map(({ failure }) => failure.kind);
      return (
        effect !== 'attempt' ||
        (kinds.filter((kind) => kind === 'findings').length <= policy.maxFixes &&
          (input.next === 'inherit') === (kinds.at(-1) === 'findings' || after.context.kind === 'merge'))
      );
    },
    'a verify task gets a proposer only once its commands have failed': ({ effect, input, after }, before) =>
      effect !== 'attempt' ||
      after.context.kind !== 'verify' ||
      closed(before).some(({ isSpent }) => isSpent) ||
      (input.next !== 'propose' && !input.isDelegated),
    'a task whose last attempt the judge has refused has had all of its attempts, and waits unless it is a repair': (
      { effect, after },
      before,
    ) =>
      !['failTask', 'deferTask'].includes(effect) ||
      !closed(before).at(-1)?.failure.refusal ||
      (after.context.spent === policy.maxAttempts && (effect === 'failTask') === (after.context.kind === 'repair')),
    'a manual task only ever waits': ({ effect, after }) =>
      after.context.kind !== 'manual' || [undefined, 'deferTask'].includes(effect),
  },
};
