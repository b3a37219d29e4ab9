import { gave, kinds, policy, reason } from './samples.ts';

const short = (kind) => ({ kind, detail: 'A sample.' });
const weakened = (isSourceChanged, isCommandChanged) => ({ ...short('weakened'), isSourceChanged, isCommandChanged });
const hasPassed = ({ after }) => after.output?.setback === null;
const triesOf = (steps, trial) =>
  steps.filter(({ effect, input }) => effect?.startsWith('runTrial') && input.trial === trial);

export default {
  inputs: [false, true].map((hasStrictTests) => ({ task: 1, attempt: 1, policy: { ...policy, hasStrictTests } })),
  essence: (context) => context,
  events: (state) => [{ type: 'RESUME', policy: state.context.policy }],
  outputs: {
    setUp: () => [...kinds('upToDate', 'advanced'), short('failed'), { kind: 'blocked', reason }],
    listTrials: () => [
      { commands: 0, trials: 0 },
      { commands: 2, trials: 3 },
    ],
    runTrial: () => [...kinds('held'), short('fellShort'), short('timedOut')],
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
    'work passes only if each command held on its last try, and each other trial was run': (step, before) => {
      const { commands, trials } = step.after.context;
      return (
        !hasPassed(step) ||
        Array.from({ length: trials }, (_, trial) => triesOf(before, trial).at(-1)).every(
          (last, trial) => last && (trial >= commands || last.output.kind === 'held'),
        )
      );
    },
    'nothing is tested before the dependencies are up to date': (step, before) =>
      step.effect !== 'listTrials' || before.findLast(gave('setUp')).output.kind === 'upToDate',
    'a failure is tried exactly once more': (step, before) =>
      !gave('runTrial', 'fellShort')(step) ||
      (step.after.value === 'closed') === (triesOf(before, step.input.trial).length === 1),
    'only a green suite lets work pass with no proviso': (step) =>
      !hasPassed(step) || (step.after.output.proviso === 'none') === (step.output.kind === 'green'),
    'weakened tests pass only beside a change to the source, never under a changed command, and only for a person to accept':
      (step) =>
        !hasPassed(step) ||
        step.output.kind !== 'weakened' ||
        (step.output.isSourceChanged &&
          !step.output.isCommandChanged &&
          !step.after.context.policy.hasStrictTests &&
          step.after.output.proviso === 'person'),
  },
};
