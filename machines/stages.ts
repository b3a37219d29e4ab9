import { outcomeIs, withOutput } from './shared/effect.ts';
import { meaningOf, say, stageInputOf, stagesSetup } from './stages-setup.ts';

export const stagesMachine = stagesSetup.createMachine({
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
      description: 'The person sees the stage before any input is interpreted.',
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
            actions: withOutput('hear'),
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
        'What was said is classified. Without a yes, no question or acknowledgement moves anything, and no task is undone.',
      invoke: {
        id: 'interpret',
        src: 'interpret',
        input: ({ context }) => stageInputOf(context),
        onDone: [
          {
            guard: { type: 'isSkipGranted', params: meaningOf },
            target: 'rewinding',
            actions: { type: 'noteMove', params: 'NEXT' },
          },
          { guard: { type: 'isSkipUnclear', params: meaningOf }, ...say('UNKNOWN') },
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
        input: ({ context }) => ({ ...stageInputOf(context), remark: context.remark }),
        onDone: 'attending',
      },
    },
    moving: {
      description: 'Where does the move lead?',
      entry: 'dropQuestion',
      always: [
        { guard: 'isLeaving', target: 'leaving' },
        { guard: 'approvesTask', target: 'finishing' },
        { guard: 'rejectsTask', target: 'rewinding' },
        { guard: 'isPastTheLast', target: 'finishing' },
        { guard: 'isBeforeTheFirst', ...say('atFirstStage') },
        { target: 'entering', actions: 'step' },
      ],
    },
    rewinding: {
      description: 'The run takes the task back, or skips it, as it would for the rewind or the skip command.',
      entry: 'askForDecision',
      on: { REWOUND: 'checkingRewind' },
    },
    checkingRewind: {
      description: 'Was that done, or refused?',
      invoke: {
        id: 'checkRewind',
        src: 'checkRewind',
        input: ({ context }) => ({ stage: context.stage }),
        onDone: [
          { guard: outcomeIs('skipped'), target: 'finishing' },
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
        input: ({ context }) => ({ ...stageInputOf(context), remark: 'EXIT' }),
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
      description: 'The person is told that the last stage is behind them, or what has become of the task.',
      invoke: {
        id: 'congratulate',
        src: 'reply',
        input: ({ context }) => ({ ...stageInputOf(context), remark: 'finished' }),
        onDone: 'finished',
      },
    },
    finished: { description: 'The guide is over, or the run may go on.', type: 'final' },
  },
});
