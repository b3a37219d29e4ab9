export const policy = {
  maxAttempts: 2,
  maxTurns: 4,
  maxOutageMs: 1000,
  hasAgent: false,
  isJudgeDelegated: false,
  jobs: 1,
  keepsGoing: false,
  shouldCommit: true,
  shouldTick: false,
  shouldStep: false,
  hasStrictTests: false,
  requiresProof: false,
  review: 'off',
  maxFixes: 1,
  trustsWorkspaces: false,
  isControlOnly: false,
};
export const reason = { code: 'BAD_KEY', message: 'A sample.' };
export const blocked = { kind: 'blocked', reason };
export const key = { task: 1, attempt: 1 };

/** A new process resumes the run: to go on, perhaps with other settings, or only for a command. */
export const resume = ({ context }, changes = {}) => ({
  type: 'RESUME',
  policy: { ...context.policy, isControlOnly: false, ...changes },
});
export const controlOnly = ({ context }) => ({
  type: 'CONTROL_ONLY',
  policy: { ...context.policy, isControlOnly: true },
});
export const resumeOrControlOnly = (state) => [resume(state), controlOnly(state)];

export const onlyIf = (condition, ...samples) => (condition ? samples : []);
export const failures = (...names) => names.map((kind) => ({ failure: kind && { kind, detail: '' } }));

export const kinds = (...names) => names.map((kind) => ({ kind }));
export const waited = () => [{ kind: 'over' }, blocked];
export const nothing = () => [undefined];

/** The steps after the last one that `accepts` accepts, or all of them. */
export const since = (steps, accepts) => steps.slice(steps.findLastIndex(accepts) + 1);
export const gave =
  (effect, ...wanted) =>
  (step) =>
    step.effect === effect && (wanted.length === 0 || wanted.includes(step.output.kind));

/** For a machine that pauses by itself. */
export const saysWhyItPauses = {
  'it never pauses without telling its parent why, unless the process is control-only': (
    { after, told, policy },
    before,
  ) =>
    after.value !== 'paused' ||
    before.at(-1)?.after.value === 'paused' ||
    policy.isControlOnly ||
    told.some(({ type, reason }) => type === 'PAUSE' && reason.code),
};

/** For a machine that a control-only process stops at once. */
export const restsWhileControlOnly = {
  'nothing is done in a process that is there only for a command': ({ effect, policy }) =>
    !(effect && policy.isControlOnly),
};
