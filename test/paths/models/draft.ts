import { gave, kinds, nothing, policy, reason, resume } from './samples.ts';

export default {
  inputs: [{ policy }],
  essence: ({ attempt, hasAsked }) => [attempt, hasAsked],
  events: (state) => [resume(state), ...(state.value.studying === 'underWay' ? [{ type: 'PAUSE', reason }] : [])],
  outputs: {
    proposer: () => [{ failure: null }, { failure: { kind: 'outOfTurns', detail: '' } }],
    checkDraft: ({ hasAsked }) => kinds('sound', 'flawed', ...(hasAsked ? [] : ['asks'])),
    askPerson: nothing,
    writeDraft: () => kinds('written', 'occupied'),
  },
  invariants: {
    'only a draft that has passed the check is written': ({ effect }, before) =>
      effect !== 'writeDraft' || before.findLast(gave('checkDraft'))?.output.kind === 'sound',
    'a sub-agent that gave up has no draft to check': ({ effect }, before) =>
      effect !== 'checkDraft' || before.findLast(gave('proposer')).output.failure === null,
    'drafts are numbered in order, up to the limit': ({ effect, input }, before) =>
      effect !== 'proposer' ||
      (input.attempt === before.filter(gave('proposer')).length + 1 &&
        input.attempt <= policy.maxAttempts + before.filter(gave('askPerson')).length),
  },
};
