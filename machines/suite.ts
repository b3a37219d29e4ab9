import { assign, sendParent, setup } from 'xstate';
import { z } from 'zod';
import type { Kind } from '../src/core/plan/plan.ts';
import { judgeMachine } from './judge.ts';
import { detailOf, effect, outcomeIs, withOutput } from './shared/effect.ts';
import { NO_ATTEMPT } from './shared/keys.ts';
import type { PauseEvent } from './shared/pause.ts';
import { type Policy, Reason, type WithPolicy } from './shared/vocabulary.ts';

/** A task that could be started. `reason` is why it has failed, if it has. */
export type Candidate = { task: number; taskKind: Kind; spent: number; failedAttempts: number; reason?: Reason };

/** `isWorkspaceUntried` is set until it is known whether these commands can be trusted in a workspace. */
type BaselineOutcome = { isWorkspaceUntried: boolean } & (
  | { kind: 'taken' }
  | { kind: 'broken'; isFirstTime: boolean; reason: Reason }
);

/** With `unproven` nothing shows what the tests read. With `readsCheckout` something also points at the checkout. */
type Proof = { kind: 'trusted' } | { kind: 'unproven' | 'readsCheckout'; detail: string };

export const isTrustedAnyway = ({ trustsWorkspaces }: Policy, { kind }: Proof): boolean =>
  kind === 'unproven' && trustsWorkspaces;

export const Occasion = z.enum(['beforeTask', 'afterPhase', 'afterRun']);
export type Occasion = z.infer<typeof Occasion>;

/** What has turned red behind quick gates. With no `tests`, only the exit code shows it. */
export const Regression = z.strictObject({
  command: z.string(),
  tests: z.array(z.string()),
  /** Set if all was green before, so that one task can be asked to make it so again. */
  wasGreen: z.boolean(),
  /** Of the attempts that have landed since the suite last ran, in order, those that may be the cause. */
  suspects: z.array(z.strictObject({ task: z.int(), attempt: z.int() })),
  /** Unset if the suite runs in the checkout, where no earlier tree can be tried. */
  mayBisect: z.boolean(),
});
export type Regression = z.infer<typeof Regression>;

type Final =
  | { kind: 'green' }
  | { kind: 'red'; failsAsBefore: boolean; hasUncommittedWork: boolean; regression: Regression | null }
  | { kind: 'untested'; reason: Reason };

/** With `excused`, a command that was red no longer is. `isFirstTime` holds until an attempt or a pause for this reason. */
type Triage = { kind: 'unruled' | 'excused' | 'unchanged' } | { kind: 'tooRed'; isFirstTime: boolean; reason: Reason };

export const suiteEffects = {
  takeBaseline: effect<undefined, BaselineOutcome>(),
  proveWorkspace: effect<undefined, Proof>(),
  noteTrust: effect<{ suspicion: string }>(),
  triageOldFailures: effect<undefined, Triage>(),
  reportBaseline: effect<undefined>(),
  confirmSuite: effect<{ isSecondTry: boolean; withUncommittedWork: boolean; regression: Regression | null }, Final>(),
  /** Runs the command as it was before the suspect with the index `from` landed. */
  testWithout: effect<{ regression: Regression; from: number }, { kind: 'passes' | 'fails' }>(),
  reportRegression: effect<{ regression: Regression | null }>(),
  findRepair: effect<
    { regression: Regression | null },
    ({ kind: 'repair' } & Candidate) | { kind: 'noRepair'; reason: Reason }
  >(),
};

export type SuiteOutput =
  { kind: 'known' | 'confirmed' } | { kind: 'blocked' | 'noRepair'; reason: Reason } | ({ kind: 'repair' } & Candidate);

export const SuiteContext = z.strictObject({
  occasion: Occasion,
  regression: Regression.nullable(),
  isSecondTry: z.boolean(),
  /** Why the workspace may not be what the tests read. */
  suspicion: z.string(),
  result: z.looseObject({ kind: z.string(), reason: Reason.optional() }),
});
type Context = Omit<WithPolicy<typeof SuiteContext>, 'ending'> & { result: SuiteOutput };

type Done = { event: { output: { kind: string; reason?: Reason } } };

const endAs = (kind: 'known' | 'confirmed') =>
  ({ target: 'ended', actions: { type: 'noteResult', params: { kind } } }) as const;
