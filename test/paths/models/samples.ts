export const policy = {
  maxAttempts: 2,
  maxTurns: 4,
  maxOutageMs: 1000,
  hasAgent: false,
  jobs: 1,
  keepsGoing: false,
  shouldCommit: true,
  shouldTick: false,
  shouldStep: false,
  hasStrictTests: false,
  review: 'off',
  maxFixes: 1,
  mustConfirm: false,
};
export const reason = { code: 'BAD_KEY', message: 'A sample.' };
export const RESUME = { type: 'RESUME', policy };

export const kinds = (...names) => names.map((kind) => ({ kind }));
export const nothing = () => [undefined];

/** The steps after the last one that `accepts` accepts, or all of them. */
export const since = (steps, accepts) => steps.slice(steps.findLastIndex(accepts) + 1);
export const gave =
  (effect, ...wanted) =>
  (step) =>
    step.effect === effect && (wanted.length === 0 || wanted.includes(step.output.kind));
