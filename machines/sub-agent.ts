import { detailOf, outcomeIs, reasonOf } from './effect.ts';
import { keyOf, speakerOf, subAgentSetup, Throttling } from './sub-agent-setup.ts';

export const subAgentMachine = subAgentSetup.createMachine({
  id: 'sub-agent',
  description:
    'One attempt at a task, or one review of it: the model takes turns and calls tools until it writes its report.',
  context: ({ input }) => ({
    ...input,
    role: input.role ?? 'author',
    conversation: 0,
    overflows: 0,
    turn: 0,
    call: 0,
    calls: 0,
    violations: 0,
    lastViolation: null,
    outage: null,
    setback: null,
  }),
  output: ({ context }) => ({ setback: context.setback }),
  on: { RESUME: { actions: 'adoptPolicy' } },
  initial: 'briefing',
  states: {
    briefing: {
      description: 'A new conversation is opened with the task, its files, and what earlier attempts showed.',
      entry: 'countConversation',
      invoke: {
        id: 'openConversation',
        src: 'openConversation',
        input: ({ context }) => ({ ...speakerOf(context), overflows: context.overflows }),
        onDone: [{ guard: outcomeIs('tooLong'), target: 'pausedForRoom' }, { target: 'asking' }],
      },
    },
    asking: {
      description: 'The model is asked for its next reply.',
      invoke: {
        id: 'askModel',
        src: 'askModel',
        input: ({ context }) => ({ ...speakerOf(context), turn: context.turn }),
        onDone: [
          { guard: outcomeIs('report'), target: 'reported' },
          {
            guard: outcomeIs('question'),
            target: 'gaveUp',
            actions: { type: 'giveUp', params: ({ event }) => ({ kind: 'asked', detail: detailOf(event.output) }) },
          },
          {
            guard: outcomeIs('refusal'),
            target: 'gaveUp',
            actions: { type: 'giveUp', params: { kind: 'modelRefused' } },
          },
          { guard: outcomeIs('contextFull'), target: 'overflowing', actions: 'countOverflow' },
          { guard: outcomeIs('otherModel'), target: 'briefing' },
          { guard: outcomeIs('throttled'), target: 'waitingWithOthers' },
          {
            guard: outcomeIs('unavailable'),
            target: 'weighingOutage',
            actions: { type: 'prolongOutage', params: ({ event }) => event.output },
          },
          {
            guard: outcomeIs('blocked'),
            target: 'pausedForProvider',
            actions: { type: 'pauseRun', params: ({ event }) => reasonOf(event.output) },
          },
          { target: 'goingOn', actions: { type: 'countTurn', params: ({ event }) => event.output } },
        ],
      },
    },
    goingOn: {
      description: "On to the reply's next call, or to the next turn.",
      always: [
        {
          guard: 'hasViolatedTooOften',
          target: 'gaveUp',
          actions: {
            type: 'giveUp',
            params: ({ context }) => ({ kind: 'violation', detail: context.lastViolation?.detail }),
          },
        },
        { guard: 'hasCallsLeft', target: 'usingTool' },
        { guard: 'hasTurnsLeft', target: 'asking' },
        { target: 'gaveUp', actions: { type: 'giveUp', params: { kind: 'outOfTurns' } } },
      ],
    },
    usingTool: {
      description: 'One call is answered. A patch is only worked out and stored here.',
      invoke: {
        id: 'useTool',
        src: 'useTool',
        input: ({ context }) => ({ ...speakerOf(context), call: context.call }),
        onDone: [
          { guard: outcomeIs('patchStored'), target: 'writingPatch' },
          { guard: outcomeIs('advanced'), target: 'goingOn' },
          {
            guard: outcomeIs('violation'),
            target: 'goingOn',
            actions: ['countCall', { type: 'countViolation', params: ({ event }) => detailOf(event.output) }],
          },
          {
            guard: outcomeIs('unsafe'),
            target: 'gaveUp',
            actions: { type: 'giveUp', params: ({ event }) => ({ kind: 'unsafe', detail: detailOf(event.output) }) },
          },
          {
            guard: outcomeIs('disturbed'),
            target: 'gaveUp',
            actions: { type: 'giveUp', params: { kind: 'disturbed' } },
          },
          {
            guard: outcomeIs('blocked'),
            target: 'pausedForUserChanges',
            actions: { type: 'pauseRun', params: ({ event }) => reasonOf(event.output) },
          },
          { target: 'goingOn', actions: 'countCall' },
        ],
      },
    },
    writingPatch: {
      description: 'The stored bytes are written to the project.',
      invoke: {
        id: 'writePatch',
        src: 'writePatch',
        input: ({ context }) => keyOf(context),
        onDone: [
          {
            guard: outcomeIs('disturbed'),
            target: 'gaveUp',
            actions: { type: 'giveUp', params: { kind: 'disturbed' } },
          },
          { target: 'goingOn', actions: 'countCall' },
        ],
      },
    },
    overflowing: {
      description: "The conversation no longer fits the model's context. It is never trimmed; a new one takes over.",
      always: [
        {
          guard: 'hasOverflowedTooOften',
          target: 'gaveUp',
          actions: { type: 'giveUp', params: { kind: 'outOfContext' } },
        },
        { target: 'briefing' },
      ],
    },
    weighingOutage: {
      description: 'The provider is busy or away. Is it still worth waiting?',
      always: [
        {
          guard: 'isOutageTooLong',
          target: 'pausedForProvider',
          actions: {
            type: 'pauseRun',
            params: ({ context }) => ({
              code: 'PROVIDER_UNAVAILABLE',
              message: `The provider is unavailable (${context.outage?.message}). Trying again would take the wait to ${Math.ceil((context.outage?.lostMs ?? 0) / 1000)} s, which is past the setting "outageTimeout". Check the base URL, or try later.`,
            }),
          },
        },
        { target: 'announcingWait' },
      ],
    },
    announcingWait: {
      description: 'The wait and its cause go into the log.',
      invoke: {
        id: 'announceWait',
        src: 'announceWait',
        input: ({ context }) => ({
          ...keyOf(context),
          deadlineMs: context.outage?.deadlineMs ?? 0,
          message: context.outage?.message ?? '',
        }),
        onDone: 'waitingOutOutage',
      },
    },
    waitingOutOutage: {
      description: 'Waits for a stored deadline, so that a restart neither skips the wait nor begins it again.',
      invoke: {
        id: 'waitUntil',
        src: 'waitUntil',
        input: ({ context }) => ({ deadlineMs: context.outage?.deadlineMs ?? 0 }),
        onDone: 'asking',
      },
    },
    waitingWithOthers: {
      description: 'One rate limit slows all jobs.',
      invoke: {
        id: 'waitWithOthers',
        src: 'waitUntil',
        input: ({ event }) => ({ deadlineMs: Throttling.parse(event).output.deadlineMs }),
        onDone: 'asking',
      },
    },
    pausedForProvider: {
      description: 'A budget, a quota, a key or a long outage needs a person. The conversation is kept.',
      tags: 'waitsForPerson',
      entry: 'forgetOutage',
      on: { RESUME: { target: 'asking', actions: 'adoptPolicy' } },
    },
    pausedForRoom: {
      description: "Even the shortest briefing is too long for the model's context.",
      tags: 'waitsForPerson',
      entry: {
        type: 'pauseRun',
        params: {
          code: 'CONTEXT_TOO_SMALL',
          message: "The task does not fit the model's context, even without files.",
        },
      },
      on: { RESUME: { target: 'briefing', actions: 'adoptPolicy' } },
    },
    pausedForUserChanges: {
      description: "The patch is for a file that holds the user's uncommitted work.",
      tags: 'waitsForPerson',
      on: { RESUME: { target: 'usingTool', actions: 'adoptPolicy' } },
    },
    reported: { description: 'The model has written its report.', type: 'final' },
    gaveUp: { description: 'The attempt ends without a report, or with a question.', type: 'final' },
  },
});
