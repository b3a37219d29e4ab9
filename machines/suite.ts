import { assign, setup } from 'xstate';
import { z } from 'zod';
import type { Kind } from '../src/core/plan/plan.ts';
import { detailOf, effect, outcomeIs } from './shared/effect.ts';
import { type Policy, Reason, type WithPolicy } from './shared/vocabulary.ts';

/** A task that could be started. `reason` is why it has failed, if it has. */
export type Candidate = { task: number; taskKind: Kind; spent: number; failedAttempts: number; reason?: Reason };

/** `isWorkspaceUntried` is set until it is known whether these commands can be trusted in a workspace. */
type BaselineOutcome = { isWorkspaceUntried: boolean } & (
  | { kind: 'green' | 'red' }
  | { kind: 'timedOut'; isFirstTime: boolean; reason: Reason }
);

/** With `unproven` nothing shows what the tests read. With `readsCheckout` something also points at the checkout. */
type Proof = { kind: 'trusted' } | { kind: 'unproven' | 'readsCheckout'; detail: string };

type Final = { kind: 'green' } | { kind: 'red'; hasUncommittedWork: boolean } | { kind: 'untested'; reason: Reason };

export const suiteEffects = {
  takeBaseline: effect<undefined, BaselineOutcome>(),
  compareWithCheckout: effect<undefined, { kind: 'alike' } | { kind: 'redOnlyThere'; detail: string }>(),
  proveWorkspace: effect<undefined, Proof>(),
  noteTrust: effect<{ isTrusted: boolean; suspicion: string }>(),
  reportBaseline: effect<undefined>(),
  confirmSuite: effect<{ isSecondTry: boolean; withUncommittedWork: boolean }, Final>(),
  findRepair: effect<undefined, ({ kind: 'repair' } & Candidate) | { kind: 'noRepair'; reason: Reason }>(),
};

export type SuiteOutput =
  { kind: 'known' | 'confirmed' } | { kind: 'blocked' | 'noRepair'; reason: Reason } | ({ kind: 'repair' } & Candidate);

