import { attemptSetup } from './attempt-setup.ts';
import { detailOf, outcomeIs, reasonOf, succeeded, withOutput } from './shared/effect.ts';
import { keyOf } from './shared/keys.ts';
import type { QueueMoved } from './shared/merge-queue.ts';
import { paused, pauseIfBlocked, relayingTo } from './shared/pause.ts';
import type { Failure } from './shared/vocabulary.ts';

type Ended = { event: { output: { failure: Failure | null } } };

const noteFailure = { type: 'noteFailure', params: ({ event }: Ended) => event.output.failure } as const;
const notePlace = { type: 'notePlace', params: ({ event }: { event: QueueMoved }): QueueMoved => event } as const;

/** The failure's detail is the outcome's, if the event has one. */
const discardFor = (kind: Failure['kind']) =>
  ({
    target: '#attempt.discarding',
    actions: {
      type: 'noteFailure',
      params: ({ event }: { event: { type: string; output?: { kind: string } } }): Failure => ({
        kind,
        detail: event.output ? detailOf(event.output) : '',
      }),
    },
  }) as const;

const whenProposed = [
  { guard: succeeded, target: 'queued', actions: { type: 'noteNext', params: 'rebase' } },
  { target: 'discarding', actions: noteFailure },
] as const;

const FINISHES_FIRST = { WITHDRAW: { description: 'The change is being discarded already.' } } as const;

