import { assign, sendParent, setup } from 'xstate';
import { z } from 'zod';
import { detailOf, effect, outcomeIs, reasonOf } from './effect.ts';
import { type AttemptKey, Policy, Proviso, type Reason, type ResumeEvent, Setback } from './vocabulary.ts';

export type SetupOutcome =
  { kind: 'upToDate' | 'advanced' } | { kind: 'failed'; detail: string } | { kind: 'blocked'; reason: Reason };

/** `trial` counts through the gate's list. A second try is judged together with the first. */
export type TrialInput = AttemptKey & { trial: number; isSecondTry: boolean };
type TrialOutcome = { kind: 'held' } | { kind: 'fellShort' | 'timedOut'; detail: string };

type Weight =
  | { kind: 'green' | 'red' }
  | { kind: 'filesMissing'; detail: string }
  | { kind: 'weakened'; detail: string; isSourceChanged: boolean; isCommandChanged: boolean };

export const gateEffects = {
  setUp: effect<AttemptKey, SetupOutcome>(),
  /** The first `commands` trials are of the work as it is, and any others of the work with the protected files as they were. */
  listTrials: effect<AttemptKey, { commands: number; trials: number }>(),
  runTrial: effect<TrialInput, TrialOutcome>(),
  runTrialAsTheyWere: effect<TrialInput, TrialOutcome | { kind: 'disturbed' }>(),
  weighTrials: effect<AttemptKey, Weight>(),
};

export const GateContext = z.strictObject({
  task: z.int(),
  attempt: z.int(),
  policy: Policy,
  commands: z.int(),
  trials: z.int(),
  trial: z.int(),
  isSecondTry: z.boolean(),
  setback: Setback.nullable(),
  proviso: Proviso,
});
type Context = z.infer<typeof GateContext>;

type GateOutput = Pick<Context, 'setback' | 'proviso'>;

const keyOf = ({ context }: { context: Context }): AttemptKey => ({ task: context.task, attempt: context.attempt });
const trialOf = ({ context }: { context: Context }): TrialInput => ({
  ...keyOf({ context }),
  trial: context.trial,
  isSecondTry: context.isSecondTry,
});

const closeFor = (kind: Setback['kind']) =>
  ({
    target: 'closed',
    actions: {
      type: 'noteSetback',
      params: ({ event }: { event: { output: { kind: string } } }): Setback => ({
        kind,
        detail: detailOf(event.output),
      }),
    },
  }) as const;

export const gateMachine = setup({
  types: {} as { context: Context; input: AttemptKey & { policy: Policy }; output: GateOutput; events: ResumeEvent },
  actors: gateEffects,
  guards: {
    hasCommandsLeft: ({ context }) => context.trial < context.commands,
    hasTrialsLeft: ({ context }) => context.trial < context.trials,
    mayBeFlaky: ({ context }, outcome: { kind: string }) => outcome.kind === 'fellShort' && !context.isSecondTry,
    mayBeHonest: ({ context }, weight: Weight) =>
      weight.kind === 'weakened' &&
      weight.isSourceChanged &&
      !weight.isCommandChanged &&
      !context.policy.hasStrictTests,
  },
  actions: {
    adoptPolicy: assign({ policy: ({ event }) => event.policy }),
    noteList: assign((_, list: Pick<Context, 'commands' | 'trials'>) => list),
    countTrial: assign(({ context }) => ({ trial: context.trial + 1, isSecondTry: false })),
    tryAgain: assign({ isSecondTry: true }),
    noteSetback: assign((_, setback: Setback) => ({ setback })),
    noteProviso: assign((_, proviso: Proviso) => ({ proviso })),
    pauseRun: sendParent((_, reason: Reason) => ({ type: 'PAUSE', reason })),
  },
}).createMachine({
  id: 'gate',
  description: "An attempt's work is tested. Nothing that a model says has a bearing on the result.",
  context: ({ input }) => ({
    ...input,
    commands: 0,
    trials: 0,
    trial: 0,
    isSecondTry: false,
    setback: null,
    proviso: 'suite',
  }),
  output: ({ context: { setback, proviso } }) => ({ setback, proviso }),
  on: { RESUME: { actions: 'adoptPolicy' } },
  initial: 'settingUp',
  states: {
    settingUp: {
      description:
        'If a manifest has changed, one step stores its lock files, and the next brings the dependencies up to date.',
      invoke: {
        id: 'setUp',
        src: 'setUp',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('advanced'), target: 'settingUp', reenter: true },
          { guard: outcomeIs('failed'), ...closeFor('setupFailed') },
          {
            guard: outcomeIs('blocked'),
            target: 'pausedForUserChanges',
            actions: { type: 'pauseRun', params: ({ event }) => reasonOf(event.output) },
          },
          { target: 'listing' },
        ],
      },
    },
    pausedForUserChanges: {
      description: "A lock file holds the user's uncommitted work.",
      tags: 'waitsForPerson',
      on: { RESUME: { target: 'settingUp', actions: 'adoptPolicy' } },
    },
    listing: {
      description: "The commands are listed: the task's own, the suite and further checks.",
      invoke: {
        id: 'listTrials',
        src: 'listTrials',
        input: keyOf,
        onDone: { target: 'goingOn', actions: { type: 'noteList', params: ({ event }) => event.output } },
      },
    },
    goingOn: {
      description: 'On to the next trial.',
      always: [
        { guard: 'hasCommandsLeft', target: 'testing' },
        { guard: 'hasTrialsLeft', target: 'testingAsTheyWere' },
        { target: 'weighing' },
      ],
    },
    testing: {
      description: 'One command runs, and must do no worse than before the task. A failure is tried once more.',
      invoke: {
        id: 'runTrial',
        src: 'runTrial',
        input: trialOf,
        onDone: [
          { guard: outcomeIs('held'), target: 'goingOn', actions: 'countTrial' },
          {
            guard: { type: 'mayBeFlaky', params: ({ event }) => event.output },
            target: 'goingOn',
            actions: 'tryAgain',
          },
          closeFor('testsFailed'),
        ],
      },
    },
    testingAsTheyWere: {
      description: 'Protected files have changed, so one command runs again with those files as they were.',
      invoke: {
        id: 'runTrialAsTheyWere',
        src: 'runTrialAsTheyWere',
        input: trialOf,
        onDone: [
          { guard: outcomeIs('disturbed'), ...closeFor('disturbed') },
          {
            guard: { type: 'mayBeFlaky', params: ({ event }) => event.output },
            target: 'goingOn',
            actions: 'tryAgain',
          },
          { target: 'goingOn', actions: 'countTrial' },
        ],
      },
    },
    weighing: {
      description:
        'Is a file missing, or have the tests been weakened? If the source changed too, the latter may be a change of behaviour.',
      invoke: {
        id: 'weighTrials',
        src: 'weighTrials',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('green'), target: 'passed', actions: { type: 'noteProviso', params: 'none' } },
          { guard: outcomeIs('red'), target: 'passed' },
          { guard: outcomeIs('filesMissing'), ...closeFor('filesMissing') },
          {
            guard: { type: 'mayBeHonest', params: ({ event }) => event.output },
            target: 'passed',
            actions: { type: 'noteProviso', params: 'person' },
          },
          closeFor('testsWeakened'),
        ],
      },
    },
    passed: { description: 'The work may be committed.', type: 'final' },
    closed: { description: 'The work is to be taken back.', type: 'final' },
  },
});
