import { enqueueActions, fromPromise } from 'xstate';

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

function telling(tell, action) {
  if (action.to === '#_parent') return enqueueActions((args, params) => tell(action.event(args, params)));
  if (!action.collect) return action;
  return enqueueActions((args, params) =>
    action.collect({ ...args, enqueue: Object.assign(args.enqueue, { sendParent: tell }) }, params),
  );
}

/**
 * A machine by itself, whose child machines are effects like any other. An event that has a `policy` stands for a new
 * process with other settings. `machine.last` has what the last pure step told the parent, and XState's inspection of it.
 */
export function alone(whole) {
  const machine = whole.provide({
    actors: mapValues(whole.implementations.actors, () => fromPromise(() => new Promise(() => {}))),
    actions: mapValues(whole.implementations.actions, (action) =>
      telling((event) => void machine.last.told.push(event), action),
    ),
  });
  const { transition } = machine;
  machine.last = { told: [], microsteps: [] };
  machine.transition = (state, event, scope) => {
    machine.last = { told: [], microsteps: [] };
    const system = { ...scope.system, _sendInspectionEvent: (microstep) => machine.last.microsteps.push(microstep) };
    const context = { ...state.context, policy: event.policy };
    return transition(event.policy ? { ...state, context } : state, event, { ...scope, system });
  };
  return machine;
}