const endBlocked = {
  target: 'ended',
  actions: {
    type: 'noteResult',
    params: ({ event }: Done): SuiteOutput => ({ kind: 'blocked', reason: Reason.parse(event.output.reason) }),
  },
} as const;
const noteSuspicion = { type: 'noteSuspicion', params: ({ event }: Done): string => detailOf(event.output) } as const;

const noteRegression = {
  type: 'noteRegression',
  params: ({ event: { output } }: { event: { output: Final } }) => (output.kind === 'red' ? output.regression : null),
} as const;

const middleOf = ({ suspects }: Regression): number => Math.floor(suspects.length / 2);

export const untrustedFor = (suspicion: string): Reason => ({
  code: 'WORKSPACE_UNTRUSTED',
  message: `${suspicion}. Use the sandbox, in which tests cannot read your checkout, or run them there with --workspace in-place. If you know that the tests read the workspace, --workspace isolated may let the run go on.`,
});

const untrusted = ({ context }: { context: Context }): SuiteOutput => ({
  kind: 'blocked',
  reason: untrustedFor(context.suspicion),
});

export const suiteMachine = setup({
  types: {} as {
    context: Context;
    input: { occasion: Occasion; policy: Policy };
    output: SuiteOutput;
    events: PauseEvent;
  },
  actors: { ...suiteEffects, judge: judgeMachine },
  guards: {
    isBeforeTask: ({ context }) => context.occasion === 'beforeTask',
    hasSeveralSuspects: ({ context: { regression } }) =>
      regression?.mayBisect === true && regression.suspects.length > 1,
    needsRepair: ({ context }) => context.occasion === 'afterRun' || context.regression?.wasGreen === true,
    isNewlyBroken: (_, baseline: BaselineOutcome) => baseline.kind === 'broken' && baseline.isFirstTime,
    isWorkspaceUntried: (_, baseline: BaselineOutcome) => baseline.isWorkspaceUntried,
    isTrustedAnyway: ({ context }, proof: Proof) => isTrustedAnyway(context.policy, proof),
    isFirstTooRed: (_, triage: Triage) => triage.kind === 'tooRed' && triage.isFirstTime,
    mayBeFlaky: ({ context }, final: Final) => final.kind === 'red' && !final.failsAsBefore && !context.isSecondTry,
    hasUncommittedWork: (_, final: Final) => final.kind === 'red' && final.hasUncommittedWork,
  },
  actions: {
    noteSuspicion: assign((_, suspicion: string) => ({ suspicion })),
    noteTry: assign((_, isSecondTry: boolean) => ({ isSecondTry })),
    noteRegression: assign((_, regression: Regression | null) => ({ regression })),
    halveSuspects: assign(({ context }, isEarlier: boolean) => {
      const regression = Regression.parse(context.regression);
      const [{ suspects }, middle] = [regression, middleOf(regression)];
      return {
        regression: { ...regression, suspects: isEarlier ? suspects.slice(0, middle) : suspects.slice(middle) },
      };
    }),
    noteResult: assign((_, result: SuiteOutput) => ({ result })),
    pauseRun: sendParent((_, reason: Reason) => ({ type: 'PAUSE', reason })),
  },
}).createMachine({
  id: 'suite',
  description: 'The suite runs with no attempt: for the baseline that tasks are compared with, or on the last commit.',
  context: ({ input }) => ({
    ...input,
    regression: null,
    isSecondTry: false,
    suspicion: '',
    result: { kind: 'known' },
  }),
  output: ({ context }) => context.result,
  initial: 'starting',
  states: {
    starting: {
      description: 'Is a baseline needed, or is landed work to be confirmed?',
      always: [{ guard: 'isBeforeTask', target: 'takingBaseline' }, { target: 'confirming' }],
    },
    takingBaseline: {
      description:
        'The suite runs where the gates will. If it times out or the machine is at fault, no request is paid for before a person knows.',
      invoke: {
        id: 'takeBaseline',
        src: 'takeBaseline',
        input: undefined,
        onDone: [
          { guard: withOutput('isNewlyBroken'), ...endBlocked },
          { guard: withOutput('isWorkspaceUntried'), target: 'proving' },
          { target: 'triaging' },
        ],
      },
    },
    proving: {
      description: "With no sandbox, the suite must notice that the workspace's sources are broken.",
      invoke: {
        id: 'proveWorkspace',
        src: 'proveWorkspace',
        input: undefined,
        onDone: [
          { guard: outcomeIs('trusted'), target: 'trusting' },
          {
            guard: withOutput('isTrustedAnyway'),
            target: 'trusting',
            actions: noteSuspicion,
          },
          { target: 'ended', actions: [noteSuspicion, { type: 'noteResult', params: untrusted }] },
        ],
      },
    },
    trusting: {
      description: 'Gates are to run in workspaces.',
      invoke: {
        id: 'trust',
        src: 'noteTrust',
        input: ({ context }) => ({ suspicion: context.suspicion }),
        onDone: 'triaging',
      },
    },
    triaging: {
      description:
        'What has failed since before the run is excused if the plan does not ask to mend it. If that is too much, no attempt is paid for before a person knows.',
      invoke: {
        id: 'triageOldFailures',
        src: 'triageOldFailures',
        input: undefined,
        onDone: [
          { guard: outcomeIs('unruled'), target: 'judging' },
          { guard: withOutput('isFirstTooRed'), ...endBlocked },
          { guard: 'isBeforeTask', target: 'reporting' },
          { guard: outcomeIs('excused'), target: 'confirming', actions: { type: 'noteTry', params: false } },
          { target: 'narrowing' },
        ],
      },
    },
    judging: {
      description: "The judge is asked whether one command's old failures are any of the plan's business.",
      // The run stops this machine when it pauses, so there is nothing to wake.
      on: { PAUSE: { actions: { type: 'pauseRun', params: ({ event }) => event.reason } } },
      invoke: {
        id: 'judge',
        src: 'judge',
        input: ({ context: { policy } }) => ({ ...NO_ATTEMPT, exception: 'oldFailures' as const, policy }),
        onDone: 'triaging',
      },
    },
    reporting: {
      description: 'A red baseline is warned of. A green one confirms provisional tasks.',
      invoke: { id: 'reportBaseline', src: 'reportBaseline', input: undefined, onDone: endAs('known') },
    },
    confirming: {
      description: 'The suite runs on a workspace made afresh from the last commit. A new failure is tried once more.',
      invoke: {
        id: 'confirmSuite',
        src: 'confirmSuite',
        input: ({ context: { isSecondTry, regression } }) => ({ isSecondTry, regression, withUncommittedWork: false }),
        onDone: [
          { guard: outcomeIs('green'), ...endAs('confirmed') },
          { guard: outcomeIs('untested'), ...endBlocked },
          {
            guard: withOutput('mayBeFlaky'),
            target: 'confirming',
            reenter: true,
            actions: [noteRegression, { type: 'noteTry', params: true }],
          },
          {
            guard: withOutput('hasUncommittedWork'),
            target: 'confirmingWithUncommittedWork',
            actions: noteRegression,
          },
          { target: 'triaging', actions: noteRegression },
        ],
      },
    },
    confirmingWithUncommittedWork: {
      description: "If it passes only with the user's uncommitted files, the run ends by saying so.",
      invoke: {
        id: 'confirmWithUncommittedWork',
        src: 'confirmSuite',
        input: { isSecondTry: false, regression: null, withUncommittedWork: true },
        onDone: [{ guard: outcomeIs('green'), ...endAs('confirmed') }, { target: 'triaging' }],
      },
    },
    narrowing: {
      description: 'If tasks have landed on a quick gate, which of them broke the suite?',
      always: [{ guard: 'hasSeveralSuspects', target: 'bisecting' }, { target: 'reportingRegression' }],
    },
    bisecting: {
      description: 'The suite runs without the later half of the suspects.',
      invoke: {
        id: 'testWithout',
        src: 'testWithout',
        input: ({ context }) => {
          const regression = Regression.parse(context.regression);
          return { regression, from: middleOf(regression) };
        },
        onDone: {
          target: 'narrowing',
          actions: { type: 'halveSuspects', params: ({ event }) => event.output.kind === 'fails' },
        },
      },
    },
    reportingRegression: {
      description:
        'The task is named. A suite that was red before the phase is left to the tasks that are still to come.',
      invoke: {
        id: 'reportRegression',
        src: 'reportRegression',
        input: ({ context: { regression } }) => ({ regression }),
        onDone: [{ guard: 'needsRepair', target: 'findingRepair' }, endAs('known')],
      },
    },
    findingRepair: {
      description: 'The suite is red, so a repair task gets its failures, unless that has been tried.',
      invoke: {
        id: 'findRepair',
        src: 'findRepair',
        input: ({ context: { regression } }) => ({ regression }),
        onDone: { target: 'ended', actions: withOutput('noteResult') },
      },
    },
    ended: { description: 'The run is told the result.', type: 'final' },
  },
});
