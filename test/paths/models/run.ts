import { gave, nothing, policy, RESUME, reason, since } from './samples.ts';

const next = (spent, code) => ({
  kind: 'task',
  task: 1,
  taskKind: 'edit',
  spent,
  ...(code && { reason: { code, message: 'A sample.' } }),
});
const DECISIONS = [
  { task: 1, kind: 'skip' },
  { task: 2, kind: 'skip' },
  { task: 2, kind: 'rewind' },
].map((decision) => ({ ...decision, by: 'command' }));

export default {
  inputs: [{ policy }, { policy: { ...policy, shouldTick: true } }],
  essence: ({ isTickDue, reason, ...context }) => ({
    ...context,
    hasReason: reason !== null,
    isTickDue: isTickDue && context.policy.shouldTick,
  }),
  events: (state) => {
    const { decisions, running, policy: own } = state.context;
    const room = own.shouldTick
      ? DECISIONS.slice(0, 1 - decisions.length)
      : DECISIONS.slice(0, [3, 1, 0][decisions.length]);
    return [
      { ...RESUME, policy: own },
      ...(own.shouldTick ? [] : [{ type: 'HOLD' }, { type: 'WITHDRAW', task: 1 }]),
      ...(running.length > 0 && !own.shouldTick ? [{ type: 'PAUSE', reason }] : []),
      ...(state.matches({ deciding: 'underWay' }) && running.length === 0 ? [{ type: 'STUCK', reason }] : []),
      ...room.map((decision) => ({ type: 'DECIDE', decision })),
    ];
  },
  outputs: {
    findNextTask: () => [
      { kind: 'finished' },
      { kind: 'needsPerson', reason },
      next(0),
      next(1, 'ATTEMPTS_EXHAUSTED'),
      next(2, 'ATTEMPTS_EXHAUSTED'),
      next(1, 'UNSAFE_OPERATION'),
    ],
    task: ({ task }) => [true, false].map((isTested) => ({ task, isTested })),
    decision: nothing,
    tickPlan: nothing,
    runSuite: () => [{ kind: 'green' }, { kind: 'red', detail: 'A sample.' }],
  },
  invariants: {
    'never completed unless the last thing that happened was a passing gate': (step, before) => {
      const last = [...before, step].findLast(
        ({ effect }) => effect && effect !== 'findNextTask' && effect !== 'tickPlan',
      );
      return step.after.value !== 'completed' || last?.output?.isTested === true || last?.output?.kind === 'green';
    },
    'never completed while a task or a decision is left': ({ after: { value, context }, ...step }, before) =>
      value !== 'completed' ||
      (context.running.length + context.decisions.length === 0 &&
        [...before, step].findLast(gave('findNextTask')).output.kind === 'finished'),
    'a task starts only with attempts left and no broken rule': ({ effect, output, after }) =>
      effect !== 'findNextTask' ||
      after.value !== 'working' ||
      (output.spent < policy.maxAttempts && output.reason?.code !== 'UNSAFE_OPERATION'),
    'no task starts between a hold and a resume': (step, before) =>
      step.effect !== 'findNextTask' ||
      !since(before, ({ type }) => type === 'RESUME').some(({ type }) => type === 'HOLD'),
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
    'it always says why it has stopped': ({ after: { value, context } }) =>
      !['paused', 'halted'].includes(value) || context.reason !== null,
  },
};
