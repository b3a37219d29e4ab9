import { blocked, gave, key, kinds, nothing, onlyIf, policy, reason, resumeOrControlOnly, since } from './samples.ts';

const short = (kind) => ({ kind, detail: 'A sample.' });
const weakened = (isSourceChanged, isCommandChanged) => ({
  ...short('weakened'),
  isGreen: true,
  isSourceChanged,
  isCommandChanged,
});
const rulingOn = (exception, steps) =>
  steps.findLast(({ effect, input }) => effect === 'judge' && input.exception === exception)?.output.kind;
const hasPassed = ({ after }) => after.output?.failure === null;
const hasWritten = ({ output }) => output?.hasWritten === true;
const verdictIn = (steps) => steps.findLast(gave('evaluateChecks')).output;
const triesOf = (steps, check) =>
  since(steps, gave('listChecks')).filter(
    ({ effect, input }) => effect?.startsWith('runCheck') && input.check === check,
  );

export default {
  inputs: [
    { ...key, hasChanges: true, needsEvidence: true, policy },
    { ...key, hasChanges: false, needsEvidence: false, policy },
    {
      ...key,
      hasChanges: false,
      mayPassUnchanged: true,
      needsEvidence: false,
      policy: { ...policy, hasStrictTests: true },
    },
  ],
  essence: (context) => context,
  events: (state) => [...resumeOrControlOnly(state), ...onlyIf(state.matches('judging'), { type: 'PAUSE', reason })],
  outputs: {
    setUp: () => [...kinds('upToDate', 'advanced'), short('failed'), blocked],
    checkEnvironment: () => [...kinds('sound'), blocked],
    listChecks: () => [
      { commands: 0, checks: 0 },
      { commands: 2, checks: 3 },
    ],
    runCheck: ({ keepsWrites }) => [
      ...kinds('passed'),
      short('failed'),
      short('timedOut'),
      { ...short('failed'), isBaselineStale: true },
      { ...short('failed'), blamesEnvironment: true },
      { ...short('failed'), failsAsBefore: true },
      { ...short('failed'), failsOnlyInNewTests: true },
      ...onlyIf(keepsWrites, { kind: 'passed', hasWritten: true }, { ...short('failed'), hasWritten: true }),
    ],
    retakeBaseline: nothing,
    judge: () => ['granted', 'refused', 'unusable'].map(short),
    findEvidence: () => [{ evidence: 'proven' }],
    runCheckWithOriginalTests: () => [...kinds('passed'), short('failed'), short('timedOut')],
    evaluateChecks: () => [
      ...[true, false].map((isGreen) => ({ kind: 'passed', isGreen })),
      { ...short('newTestsUnrun'), isGreen: true },
      short('disabled'),
      short('notDone'),
      weakened(true, false),
      weakened(false, false),
      weakened(true, true),
    ],
  },
  invariants: {
    'nothing is run in a process that is there only for a command': ({ effect, policy }) =>
      !(effect && effect !== 'judge' && policy.isControlOnly),
    'work passes only if each command passed on its last try or may end red, and each other check was run': (
      step,
      before,
    ) => {
      const { commands, checks } = step.after.context.list ?? {};
      return (
        !hasPassed(step) ||
        Array.from({ length: checks }, (_, check) => triesOf(before, check).at(-1)).every(
          (last, check) =>
            last &&
            (check >= commands ||
              last.output.kind === 'passed' ||
              (last.output.failsOnlyInNewTests && rulingOn('endsRed', before) === 'granted')),
        )
      );
    },
    'what a command has written is set up for and tested, from the first command on': (step, before) =>
      !hasPassed(step) || since(before, hasWritten).some(gave('listChecks')),
    'nothing is tested before the dependencies are up to date': (step, before) =>
      step.effect !== 'listChecks' || before.findLast(gave('setUp')).output.kind === 'upToDate',
    'a new failure is tried exactly once more against a baseline that holds': (step, before) => {
      if (!gave('runCheck', 'failed')(step)) return true;
      const afresh = (one) => gave('retakeBaseline')(one) || gave('checkEnvironment', 'blocked')(one);
      const isDone = step.input.isSecondTry || step.output.failsAsBefore;
      return (
        (!step.input.isSecondTry || triesOf(since(before, afresh), step.input.check).length > 0) &&
        ['failed', 'judging'].includes(step.after.value) === Boolean(isDone && !step.output.isBaselineStale)
      );
    },
    'a fault of the machine fails no attempt': ({ output, after }) =>
      output?.kind !== 'blocked' || after.value === 'paused',
    'only a green suite lets work pass with no pending confirmation': (step, before) =>
      !hasPassed(step) || step.after.output.pendingConfirmation !== 'none' || verdictIn([...before, step]).isGreen,
    'a change passes only with its evidence': (step) =>
      !hasPassed(step) || step.after.context.needsEvidence === (step.after.output.evidence !== null),
    'weakened tests pass only by a ruling, or for want of one as a change of behaviour that a person must accept': (
      step,
      before,
    ) => {
      const { kind, isSourceChanged, isCommandChanged } = hasPassed(step) ? verdictIn([...before, step]) : {};
      const ruling = rulingOn('changedTests', [...before, step]);
      const isLeftToPerson = ruling === 'unusable' && isSourceChanged && !isCommandChanged;
      return (
        [undefined, 'passed'].includes(kind) ||
        step.after.output.pendingConfirmation === (isLeftToPerson ? 'person' : ruling === 'granted' && 'none')
      );
    },
    'no judge is asked about tests that are strict or disabled': ({ effect, input, policy }, before) =>
      effect !== 'judge' ||
      input.exception !== 'changedTests' ||
      (!policy.hasStrictTests && verdictIn(before).kind !== 'disabled'),
    'work that should have changed something passes without only by a ruling': (step, before) =>
      !hasPassed(step) ||
      step.after.context.needsEvidence ||
      step.policy.hasStrictTests ||
      rulingOn('noChange', [...before, step]) === 'granted',
    'a refusal fails the work, with its reason': (step) =>
      gave('judge', 'refused')(step) === (step.after.output?.failure?.refusal !== undefined),
  },
};
