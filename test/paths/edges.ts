// Turns a machine into paths: one for each edge of its graph, made of the shortest way to the edge and the edge itself.
import { adjacencyMapToArray, getAdjacencyMap, getShortestPaths } from '@xstate/graph';

const MAX_STEPS = 50_000;

/** The actors that a state waits for, with their inputs. A machine at rest has no process, and so none. */
export const waitsOf = (state) =>
  state.status === 'active' && !state.hasTag('resting')
    ? Object.values(state.children).map((child) => ({
        id: child.id,
        name: child.src,
        input: child.getSnapshot().input,
      }))
    : [];

export function pathsOf(machine, model, input) {
  const serializeState = (state) => JSON.stringify([state.value, model.essence(state.context, state.value)]);
  const results = (state) =>
    waitsOf(state).flatMap(({ id, name, input }) => {
      if (!model.outputs[name]) throw new Error(`The model of ${machine.id} has no sample outputs for ${name}`);
      return model.outputs[name](input, state.context).map((output) => ({ type: `xstate.done.actor.${id}`, output }));
    });
  const events = (state) => (state.status === 'active' ? [...results(state), ...model.events(state)] : []);
  const options = { input, events, serializeState, limit: MAX_STEPS };

  const shortest = new Map(
    getShortestPaths(machine, options).map((path) => [
      serializeState(path.state),
      path.steps.slice(1).map(({ event }) => event),
    ]),
  );
  // One more result follows the edge, so that the invariants also judge the effect that the edge has started.
  return adjacencyMapToArray(getAdjacencyMap(machine, options)).map(({ state, event, nextState }) => {
    const way = shortest.get(serializeState(state));
    return { path: [...way, event, ...results(nextState).slice(0, 1)], edge: way.length };
  });
}
