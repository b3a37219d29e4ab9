import { policy, resumeOrControlOnly, saysWhyItPauses, waited } from './samples.ts';

export default {
  inputs: [{ policy }],
  essence: ({ trouble }) => trouble,
  events: (state) => [
    ...resumeOrControlOnly(state),
    { type: 'WORKERS.AWAY', trouble: 'No worker is there' },
    { type: 'WORKERS.LOST', trouble: 'The remote refuses the push' },
    { type: 'WORKERS.BACK' },
  ],
  outputs: { waitAwake: waited },
  invariants: {
    ...saysWhyItPauses,
    'it waits for as long as the settings allow an outage': ({ effect, input }) =>
      effect !== 'waitAwake' || input.waitMs === policy.maxOutageMs,
    'it pauses only with a cause to name': ({ after: { value, context } }) =>
      value !== 'paused' || context.trouble !== '',
    'it pauses when the wait is over, or cannot help': ({ effect, type, after }) =>
      (effect !== 'waitAwake' && type !== 'WORKERS.LOST') || after.value === 'paused',
  },
};
