import { assign, sendParent, setup } from 'xstate';
import { z } from 'zod';
import { commitEffects } from './commit-effects.ts';
import { detailOf, effect, outcomeIs, reasonOf } from './effect.ts';
import { type AttemptKey, Decision, Policy, type Reason, type ResumeEvent } from './vocabulary.ts';

type Weighing =
  { kind: 'statusOnly' } | { kind: 'changesFiles'; attempt: number } | { kind: 'refused'; detail: string };

export const decisionEffects = {
  ...commitEffects,
  weighDecision: effect<Decision, Weighing>(),
  recordDecision: effect<{ decision: Decision; attempt: number | null }>(),
  refuseDecision: effect<{ decision: Decision; attempt: number | null; why: string }>(),
};

export const DecisionContext = z.strictObject({
  decision: Decision,
  policy: Policy,
  /** A decision's changes are stored, written and committed as an attempt's are, under a number of their own. */
  attempt: z.int().nullable(),
  why: z.string(),
});
type Context = z.infer<typeof DecisionContext>;

const keyOf = ({ context }: { context: Context }): AttemptKey => ({
  task: context.decision.task,
  attempt: context.attempt ?? 0,
});
const takeBack = (why: string) => ({ target: 'rollingBack', actions: { type: 'noteWhy', params: why } }) as const;
const DISTURBED = takeBack('its files were changed by something else in the meantime.');
const MOVED = takeBack('the branch moved in the meantime. Try again.');

export const decisionMachine = setup({
  types: {} as { context: Context; input: Pick<Context, 'decision' | 'policy'>; events: ResumeEvent },
  actors: decisionEffects,
  guards: { leavesGitAlone: ({ context }) => !context.policy.shouldCommit },
  actions: {
    noteAttempt: assign((_, weighing: Weighing) => ({ attempt: 'attempt' in weighing ? weighing.attempt : null })),
    noteWhy: assign((_, why: string) => ({ why })),
    pauseRun: sendParent((_, reason: Reason) => ({ type: 'STUCK', reason })),
  },
}).createMachine({
  id: 'decision',
  description: "A person's word on a task is carried out whole, or refused with nothing changed. It passes no gate.",
  context: ({ input }) => ({ ...input, attempt: null, why: '' }),
  initial: 'weighing',
  states: {
    weighing: {
      description: 'Can it be done, and which files does it change? Their bytes are stored.',
      invoke: {
        id: 'weighDecision',
        src: 'weighDecision',
        input: ({ context }) => context.decision,
        onDone: [
          { guard: outcomeIs('statusOnly'), target: 'recording' },
          {
            guard: outcomeIs('refused'),
            target: 'refusing',
            actions: { type: 'noteWhy', params: ({ event }) => detailOf(event.output) },
          },
          { target: 'writing', actions: { type: 'noteAttempt', params: ({ event }) => event.output } },
        ],
      },
    },
    writing: {
      description: 'The stored bytes are written to the project.',
      invoke: {
        id: 'writePatch',
        src: 'writePatch',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('disturbed'), ...DISTURBED },
          { guard: 'leavesGitAlone', target: 'recording' },
          { target: 'runningHooks' },
        ],
      },
    },
    runningHooks: {
      description: "The repository's commit hooks see the change.",
      invoke: {
        id: 'runHooks',
        src: 'runHooks',
        input: keyOf,
        onDone: [
          {
            guard: outcomeIs('refused'),
            target: 'rollingBack',
            actions: {
              type: 'noteWhy',
              params: ({ event }) => `the ${detailOf(event.output)} hook refused the commit.`,
            },
          },
          { guard: outcomeIs('disturbed'), ...DISTURBED },
          { target: 'preparingCommit' },
        ],
      },
    },
    preparingCommit: {
      description: 'The commit is made off the branch, and its id is stored.',
      invoke: {
        id: 'prepareCommit',
        src: 'prepareCommit',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('disturbed'), ...DISTURBED },
          { guard: outcomeIs('branchMoved'), ...MOVED },
          {
            guard: outcomeIs('blocked'),
            target: 'rollingBack',
            actions: { type: 'noteWhy', params: ({ event }) => reasonOf(event.output).message },
          },
          { target: 'landing' },
        ],
      },
    },
    landing: {
      description: 'The branch moves to the stored commit, unless it is there already.',
      invoke: {
        id: 'landCommit',
        src: 'landCommit',
        input: keyOf,
        onDone: [
          { guard: outcomeIs('branchMoved'), ...MOVED },
          {
            guard: outcomeIs('blocked'),
            target: 'pausedBeforeLanding',
            actions: { type: 'pauseRun', params: ({ event }) => reasonOf(event.output) },
          },
          { target: 'recording' },
        ],
      },
    },
    pausedBeforeLanding: {
      description: 'Git would not move the branch or update the index.',
      tags: 'waitsForPerson',
      on: { RESUME: 'landing' },
    },
    recording: {
      description: "The tasks' new statuses are recorded.",
      invoke: {
        id: 'recordDecision',
        src: 'recordDecision',
        input: ({ context: { decision, attempt } }) => ({ decision, attempt }),
        onDone: 'carriedOut',
      },
    },
    rollingBack: {
      description: 'Each file gets its old bytes back.',
      invoke: { id: 'rollBack', src: 'rollBack', input: keyOf, onDone: 'refusing' },
    },
    refusing: {
      description: 'The person is told why not.',
      invoke: {
        id: 'refuseDecision',
        src: 'refuseDecision',
        input: ({ context: { decision, attempt, why } }) => ({ decision, attempt, why }),
        onDone: 'refused',
      },
    },
    carriedOut: { description: 'It is done.', type: 'final' },
    refused: { description: 'Nothing has changed.', type: 'final' },
  },
});
