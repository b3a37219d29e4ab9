import { assign, setup } from 'xstate';
import { z } from 'zod';
import { waitMsAfter } from './shared/backoff.ts';
import { effect, outcomeIs, withOutput } from './shared/effect.ts';

export const MAX_ROUNDS = 5;
const POLLING = { firstMs: 2000, longestMs: 300_000, trustedTries: 0 };
const RETRYING = { firstMs: 1000, longestMs: 300_000, trustedTries: 0 };

/** `limit` is a wait that the forge has named. What is `blocked` needs a person. */
export type Trouble =
  | { kind: 'unavailable'; message: string; limit: { waitMs: number; untilMs: number } | null }
  | { kind: 'blocked'; message: string };

/** `hasWork` is set if the run has something left to do for the pull request. */
type Found<Kind> = { kind: Kind; hasWork: boolean } | Trouble;
type Done = { kind: 'done' } | Trouble;

/** With `stuck`, a task has failed or waits. A `paused` run can do no task at all, but an `outage` may pass. */
type Worked = { kind: 'completed' | 'stuck' } | { kind: 'paused' | 'outage'; message: string } | Trouble;

export const pullRequestEffects = {
  findPullRequest: effect<undefined, Found<'none' | 'open' | 'closed' | 'merged'>>(),
  push: effect<undefined, { kind: 'pushed' | 'upToDate' | 'empty' } | Trouble>(),
  openPullRequest: effect<undefined, Done>(),
  reply: effect<undefined, Done>(),
  readFeedback: effect<undefined, Found<'feedback' | 'nothing'>>(),
  /** It is an `outage` while the user has the branch checked out. */
  takeIn: effect<undefined, Done | { kind: 'outage'; message: string }>(),
  addTasks: effect<undefined>(),
  work: effect<undefined, Worked>(),
  describe: effect<undefined, Done>(),
  notify: effect<{ problem: string | null }>(),
  /** Lasts for `waitMs`, and at least until `untilMs`. */
  wait: effect<{ waitMs: number; untilMs: number; outage: string | null; isFirst: boolean }>(),
};

export const PullRequestContext = z.strictObject({
  rounds: z.int(),
  /** Looks at the forge since anything was last pushed or added. */
  polls: z.int(),
  /** The run gets one turn for what it had left, and one for each round. */
  hasWorked: z.boolean(),
  isTaskStuck: z.boolean(),
  /** Why it cannot go on without a person. */
  problem: z.string().nullable(),
  outage: z
    .strictObject({
      message: z.string(),
      tries: z.int(),
      waitMs: z.number(),
      untilMs: z.number(),
      lostMs: z.number(),
      isReported: z.boolean(),
    })
    .nullable(),
});
export type PullRequestPolicy = { isWatching: boolean; maxOutageMs: number };
type Context = z.infer<typeof PullRequestContext> & { policy: PullRequestPolicy };

type Outcome = {
  kind: string;
  message?: string;
  limit?: { waitMs: number; untilMs: number } | null;
  hasWork?: boolean;
};

const OUT_OF_ROUNDS = `There is more to fix after ${MAX_ROUNDS} rounds of fixes.`;
const AFRESH = { polls: 0, hasWorked: false, isTaskStuck: false, problem: null };

/** A step that is tried again begins its whole pass again, as each looks at the forge before it acts. */
const ON_TROUBLE = [
  { guard: outcomeIs('blocked'), target: 'notifying', actions: withOutput('noteProblem') },
  { guard: outcomeIs('unavailable'), target: 'waitingOutOutage', actions: withOutput('noteOutage') },
] as const;

