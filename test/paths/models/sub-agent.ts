import { gave, kinds, nothing, policy, RESUME, reason, since } from './samples.ts';

const unavailable = (retryAfterMs) => ({ kind: 'unavailable', message: 'Busy.', atMs: 5000, tookMs: 0, retryAfterMs });
const replies = gave('askModel', 'calls', 'unfinished');

export default {
  inputs: [{ task: 1, attempt: 1, policy }],
  essence: ({ conversation: _, lastViolation, ...context }) => ({
    ...context,
    isViolating: lastViolation?.turn === context.turn,
  }),
  events: () => [RESUME],
  outputs: {
    openConversation: () => kinds('opened', 'tooLong'),
    // Trouble with the provider is sampled in the first two turns only, as it does not depend on the other counters.
    askModel: ({ turn }, { overflows, violations }) => [
      ...(overflows === 0 ? [{ kind: 'calls', count: turn === 0 ? 2 : 1 }, ...kinds('unfinished')] : []),
      ...kinds('report', 'refusal', 'question'),
      ...(turn < 2 && violations === 0 ? [...kinds('contextFull', 'otherModel'), { kind: 'blocked', reason }] : []),
      ...(turn < 2 && violations + overflows === 0
        ? [unavailable(null), unavailable(700), { kind: 'throttled', deadlineMs: 5 }]
        : []),
    ],
    announceWait: nothing,
    waitUntil: nothing,
    useTool: () => [
      ...kinds('answered', 'patchStored', 'advanced', 'disturbed'),
      { kind: 'violation', detail: 'No.' },
      { kind: 'unsafe', detail: 'No.' },
      { kind: 'blocked', reason },
    ],
    writePatch: () => kinds('written', 'disturbed'),
  },
  invariants: {
    'never more turns than the limit': (step, before) =>
      step.effect !== 'askModel' || before.filter(replies).length < policy.maxTurns,
    'each call of a whole reply is answered once, in order, before the next turn': (step, before) => {
      const answered = since(before, replies).filter(gave('useTool', 'answered', 'patchStored', 'violation')).length;
      const calls = before.findLast(replies)?.output.count ?? 0;
      return step.effect === 'useTool'
        ? step.input.call === answered && answered < calls
        : step.effect !== 'askModel' || answered === calls;
    },
    'a file is written exactly when its patch has just been stored': (step, before) => {
      const last = before.findLast(({ effect }) => effect);
      return (
        !step.effect || (step.effect === 'writePatch') === (last !== undefined && gave('useTool', 'patchStored')(last))
      );
    },
    'a prompt that was too long is never sent again': (step, before) =>
      step.effect !== 'askModel' ||
      !before.some((one) => gave('askModel', 'contextFull')(one) && one.input.conversation === step.input.conversation),
    'an outage is followed by a wait or a pause': (step, before) =>
      step.effect !== 'askModel' ||
      !before.some(gave('askModel', 'unavailable')) ||
      since(before, gave('askModel', 'unavailable')).some((one) => one.effect === 'waitUntil' || one.type === 'RESUME'),
    'nothing follows an unsafe call': (_, before) => !before.some(gave('useTool', 'unsafe')),
    'only a report ends it without a setback': (step) =>
      step.after.output?.setback !== null || gave('askModel', 'report')(step),
  },
};
