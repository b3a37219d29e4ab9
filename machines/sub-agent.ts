import { NO_OUTAGE, waiting } from './shared/backoff.ts';
import { detailOf, outcomeIs, withOutput } from './shared/effect.ts';
import { paused, pauseIfBlocked } from './shared/pause.ts';
import type { Failure } from './shared/vocabulary.ts';
import { type Answer, conversationIdOf, subAgentSetup } from './sub-agent-setup.ts';

const giveUpFor = (kind: Failure['kind']) =>
  ({
    target: 'gaveUp',
    actions: {
      type: 'giveUp',
      params: ({ event }: { event: { output: { kind: string } } }) => ({ kind, detail: detailOf(event.output) }),
    },
  }) as const;

const nextTurn = {
  target: 'routing',
  actions: { type: 'countTurn', params: ({ event }: { event: { output: Answer } }): Answer => event.output },
} as const;

export const subAgentMachine = subAgentSetup.createMachine({
  id: 'sub-agent',
  description:
    'An attempt at a task, a review, a ruling or a new commit message: the model takes turns and calls tools until it writes its report.',
  context: ({ input: { continuation, ...input } }) => ({
    ...input,
    role: input.role ?? 'author',
    retryModelIndex: input.retryModelIndex ?? 0,
    conversation: continuation?.conversation ?? input.conversation ?? 1,
    isBriefed: Boolean(continuation),
    overflows: 0,
    turn: continuation?.turn ?? 0,
    call: 0,
    calls: 0,
    lastNewTurn: continuation?.turn ?? 0,
    corrections: 0,
    incomplete: 0,
    wasRejected: false,
    violations: 0,
    lastViolation: null,
    outage: NO_OUTAGE,
    failure: null,
  }),
  output: ({ context }) => ({ failure: context.failure }),
  always: { guard: 'isControlOnly', target: '.paused' },
  initial: 'routing',
  states: {
    routing: {
      description: "Picks the next step: a briefing, a wait, the reply's next tool call, or the next turn.",
      always: [
        {
          guard: 'hasViolatedTooOften',
          target: 'gaveUp',
          actions: {
            type: 'giveUp',
            params: ({ context }) => ({ kind: 'violation', detail: context.lastViolation?.detail }),
          },
        },
        {
          guard: 'hasOverflowedTooOften',
          target: 'gaveUp',
          actions: { type: 'giveUp', params: { kind: 'outOfContext' } },
        },
        { guard: 'needsBriefing', target: 'briefing' },
        { guard: 'isWaitDue', target: 'waiting' },
        { guard: 'hasCallsLeft', target: 'usingTool' },
        {
          guard: 'isGoingInCircles',
          target: 'gaveUp',
          actions: { type: 'giveUp', params: { kind: 'goingInCircles' } },
        },
        { guard: 'hasTurnsLeft', target: 'asking' },
        { target: 'gaveUp', actions: { type: 'giveUp', params: { kind: 'outOfTurns' } } },
      ],
    },
    briefing: {
      description:
        'A conversation is opened with the task, its files, and what earlier attempts showed. A full one is never trimmed: a new one takes over.',
      invoke: {
        id: 'openConversation',
        src: 'openConversation',
        input: ({ context }) => ({ ...conversationIdOf(context), overflows: context.overflows }),
        onDone: [
          {
            guard: outcomeIs('tooLong'),
            target: 'paused',
            actions: [
              'leaveConversation',
              {
                type: 'pauseRun',
                params: {
                  code: 'CONTEXT_TOO_SMALL',
                  message: "The task does not fit the model's context, even without files.",
                },
              },
            ],
          },
          { target: 'asking', actions: 'noteBriefed' },
        ],
      },
    },
    asking: {
      description: 'The model is asked for its next reply.',
      invoke: {
        id: 'askModel',
        src: 'askModel',
        input: ({ context }) => ({ ...conversationIdOf(context), turn: context.turn }),
        onDone: [
          { guard: outcomeIs('report'), target: 'reported' },
          { guard: withOutput('mayCorrectCall'), ...nextTurn },
          { guard: outcomeIs('callAsText'), ...giveUpFor('callAsText') },
          { guard: withOutput('mayCorrectReport'), ...nextTurn },
          { guard: outcomeIs('unusable'), target: 'reported' },
          { guard: outcomeIs('admitsUnfinished'), ...giveUpFor('unfinished') },
          { guard: outcomeIs('question'), ...giveUpFor('asked') },
          { guard: outcomeIs('refusal'), ...giveUpFor('modelRefused') },
          { guard: outcomeIs('contextFull'), target: 'routing', actions: ['countOverflow', 'leaveConversation'] },
          {
            guard: withOutput('isIncompleteTooOften'),
            ...giveUpFor('incompleteReplies'),
          },
          {
            guard: withOutput('isFirstRejection'),
            target: 'routing',
            actions: [{ type: 'noteRejected', params: true }, 'leaveConversation'],
          },
          { guard: outcomeIs('otherModel'), target: 'routing', actions: 'leaveConversation' },
          {
            guard: outcomeIs('throttled'),
            target: 'waiting',
            actions: withOutput('prolongOutage'),
          },
          {
            guard: outcomeIs('unavailable'),
            target: 'checkingOutage',
            actions: withOutput('prolongOutage'),
          },
          { ...pauseIfBlocked, actions: ['forgetOutage', pauseIfBlocked.actions] },
          {
            ...pauseIfBlocked,
            guard: outcomeIs('rejected'),
            actions: ['forgetOutage', { type: 'noteRejected', params: false }, pauseIfBlocked.actions],
          },
          nextTurn,
        ],
      },
    },
    usingTool: {
      description: 'One call is answered. What a patch or a command changes is stored with the answer.',
      invoke: {
        id: 'useTool',
        src: 'useTool',
        input: ({ context }) => ({ ...conversationIdOf(context), call: context.call }),
        onDone: [
          { guard: outcomeIs('advanced'), target: 'routing' },
          {
            guard: outcomeIs('violation'),
            target: 'routing',
            actions: [
              'countCall',
              'noteProgress',
              { type: 'countViolation', params: ({ event }) => detailOf(event.output) },
            ],
          },
          { guard: outcomeIs('needsPerson'), ...giveUpFor('asked') },
          { guard: outcomeIs('unsafe'), ...giveUpFor('unsafe') },
          pauseIfBlocked,
          { guard: outcomeIs('repeated'), target: 'routing', actions: 'countCall' },
          { target: 'routing', actions: ['countCall', 'noteProgress'] },
        ],
      },
    },
    checkingOutage: {
      description:
        'The provider is busy or down. It is retried with backoff until outageTimeout, and then the run pauses.',
      always: [
        {
          guard: 'isOutageTooLong',
          target: 'paused',
          actions: [
            {
              type: 'pauseRun',
              params: ({ context: { outage } }) => ({
                code: 'PROVIDER_UNAVAILABLE',
                message: `The provider is unavailable (${outage.wait?.message}). Trying again would take the wait to ${Math.ceil(outage.lostMs / 1000)} s, which is past the setting "outageTimeout". Check the base URL, or try later.`,
              }),
            },
            'forgetOutage',
          ],
        },
        { target: 'waiting' },
      ],
    },
    waiting: waiting('asking'),
    paused: paused(
      "A budget, a key, a long outage or the user's uncommitted work needs a person. The conversation is kept.",
      'routing',
    ),
    reported: { description: 'The model has written its report.', type: 'final' },
    gaveUp: { description: 'The attempt ends without a report, or with a question.', type: 'final' },
  },
});
