import { and, assign, not, setup, stateIn } from 'xstate';
import { z } from 'zod';
import { detailOf, effect, outcomeIs } from './shared/effect.ts';
import { isHeld, paused, type WakeEvent } from './shared/pause.ts';
import { type AttemptKey, keyOf, type Policy, Proviso, Setback, type WithPolicy } from './shared/vocabulary.ts';

export type SetupOutcome = { kind: 'upToDate' | 'advanced' } | { kind: 'failed'; detail: string };

/** `trial` counts through the gate's list. A second try is judged together with the first. */
export type TrialInput = AttemptKey & { trial: number; isSecondTry: boolean };
type TrialOutcome = { kind: 'held' } | { kind: 'fellShort' | 'timedOut'; detail: string };

/** `isBaselineStale` is set if the user has changed the project since the command's baseline was taken. */
type Checked = TrialOutcome & { hasWritten: boolean; isBaselineStale: boolean };

type Weight =
  | { kind: 'green' | 'red' }
  | { kind: 'filesMissing'; detail: string }
  | { kind: 'weakened'; detail: string; isSourceChanged: boolean; isCommandChanged: boolean };

export const gateEffects = {
  setUp: effect<AttemptKey, SetupOutcome>(),
  /** The first `commands` trials are of the work as it is, and any others of the work with the protected files as they were. */
  listTrials: effect<AttemptKey, { commands: number; trials: number }>(),
  runTrial: effect<TrialInput & { keepsWrites: boolean }, Checked>(),
  retakeBaseline: effect<TrialInput>(),
  runTrialAsTheyWere: effect<TrialInput, TrialOutcome | { kind: 'disturbed' }>(),
  weighTrials: effect<AttemptKey, Weight>(),
};

export const GateContext = z.strictObject({
  task: z.int(),
  attempt: z.int(),
  list: z.strictObject({ commands: z.int(), trials: z.int() }).nullable(),
  trial: z.int(),
  isSecondTry: z.boolean(),
  /** What the commands write joins the change set in the first pass. A second pass then tests that, and keeps nothing. */
  writes: z.enum(['awaited', 'kept', 'dropped']),
  setback: Setback.nullable(),
  proviso: Proviso,
});
type Context = WithPolicy<typeof GateContext>;

const FROM_THE_START = { list: null, trial: 0, isSecondTry: false };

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

const noteWrites = {
  type: 'noteWrites',
  params: ({ event }: { event: { output: Checked } }): boolean => event.output.hasWritten,
} as const;

export const gateMachine = setup({
  types: {} as {
    context: Context;
    input: AttemptKey & { policy: Policy; hasChanges: boolean };
    output: Pick<Context, 'setback' | 'proviso'>;
    events: WakeEvent;
  },
  actors: gateEffects,
  guards: {
    isHeld: and([isHeld, not(stateIn('paused'))]),
    isUnlisted: ({ context }) => context.list === null,
    hasCommandsLeft: ({ context }) => context.trial < (context.list?.commands ?? 0),
    hasKeptWrites: ({ context }) => context.writes === 'kept',
    hasTrialsLeft: ({ context }) => context.trial < (context.list?.trials ?? 0),
    mayBeFlaky: ({ context }, outcome: { kind: string }) => outcome.kind === 'fellShort' && !context.isSecondTry,
    mayBeTheUsers: (_, outcome: Checked) => outcome.kind === 'fellShort' && outcome.isBaselineStale,
    mayBeHonest: ({ context }, weight: Weight) =>
      weight.kind === 'weakened' &&
      weight.isSourceChanged &&
      !weight.isCommandChanged &&
      !context.policy.hasStrictTests,
  },
  actions: {
    noteList: assign((_, list: Context['list']) => ({ list })),
    countTrial: assign(({ context }) => ({ trial: context.trial + 1, isSecondTry: false })),
    noteTry: assign((_, isSecondTry: boolean) => ({ isSecondTry })),
    noteWrites: assign((_, hasWritten: boolean) => (hasWritten ? { writes: 'kept' as const } : {})),
    beginSecondPass: assign({ ...FROM_THE_START, writes: 'dropped' }),
    noteSetback: assign((_, setback: Setback) => ({ setback })),
    noteProviso: assign((_, proviso: Proviso) => ({ proviso })),
  },
}).createMachine({
  id: 'gate',
  description: "An attempt's work is tested. Nothing that a model says has a bearing on the result.",
  context: ({ input: { hasChanges, ...input } }) => ({
    ...input,
    ...FROM_THE_START,
    writes: hasChanges ? 'awaited' : 'dropped',
    setback: null,
    proviso: 'suite',
  }),
  output: ({ context: { setback, proviso } }) => ({ setback, proviso }),
  always: { guard: 'isHeld', target: '.paused' },
  initial: 'goingOn',
  states: {
    goingOn: {
      description: 'On to the next trial. If the commands have changed the work, all of them test it again.',
      always: [
        { guard: 'isUnlisted', target: 'settingUp' },
        { guard: 'hasCommandsLeft', target: 'testing' },
        { guard: 'hasKeptWrites', target: 'settingUp', actions: 'beginSecondPass' },
        { guard: 'hasTrialsLeft', target: 'testingAsTheyWere' },
        { target: 'weighing' },
      ],
    },
    settingUp: {
      description: 'For each manifest that has changed, one step brings the dependencies up to date.',
      invoke: {
        id: 'setUp',
        src: 'setUp',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('advanced'), target: 'settingUp', reenter: true },
          { guard: outcomeIs('failed'), ...closeFor('setupFailed') },
          { target: 'listing' },
        ],
      },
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
    testing: {
      description: 'One command runs, and must do no worse than before the task. A failure is tried once more.',
      invoke: {
        id: 'runTrial',
        src: 'runTrial',
        input: ({ context }) => ({ ...trialOf({ context }), keepsWrites: context.writes !== 'dropped' }),
        onDone: [
          { guard: outcomeIs('held'), target: 'goingOn', actions: [noteWrites, 'countTrial'] },
          {
            guard: { type: 'mayBeFlaky', params: ({ event }) => event.output },
            target: 'goingOn',
            actions: [noteWrites, { type: 'noteTry', params: true }],
          },
          {
            guard: { type: 'mayBeTheUsers', params: ({ event }) => event.output },
            target: 'retakingBaseline',
            actions: noteWrites,
          },
          closeFor('testsFailed'),
        ],
      },
    },
    retakingBaseline: {
      description: "The failure may come of the user's own changes, so the command runs without the attempt's.",
      invoke: {
        id: 'retakeBaseline',
        src: 'retakeBaseline',
        input: trialOf,
        onDone: { target: 'goingOn', actions: { type: 'noteTry', params: false } },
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
            actions: { type: 'noteTry', params: true },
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
    paused: paused("The process is there only for a person's word, and runs no test.", 'goingOn'),
    passed: { description: 'The work may be committed.', type: 'final' },
    closed: { description: 'The work is to be discarded.', type: 'final' },
  },
});
