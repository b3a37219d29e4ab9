import { assign, enqueueActions, sendParent, setup } from 'xstate';
import { z } from 'zod';
import { type Intent, isMove, MOVES, STATUSES } from '../src/stages/status.ts';
import { effect, outcomeIs } from './effect.ts';
import type { Reason } from './vocabulary.ts';

/** What the person has been asked: where to go, whether a move is really meant, or what a rewound task should do differently. */
const Question = z.enum(['move', ...MOVES, 'hint']);
export type Question = z.infer<typeof Question>;

/** Why the machine speaks: in answer to something that is no move, or for a reason of its own. */
const Remark = z.enum([...STATUSES, 'ask', 'declined', 'atFirstStage', 'timeUp', 'finished']);
export type Remark = z.infer<typeof Remark>;

export type Meaning = { status: Intent; isQuestion: boolean; assent: 'yes' | 'no' | null };
export type Heard = { kind: 'heard'; text: string } | { kind: 'timeUp' | 'nobody' };
export type Turn = { stage: number; question: Question; text: string };

export const stagesEffects = {
  setDeadline: effect<{ stage: number }, { deadlineMs: number | null }>(),
  showStage: effect<{ stage: number; question: Question; deadlineMs: number | null }>(),
  listen: effect<{ question: Question; deadlineMs: number | null }, Heard>(),
  interpret: effect<Turn, Meaning>(),
  reply: effect<Turn & { remark: Remark }>(),
};

