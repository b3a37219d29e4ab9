import { assign, enqueueActions, sendParent, setup } from 'xstate';
import { z } from 'zod';
import { attemptEffects } from './attempt-setup.ts';
import { landMachine } from './land.ts';
import { detailOf, effect, outcomeIs, withOutput } from './shared/effect.ts';
import type { AttemptKey } from './shared/keys.ts';
import { type PauseEvent, relayingTo, type WakeEvent } from './shared/pause.ts';
import { Decision, type Reason, type WithPolicy } from './shared/vocabulary.ts';

/** Stands for the decision under way, among the tasks that are stalled. */
export const DECIDING = 0;

const MAX_REBASES = 3;

type Evaluation =
  { kind: 'statusOnly' } | { kind: 'changesFiles'; attempt: number } | { kind: 'refused'; detail: string };

export const decisionEffects = {
  evaluateDecision: effect<Decision, Evaluation>(),
  recordDecision: effect<{ decision: Decision; attempt: number | null }>(),
  discardChanges: attemptEffects.discardChanges,
  refuseDecision: effect<{ decision: Decision; attempt: number | null; why: string }>(),
};

export const DecisionContext = z.strictObject({
  decision: Decision,
  /** A decision's changes are stored and landed as an attempt's are, under a number of their own. */
  attempt: z.int().nullable(),
  /** How often a task or a person has moved the branch under it. */
  rebases: z.int(),
  why: z.string(),
});
type Context = WithPolicy<typeof DecisionContext>;

export type DecisionOutput = { kind: 'carriedOut' | 'refused' };

const keyOf = ({ context }: { context: Context }): AttemptKey => ({
  task: context.decision.task,
  attempt: context.attempt ?? 0,
});

function whyNot({ kind, detail, reason }: { kind: string; detail?: string; reason?: Reason }): string {
  if (kind === 'refused') return `the ${detail} hook refused the commit.`;
  return reason?.message ?? 'the branch or its files changed in the meantime. Try again.';
}

export const decisionMachine = setup({
  types: {} as {
    context: Context;
    input: Pick<Context, 'decision' | 'policy'>;
    output: DecisionOutput;
    events: WakeEvent | PauseEvent;
  },
  actors: { ...decisionEffects, land: landMachine },
  guards: {
    mayRebase: ({ context }, { kind }: { kind: string }) => kind === 'stale' && context.rebases < MAX_REBASES,
  },
  actions: {
    countRebase: assign({ rebases: ({ context }) => context.rebases + 1 }),
    noteAttempt: assign(({ context }, evaluation: Evaluation) => ({
      attempt: 'attempt' in evaluation ? evaluation.attempt : context.attempt,
    })),
    noteWhy: assign((_, why: string) => ({ why })),
    tellChild: enqueueActions(({ event, enqueue }, child: string) => enqueue.sendTo(child, event)),
    pauseRun: sendParent((_, reason: Reason) => ({ type: 'PAUSE', reason, task: DECIDING })),
  },
}).createMachine({
  id: 'decision',
  description:
    'A retry, skip, accept or rewind is carried out whole, or refused with nothing changed. It passes no gate.',
  context: ({ input }) => ({ ...input, attempt: null, rebases: 0, why: '' }),
  output: ({ context }) => ({ kind: context.why === '' ? 'carriedOut' : 'refused' }),
  initial: 'evaluating',
  states: {
    evaluating: {
      description:
        'Can it be done, and which files does it change? They are merged with the branch as it is, and stored.',
      invoke: {
        id: 'evaluateDecision',
        src: 'evaluateDecision',
        input: ({ context }) => context.decision,
        onDone: [
          { guard: outcomeIs('statusOnly'), target: 'recording' },
          {
            guard: outcomeIs('refused'),
            target: 'refusing',
            actions: { type: 'noteWhy', params: ({ event }) => detailOf(event.output) },
          },
          { target: 'landing', actions: withOutput('noteAttempt') },
        ],
      },
    },
    landing: {
      description: "The change is committed, as a task's is.",
      on: relayingTo('land'),
      invoke: {
        id: 'land',
        src: 'land',
        input: ({ context }) => ({
          ...keyOf({ context }),
          retryModelIndex: 0,
          isGated: false,
          haveHooksPassed: false,
          policy: context.policy,
        }),
        onDone: [
          { guard: outcomeIs('landed'), target: 'recording' },
          { guard: withOutput('mayRebase'), target: 'evaluating', actions: 'countRebase' },
          { target: 'discarding', actions: { type: 'noteWhy', params: ({ event }) => whyNot(event.output) } },
        ],
      },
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
    discarding: {
      description: 'The change could not land, and is discarded.',
      invoke: { id: 'discardChanges', src: 'discardChanges', input: keyOf, onDone: 'refusing' },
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
