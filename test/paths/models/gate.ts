import { gave, key, kinds, nothing, onlyIf, policy, restsWhileHeld, resumeOrHold, since } from './samples.ts';

const short = (kind) => ({ kind, detail: 'A sample.' });
const weakened = (isSourceChanged, isCommandChanged) => ({ ...short('weakened'), isSourceChanged, isCommandChanged });
const hasPassed = ({ after }) => after.output?.setback === null;
const hasWritten = ({ output }) => output?.hasWritten === true;
const triesOf = (steps, trial) =>
  since(steps, gave('listTrials')).filter(
    ({ effect, input }) => effect?.startsWith('runTrial') && input.trial === trial,
  );

export default {
  inputs: [
    { ...key, hasChanges: true, policy },
    { ...key, hasChanges: false, policy: { ...policy, hasStrictTests: true } },
  ],
  essence: (context) => context,
  events: resumeOrHold,
  outputs: {
    setUp: () => [...kinds('upToDate', 'advanced'), short('failed')],
    listTrials: () => [
      { commands: 0, trials: 0 },
      { commands: 2, trials: 3 },
    ],
    runTrial: ({ keepsWrites }) => [
      ...kinds('held'),
      short('fellShort'),
      short('timedOut'),
      { ...short('fellShort'), isBaselineStale: true },
      ...onlyIf(keepsWrites, { kind: 'held', hasWritten: true }, { ...short('fellShort'), hasWritten: true }),
    ],
    retakeBaseline: nothing,
    runTrialAsTheyWere: () => [...kinds('held', 'disturbed'), short('fellShort'), short('timedOut')],
    weighTrials: () => [
      ...kinds('green', 'red'),
      short('filesMissing'),
      weakened(true, false),
      weakened(false, false),
      weakened(true, true),
    ],
  },
  invariants: {
    ...restsWhileHeld,
    'work passes only if each command held on its last try, and each other trial was run': (step, before) => {
      const { commands, trials } = step.after.context.list ?? {};
      return (
        !hasPassed(step) ||
        Array.from({ length: trials }, (_, trial) => triesOf(before, trial).at(-1)).every(
          (last, trial) => last && (trial >= commands || last.output.kind === 'held'),
        )
      );
    },
    'what a command has written is set up for and tested, from the first command on': (step, before) =>
      !hasPassed(step) || since(before, hasWritten).some(gave('listTrials')),
    'nothing is tested before the dependencies are up to date': (step, before) =>
      step.effect !== 'listTrials' || before.findLast(gave('setUp')).output.kind === 'upToDate',
    'a failure is tried exactly once more against a baseline that holds': (step, before) =>
      !gave('runTrial', 'fellShort')(step) ||
      (step.after.value === 'closed') ===
        (triesOf(since(before, gave('retakeBaseline')), step.input.trial).length === 1 && !step.output.isBaselineStale),
    'only a green suite lets work pass with no proviso': (step) =>
      !hasPassed(step) || (step.after.output.proviso === 'none') === (step.output.kind === 'green'),
    'weakened tests pass only beside a change to the source, never under a changed command, and only for a person to accept':
      (step) =>
        !hasPassed(step) ||
        step.output.kind !== 'weakened' ||
        (step.output.isSourceChanged &&
          !step.output.isCommandChanged &&
          !step.policy.hasStrictTests &&
          step.after.output.proviso === 'person'),
  },
};