export const SuiteContext = z.strictObject({
  /** Set once no task is left. */
  isFinal: z.boolean(),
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

const untrusted = ({ context }: { context: Context }): SuiteOutput => ({
  kind: 'blocked',
  reason: {
    code: 'WORKSPACE_UNTRUSTED',
    message: `${context.suspicion}, and these settings allow no gate in your checkout. Use the sandbox, which shows the workspace at the project's own path, or run with neither --worktree nor --workspace isolated. If you know that the tests read the workspace, --workspace isolated may let the run go on.`,
  },
});

export const suiteMachine = setup({
  types: {} as { context: Context; input: { isFinal: boolean; policy: Policy }; output: SuiteOutput },
  actors: suiteEffects,
  guards: {
    isFinal: ({ context }) => context.isFinal,
    isFirstTimeOut: (_, baseline: BaselineOutcome) => baseline.kind === 'timedOut' && baseline.isFirstTime,
    mayBeRedOnlyThere: ({ context }, baseline: BaselineOutcome) =>
      baseline.kind !== 'green' && baseline.isWorkspaceUntried && context.policy.ifUntrusted === 'workInPlace',
    isWorkspaceUntried: (_, baseline: BaselineOutcome) => baseline.isWorkspaceUntried,
    isTrustedAnyway: ({ context }, { kind }: Proof) => kind === 'unproven' && context.policy.ifUntrusted === 'warn',
    mayWorkInPlace: ({ context }) => context.policy.ifUntrusted === 'workInPlace',
    mayBeFlaky: ({ context }) => !context.isSecondTry,
    hasUncommittedWork: (_, final: Final) => final.kind === 'red' && final.hasUncommittedWork,
  },
  actions: {
    noteSuspicion: assign((_, suspicion: string) => ({ suspicion })),
    tryAgain: assign({ isSecondTry: true }),
    noteResult: assign((_, result: SuiteOutput) => ({ result })),
  },
}).createMachine({
  id: 'suite',
  description: 'The suite runs with no attempt: for the baseline that tasks are compared with, or on the last commit.',
  context: ({ input }) => ({ ...input, isSecondTry: false, suspicion: '', result: { kind: 'known' } }),
  output: ({ context }) => context.result,
  initial: 'starting',
  states: {
    starting: {
      description: 'Is a task to come?',
      always: [{ guard: 'isFinal', target: 'confirming' }, { target: 'takingBaseline' }],
    },
    takingBaseline: {
      description:
        'The suite runs where the gates will. If it times out, no request is paid for before a person knows.',
      invoke: {
        id: 'takeBaseline',
        src: 'takeBaseline',
        input: undefined,
        onDone: [
          { guard: { type: 'isFirstTimeOut', params: ({ event }) => event.output }, ...endBlocked },
          { guard: { type: 'mayBeRedOnlyThere', params: ({ event }) => event.output }, target: 'comparing' },
          { guard: { type: 'isWorkspaceUntried', params: ({ event }) => event.output }, target: 'proving' },
          { target: 'reporting' },
        ],
      },
    },
    comparing: {
      description: 'The suite is red in the workspace. Is it red in the checkout too?',
      invoke: {
        id: 'compareWithCheckout',
        src: 'compareWithCheckout',
        input: undefined,
        onDone: [
          { guard: outcomeIs('redOnlyThere'), target: 'distrusting', actions: noteSuspicion },
          { target: 'proving' },
        ],
      },
    },
    proving: {
      description:
        "Unless the workspace is mounted at the project's path, the suite must notice that its sources are broken.",
      invoke: {
        id: 'proveWorkspace',
        src: 'proveWorkspace',
        input: undefined,
        onDone: [
          { guard: outcomeIs('trusted'), target: 'trusting' },
          {
            guard: { type: 'isTrustedAnyway', params: ({ event }) => event.output },
            target: 'trusting',
            actions: noteSuspicion,
          },
          { guard: 'mayWorkInPlace', target: 'distrusting', actions: noteSuspicion },
          { target: 'ended', actions: [noteSuspicion, { type: 'noteResult', params: untrusted }] },
        ],
      },
    },
    trusting: {
      description: 'Gates are to run in workspaces.',
      invoke: {
        id: 'trust',
        src: 'noteTrust',
        input: ({ context }) => ({ isTrusted: true, suspicion: context.suspicion }),
        onDone: 'reporting',
      },
    },
    distrusting: {
      description: 'Gates are to run in place, and the user is told why. The baseline is taken again there.',
      invoke: {
        id: 'distrust',
        src: 'noteTrust',
        input: ({ context }) => ({ isTrusted: false, suspicion: context.suspicion }),
        onDone: 'takingBaseline',
      },
    },
    reporting: {
      description: 'A red baseline is warned of. A green one confirms provisional tasks.',
      invoke: { id: 'reportBaseline', src: 'reportBaseline', input: undefined, onDone: endAs('known') },
    },
    confirming: {
      description: 'The suite runs on a workspace made afresh from the last commit. A failure is tried once more.',
      invoke: {
        id: 'confirmSuite',
        src: 'confirmSuite',
        input: ({ context }) => ({ isSecondTry: context.isSecondTry, withUncommittedWork: false }),
        onDone: [
          { guard: outcomeIs('green'), ...endAs('confirmed') },
          { guard: outcomeIs('untested'), ...endBlocked },
          { guard: 'mayBeFlaky', target: 'confirming', reenter: true, actions: 'tryAgain' },
          {
            guard: { type: 'hasUncommittedWork', params: ({ event }) => event.output },
            target: 'confirmingWithUncommittedWork',
          },
          { target: 'findingRepair' },
        ],
      },
    },
    confirmingWithUncommittedWork: {
      description: "If it passes only with the user's uncommitted files, the run ends by saying so.",
      invoke: {
        id: 'confirmWithUncommittedWork',
        src: 'confirmSuite',
        input: { isSecondTry: false, withUncommittedWork: true },
        onDone: [{ guard: outcomeIs('green'), ...endAs('confirmed') }, { target: 'findingRepair' }],
      },
    },
    findingRepair: {
      description: 'The suite is red, so one closing task gets its failures, unless that has been tried.',
      invoke: {
        id: 'findRepair',
        src: 'findRepair',
        input: undefined,
        onDone: { target: 'ended', actions: { type: 'noteResult', params: ({ event }) => event.output } },
      },
    },
    ended: { description: 'The run is told the result.', type: 'final' },
  },
});
