import { gave, kinds, nothing, onlyIf, policy, reason } from './samples.ts';

const suspicion = (kind) => ({ kind, detail: 'A sample.' });
const timedOut = (isFirstTime) => ({ kind: 'timedOut', isFirstTime, reason });
const isRed = gave('confirmSuite', 'red');

export default {
  inputs: [
    ...['workInPlace', 'pause', 'warn'].map((ifUntrusted) => ({ isFinal: false, policy: { ...policy, ifUntrusted } })),
    { isFinal: true, policy },
  ],
  essence: (context) => context,
  events: () => [],
  outputs: {
    takeBaseline: (_, context) =>
      [false, ...onlyIf(context.suspicion === '', true)].flatMap((isWorkspaceUntried) =>
        [...kinds('green', 'red'), timedOut(true), timedOut(false)].map((one) => ({ ...one, isWorkspaceUntried })),
      ),
    compareWithCheckout: () => [...kinds('alike'), suspicion('redOnlyThere')],
    proveWorkspace: () => [...kinds('trusted'), suspicion('unproven'), suspicion('readsCheckout')],
    noteTrust: nothing,
    reportBaseline: nothing,
    confirmSuite: ({ withUncommittedWork }) => [
      ...kinds('green', 'red'),
      ...onlyIf(!withUncommittedWork, { kind: 'red', hasUncommittedWork: true }, { kind: 'untested', reason }),
    ],
    findRepair: () => [
      { kind: 'repair', task: 2, taskKind: 'repair', spent: 0, failedAttempts: 0 },
      { kind: 'noRepair', reason },
    ],
  },
  invariants: {
    'a workspace is trusted only on proof, or on the word of the user if nothing speaks against it': (step, before) =>
      step.effect !== 'noteTrust' ||
      !step.input.isTrusted ||
      gave('proveWorkspace', 'trusted', step.policy.ifUntrusted === 'warn' && 'unproven')(before.at(-1)),
    'the checkout is used only where the settings allow it, and never without a word': ({ effect, input, policy }) =>
      effect === 'noteTrust' && !input.isTrusted
        ? policy.ifUntrusted === 'workInPlace' && input.suspicion !== ''
        : effect !== 'compareWithCheckout' || policy.ifUntrusted === 'workInPlace',
    'tasks are held to a baseline from where their gates will run': ({ effect }, before) =>
      effect !== 'reportBaseline' ||
      (before.at(-1).effect === 'noteTrust' ? before.at(-1).input.isTrusted : !before.at(-1).output.isWorkspaceUntried),
    'a suite that times out stops the run the first time': ({ output, after }) =>
      !output?.isFirstTime || after.output.kind === 'blocked',
    'only a green suite confirms the run': (step) =>
      (step.after.output?.kind === 'confirmed') === gave('confirmSuite', 'green')(step),
    "the user's files are added, or a repair looked for, only after two red runs without them": (step, before) =>
      !(step.effect === 'findRepair' || step.input?.withUncommittedWork) ||
      before.filter((one) => isRed(one) && !one.input.withUncommittedWork).length === 2,
  },
};