export const attemptMachine = attemptSetup.createMachine({
  id: 'attempt',
  description: 'One try at a task: a change is proposed in a workspace, rebased, tested, reviewed and landed.',
  context: ({ input }) => ({
    ...input,
    ahead: input.isAlone ? [] : null,
    hasChanges: false,
    isUnproven: false,
    wasAskedForProof: false,
    continuation: null,
    isReviewed: false,
    haveHooksPassed: false,
    rebases: 0,
    isWithdrawn: false,
    pendingConfirmation: 'suite',
    failure: null,
  }),
  output: ({ context: { failure, pendingConfirmation, isUnproven, policy } }) => ({
    failure,
    pendingConfirmation: isUnproven && policy.requiresProof ? 'person' : pendingConfirmation,
  }),
  on: { WITHDRAW: discardFor('withdrawn'), QUEUE_MOVED: { actions: notePlace } },
  initial: 'routing',
  states: {
    routing: {
      description: 'Picks who proposes the change, unless there is one already.',
      always: [
        { guard: 'hasFailed', target: 'discarding' },
        { guard: 'startsFromAChange', target: 'inheriting' },
        { guard: 'isProposed', target: 'queued' },
        { guard: 'isDelegated', target: 'delegating' },
        { target: 'proposing' },
      ],
    },
    inheriting: {
      description:
        "The attempt starts from a merge, or from the last one's change if the reviewer had findings. A clean merge needs no proposer.",
      invoke: {
        id: 'inheritChanges',
        src: 'inheritChanges',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('refused'), ...discardFor('changesRefused') },
          { guard: outcomeIs('complete'), target: 'routing', actions: { type: 'noteNext', params: 'rebase' } },
          { target: 'routing', actions: { type: 'noteNext', params: 'propose' } },
        ],
      },
    },
    proposing: {
      description: 'A fresh sub-agent works on the task.',
      always: { guard: 'isReassigned', ...discardFor('reassigned') },
      on: relayingTo('proposer'),
      invoke: {
        id: 'proposer',
        src: 'proposer',
        input: ({ context }) => ({
          ...keyOf({ context }),
          retryModelIndex: context.retryModelIndex,
          continuation: context.continuation,
          policy: context.policy,
        }),
        onDone: whenProposed,
      },
    },
    delegating: {
      description: 'An outside agent works on the task.',
      always: { guard: 'isReassigned', ...discardFor('reassigned') },
      on: relayingTo('agent'),
      invoke: {
        id: 'agent',
        src: 'agent',
        input: ({ context }) => ({ ...keyOf({ context }), policy: context.policy }),
        onDone: whenProposed,
      },
    },
    queued: {
      description: 'Changes land one at a time. This one waits in the merge queue.',
      entry: 'joinQueue',
      on: {
        QUEUE_MOVED: [
          {
            guard: { type: 'mustSpeculateAgain', params: ({ event }) => event },
            target: '.speculating',
            actions: notePlace,
          },
          {
            guard: { type: 'isFirstWithStaleSpeculation', params: ({ event }) => event },
            target: 'rebasing',
            actions: notePlace,
          },
        ],
      },
      initial: 'waiting',
      states: {
        speculating: {
          description:
            'A speculative run: the checks run now, on the tree that there will be if the tasks ahead all land.',
          always: { guard: 'isControlOnly', target: 'waiting' },
          invoke: {
            id: 'speculate',
            src: 'speculate',
            input: ({ context }) => ({ ...keyOf({ context }), ahead: context.ahead ?? [] }),
            onDone: 'waiting',
          },
        },
        waiting: {
          description: 'Nothing is left to do until those ahead have landed.',
          always: { guard: 'isFirstInQueue', target: '#attempt.rebasing' },
        },
      },
    },
    rebasing: {
      description:
        'The change is merged (three-way) with whatever has landed meanwhile. A conflict discards it, and the task tries again on the new base.',
      always: { guard: 'isControlOnly', target: 'paused' },
      invoke: {
        id: 'rebase',
        src: 'rebase',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('conflict'), ...discardFor('conflict') },
          {
            guard: withOutput('hasOnlyExplained'),
            target: 'tested',
            actions: 'forgetContinuation',
          },
          { guard: outcomeIs('patchesRejected'), ...discardFor('noChange') },
          {
            ...pauseIfBlocked,
            guard: outcomeIs('userChangesInTheWay'),
            actions: ['leaveQueue', pauseIfBlocked.actions],
          },
          pauseIfBlocked,
          {
            target: 'testing',
            actions: [
              'forgetContinuation',
              { type: 'noteChanges', params: ({ event }) => event.output.kind !== 'unchanged' },
            ],
          },
        ],
      },
    },
    testing: {
      description: 'The gate runs the tests on the change.',
      on: relayingTo('gate'),
      invoke: {
        id: 'gate',
        src: 'gate',
        input: ({ context }) => ({
          ...keyOf({ context }),
          hasChanges: context.hasChanges,
          mayPassUnchanged: context.mayPassUnchanged,
          needsEvidence: context.hasChanges && !context.haveHooksPassed,
          policy: context.policy,
        }),
        onDone: [
          {
            guard: succeeded,
            target: 'tested',
            actions: withOutput('notePassed'),
          },
          { target: 'discarding', actions: noteFailure },
        ],
      },
    },
    tested: {
      description: 'The work has passed. Is there anything to land?',
      always: [
        { guard: 'hasNoChanges', target: 'passed' },
        { guard: 'mayAskForProof', target: 'askingForProof' },
        { guard: 'needsReview', target: 'reviewing' },
        { target: 'landing' },
      ],
    },
    askingForProof: {
      description: 'No test fails without the change. The sub-agent is told so once, and may add one or say why not.',
      invoke: {
        id: 'askForProof',
        src: 'askForProof',
        input: keyOf,
        onDone: [
          {
            guard: outcomeIs('asked'),
            target: 'proposing',
            actions: {
              type: 'noteAsked',
              params: ({ event }) => ('continuation' in event.output ? event.output.continuation : null),
            },
          },
          { target: 'tested', actions: { type: 'noteAsked', params: null } },
        ],
      },
    },
    reviewing: {
      description: 'A fresh sub-agent, which can only read, compares the change with the task.',
      on: relayingTo('reviewer'),
      invoke: {
        id: 'reviewer',
        src: 'reviewer',
        input: ({ context }) => ({ ...keyOf({ context }), role: 'reviewer', policy: context.policy }),
        onDone: { target: 'evaluatingReview', actions: noteFailure },
      },
    },
    evaluatingReview: {
      description: 'With --review fix, findings send the change back for another attempt.',
      invoke: {
        id: 'evaluateReview',
        src: 'evaluateReview',
        input: ({ context }) => ({ ...keyOf({ context }), failure: context.failure }),
        onDone: [
          { guard: withOutput('mustBeFixed'), ...discardFor('findings') },
          { target: 'landing', actions: 'noteReviewed' },
        ],
      },
    },
    landing: {
      description: 'The change is committed. If a hook alters it, or the project has moved, it is tested again first.',
      on: { ...relayingTo('land'), WITHDRAW: { actions: ['noteWithdrawn', { type: 'tellChild', params: 'land' }] } },
      invoke: {
        id: 'land',
        src: 'land',
        input: ({ context: { task, attempt, retryModelIndex, haveHooksPassed, policy } }) => ({
          task,
          attempt,
          retryModelIndex,
          isGated: true,
          haveHooksPassed,
          policy,
        }),
        onDone: [
          { guard: outcomeIs('landed'), target: 'passed' },
          { guard: 'isWithdrawn', ...discardFor('withdrawn') },
          { guard: outcomeIs('refused'), ...discardFor('hookRefused') },
          { guard: outcomeIs('needsRetest'), target: 'testing', actions: { type: 'noteHooks', params: true } },
          {
            guard: withOutput('keepsGoingStale'),
            target: 'paused',
            actions: {
              type: 'pauseRun',
              params: { code: 'GIT_BLOCKED', message: 'The branch keeps moving while the tests run.' },
            },
          },
          {
            guard: outcomeIs('stale'),
            target: 'rebasing',
            actions: ['countRebase', { type: 'noteHooks', params: ({ event }) => event.output.haveHooksPassed }],
          },
          {
            target: 'paused',
            actions: [
              { type: 'noteHooks', params: ({ event }) => event.output.haveHooksPassed },
              { type: 'pauseRun', params: ({ event }) => reasonOf(event.output) },
            ],
          },
        ],
      },
    },
    paused: paused(
      "The user's uncommitted work, the repository's state or its commit-msg hook is in the way. The change is kept.",
      'routing',
    ),
    discarding: {
      description:
        'The workspace is freed, and the change stays only in the store. In place, a failure does not count if the user has edited one of its files.',
      on: FINISHES_FIRST,
      invoke: {
        id: 'discardChanges',
        src: 'discardChanges',
        input: keyOf,
        onDone: [
          {
            guard: outcomeIs('keptFiles'),
            target: 'failed',
            actions: { type: 'noteKeptFiles', params: ({ event }) => detailOf(event.output) },
          },
          { guard: outcomeIs('needsSetup'), target: 'undoingSetup' },
          { guard: 'mayHaveFailedTogether', target: 'testingAlone' },
          { target: 'failed' },
        ],
      },
    },
    undoingSetup: {
      description: 'Set-up has run in place, so it runs again for the old manifests.',
      on: FINISHES_FIRST,
      invoke: {
        id: 'setUpCheckout',
        src: 'setUpCheckout',
        input: ({ context }) => ({ ...keyOf({ context }), side: 'before' }),
        onDone: 'failed',
      },
    },
    testingAlone: {
      description:
        'The tests run on the change without what has landed meanwhile. If they pass, the failure counts as a conflict.',
      entry: 'leaveQueue',
      always: { guard: 'isControlOnly', target: 'paused' },
      invoke: {
        id: 'testAlone',
        src: 'testAlone',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('passesAlone'), ...discardFor('conflict'), target: 'failed' },
          { target: 'failed' },
        ],
      },
    },
    passed: { description: 'The change has landed, or none was needed.', type: 'final' },
    failed: { description: 'Nothing of the change is left, except in the record.', type: 'final' },
  },
});
