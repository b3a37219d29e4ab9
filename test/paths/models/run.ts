import { blocked, controlOnly, gave, kinds, nothing, onlyIf, policy, reason, resume, since } from './samples.ts';

const candidate = (task, taskKind = 'edit', spent = 0) => ({ task, taskKind, spent, failedAttempts: spent });
const haltReason = (code) => ({ code, message: 'A sample.' });
/** `kind` only labels the sample. */
const view = (kind, facts) => ({
  kind,
  offBranch: null,
  dropped: [],
  isPlanChanged: false,
  next: null,
  haltReason: null,
  spentBudget: null,
  isBaselineCurrent: true,
  hasPhaseEnded: false,
  isReviewDue: false,
  isFinished: false,
  waiting: null,
  ...facts,
});
const next = (task, facts) => view('next', { next: candidate(task), ...facts });
const finished = view('finished', { isFinished: true });

const decide = (task, kind, by = 'command') => ({ type: 'DECIDE', decision: { task, kind, by } });
const edited = (edit) => ({ type: 'TASK_EDITED', task: 1, edit });
const isDeciding = (state) => state.matches({ scheduler: 'deciding' });
const isResting = (state) => state.hasTag('resting');

/** Each run meets a part of what can happen, so that the graphs stay small. Its policy tells which one it is. */
const RUNS = [
  {
    // The scheduler's views, and the suite's endings.
    policy,
    events: (state) => [
      resume(state),
      ...onlyIf(state.context.running.length > 0, { type: 'PAUSE', reason }, { type: 'WORKERS.BACK' }),
    ],
    views: ({ decisions }) => [
      finished,
      { ...finished, isBaselineCurrent: false },
      { ...finished, waiting: reason },
      view('waiting', { waiting: reason }),
      view('offBranch', { offBranch: reason }),
      view('planChanged', { isPlanChanged: true, next: candidate(1) }),
      ...onlyIf(decisions.length === 0, view('dropped', { dropped: [1], isFinished: true })),
      next(1),
      next(1, { isBaselineCurrent: false }),
      next(1, { spentBudget: reason }),
      next(1, { haltReason: haltReason('ATTEMPTS_EXHAUSTED') }),
    ],
    endings: [
      blocked,
      { ...blocked, kind: 'noRepair' },
      ...[0, 2].map((spent) => ({ kind: 'repair', ...candidate(1, 'repair', spent) })),
    ],
  },
  {
    // A person's decisions, and edits to the plan.
    policy: { ...policy, maxTurns: 5 },
    events: (state) => {
      const { decisions, running, stalled } = state.context;
      const words = [
        decide(1, 'skip'),
        decide(2, 'skip'),
        decide(2, 'rewind'),
        ...['ticked', 'reworded', 'removed'].map(edited),
      ];
      return [
        resume(state),
        controlOnly(state),
        ...words.slice(0, [6, 1, 0][decisions.length]),
        ...onlyIf(running.length > 0 && stalled.length === 0, { type: 'PAUSE', reason }),
        ...onlyIf(isDeciding(state) && running.length === 0, { type: 'PAUSE', reason, task: 0 }),
      ];
    },
  },
  {
    // A decision on a run at rest, which may be refused.
    policy: { ...policy, maxTurns: 6 },
    events: (state) =>
      onlyIf(isResting(state), controlOnly(state), ...onlyIf(state.context.policy.isControlOnly, decide(1, 'rewind'))),
    views: () => [
      finished,
      view('waiting', { waiting: reason }),
      view('failed', { haltReason: haltReason('ATTEMPTS_EXHAUSTED') }),
    ],
  },
  {
    // Ticks, and a pause that a person asks for.
    policy: { ...policy, shouldTick: true },
    events: (state) => [
      resume(state),
      controlOnly(state),
      { type: 'WIND_DOWN' },
      ...onlyIf(state.matches({ control: 'windingDown' }) && !state.context.policy.isControlOnly, {
        type: 'CANCEL_PAUSE',
      }),
      ...onlyIf(state.context.running.length > 0, { type: 'PAUSE', reason }),
    ],
  },
  {
    policy: { ...policy, shouldStep: true },
    events: (state) => {
      const { steered, decisions, reason: stopped } = state.context;
      return onlyIf(
        steered !== null,
        resume(state),
        { type: 'SAY', text: 'Words.' },
        ...onlyIf(!stopped, { type: 'PAUSE', reason }),
        ...onlyIf(
          decisions.length === 0,
          decide(1, 'skip'),
          decide(2, 'skip'),
          decide(1, 'rewind', 'step'),
          edited('removed'),
        ),
      );
    },
  },
  {
    // Each of two tasks may join the queue, leave it, or stall.
    policy: { ...policy, jobs: 2 },
    events: (state) => {
      const { running, queue, stalled, decisions, reason: stopped } = state.context;
      const ofTask = (task) => [
        { type: queue.includes(task) ? 'UNQUEUE' : 'QUEUE', task },
        { type: 'PAUSE', reason, task },
      ];
      return onlyIf(
        decisions.length === 0,
        ...running.filter((task) => !stalled.includes(task) && !isResting(state)).flatMap(ofTask),
        ...onlyIf(stopped, resume(state), decide(1, 'skip')),
      );
    },
    views: ({ running }) => [
      finished,
      next(running.includes(1) ? 2 : 1),
      ...onlyIf(
        running.length > 0,
        next(3, { haltReason: haltReason('ATTEMPTS_EXHAUSTED') }),
        next(3, { isPlanChanged: true }),
        next(3, { next: candidate(3, 'verify') }),
      ),
    ],
  },
  {
    // The end of a phase, and the closing review.
    policy: { ...policy, review: 'report' },
    events: (state) => [
      resume(state),
      ...onlyIf(state.context.running.length > 0 && state.context.decisions.length === 0, decide(2, 'rewind')),
    ],
    views: () => [finished, { ...finished, isReviewDue: true }, next(1), next(1, { hasPhaseEnded: true })],
  },
  {
    // Failures that do not stop the run, and follow-ups.
    policy: { ...policy, keepsGoing: true },
    events: (state) => [
      resume(state),
      ...onlyIf(state.context.followUps.length === 0, {
        type: 'FOLLOW_UP',
        followUp: { id: 'a', text: 'More.', isUnapproved: false },
      }),
    ],
    views: () => [
      finished,
      ...['ATTEMPTS_EXHAUSTED', 'UNSAFE_OPERATION'].map((code) => next(1, { haltReason: haltReason(code) })),
      view('failed', { haltReason: haltReason('ATTEMPTS_EXHAUSTED') }),
    ],
  },
];

