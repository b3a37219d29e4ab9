import { gave, kinds, nothing, policy, RESUME, reason, since } from './samples.ts';

const next = (spent, code) => ({
  kind: 'task',
  task: 1,
  taskKind: 'edit',
  spent,
  isSurveyed: true,
  hasBase: true,
  ...(code && { reason: { code, message: 'A sample.' } }),
});
const DECISIONS = [
  { task: 1, kind: 'skip' },
  { task: 2, kind: 'skip' },
  { task: 2, kind: 'rewind' },
].map((decision) => ({ ...decision, by: 'command' }));

function whileSteered(state) {
  const { steered, decisions, policy: own, reason: stopped } = state.context;
  const steps = [...DECISIONS.slice(0, 2), { task: 1, kind: 'rewind', by: 'step' }];
  const events = [
    { ...RESUME, policy: own },
    { type: 'SAY', text: 'Words.' },
    ...(stopped ? [] : [{ type: 'PAUSE', reason }, { type: 'HOLD' }]),
    ...(state.matches({ deciding: 'underWay' }) ? [{ type: 'STUCK', reason }] : []),
    ...(decisions.length === 0 ? steps.map((decision) => ({ type: 'DECIDE', decision })) : []),
  ];
  return steered === null ? [] : events;
}

/** Each of two tasks may ask for its turn, give it up, or stall. */
function whileParallel({ context: { running, queue, stalled, decisions, policy: own, reason: stopped } }) {
  const ofTask = (task) => [
    { type: queue.includes(task) ? 'UNQUEUE' : 'QUEUE', task },
    { type: 'PAUSE', reason, task },
  ];
  if (decisions.length > 0) return [];
  return [
    ...running.filter((task) => !stalled.includes(task)).flatMap(ofTask),
    ...(stopped
      ? [
          { ...RESUME, policy: own },
          { type: 'DECIDE', decision: DECISIONS[0] },
        ]
      : []),
  ];
}
/** The run that keeps going is the one whose plan changes, and that is given follow-ups. */
const whileAddedTo = ({ context }) => [
  { ...RESUME, policy: context.policy },
  ...(context.followUps.length === 0 ? [{ type: 'FOLLOW_UP', followUp: { id: 'a', text: 'More.' } }] : []),
];
const startsTask = ({ effect, after }, before) =>
  ['findNextTask', 'findRepair'].includes(effect) &&
  after.context.running.length > (before.at(-1)?.after.context.running.length ?? 0);

