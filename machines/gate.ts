import { and, assign, not, setup, stateIn } from 'xstate';
import { z } from 'zod';
import { detailOf, effect, outcomeIs } from './shared/effect.ts';
import { isControlOnly, paused, type WakeEvent } from './shared/pause.ts';
import {
  type AttemptKey,
  Evidence,
  Failure,
  keyOf,
  PendingConfirmation,
  type Policy,
  type WithPolicy,
} from './shared/vocabulary.ts';

export type SetupOutcome = { kind: 'upToDate' | 'advanced' } | { kind: 'failed'; detail: string };

/** `check` counts through the gate's list. A second try is judged together with the first. */
export type CheckKey = AttemptKey & { check: number; isSecondTry: boolean };
type CheckOutcome = { kind: 'passed' } | { kind: 'failed' | 'timedOut'; detail: string };

/** `isBaselineStale` is set if the user has changed the project since the command's baseline was taken. */
type Checked = CheckOutcome & { hasWritten: boolean; isBaselineStale: boolean };

type GateResult =
  | { kind: 'green' | 'noWorseThanBaseline' }
  | { kind: 'filesMissing' | 'notDone'; detail: string }
  | { kind: 'weakened'; detail: string; isSourceChanged: boolean; isCommandChanged: boolean };

export const gateEffects = {
  setUp: effect<AttemptKey, SetupOutcome>(),
  /** The first `commands` checks test the change as it is. Any others test it with the original tests. */
  listChecks: effect<AttemptKey, { commands: number; checks: number }>(),
  runCheck: effect<CheckKey & { keepsWrites: boolean }, Checked>(),
  retakeBaseline: effect<CheckKey>(),
  runCheckWithOriginalTests: effect<CheckKey, CheckOutcome | { kind: 'modifiedExternally' }>(),
  evaluateChecks: effect<AttemptKey, GateResult>(),
  findEvidence: effect<AttemptKey, { kind: 'found'; evidence: Evidence } | { kind: 'modifiedExternally' }>(),
};

export const GateContext = z.strictObject({
  task: z.int(),
  attempt: z.int(),
  list: z.strictObject({ commands: z.int(), checks: z.int() }).nullable(),
  check: z.int(),
  isSecondTry: z.boolean(),
  /** What the commands write joins the change set in the first pass. A second pass then tests that, and keeps nothing. */
  writes: z.enum(['awaited', 'kept', 'dropped']),
  /** Unset if there is no change, or if it is only tested again after a hook has reformatted it. */
  needsEvidence: z.boolean(),
  evidence: Evidence.nullable(),
  failure: Failure.nullable(),
  pendingConfirmation: PendingConfirmation,
});
type Context = WithPolicy<typeof GateContext>;

const FROM_THE_START = { list: null, check: 0, isSecondTry: false };

const checkKeyOf = ({ context }: { context: Context }): CheckKey => ({
  ...keyOf({ context }),
  check: context.check,
  isSecondTry: context.isSecondTry,
});

