import {
  gave,
  key,
  kinds,
  nothing,
  onlyIf,
  policy,
  restsWhileControlOnly,
  resumeOrControlOnly,
  since,
} from './samples.ts';

const short = (kind) => ({ kind, detail: 'A sample.' });
const weakened = (isSourceChanged, isCommandChanged) => ({ ...short('weakened'), isSourceChanged, isCommandChanged });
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
    { ...key, hasChanges: false, needsEvidence: false, policy: { ...policy, hasStrictTests: true } },
  ],
  essence: (context) => context,
  events: resumeOrControlOnly,
  outputs: {
    setUp: () => [...kinds('upToDate', 'advanced'), short('failed')],
    listChecks: () => [
      { commands: 0, checks: 0 },
      { commands: 2, checks: 3 },
    ],
    runCheck: ({ keepsWrites }) => [
      ...kinds('passed'),
      short('failed'),
      short('timedOut'),
      { ...short('failed'), isBaselineStale: true },
      ...onlyIf(keepsWrites, { kind: 'passed', hasWritten: true }, { ...short('failed'), hasWritten: true }),
    ],
    retakeBaseline: nothing,
    findEvidence: () => [{ kind: 'found', evidence: 'proven' }, ...kinds('modifiedExternally')],
    runCheckWithOriginalTests: () => [...kinds('passed', 'modifiedExternally'), short('failed'), short('timedOut')],
    evaluateChecks: () => [
      ...kinds('green', 'noWorseThanBaseline'),
      short('filesMissing'),
      short('notDone'),
      weakened(true, false),
      weakened(false, false),
      weakened(true, true),
    ],
  },
  invariants: {
    ...restsWhileControlOnly,
    'work passes only if each command passed on its last try, and each other check was run': (step, before) => {
      const { commands, checks } = step.after.context.list ?? {};
      return (
        !hasPassed(step) ||
        Array.from({ length: checks }, (_, check) => triesOf(before, check).at(-1)).every(
          (last, check) => last && (check >= commands || last.output.kind === 'passed'),
        )
      );
    },
    'what a command has written is set up for and tested, from the first command on': (step, before) =>
      !hasPassed(step) || since(before, hasWritten).some(gave('listChecks')),
    'nothing is tested before the dependencies are up to date': (step, before) =>
      step.effect !== 'listChecks' || before.findLast(gave('setUp')).output.kind === 'upToDate',
    'a failure is tried exactly once more against a baseline that holds': (step, before) =>
      !gave('runCheck', 'failed')(step) ||
      (step.after.value === 'failed') ===
        (triesOf(since(before, gave('retakeBaseline')), step.input.check).length === 1 && !step.output.isBaselineStale),
    'only a green suite lets work pass with no pending confirmation': (step, before) =>
      !hasPassed(step) ||
      (step.after.output.pendingConfirmation === 'none') === (verdictIn([...before, step]).kind === 'green'),
    'a change passes only with its evidence': (step) =>
      !hasPassed(step) || step.after.context.needsEvidence === (step.after.output.evidence !== null),
    'weakened tests pass only beside a change to the source, never under a changed command, and only for a person to accept':
      (step, before) => {
        const { kind, isSourceChanged, isCommandChanged } = hasPassed(step) ? verdictIn([...before, step]) : {};
        const mayPass = isSourceChanged && !isCommandChanged && !step.policy.hasStrictTests;
        return kind !== 'weakened' || (mayPass && step.after.output.pendingConfirmation === 'person');
      },
  },
};
