import { assign, enqueueActions, sendParent, setup } from 'xstate';
import { z } from 'zod';
import { detailOf, effect, outcomeIs, reasonOf, withOutput } from './shared/effect.ts';
import { type AttemptKey, keyOf } from './shared/keys.ts';
import { type PauseEvent, paused, pauseIfBlocked, relayingTo, type WakeEvent } from './shared/pause.ts';
import { type Policy, Reason, type WithPolicy } from './shared/vocabulary.ts';
import { subAgentMachine } from './sub-agent.ts';

/** A hook that fixes files and fails is run again, but one that never settles is not run for ever. */
const MAX_HOOK_ROUNDS = 3;

type Blocked = { kind: 'blocked'; reason: Reason };
/** With `messageRefused` the files were accepted. `canReword` is set if the sub-agent is still to be asked for a message. */
type HooksOutcome = { hasWritten: boolean } & (
  | { kind: 'accepted' | 'refused'; detail?: string }
  | { kind: 'messageRefused'; reason: Reason; canReword: boolean }
);

/** `stale` says that the branch or the checkout is no longer what the change was made for. */
export const landEffects = {
  runHooks: effect<AttemptKey, HooksOutcome>(),
  prepareCommit: effect<AttemptKey, { kind: 'prepared' | 'stale' } | Blocked>(),
  moveBranch: effect<AttemptKey, { kind: 'moved' | 'stale' | 'commitGone' } | Blocked>(),
  updateCheckout: effect<AttemptKey, { kind: 'updated' | 'needsSetup' | 'stale' }>(),
  setUpCheckout: effect<AttemptKey & { side: 'before' | 'after' }>(),
};

const LandResult = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.enum(['landed', 'needsRetest', 'stale', 'withdrawn']) }),
  z.strictObject({ kind: z.literal('refused'), detail: z.string() }),
  z.strictObject({ kind: z.literal('blocked'), reason: Reason }),
]);
type LandResult = z.infer<typeof LandResult>;

export const LandContext = z.strictObject({
  task: z.int(),
  attempt: z.int(),
  retryModelIndex: z.int(),
  /** Unset for a person's decision, which passes no gate. */
  isGated: z.boolean(),
  haveHooksPassed: z.boolean(),
  hookRounds: z.int(),
  haveHooksWritten: z.boolean(),
  result: LandResult,
});
type Context = WithPolicy<typeof LandContext>;

const returnAs = (kind: 'needsRetest' | 'stale' | 'withdrawn') =>
  ({ target: 'returned', actions: { type: 'noteResult', params: { kind } } }) as const;

const returnBlocked = {
  target: 'returned',
  actions: {
    type: 'noteResult',
    params: ({ event }: { event: { output: { kind: string } } }): LandResult => ({
      kind: 'blocked',
      reason: reasonOf(event.output),
    }),
  },
} as const;
const countRound = withOutput('countRound');

const PAUSED = paused('Git would not move the branch or update the index.', 'movingBranch');

