import { failures, gave, key, onlyIf, policy, reason, resume, resumeOrControlOnly } from './samples.ts';

const RULINGS = ['granted', 'refused', 'unusable'].map((kind) => ({ kind, detail: 'A sample.' }));
const isAsking = (state) => ['asking', 'delegating'].includes(state.value);
const asks = ({ effect }) => effect === 'judge' || effect === 'agent';

export default {
  inputs: [false, true].map((isJudgeDelegated) => ({
    ...key,
    exception: 'changedTests',
    policy: { ...policy, isJudgeDelegated },
  })),
  essence: (context) => context,
  events: (state) => [
    ...resumeOrControlOnly(state),
    ...onlyIf(
      isAsking(state),
      { type: 'PAUSE', reason },
      resume(state, { isJudgeDelegated: !state.context.policy.isJudgeDelegated }),
    ),
  ],
  outputs: {
    openRuling: () => [{ kind: 'new', conversation: 2 }, ...RULINGS],
    judge: () => failures(null, 'outOfTurns'),
    agent: () => failures(null, 'agentFailed'),
    recordRuling: () => RULINGS,
  },
  invariants: {
    'it ends only with a ruling that is stored': ({ after, effect, output }) =>
      !after.output || (['openRuling', 'recordRuling'].includes(effect) && after.output.kind === output.kind),
    'nobody is asked what has been ruled on': (step, before) =>
      !asks(step) || before.findLast(gave('openRuling')).output.kind === 'new',
    'an answer is never asked for twice': (step, before) => !asks(step) || !before.some(asks),
    'whoever is asked is a judge, and the agent is asked only for want of a model': (step) =>
      !asks(step) || (step.input.role === 'judge' && (step.effect === 'agent') === step.policy.isJudgeDelegated),
  },
};
