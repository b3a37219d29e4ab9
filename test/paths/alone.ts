import { enqueueActions, fromPromise } from 'xstate';

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

function withoutParent(action) {
  if (action.to === '#_parent') return () => {};
  if (!action.collect) return action;
  return enqueueActions((args, params) =>
    action.collect({ ...args, enqueue: Object.assign(args.enqueue, { sendParent() {} }) }, params),
  );
}

/**
 * A machine by itself: its child machines are effects like any other, and what it tells its parent is dropped. An event
 * that has a `policy` stands for a new process with other settings.
 */
export function alone(whole) {
  const machine = whole.provide({
    actors: mapValues(whole.implementations.actors, () => fromPromise(() => new Promise(() => {}))),
    actions: mapValues(whole.implementations.actions, withoutParent),
  });
  const { transition } = machine;
  machine.transition = (state, event, scope) =>
    transition(event.policy ? { ...state, context: { ...state.context, policy: event.policy } } : state, event, scope);
  return machine;
}