const runOf = (context) =>
  RUNS.find((run) => JSON.stringify(run.policy) === JSON.stringify({ ...context.policy, isControlOnly: false }));
const startsTask = ({ after }, before) =>
  !after.context.running.includes(-1) &&
  after.context.running.length > (before.at(-1)?.after.context.running.length ?? 0);
const count = (steps, accepts) => steps.filter(accepts).length;
const asksForDecision = ({ type, edit, output }) =>
  type === 'DECIDE' || (type === 'TASK_EDITED' && edit !== 'removed') || output?.dropped?.length > 0;

export default {
  inputs: RUNS.map(({ policy }) => ({ policy })),
  essence: ({ isTickDue, reason, decisions, restBefore, ...context }) => ({
    ...context,
    restBefore: restBefore?.state,
    decisions: decisions.map(({ task, kind, by }) => [task, kind === 'rewind', by === 'step']),
    hasReason: reason !== null,
    isTickDue: isTickDue && context.policy.shouldTick,
  }),
  events: (state) => runOf(state.context).events(state),
  outputs: {
    findNextTask: (_, context) => runOf(context).views?.(context) ?? [finished, next(1)],
    suite: ({ occasion }, context) => [
      ...kinds(occasion === 'beforeTask' ? 'known' : 'confirmed'),
      ...(runOf(context).endings ?? []).slice(0, occasion === 'beforeTask' ? 1 : undefined),
    ],
    review: () => [{ task: -1, hasFailed: false }],
    task: ({ task }, context) =>
      [true, ...onlyIf(runOf(context) === RUNS[0], false)].map((isConfirmed) => ({
        task,
        isConfirmed,
        wasTried: true,
        hasFailed: !isConfirmed,
      })),
    workers: () => [],
    stages: nothing,
    decision: (_, { policy }) => kinds('carriedOut', ...onlyIf(policy.isControlOnly, 'refused')),
    tickPlan: nothing,
    rereadPlan: nothing,
    addFollowUp: nothing,
  },
  invariants: {
    'it completes only if the last thing that happened was a green suite on a fresh workspace': (step, before) => {
      const last = before.findLast(({ effect }) => ['task', 'suite', 'decision', 'rereadPlan'].includes(effect));
      return (
        !(step.effect === 'findNextTask' && step.after.value.control === 'completed') ||
        (step.output.isBaselineCurrent && (last.output?.isConfirmed === true || last.output?.kind === 'confirmed'))
      );
    },
    'never completed while a task or a decision is left': (step, before) => {
      const { value, context } = step.after;
      const { output } = [...before, step].findLast(gave('findNextTask')) ?? {};
      return (
        value.control !== 'completed' ||
        (context.running.length + context.decisions.length + context.followUps.length === 0 &&
          output.isFinished &&
          output.waiting === null)
      );
    },
    'a task starts only on the branch, within the budget and on the plan as it is': (step, before) =>
      !startsTask(step, before) ||
      (step.effect === 'suite'
        ? step.output.spent < policy.maxAttempts
        : !step.output.offBranch &&
          !step.output.spentBudget &&
          !step.output.isPlanChanged &&
          !step.output.hasPhaseEnded),
    'a task starts after a failure only if the run is to keep going, and no rule is broken': (step, before) =>
      !startsTask(step, before) ||
      !step.output.haltReason ||
      (step.policy.keepsGoing && step.output.haltReason.code !== 'UNSAFE_OPERATION'),
    'never more tasks than jobs, and only running ones are in the queue': ({ after: { context }, policy }) =>
      context.running.length <= policy.jobs && context.queue.every((task) => context.running.includes(task)),
    'the suite runs, and the plan is read again, only while no task is running': ({ effect }, before) =>
      !['suite', 'rereadPlan'].includes(effect) || before.at(-1).after.context.running.length === 0,
    'it halts only once every running task has ended': ({ after: { value, context } }) =>
      value.control !== 'halted' || context.running.length === 0,
    'a task of the plan starts only if the suite has run since the last decision or rest': (step, before) =>
      step.effect !== 'findNextTask' ||
      !startsTask(step, before) ||
      step.after.context.running.length > 1 ||
      (step.output.isBaselineCurrent &&
        since(before, ({ effect, after }) => effect === 'decision' || after.tags.includes('resting')).some(
          gave('suite'),
        )),
    'no task starts while a person is being asked, has asked for a pause, or has only a word to say': (step, before) =>
      !startsTask(step, before) ||
      (step.after.context.steered === null && step.after.value.control === 'running' && !step.policy.isControlOnly),
    'a decision is never carried out on a running task': ({ effect, input, after }) =>
      effect !== 'decision' ||
      after.context.running.every((task) => task !== input.decision.task && input.decision.kind !== 'rewind'),
    'no decision is lost or carried out twice': (step, before) =>
      step.policy.shouldStep ||
      count([...before, step], asksForDecision) ===
        count([...before, step], gave('decision')) + step.after.context.decisions.length,
    'no follow-up is lost or added twice': (step, before) =>
      count([...before, step], ({ type }) => type === 'FOLLOW_UP') ===
      count([...before, step], gave('addFollowUp')) + step.after.context.followUps.length,
    'a run at rest stays as it was, unless a decision is carried out': (step, before) => {
      const rested = before.findLast(({ after, policy }) => after.tags.includes('resting') && !policy.isControlOnly);
      const later = [...before.slice(before.indexOf(rested) + 1), step];
      const isUntouched =
        rested &&
        later.every((one) => one.policy.isControlOnly && one.type !== 'PAUSE' && !gave('decision', 'carriedOut')(one));
      return (
        !isUntouched || !step.after.tags.includes('resting') || step.after.value.control === rested.after.value.control
      );
    },
    'it always says why it has stopped': ({ after: { value, context } }) =>
      !['paused', 'halted'].includes(value.control) || context.reason !== null,
    'while it runs, something is under way': ({ after }) =>
      after.tags.includes('resting') || Object.keys(after.children).length > 1,
  },
};
