import {
  blocked,
  controlOnly,
  gave,
  key,
  kinds,
  onlyIf,
  policy,
  restsWhileControlOnly,
  resume,
  saysWhyItPauses,
  since,
  waited,
} from './samples.ts';

const unavailable = (retryAfterMs) => ({ kind: 'unavailable', message: 'Busy.', atMs: 5000, tookMs: 0, retryAfterMs });
const isReply = ({ after }) => after.value !== 'reported' && after.value !== 'gaveUp';
const replies = (step) => gave('askModel', 'calls', 'incomplete', 'callAsText', 'unusable')(step) && isReply(step);

export default {
  inputs: [{ ...key, policy }],
  essence: ({ conversation: _, lastViolation, ...context }) => ({
    ...context,
    isViolating: lastViolation?.turn === context.turn,
  }),
  events: (state) => [
    resume(state),
    ...onlyIf(state.context.turn < 2 && state.context.overflows === 0, controlOnly(state)),
  ],
  outputs: {
    openConversation: () => kinds('opened', 'tooLong'),
    // Trouble with the provider is sampled in the first two turns only, as it does not depend on the other counters.
    askModel: ({ turn }, { overflows, violations, corrections, outage, incomplete }) => [
      ...onlyIf(turn === 1 && violations + overflows + incomplete + outage.tries === 0, {
        ...blocked,
        kind: 'rejected',
      }),
      ...onlyIf(
        overflows + violations + outage.tries === 0 && turn === corrections,
        ...kinds('callAsText', 'unusable'),
      ),
      ...(overflows === 0 ? [{ kind: 'calls', count: turn === 0 ? 2 : 1 }, ...kinds('incomplete')] : []),
      ...kinds('report', 'refusal', 'question', 'admitsUnfinished'),
      ...(turn < 2 && violations === 0 ? [...kinds('contextFull', 'otherModel'), blocked] : []),
      ...(turn < 2 && violations + overflows === 0
        ? [unavailable(null), unavailable(700), { kind: 'throttled', deadlineMs: 5, message: 'Busy.' }]
        : []),
    ],
    waitOut: waited,
    useTool: () => [
      ...kinds('answered', 'repeated', 'advanced'),
      { kind: 'needsPerson', detail: 'A hook.' },
      { kind: 'violation', detail: 'No.' },
      { kind: 'unsafe', detail: 'No.' },
      blocked,
    ],
  },
  invariants: {
    ...saysWhyItPauses,
    ...restsWhileControlOnly,
    'never more turns than the limit': (step, before) =>
      step.effect !== 'askModel' || before.filter(replies).length < policy.maxTurns,
    'each call of a whole reply is answered once, in order, before the next turn': (step, before) => {
      const answered = since(before, replies).filter(gave('useTool', 'answered', 'repeated', 'violation')).length;
      const calls = before.findLast(replies)?.output.count ?? 0;
      return step.effect === 'useTool'
        ? step.input.call === answered && answered < calls
        : step.effect !== 'askModel' || answered === calls;
    },
    'a prompt that was too long is never sent again': (step, before) =>
      step.effect !== 'askModel' ||
      !before.some((one) => gave('askModel', 'contextFull')(one) && one.input.conversation === step.input.conversation),
    'an outage is followed by a wait or a pause': (step, before) =>
      step.effect !== 'askModel' ||
      !before.some(gave('askModel', 'unavailable')) ||
      since(before, gave('askModel', 'unavailable')).some((one) => one.effect === 'waitOut' || one.type === 'RESUME'),
    'nothing follows an unsafe call': (_, before) => !before.some(gave('useTool', 'unsafe')),
    'only a report ends it without a failure': (step) =>
      step.after.output?.failure !== null || gave('askModel', 'report', 'unusable')(step),
    'four replies in a row that only repeat themselves end it': (step, before) => {
      const isNew = (one) =>
        gave('useTool', 'answered', 'violation')(one) || (replies(one) && one.output.kind !== 'calls');
      const isCircling = since([...before, step], isNew).filter(replies).length === 4;
      return step.after.output?.failure?.kind !== 'outOfTurns' || !isCircling;
    },
    'a ruling that cannot be used is sent back at most once': (step, before) =>
      !gave('askModel', 'unusable')(step) ||
      !before.some(gave('askModel', 'unusable')) ||
      step.after.value === 'reported',
  },
};