const failFor = (kind: Failure['kind']) =>
  ({
    target: 'failed',
    actions: {
      type: 'noteFailure',
      params: ({ event }: { event: { output: { kind: string } } }): Failure => ({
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
    input: AttemptKey & { policy: Policy; hasChanges: boolean; needsEvidence: boolean };
    output: Pick<Context, 'failure' | 'pendingConfirmation' | 'evidence'>;
    events: WakeEvent;
  },
  actors: gateEffects,
  guards: {
    isControlOnly: and([isControlOnly, not(stateIn('paused'))]),
    isUnlisted: ({ context }) => context.list === null,
    hasCommandsLeft: ({ context }) => context.check < (context.list?.commands ?? 0),
    needsNoEvidence: ({ context }) => !context.needsEvidence,
    hasKeptWrites: ({ context }) => context.writes === 'kept',
    hasChecksLeft: ({ context }) => context.check < (context.list?.checks ?? 0),
    mayBeFlaky: ({ context }, outcome: { kind: string }) => outcome.kind === 'failed' && !context.isSecondTry,
    mayBeFromUserChanges: (_, outcome: Checked) => outcome.kind === 'failed' && outcome.isBaselineStale,
    mayBeBehaviourChange: ({ context }, result: GateResult) =>
      result.kind === 'weakened' &&
      result.isSourceChanged &&
      !result.isCommandChanged &&
      !context.policy.hasStrictTests,
  },
  actions: {
    noteList: assign((_, list: Context['list']) => ({ list })),
    countCheck: assign(({ context }) => ({ check: context.check + 1, isSecondTry: false })),
    noteTry: assign((_, isSecondTry: boolean) => ({ isSecondTry })),
    noteWrites: assign((_, hasWritten: boolean) => (hasWritten ? { writes: 'kept' as const } : {})),
    beginSecondPass: assign({ ...FROM_THE_START, writes: 'dropped' }),
    noteEvidence: assign((_, evidence: Evidence | null) => ({ evidence })),
    noteFailure: assign((_, failure: Failure) => ({ failure })),
    notePendingConfirmation: assign((_, pendingConfirmation: PendingConfirmation) => ({ pendingConfirmation })),
  },
}).createMachine({
  id: 'gate',
  description: "An attempt's change is tested. Nothing that a model says affects the result.",
  context: ({ input: { hasChanges, ...input } }) => ({
    ...input,
    ...FROM_THE_START,
    writes: hasChanges ? 'awaited' : 'dropped',
    evidence: null,
    failure: null,
    pendingConfirmation: 'suite',
  }),
  output: ({ context: { failure, pendingConfirmation, evidence } }) => ({ failure, pendingConfirmation, evidence }),
  always: { guard: 'isControlOnly', target: '.paused' },
  initial: 'routing',
  states: {
    routing: {
      description:
        'Picks the next check. If the checks wrote files, such as snapshots, all of them run once more on the result.',
      always: [
        { guard: 'isUnlisted', target: 'settingUp' },
        { guard: 'hasCommandsLeft', target: 'testing' },
        { guard: 'hasKeptWrites', target: 'settingUp', actions: 'beginSecondPass' },
        { guard: 'hasChecksLeft', target: 'testingWithOriginalTests' },
        { target: 'evaluating' },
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
          { guard: outcomeIs('failed'), ...failFor('setupFailed') },
          { target: 'listing' },
        ],
      },
    },
    listing: {
      description: "The commands are listed: the task's own, the suite and further checks.",
      invoke: {
        id: 'listChecks',
        src: 'listChecks',
        input: keyOf,
        onDone: { target: 'routing', actions: { type: 'noteList', params: ({ event }) => event.output } },
      },
    },
    testing: {
      description: 'One command runs, and must do no worse than before the task. A failure is tried once more.',
      invoke: {
        id: 'runCheck',
        src: 'runCheck',
        input: ({ context }) => ({ ...checkKeyOf({ context }), keepsWrites: context.writes !== 'dropped' }),
        onDone: [
          { guard: outcomeIs('passed'), target: 'routing', actions: [noteWrites, 'countCheck'] },
          {
            guard: { type: 'mayBeFlaky', params: ({ event }) => event.output },
            target: 'routing',
            actions: [noteWrites, { type: 'noteTry', params: true }],
          },
          {
            guard: { type: 'mayBeFromUserChanges', params: ({ event }) => event.output },
            target: 'retakingBaseline',
            actions: noteWrites,
          },
          failFor('testsFailed'),
        ],
      },
    },
    retakingBaseline: {
      description: "The user's own changes may be the cause, so the baseline is taken again without the attempt's.",
      invoke: {
        id: 'retakeBaseline',
        src: 'retakeBaseline',
        input: checkKeyOf,
        onDone: { target: 'routing', actions: { type: 'noteTry', params: false } },
      },
    },
    testingWithOriginalTests: {
      description: 'The change edits protected tests, so one check runs again with the original tests.',
      invoke: {
        id: 'runCheckWithOriginalTests',
        src: 'runCheckWithOriginalTests',
        input: checkKeyOf,
        onDone: [
          { guard: outcomeIs('modifiedExternally'), ...failFor('modifiedExternally') },
          {
            guard: { type: 'mayBeFlaky', params: ({ event }) => event.output },
            target: 'routing',
            actions: { type: 'noteTry', params: true },
          },
          { target: 'routing', actions: 'countCheck' },
        ],
      },
    },
    evaluating: {
      description:
        'Fails if a listed file is missing, the new tests did not run, or the tests were weakened. If the source changed too, weakened tests are left for a person to accept.',
      invoke: {
        id: 'evaluateChecks',
        src: 'evaluateChecks',
        input: keyOf,
        onDone: [
          {
            guard: outcomeIs('green'),
            target: 'proving',
            actions: { type: 'notePendingConfirmation', params: 'none' },
          },
          {
            guard: outcomeIs('noWorseThanBaseline'),
            target: 'proving',
            actions: { type: 'notePendingConfirmation', params: 'suite' },
          },
          { guard: outcomeIs('notDone'), ...failFor('notDone') },
          { guard: outcomeIs('filesMissing'), ...failFor('filesMissing') },
          {
            guard: { type: 'mayBeBehaviourChange', params: ({ event }) => event.output },
            target: 'proving',
            actions: { type: 'notePendingConfirmation', params: 'person' },
          },
          failFor('testsWeakened'),
        ],
      },
    },
    proving: {
      description: "The task's new tests run without its change to the source. One that then fails is its evidence.",
      always: { guard: 'needsNoEvidence', target: 'passed' },
      invoke: {
        id: 'findEvidence',
        src: 'findEvidence',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('modifiedExternally'), ...failFor('modifiedExternally') },
          {
            target: 'passed',
            actions: {
              type: 'noteEvidence',
              params: ({ event }) => ('evidence' in event.output ? event.output.evidence : null),
            },
          },
        ],
      },
    },
    paused: paused('This process only carries out a command such as skip, and runs no test.', 'routing'),
    passed: { description: 'The work may be committed.', type: 'final' },
    failed: { description: 'The work is to be discarded.', type: 'final' },
  },
});