export default {
  inputs: [
    { policy },
    { policy: { ...policy, shouldTick: true } },
    { policy: { ...policy, shouldStep: true } },
    { policy: { ...policy, jobs: 2 } },
    { policy: { ...policy, keepsGoing: true } },
  ],
  essence: ({ isTickDue, isSecondTry, isSurveyed, reason, ...context }, value) => ({
    ...context,
    isSecondTry: isSecondTry && value === 'confirming',
    isSurveyed: isSurveyed && context.decisions.length === 0,
    hasReason: reason !== null,
    isTickDue: isTickDue && context.policy.shouldTick,
  }),
  events: (state) => {
    const { decisions, running, policy: own } = state.context;
    if (own.jobs > 1) return whileParallel(state);
    if (own.keepsGoing) return whileAddedTo(state);
    if (own.shouldStep) return whileSteered(state);
    const room = own.shouldTick
      ? DECISIONS.slice(0, 1 - decisions.length)
      : DECISIONS.slice(0, [3, 1, 0][decisions.length]);
    return [
      { ...RESUME, policy: own },
      ...(own.shouldTick ? [{ type: 'WIND_DOWN' }] : [{ type: 'HOLD' }, { type: 'WITHDRAW', task: 1 }]),
      ...(running.length > 0 && !own.shouldTick ? [{ type: 'PAUSE', reason }] : []),
      ...(state.matches({ deciding: 'underWay' }) && running.length === 0 ? [{ type: 'STUCK', reason }] : []),
      ...room.map((decision) => ({ type: 'DECIDE', decision })),
    ];
  },
  outputs: {
    findNextTask: ({ running, policy: { jobs, keepsGoing } }) =>
      keepsGoing
        ? [...kinds('finished', 'planChanged'), next(0)]
        : jobs > 1
          ? [
              { kind: 'finished' },
              { ...next(0), task: running.includes(1) ? 2 : 1 },
              ...(running.length > 0
                ? [next(2, 'ATTEMPTS_EXHAUSTED'), { kind: 'planChanged' }, { ...next(0), task: 3, taskKind: 'verify' }]
                : []),
            ]
          : [
              { kind: 'finished' },
              { kind: 'finished', reason },
              { kind: 'needsPerson', reason },
              { ...next(0), isSurveyed: false },
              next(0),
              next(1, 'ATTEMPTS_EXHAUSTED'),
              next(2, 'ATTEMPTS_EXHAUSTED'),
              next(1, 'UNSAFE_OPERATION'),
            ],
    task: ({ task }, { policy: { jobs } }) =>
      [true, ...(jobs > 1 ? [] : [false])].map((isGreen) => ({ task, isGreen, wasTried: isGreen, hasFailed: false })),
    stages: nothing,
    decision: nothing,
    tickPlan: nothing,
    rereadPlan: nothing,
    addFollowUp: nothing,
    surveySuite: nothing,
    confirmSuite: () => [...kinds('green', 'red'), { kind: 'untested', reason }],
    findRepair: () => [next(0), next(2, 'SUITE_RED'), { kind: 'noRepair', reason }],
  },
  invariants: {
    'never completed unless the last thing that happened was a green suite': (step, before) => {
      const last = [...before, step].findLast(
        ({ effect }) => effect && !['findNextTask', 'tickPlan', 'surveySuite', 'addFollowUp'].includes(effect),
      );
      return step.after.value !== 'completed' || last?.output?.isGreen === true || last?.output?.kind === 'green';
    },
    'never completed while a task or a decision is left': ({ after: { value, context }, ...step }, before) =>
      value !== 'completed' ||
      (context.running.length + context.decisions.length + context.followUps.length === 0 &&
        [...before, step].findLast(gave('findNextTask')).output.kind === 'finished' &&
        !step.output?.reason),
    'a task starts only with attempts left and no broken rule': (step, before) =>
      !startsTask(step, before) ||
      (step.output.spent < policy.maxAttempts && step.output.reason?.code !== 'UNSAFE_OPERATION'),
    'never more tasks than jobs, and only running ones have or await the turn': ({ after: { context } }) =>
      context.running.length <= context.policy.jobs && context.queue.every((task) => context.running.includes(task)),
    'the suite runs, and the plan is read again, only while no task is running': ({ effect, after }) =>
      !['surveySuite', 'confirmSuite', 'rereadPlan'].includes(effect) || after.context.running.length === 0,
    'it halts only once every running task has ended': ({ after: { value, context } }) =>
      value !== 'halted' || context.running.length === 0,
    'a task of the plan starts only if the suite has run since the last decision or rest': (step, before) =>
      step.effect !== 'findNextTask' ||
      !startsTask(step, before) ||
      step.after.context.running.length > 1 ||
      (step.output.isSurveyed &&
        since(
          before,
          ({ effect, after }) => effect === 'decision' || ['paused', 'halted', 'completed'].includes(after.value),
        ).some(gave('surveySuite'))),
    'a repair is looked for only after two red runs of the suite': (step, before) =>
      step.effect !== 'findRepair' ||
      before
        .filter(({ effect }) => effect)
        .slice(-2)
        .every(gave('confirmSuite', 'red')),
    'no task starts while a person is being asked': ({ effect, after }) =>
      effect !== 'findNextTask' || after.context.steered === null,
    'no task starts between a hold and a resume': (step, before) =>
      step.effect !== 'findNextTask' ||
      !since(before, ({ type }) => type === 'RESUME').some(({ type }) => type === 'HOLD'),
    'no task starts once a pause has been asked for': ({ effect, after }) =>
      effect !== 'findNextTask' || !after.context.isWindingDown,
    'a decision is never carried out on a running task': ({ effect, input, after }) =>
      effect !== 'decision' ||
      after.context.running.every((task) => task !== input.decision.task && input.decision.kind !== 'rewind'),
    'no decision is lost or carried out twice': (step, before) => {
      const steps = [...before, step];
      return (
        steps.filter(({ type }) => type === 'DECIDE').length ===
        steps.filter(gave('decision')).length + step.after.context.decisions.length
      );
    },
    'no follow-up is lost or added twice': (step, before) =>
      [...before, step].filter(({ type }) => type === 'FOLLOW_UP').length ===
      [...before, step].filter(gave('addFollowUp')).length + step.after.context.followUps.length,
    'it always says why it has stopped': ({ after: { value, context } }) =>
      !['paused', 'halted'].includes(value) || context.reason !== null,
  },
};