export const landMachine = setup({
  types: {} as {
    context: Context;
    input: AttemptKey & Pick<Context, 'retryModelIndex' | 'isGated' | 'haveHooksPassed'> & { policy: Policy };
    output: LandResult & Pick<Context, 'haveHooksPassed'>;
    events: WakeEvent | PauseEvent | { type: 'WITHDRAW' };
  },
  actors: { ...landEffects, committer: subAgentMachine },
  guards: {
    leavesGitAlone: ({ context }) => !context.policy.shouldCommit,
    haveHooksPassed: ({ context }) => context.haveHooksPassed,
    shouldRerunHooks: ({ context }, { kind, hasWritten }: HooksOutcome) =>
      kind === 'refused' && hasWritten && context.hookRounds + 1 < MAX_HOOK_ROUNDS,
    canReword: (_, outcome: HooksOutcome) => outcome.kind === 'messageRefused' && outcome.canReword,
    mustBeTestedAgain: ({ context }, { hasWritten }: HooksOutcome) =>
      context.isGated && (hasWritten || context.haveHooksWritten),
  },
  actions: {
    countRound: assign(({ context }, { kind, hasWritten }: HooksOutcome) => ({
      hookRounds: context.hookRounds + 1,
      haveHooksPassed: kind === 'accepted',
      haveHooksWritten: context.haveHooksWritten || hasWritten,
    })),
    noteResult: assign((_, result: LandResult) => ({ result })),
    tellChild: enqueueActions(({ event, enqueue }, child: string) => enqueue.sendTo(child, event)),
    pauseRun: sendParent((_, reason: Reason) => ({ type: 'PAUSE', reason })),
  },
}).createMachine({
  id: 'land',
  description: "The one way in which a stored change set reaches the branch and the user's files.",
  context: ({ input }) => ({ ...input, hookRounds: 0, haveHooksWritten: false, result: { kind: 'landed' } }),
  output: ({ context: { result, haveHooksPassed } }) => ({ ...result, haveHooksPassed }),
  initial: 'starting',
  states: {
    starting: {
      description: 'Is there to be a commit, and have the hooks seen it?',
      always: [
        { guard: 'leavesGitAlone', target: 'updatingCheckout' },
        { guard: 'haveHooksPassed', target: 'preparingCommit' },
        { target: 'runningHooks' },
      ],
    },
    runningHooks: {
      description:
        'The commit hooks run, and what they write joins the change, which is then tested again. A hook that fixes a file and fails is run again.',
      on: { WITHDRAW: returnAs('withdrawn') },
      invoke: {
        id: 'runHooks',
        src: 'runHooks',
        input: keyOf,
        onDone: [
          {
            guard: withOutput('shouldRerunHooks'),
            target: 'runningHooks',
            reenter: true,
            actions: countRound,
          },
          {
            guard: outcomeIs('refused'),
            target: 'returned',
            actions: {
              type: 'noteResult',
              params: ({ event }) => ({ kind: 'refused', detail: detailOf(event.output) }),
            },
          },
          {
            guard: withOutput('canReword'),
            target: 'rewording',
            actions: countRound,
          },
          { guard: outcomeIs('messageRefused'), ...returnBlocked },
          {
            guard: withOutput('mustBeTestedAgain'),
            target: 'returned',
            actions: [countRound, returnAs('needsRetest').actions],
          },
          { target: 'preparingCommit', actions: countRound },
        ],
      },
    },
    rewording: {
      description: 'A hook has refused the commit message, so the sub-agent writes another. The change stays as it is.',
      on: { ...relayingTo('committer'), WITHDRAW: returnAs('withdrawn') },
      invoke: {
        id: 'committer',
        src: 'committer',
        input: ({ context: { task, attempt, retryModelIndex, policy } }) => ({
          task,
          attempt,
          role: 'committer',
          retryModelIndex,
          policy,
        }),
        onDone: 'runningHooks',
      },
    },
    preparingCommit: {
      description: 'The commit is made off the branch, and its id is stored.',
      on: { WITHDRAW: returnAs('withdrawn') },
      invoke: {
        id: 'prepareCommit',
        src: 'prepareCommit',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('stale'), ...returnAs('stale') },
          { guard: outcomeIs('blocked'), ...returnBlocked },
          { target: 'movingBranch' },
        ],
      },
    },
    movingBranch: {
      description: 'The branch moves to the stored commit, unless it is there already.',
      tags: 'holdsGitLocks',
      invoke: {
        id: 'moveBranch',
        src: 'moveBranch',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('stale'), ...returnAs('stale') },
          { guard: outcomeIs('commitGone'), target: 'preparingCommit' },
          pauseIfBlocked,
          { target: 'updatingCheckout' },
        ],
      },
    },
    // The commit may be on the branch already, so it has to be finished even if the task is withdrawn.
    paused: { ...PAUSED, on: { ...PAUSED.on, WITHDRAW: 'movingBranch' } },
    updatingCheckout: {
      description: "The user's files get the change, and the post-commit hook runs.",
      invoke: {
        id: 'updateCheckout',
        src: 'updateCheckout',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('stale'), ...returnAs('stale') },
          { guard: outcomeIs('needsSetup'), target: 'settingUpCheckout' },
          { target: 'landed' },
        ],
      },
    },
    settingUpCheckout: {
      description: "In place, the dependencies have changed with no gate, so the checkout's are brought up to date.",
      invoke: {
        id: 'setUpCheckout',
        src: 'setUpCheckout',
        input: ({ context }) => ({ ...keyOf({ context }), side: 'after' }),
        onDone: 'landed',
      },
    },
    landed: { description: 'The change is on the branch and in the checkout.', type: 'final' },
    returned: { description: 'Nothing has landed, and the caller is told why.', type: 'final' },
  },
});
