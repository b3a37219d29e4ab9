// Walks paths with no runtime and no store, for the invariants to judge.
import { initialTransition, transition } from 'xstate';
import { waitsOf } from './edges.ts';

function stepOf(machine, before, event) {
  const effect = waitsOf(before).find(({ id }) => event.type === `xstate.done.actor.${id}`);
  const [state] = transition(machine, before, event);
  const { value, context, status, output, children, tags } = state;
  const after = { value, context, status, output, children, tags: [...tags] };
  return {
    ...event,
    ...machine.last,
    effect: effect?.name,
    id: effect?.id,
    input: effect?.input,
    policy: context.policy,
    after,
    state,
  };
}

/** Gives a function from a path to its steps: each event, the effect that it settled, what it told the parent, and the state after. */
export function tracer(machine, input) {
  const start = { step: { state: initialTransition(machine, input)[0] }, next: new Map() };
  return (path) => {
    let node = start;
    return path.map((event) => {
      const key = JSON.stringify(event);
      if (!node.next.has(key)) node.next.set(key, { step: stepOf(machine, node.step.state, event), next: new Map() });
      node = node.next.get(key);
      return node.step;
    });
  };
}
