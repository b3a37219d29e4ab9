import {
  blocked,
  gave,
  key,
  kinds,
  policy,
  restsWhileControlOnly,
  resumeOrControlOnly,
  saysWhyItPauses,
  since,
  waited,
} from './samples.ts';

const patient = { ...policy, maxOutageMs: 20_000 };
const limit = (resetsAtMs) => ({ kind: 'limited', message: 'Later.', atMs: 1000, resetsAtMs });
const YEAR_MS = 365 * 86_400_000;

export default {
  inputs: [{ ...key, policy: patient }],
  essence: (context) => context,
  events: resumeOrControlOnly,
  outputs: {
    runAgent: (_, { outage: { tries } }) => [
      limit(5000),
      ...(tries < 2 ? [limit(null), limit(YEAR_MS), blocked, ...kinds('collected', 'modelRefused')] : []),
      ...(tries === 0 ? kinds('question', 'admitsUnfinished', 'failed', 'unsafe', 'violation', 'changesRefused') : []),
    ],
    waitOut: waited,
  },
  invariants: {
    ...saysWhyItPauses,
    ...restsWhileControlOnly,
    'a change set that was collected is never asked for again': (_, before) =>
      !before.some(gave('runAgent', 'collected')),
    'only a collected change set ends it without a failure': (step) =>
      step.after.output?.failure !== null || gave('runAgent', 'collected')(step),
    'a limit never ends the attempt': (step) => !gave('runAgent', 'limited')(step) || step.after.status === 'active',
    'a limit is followed by a wait or a pause': (step, before) =>
      step.effect !== 'runAgent' ||
      !before.some(gave('runAgent', 'limited')) ||
      since(before, gave('runAgent', 'limited')).some((one) => one.effect === 'waitOut' || one.type === 'RESUME'),
    'no wait ends before the time that the agent named': (step, before) =>
      step.effect !== 'waitOut' || step.input.deadlineMs >= before.findLast(gave('runAgent')).output.resetsAtMs,
  },
};
