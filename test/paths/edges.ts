// Turns a machine into paths: one for each edge of its graph, made of the shortest way to the edge and the edge itself.
import { adjacencyMapToArray, getAdjacencyMap, getShortestPaths } from '@xstate/graph';

const MAX_STEPS = 50_000;

/** The actors that a state waits for, with their inputs. */
export const waitsOf = (state) =>
  state.status === 'active'
    ? Object.values(state.children).map((child) => ({
        id: child.id,
        name: child.src,
        input: child.getSnapshot().input,
      }))
    : [];

export function pathsOf(machine, model) {
  const serializeState = (state) => JSON.stringify([state.value, model.essence(state.context)]);
  const results = (state) =>
    waitsOf(state).flatMap(({ id, name, input }) => {
      if (!model.outputs[name]) throw new Error(`The model of ${machine.id} has no sample outputs for ${name}`);
      return model.outputs[name](input, state.context).map((output) => ({ type: `xstate.done.actor.${id}`, output }));
    });
  const events = (state) => (state.status === 'active' ? [...results(state), ...model.events(state)] : []);
  const options = { input: model.input, events, serializeState, limit: MAX_STEPS };

  const shortest = new Map(
    getShortestPaths(machine, options).map((path) => [
      serializeState(path.state),
      path.steps.slice(1).map(({ event }) => event),
    ]),
  );
  return adjacencyMapToArray(getAdjacencyMap(machine, options)).map(({ state, event }) => [
    ...shortest.get(serializeState(state)),
    event,
  ]);
}
