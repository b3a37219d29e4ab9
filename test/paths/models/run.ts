import { gave, nothing, policy, RESUME, reason, since } from './samples.ts';

const next = (spent, code) => ({ next: { task: 1, spent, failure: code ? { code, message: 'A sample.' } : null } });

export default {
  input: { policy },
  essence: (context) => context,
  events: ({ context: { decisions, running } }) => [
    RESUME,
    { type: 'WITHDRAW', task: 1 },
    ...(running.length > 0 ? [{ type: 'PAUSE', reason }] : []),
    ...(decisions.length < 2 ? [1, 2].map((task) => ({ type: 'DECIDE', decision: { task, kind: 'skip' } })) : []),
  ],
  outputs: {
    findNextTask: () => [
      { next: null },
      next(0),
      next(1, 'ATTEMPTS_EXHAUSTED'),
      next(2, 'ATTEMPTS_EXHAUSTED'),
      next(1, 'UNSAFE_OPERATION'),
    ],
    // A paused run has no process, so nothing ends in it.
    task: ({ task }, context) => (context.reason ? [] : [true, false].map((isCompleted) => ({ task, isCompleted }))),
    applyDecision: nothing,
    runSuite: () => [{ kind: 'green' }, { kind: 'red', detail: 'A sample.' }],
  },
  invariants: {
    'never completed unless the last thing that happened was a passing gate': (step, before) => {
      const last = [...before, step].findLast(({ effect }) => effect && effect !== 'findNextTask');
      return step.after.value !== 'completed' || last?.output?.isCompleted === true || last?.output?.kind === 'green';
    },
    'never completed while a task or a decision is left': ({ after: { value, context }, ...step }, before) =>
      value !== 'completed' ||
      (context.running.length + context.decisions.length === 0 &&
        [...before, step].findLast(gave('findNextTask')).output.next === null),
    'a task starts only with attempts left and no broken rule': ({ effect, output, after }) =>
      effect !== 'findNextTask' ||
      after.value !== 'working' ||
      (output.next.spent < policy.maxAttempts && output.next.failure?.code !== 'UNSAFE_OPERATION'),
    'no task starts between a pause and a resume': (step, before) =>
      step.effect !== 'findNextTask' ||
      !since(before, ({ type }) => type === 'RESUME').some(({ type }) => type === 'PAUSE'),
    'a decision is never carried out on a running task': ({ effect, input, after }) =>
      effect !== 'applyDecision' || !after.context.running.includes(input.task),
    'no decision is lost or carried out twice': (step, before) => {
      const steps = [...before, step];
      return (
        steps.filter(({ type }) => type === 'DECIDE').length ===
        steps.filter(gave('applyDecision')).length + step.after.context.decisions.length
      );
    },
    'it always says why it has stopped': ({ after: { value, context } }) =>
      !['paused', 'halted'].includes(value) || context.reason !== null,
  },
};