/** These are reached only when the stage is a run's task. */
export const steeringEffects = {
  checkRewind: effect<{ stage: number }, { kind: 'takenBack' | 'refused' }>(),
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

export type StagesEvent =
  | { type: 'SAY'; text: string }
  | { type: 'RESUME' }
  | { type: 'REWOUND' }
  /** The guide's file has changed, and the person's stage now has this place. */
  | { type: 'RELOCATE'; stage: number; stages: number };

const AWAITING: Reason = { code: 'AWAITING_ANSWER', message: 'The run waits for your word on its last task.' };

/** A question for a yes lapses with whatever is said next. The one for a hint stays open. */
const standingQuestion = ({ question }: Context): Question => (question === 'hint' ? 'hint' : 'move');
const turnOf = ({ stage, question, text }: Context): Turn => ({ stage, question, text });
const say = (remark: Remark) => ({ target: 'replying', actions: { type: 'noteRemark', params: remark } }) as const;
const meaningOf = ({ event }: { event: { output: Meaning } }): Meaning => event.output;

export const stagesMachine = setup({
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
    isHint: ({ context }, { status, isQuestion }: Meaning) =>
      context.question === 'hint' && status !== (isQuestion ? 'HELP' : 'EXIT'),
    isNoHint: ({ context }, { assent }: Meaning) => context.question === 'hint' && assent !== null,
    confirms: ({ context: { question } }, { status, isQuestion, assent }: Meaning) =>
      isMove(question) && (assent === 'yes' || (assent === null && status === question && !isQuestion)),
    declines: ({ context }, { assent }: Meaning) => isMove(context.question) && assent === 'no',
    needsConfirming: ({ context }, { status, isQuestion }: Meaning) =>
      context.isSteering && isMove(status) && (isQuestion || status === 'PREVIOUS'),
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
    noteRemark: assign(({ context }, remark: Remark) => ({ remark, question: standingQuestion(context) })),
    noteMove: assign(({ context }, move: Intent | Question) => ({ move: isMove(move) ? move : context.move })),
    ask: assign((_, question: Question | Intent) => ({ question: Question.parse(question), remark: 'ask' as const })),
    dropQuestion: assign({ question: ({ context }) => standingQuestion(context) }),
    step: assign(({ context }) => ({ stage: context.stage + (context.move === 'NEXT' ? 1 : -1) })),
    relocate: assign((_, { stage, stages }: Pick<Context, 'stage' | 'stages'>) => ({ stage, stages })),
    pauseRun: enqueueActions(({ context, enqueue }) => {
      if (context.isSteering) enqueue.sendParent({ type: 'PAUSE', reason: AWAITING });
    }),
    askForRewind: sendParent(({ context }) => ({
      type: 'DECIDE',
      decision: { task: context.stage, kind: 'rewind', by: 'step' },
    })),
  },
}).createMachine({
  id: 'stages',
  description:
    'A person is shown a stage and answers in plain words: of a guide, or the task that a run has just ended.',
  context: ({ input }) => ({
    ...input,
    isShown: false,
    deadlineMs: null,
    question: 'move',
    unheard: [],
    text: '',
    move: 'NEXT',
    remark: 'UNKNOWN',
  }),
  on: {
    SAY: { actions: { type: 'hear', params: ({ event }) => event } },
    RESUME: { actions: { type: 'noteShown', params: false } },
    RELOCATE: { actions: { type: 'relocate', params: ({ event }) => event } },
  },
  initial: 'entering',
  states: {
    entering: {
      description: "The stage's time limit becomes a stored deadline.",
      entry: { type: 'noteShown', params: false },
      invoke: {
        id: 'setDeadline',
        src: 'setDeadline',
        input: ({ context }) => ({ stage: context.stage }),
        onDone: {
          target: 'attending',
          actions: { type: 'noteDeadline', params: ({ event }) => event.output.deadlineMs },
        },
      },
    },
    attending: {
      description: 'The person sees the stage before anything that they say is taken up.',
      always: [
        { guard: 'hasNoStages', target: 'finishing' },
        { guard: 'isUnshown', target: 'showing' },
        { guard: 'hasUnheard', target: 'interpreting', actions: 'takeUnheard' },
        { target: 'listening' },
      ],
    },
    showing: {
      description: 'The stage is shown, with any question that is still open.',
      invoke: {
        id: 'showStage',
        src: 'showStage',
        input: ({ context: { stage, question, deadlineMs } }) => ({ stage, question, deadlineMs }),
        onDone: { target: 'attending', actions: { type: 'noteShown', params: true } },
      },
    },
    listening: {
      description: "Waits for a line from this process's terminal or from another process, or for the deadline.",
      tags: 'waitsForPerson',
      always: [
        { guard: 'isUnshown', target: 'attending' },
        { guard: 'hasUnheard', target: 'attending' },
      ],
      invoke: {
        id: 'listen',
        src: 'listen',
        input: ({ context: { question, deadlineMs } }) => ({ question, deadlineMs }),
        onDone: [
          {
            guard: outcomeIs('heard'),
            target: 'attending',
            actions: { type: 'hear', params: ({ event }) => event.output },
          },
          {
            guard: outcomeIs('timeUp'),
            target: 'replying',
            actions: [
              { type: 'noteRemark', params: 'timeUp' },
              { type: 'noteDeadline', params: null },
            ],
          },
          // With nobody to ask, a run whose task has failed goes on as it would have without being steered.
          { guard: 'hasFailed', target: 'finished' },
          { target: 'away' },
        ],
      },
    },
    interpreting: {
      description:
        'What was said is classified. A question never moves a run, and nor is a task undone, without a yes.',
      invoke: {
        id: 'interpret',
        src: 'interpret',
        input: ({ context }) => turnOf(context),
        onDone: [
          { guard: { type: 'isNoHint', params: meaningOf }, target: 'finished' },
          { guard: { type: 'isHint', params: meaningOf }, target: 'notingHint' },
          {
            guard: { type: 'confirms', params: meaningOf },
            target: 'moving',
            actions: { type: 'noteMove', params: ({ context }) => context.question },
          },
          { guard: { type: 'declines', params: meaningOf }, ...say('declined') },
          {
            guard: { type: 'needsConfirming', params: meaningOf },
            target: 'replying',
            actions: { type: 'ask', params: ({ event }) => event.output.status },
          },
          {
            guard: { type: 'isMove', params: meaningOf },
            target: 'moving',
            actions: { type: 'noteMove', params: ({ event }) => event.output.status },
          },
          { target: 'replying', actions: { type: 'noteRemark', params: ({ event }) => event.output.status } },
        ],
      },
    },
    replying: {
      description: 'The person is answered, and the stage stays the same.',
      invoke: {
        id: 'reply',
        src: 'reply',
        input: ({ context }) => ({ ...turnOf(context), remark: context.remark }),
        onDone: 'attending',
      },
    },
    moving: {
      description: 'Where does the move lead?',
      entry: 'dropQuestion',
      always: [
        { guard: 'isLeaving', target: 'leaving' },
        { guard: 'approvesTask', target: 'finished' },
        { guard: 'rejectsTask', target: 'rewinding' },
        { guard: 'isPastTheLast', target: 'finishing' },
        { guard: 'isBeforeTheFirst', ...say('atFirstStage') },
        { target: 'entering', actions: 'step' },
      ],
    },
    rewinding: {
      description: 'The run takes the task back, as it would for the rewind command.',
      entry: 'askForRewind',
      on: { REWOUND: 'checkingRewind' },
    },
    checkingRewind: {
      description: 'Was that done, or refused?',
      invoke: {
        id: 'checkRewind',
        src: 'checkRewind',
        input: ({ context }) => ({ stage: context.stage }),
        onDone: [
          { guard: outcomeIs('takenBack'), target: 'replying', actions: { type: 'ask', params: 'hint' } },
          { target: 'replying', actions: { type: 'ask', params: 'move' } },
        ],
      },
    },
    notingHint: {
      description: "The person's words are kept for the task's next attempt.",
      invoke: {
        id: 'noteHint',
        src: 'noteHint',
        input: ({ context: { stage, text } }) => ({ stage, text }),
        onDone: 'finished',
      },
    },
    leaving: {
      description: 'The person is told how to come back.',
      invoke: {
        id: 'farewell',
        src: 'reply',
        input: ({ context }) => ({ ...turnOf(context), remark: 'EXIT' }),
        onDone: 'away',
      },
    },
    away: {
      description: 'Nobody is there. The stage, its deadline and any open question are kept.',
      tags: ['resting', 'waitsForPerson'],
      entry: 'pauseRun',
      on: {
        RESUME: { target: 'attending', actions: { type: 'noteShown', params: false } },
        SAY: { target: 'attending', actions: { type: 'hear', params: ({ event }) => event } },
      },
    },
    finishing: {
      description: 'The person is told that the last stage is behind them.',
      invoke: {
        id: 'congratulate',
        src: 'reply',
        input: ({ context }) => ({ ...turnOf(context), remark: 'finished' }),
        onDone: 'finished',
      },
    },
    finished: { description: 'The guide is over, or the run may go on.', type: 'final' },
  },
});
