import { gave, nothing } from './samples.ts';

const failed = (retryAfterMs) => ({ kind: 'failed', detail: 'Away.', retryAfterMs });

export default {
  inputs: [{ maxRetries: 2, retryDelayMs: 1000 }],
  essence: (context) => context,
  events: () => [],
  outputs: {
    throttle: nothing,
    request: () => [
      { kind: 'replied', detail: 'NEXT' },
      { kind: 'refused', detail: 'No.' },
      ...[null, 5000, 3_600_000].map(failed),
    ],
    backOff: nothing,
  },
  invariants: {
    'every request waits its turn': (step, before) => step.effect !== 'request' || before.at(-1).effect === 'throttle',
    'only a failure is retried, and no more often than allowed': (step, before) => {
      const earlier = before.filter(gave('request'));
      return step.effect !== 'request' || (earlier.length <= 2 && earlier.every(gave('request', 'failed')));
    },
    'a wait doubles, is never shorter than the provider asks, and never longer than a minute': (step, before) =>
      step.effect !== 'backOff' ||
      (step.input.waitMs <= 60_000 &&
        step.input.waitMs ===
          Math.max(1000 * 2 ** before.filter(gave('backOff')).length, before.at(-1).output.retryAfterMs)),
  },
};
