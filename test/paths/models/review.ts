import { controlOnly, gave, onlyIf, policy, reason, resume } from './samples.ts';

const FINDINGS = ['1', '2', '3', '4', '5', '6'];

export default {
  inputs: ['fix', 'report'].map((review) => ({ policy: { ...policy, review } })),
  essence: (context) => context,
  events: (state) => [
    resume(state),
    controlOnly(state),
    { type: 'WITHDRAW' },
    ...onlyIf(state.matches('reviewing'), { type: 'PAUSE', reason }),
  ],
  outputs: {
    openReview: () => [{ attempt: 1 }],
    reviewer: () => [{ failure: null }, { failure: { kind: 'outOfTurns', detail: '' } }],
    closeReview: () => [{ findings: [] }, { findings: FINDINGS }],
  },
  invariants: {
    'a review that was opened is closed before the run goes on': (step, before) =>
      step.after.status !== 'done' || !before.some(gave('openReview')) || step.effect === 'closeReview',
  },
};
