import { gave, kinds, nothing, onlyIf, policy, reason } from './samples.ts';

const suspicion = (kind) => ({ kind, detail: 'A sample.' });
const broken = (isFirstTime) => ({ kind: 'broken', isFirstTime, reason });
const suspects = [1, 2, 3].map((task) => ({ task, attempt: 1 }));
const red = (regression, facts) => ({
  kind: 'red',
  hasUncommittedWork: false,
  failsAsBefore: false,
  regression,
  ...facts,
});
const tooRed = (isFirstTime) => ({ kind: 'tooRed', isFirstTime, reason });
const REGRESSIONS = [
  [true, true],
  [false, false],
].map(([wasGreen, mayBisect]) => ({ command: 'test', tests: [], wasGreen, suspects, mayBisect }));
const isRed = gave('confirmSuite', 'red');

export default {
  inputs: [
    ...[false, true].map((trustsWorkspaces) => ({
      occasion: 'beforeTask',
      policy: { ...policy, trustsWorkspaces },
    })),
    { occasion: 'afterPhase', policy },
    { occasion: 'afterRun', policy },
  ],
  essence: (context) => context,
  events: (state) => onlyIf(state.matches('judging'), { type: 'PAUSE', reason }),
  outputs: {
    takeBaseline: () =>
      [false, true].flatMap((isWorkspaceUntried) =>
        [...kinds('taken'), broken(true), broken(false)].map((one) => ({ ...one, isWorkspaceUntried })),
      ),
    proveWorkspace: () => [...kinds('trusted'), suspicion('unproven'), suspicion('readsCheckout')],
    noteTrust: nothing,
    triageOldFailures: () => [...kinds('unruled', 'excused', 'unchanged'), tooRed(true), tooRed(false)],
    judge: () => [{ kind: 'granted', detail: '' }],
    reportBaseline: nothing,
    confirmSuite: ({ withUncommittedWork, isSecondTry, regression }) => [
      ...kinds('green'),
      red(null),
      ...onlyIf(
        !withUncommittedWork,
        red(regression, { hasUncommittedWork: true }),
        red(null, { failsAsBefore: true }),
        { kind: 'untested', reason },
        ...(isSecondTry ? [regression] : REGRESSIONS).map((one) => red(one)),
      ),
    ],
    testWithout: () => kinds('passes', 'fails'),
    reportRegression: nothing,
    findRepair: () => [
      { kind: 'repair', task: 2, taskKind: 'repair', spent: 0, failedAttempts: 0 },
      { kind: 'noRepair', reason },
    ],
  },
  invariants: {
    'bisecting ends with one suspect, without which the suite has not failed': (step, before) =>
      step.effect !== 'reportRegression' ||
      !step.input.regression?.mayBisect ||
      (step.input.regression.suspects.length === 1 &&
        before
          .filter(gave('testWithout'))
          .every(
            ({ input: { regression, from }, output }) =>
              (output.kind === 'fails') === step.input.regression.suspects[0].task < regression.suspects[from].task,
          )),
    'in mid-run, a repair is looked for only if the phase began green': ({ effect, input, after }) =>
      effect !== 'findRepair' || after.context.occasion === 'afterRun' || input.regression.wasGreen,
    'a workspace is trusted only on proof, or on the word of the user if nothing speaks against it': (step, before) =>
      step.effect !== 'noteTrust' ||
      gave('proveWorkspace', 'trusted', step.policy.trustsWorkspaces && 'unproven')(before.at(-1)),
    'no task starts in a workspace that has not been tried': ({ effect }, before) =>
      effect !== 'reportBaseline' ||
      before.some(gave('noteTrust')) ||
      !before.find(gave('takeBaseline')).output.isWorkspaceUntried,
    'no task or repair follows while old failures await a ruling': ({ effect }, before) =>
      !['reportBaseline', 'reportRegression'].includes(effect) ||
      before.findLast(gave('triageOldFailures')).output.kind !== 'unruled',
    'a suite that cannot run or is too red stops the run the first time': ({ output, after }) =>
      !output?.isFirstTime || after.output.kind === 'blocked',
    'only a green suite confirms the run': (step) =>
      (step.after.output?.kind === 'confirmed') === gave('confirmSuite', 'green')(step),
    "the user's files are added, or a repair looked for, only after a failure without them has been seen twice": (
      step,
      before,
    ) => {
      const last = before.findLast((one) => isRed(one) && !one.input.withUncommittedWork);
      const isDue = step.effect === 'findRepair' || step.input?.withUncommittedWork;
      return !isDue || last.input.isSecondTry || last.output.failsAsBefore;
    },
    'a failure that the baseline had is not tried again': ({ effect, input }, before) =>
      effect !== 'confirmSuite' || !input.isSecondTry || !before.findLast(isRed).output.failsAsBefore,
  },
};
