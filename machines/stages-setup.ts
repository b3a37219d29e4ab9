import { assign, enqueueActions, sendParent, setup } from 'xstate';
import { z } from 'zod';
import { type Intent, isMove, MOVES, STATUSES } from '../src/core/intent/status.ts';
import { effect } from './shared/effect.ts';
import type { Reason } from './shared/vocabulary.ts';

/** What the person has been asked: where to go, whether a move is really meant, or what a rewound task should do differently. */
const Question = z.enum(['move', ...MOVES, 'hint']);
export type Question = z.infer<typeof Question>;

/** Why the machine speaks: in answer to something that is no move, or for a reason of its own. */
const Remark = z.enum([...STATUSES, 'ask', 'declined', 'atFirstStage', 'timeUp', 'finished']);
export type Remark = z.infer<typeof Remark>;

export type Meaning = {
  status: Intent;
  isQuestion: boolean;
  /** The words may be a question, an acknowledgement or a report of work in progress, whatever their status. */
  isTentative: boolean;
  assent: 'yes' | 'no' | null;
  /** Only in a run. A skip is `granted` if it is plainly asked for and the task's work is not kept. */
  skip?: 'granted' | 'unclear';
};
export type Heard = { kind: 'heard'; text: string } | { kind: 'timeUp' | 'nobody' };
export type StageInput = { stage: number; question: Question; text: string };

export const stagesEffects = {
  setDeadline: effect<{ stage: number }, { deadlineMs: number | null }>(),
  showStage: effect<{ stage: number; question: Question; deadlineMs: number | null }>(),
  listen: effect<{ question: Question; deadlineMs: number | null }, Heard>(),
  interpret: effect<StageInput, Meaning>(),
  reply: effect<StageInput & { remark: Remark }>(),
};

/** These are reached only when the stage is a run's task. */
export const steeringEffects = {
  checkRewind: effect<{ stage: number }, { kind: 'takenBack' | 'skipped' | 'refused' }>(),
  noteHint: effect<{ stage: number; text: string }>(),
};

export const StagesContext = z.strictObject({
  /** In a guide, the stage's number from 1. In a run, the task's key. */
  stage: z.int(),
  stages: z.int(),
  /** Set if the stage is a task that a run has just ended. Moves are then the run's to make. */
  isSteering: z.boolean(),
  /** Set for a task that has failed, until somebody speaks. */
  hasFailed: z.boolean(),
  isShown: z.boolean(),
  deadlineMs: z.number().nullable(),
  question: Question,
  unheard: z.array(z.string()),
  text: z.string(),
  move: z.enum(MOVES),
  remark: Remark,
});
type Context = z.infer<typeof StagesContext>;

type StagesEvent =
  | { type: 'SAY'; text: string }
  | { type: 'RESUME' }
  | { type: 'REWOUND' }
  /** The guide's file has changed, and the person's stage now has this place. */
  | { type: 'RELOCATE'; stage: number; stages: number };

const AWAITING: Reason = { code: 'AWAITING_ANSWER', message: 'The run waits for your answer about its last task.' };

/** A question for a yes lapses with whatever is said next. The one for a hint stays open. */
const remainingQuestion = ({ question }: Context): Question => (question === 'hint' ? 'hint' : 'move');
export const stageInputOf = ({ stage, question, text }: Context): StageInput => ({ stage, question, text });
export const say = (remark: Remark) =>
  ({ target: 'replying', actions: { type: 'noteRemark', params: remark } }) as const;
export const meaningOf = ({ event }: { event: { output: Meaning } }): Meaning => event.output;

/** The effects, guards and actions that the chart in stages.ts is made of. */
export const stagesSetup = setup({
  types: {} as {
    context: Context;
    input: Pick<Context, 'stage' | 'stages' | 'isSteering' | 'hasFailed'>;
    events: StagesEvent;
    tags: 'resting' | 'waitsForPerson';
  },
  actors: { ...stagesEffects, ...steeringEffects },
  guards: {
    hasNoStages: ({ context }) => context.stages === 0,
    isUnshown: ({ context }) => !context.isShown,
    hasUnheard: ({ context }) => context.unheard.length > 0,
    hasFailed: ({ context }) => context.hasFailed,
    isSkipGranted: (_, { skip }: Meaning) => skip === 'granted',
    isSkipUnclear: (_, { skip }: Meaning) => skip === 'unclear',
    isHint: ({ context }, { status, isQuestion }: Meaning) =>
      context.question === 'hint' && status !== (isQuestion ? 'HELP' : 'EXIT'),
    isNoHint: ({ context }, { assent }: Meaning) => context.question === 'hint' && assent !== null,
    confirms: ({ context: { question } }, { status, isTentative, assent }: Meaning) =>
      isMove(question) && (assent === 'yes' || (assent === null && status === question && !isTentative)),
    declines: ({ context }, { assent }: Meaning) => isMove(context.question) && assent === 'no',
    needsConfirming: ({ context }, { status, isTentative }: Meaning) =>
      isMove(status) && (isTentative || (context.isSteering && status === 'PREVIOUS')),
    isMove: (_, { status }: Meaning) => isMove(status),
    isLeaving: ({ context }) => context.move === 'EXIT',
    approvesTask: ({ context }) => context.isSteering && context.move === 'NEXT',
    rejectsTask: ({ context }) => context.isSteering,
    isPastTheLast: ({ context }) => context.move === 'NEXT' && context.stage >= context.stages,
    isBeforeTheFirst: ({ context }) => context.move === 'PREVIOUS' && context.stage <= 1,
  },
  actions: {
    hear: assign(({ context }, heard: { kind?: string; text?: string }) => ({
      unheard: [...context.unheard, heard.text ?? ''],
    })),
    takeUnheard: assign(({ context: { unheard } }) => ({
      text: unheard[0] ?? '',
      unheard: unheard.slice(1),
      hasFailed: false,
    })),
    noteShown: assign((_, isShown: boolean) => ({ isShown })),
    noteDeadline: assign((_, deadlineMs: number | null) => ({ deadlineMs })),
    noteRemark: assign(({ context }, remark: Remark) => ({ remark, question: remainingQuestion(context) })),
    noteMove: assign(({ context }, move: Intent | Question) => ({ move: isMove(move) ? move : context.move })),
    ask: assign((_, question: Question | Intent) => ({ question: Question.parse(question), remark: 'ask' as const })),
    dropQuestion: assign({ question: ({ context }) => remainingQuestion(context) }),
    step: assign(({ context }) => ({ stage: context.stage + (context.move === 'NEXT' ? 1 : -1) })),
    relocate: assign((_, { stage, stages }: Pick<Context, 'stage' | 'stages'>) => ({ stage, stages })),
    pauseRun: enqueueActions(({ context, enqueue }) => {
      if (context.isSteering) enqueue.sendParent({ type: 'PAUSE', reason: AWAITING });
    }),
    askForDecision: sendParent(({ context }) => ({
      type: 'DECIDE',
      decision: { task: context.stage, kind: context.move === 'NEXT' ? 'skip' : 'rewind', by: 'step' },
    })),
  },
});