export const pullRequestMachine = setup({
  types: {} as {
    context: Context;
    input: { policy: PullRequestPolicy };
    events: { type: 'RESUME' };
    tags: 'resting' | 'waitsForPerson';
  },
  actors: pullRequestEffects,
  guards: {
    isWatching: ({ context }) => context.policy.isWatching,
    hasWorkLeft: ({ context }, { hasWork }: Outcome) => hasWork === true && !context.hasWorked,
    mayBeginRound: ({ context }, { kind }: Outcome) =>
      kind === 'feedback' && context.rounds < MAX_ROUNDS && context.problem === null,
    hasNoRoundLeft: ({ context }, { kind }: Outcome) => kind === 'feedback' && context.rounds >= MAX_ROUNDS,
    mayOutlastOutage: ({ context }, { kind }: Outcome) => kind === 'outage' && context.policy.isWatching,
    needsPerson: ({ context }) => context.problem !== null || context.isTaskStuck,
    isOutOfRounds: ({ context }) => context.problem === OUT_OF_ROUNDS,
    hasProblem: ({ context }) => context.problem !== null,
    hasOutage: ({ context }) => context.outage !== null,
    isOutageTooLong: ({ context: { outage, policy } }) =>
      outage !== null && outage.lostMs > policy.maxOutageMs && !outage.isReported,
  },
  actions: {
    beginAfresh: assign({ ...AFRESH, outage: null }),
    forgetRounds: assign({ rounds: 0 }),
    countRound: assign({ rounds: ({ context }) => context.rounds + 1, polls: 0 }),
    countPoll: assign(({ context }) => ({ polls: context.polls + 1, hasWorked: false })),
    notePush: assign(({ context }, { kind }: Outcome) => ({ polls: kind === 'pushed' ? 0 : context.polls })),
    noteWork: assign((_, { kind, message }: Outcome) => ({
      hasWorked: true,
      isTaskStuck: kind === 'stuck',
      problem: message ?? null,
    })),
    noteProblem: assign((_, { message = '' }: Outcome) => ({ problem: message })),
    noteNotified: assign({ isTaskStuck: false }),
    noteOutage: assign(({ context }, { message = '', limit }: Outcome) => {
      const { tries = 0, lostMs = 0, isReported = false } = context.outage ?? {};
      const waitMs = waitMsAfter(tries, null, RETRYING);
      const counted = { tries: tries + 1, lostMs: lostMs + Math.max(waitMs, limit?.waitMs ?? 0) };
      return { outage: { message, waitMs, untilMs: limit?.untilMs ?? 0, isReported, ...counted } };
    }),
    reportOutage: assign(({ context: { outage, problem, policy } }) => ({
      outage: outage && { ...outage, isReported: true },
      problem: policy.isWatching ? problem : (outage?.message ?? problem),
    })),
    // Only the forge's own deadline outlasts a process.
    shortenWait: assign(({ context: { outage } }) => ({
      ...AFRESH,
      outage: outage && { ...outage, tries: 0, waitMs: 0, lostMs: 0, isReported: false },
    })),
    endOutage: assign({ outage: null }),
  },
}).createMachine({
  id: 'pull-request',
  description: "From a run's commits to a merged pull request. It edits no code: each fix is a task of the run.",
  context: ({ input }) => ({ ...input, ...AFRESH, rounds: 0, outage: null }),
  on: { RESUME: { target: '.checking', actions: 'beginAfresh' } },
  initial: 'checking',
  states: {
    checking: {
      description: 'The forge is asked for the pull request of the branch, so that there is never a second one.',
      invoke: {
        id: 'findPullRequest',
        src: 'findPullRequest',
        input: undefined,
        onDone: [
          ...ON_TROUBLE,
          { guard: outcomeIs('merged'), target: 'merged' },
          { guard: outcomeIs('closed'), target: 'closed' },
          { guard: withOutput('hasWorkLeft'), target: 'working' },
          { target: 'pushing' },
        ],
      },
    },
    pushing: {
      description: 'New commits go to the branch on origin, never by force.',
      invoke: {
        id: 'push',
        src: 'push',
        input: undefined,
        onDone: [
          ...ON_TROUBLE,
          { guard: outcomeIs('empty'), target: 'upToDate' },
          { target: 'opening', actions: withOutput('notePush') },
        ],
      },
    },
    opening: {
      description: 'If there is no pull request yet, it is opened.',
      invoke: {
        id: 'openPullRequest',
        src: 'openPullRequest',
        input: undefined,
        onDone: [...ON_TROUBLE, { target: 'replying' }],
      },
    },
    replying: {
      description: 'Each thread whose task has ended gets its one reply, unless the forge has that already.',
      invoke: { id: 'reply', src: 'reply', input: undefined, onDone: [...ON_TROUBLE, { target: 'reading' }] },
    },
    reading: {
      description: "Writers' new comments, failed checks and conflicts are stored as feedback.",
      invoke: {
        id: 'readFeedback',
        src: 'readFeedback',
        input: undefined,
        onDone: [
          ...ON_TROUBLE,
          { guard: withOutput('mayBeginRound'), target: 'takingIn' },
          {
            guard: withOutput('hasNoRoundLeft'),
            target: 'describing',
            actions: { type: 'noteProblem', params: { kind: 'blocked', message: OUT_OF_ROUNDS } },
          },
          { guard: withOutput('hasWorkLeft'), target: 'working' },
          { target: 'describing' },
        ],
      },
    },
    takingIn: {
      description: "The run moves to the pull request's branch, and that takes in what others have pushed.",
      invoke: {
        id: 'takeIn',
        src: 'takeIn',
        input: undefined,
        onDone: [
          ...ON_TROUBLE,
          { guard: withOutput('mayOutlastOutage'), target: 'waitingOutOutage', actions: withOutput('noteOutage') },
          { guard: outcomeIs('outage'), target: 'notifying', actions: withOutput('noteProblem') },
          { target: 'addingTasks' },
        ],
      },
    },
    addingTasks: {
      description: 'The feedback becomes follow-up tasks, in the same transaction as this step.',
      invoke: {
        id: 'addTasks',
        src: 'addTasks',
        input: undefined,
        onDone: { target: 'working', actions: 'countRound' },
      },
    },
    working: {
      description: 'The run is resumed, and takes those tasks through its gate.',
      invoke: {
        id: 'work',
        src: 'work',
        input: undefined,
        onDone: [
          ...ON_TROUBLE,
          {
            guard: withOutput('mayOutlastOutage'),
            target: 'waitingOutOutage',
            actions: withOutput('noteOutage'),
          },
          { target: 'checking', actions: withOutput('noteWork') },
        ],
      },
    },
    describing: {
      description: 'The description gets the latest report. It is a draft while the run is not complete.',
      invoke: {
        id: 'describe',
        src: 'describe',
        input: undefined,
        onDone: [
          ...ON_TROUBLE,
          { guard: 'needsPerson', target: 'notifying', actions: 'endOutage' },
          { guard: 'isWatching', target: 'watching', actions: 'endOutage' },
          { target: 'upToDate', actions: 'endOutage' },
        ],
      },
    },
    watching: {
      description: 'The longer nothing happens, the longer it waits.',
      invoke: {
        id: 'wait',
        src: 'wait',
        input: ({ context: { polls } }) => ({
          waitMs: waitMsAfter(polls, null, POLLING),
          untilMs: 0,
          outage: null,
          isFirst: polls === 0,
        }),
        onDone: { target: 'checking', actions: 'countPoll' },
      },
    },
    waitingOutOutage: {
      description:
        'It backs off, and obeys a rate limit. After a long outage a person is told, and only a watch goes on.',
      always: { guard: 'isOutageTooLong', target: 'notifying', actions: 'reportOutage' },
      on: { RESUME: { target: 'waitingOutOutage', reenter: true, actions: 'shortenWait' } },
      invoke: {
        id: 'wait',
        src: 'wait',
        input: ({ context: { outage } }) => ({
          waitMs: outage?.waitMs ?? 0,
          untilMs: outage?.untilMs ?? 0,
          outage: outage?.message ?? '',
          isFirst: false,
        }),
        onDone: 'checking',
      },
    },
    notifying: {
      description: 'A person is needed, and is told why.',
      invoke: {
        id: 'notify',
        src: 'notify',
        input: ({ context: { problem, outage } }) => ({ problem: problem ?? outage?.message ?? null }),
        onDone: [
          { guard: 'isOutOfRounds', target: 'outOfRounds' },
          { guard: 'hasProblem', target: 'paused' },
          { guard: 'hasOutage', target: 'waitingOutOutage' },
          { guard: 'isWatching', target: 'watching', actions: 'noteNotified' },
          { target: 'upToDate' },
        ],
      },
    },
    upToDate: { description: 'Nothing is left to do for now.', tags: 'resting' },
    paused: { description: 'Something waits for a person.', tags: ['resting', 'waitsForPerson'] },
    outOfRounds: {
      description: 'Fixes have not settled it. A person who goes on grants as many rounds again.',
      tags: ['resting', 'waitsForPerson'],
      on: { RESUME: { target: 'checking', actions: ['beginAfresh', 'forgetRounds'] } },
    },
    closed: { description: 'Only a person may open it again.', tags: 'resting' },
    merged: { description: 'A person has merged it.', type: 'final' },
  },
});
