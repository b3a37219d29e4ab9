import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition, StateValue } from 'xstate';

export type ChartTransition = {
  /** An event's name; `done` for the result of the state's actor; `always` if it waits for nothing. */
  event: string;
  guard: string | undefined;
  /** Set if the guard looks at the context alone, and not at the event. */
  isOfContext: boolean;
  /** Unset if the state stays the same. */
  target: string | undefined;
  reenters: boolean;
  actions: string[];
  description: string | undefined;
};

export type ChartState = {
  /** Its path below the machine, such as `queued.waiting`. The machine's own is empty. */
  path: string;
  name: string;
  description: string;
  isFinal: boolean;
  /** Set if its states are regions, which are all active at once. */
  isParallel: boolean;
  tags: string[];
  initial: string | undefined;
  invoke: { id: string; src: string } | undefined;
  entry: string[];
  transitions: ChartTransition[];
  states: ChartState[];
};

/** Guards and actions are names, objects with a type, or named functions. */
function nameOf(thing: unknown): string {
  if (typeof thing === 'function') return thing.name;
  return typeof thing === 'object' && thing !== null && 'type' in thing ? String(thing.type) : String(thing);
}

const pathOf = (node: AnyStateNode): string => node.path.join('.');

function transitionOf(node: AnyStateNode, definition: AnyTransitionDefinition): ChartTransition {
  const { eventType, guard, target, reenter, actions, description } = definition;
  const isResult = node.invoke.some(({ id }) => eventType === `xstate.done.actor.${id}`);
  return {
    event: isResult ? 'done' : eventType || 'always',
    guard: guard && nameOf(guard),
    isOfContext: typeof guard === 'string',
    target: target?.[0] && pathOf(target[0]),
    reenters: reenter,
    actions: actions.map(nameOf),
    description,
  };
}

function stateOf(node: AnyStateNode): ChartState {
  const [invoke] = node.invoke;
  const [initial] = node.type === 'compound' ? node.initial.target : [];
  return {
    path: pathOf(node),
    name: node.key,
    description: node.description ?? '',
    isFinal: node.type === 'final',
    isParallel: node.type === 'parallel',
    tags: node.tags,
    initial: initial && pathOf(initial),
    invoke: invoke && { id: invoke.id, src: String(invoke.src) },
    entry: node.entry.map(nameOf),
    transitions: [...(node.always ?? []), ...[...node.transitions.values()].flat()].map((one) =>
      transitionOf(node, one),
    ),
    states: Object.values(node.states).map(stateOf),
  };
}

/** A machine's definition as plain data, from which every drawing and description of it is made. */
export const chartOf = (machine: AnyStateMachine): ChartState => stateOf(machine.root);

/** All states below one, outer before inner. */
export const statesUnder = ({ states }: ChartState): ChartState[] =>
  states.flatMap((state) => [state, ...statesUnder(state)]);

/** A state's own transitions, and those of the states around it for the events that it leaves to them. */
export function transitionsFrom(chart: ChartState, state: ChartState): ChartTransition[] {
  const around = [chart, ...statesUnder(chart).filter(({ path }) => state.path.startsWith(`${path}.`))];
  const ways = [...state.transitions];
  for (const { transitions } of around.reverse()) {
    const isTaken = ({ event }: ChartTransition): boolean => ways.some((one) => one.event === event && !one.guard);
    ways.push(...transitions.filter((one) => ['always', 'done'].includes(one.event) || !isTaken(one)));
  }
  return ways;
}

/** The paths of the innermost states in a machine's value: one, or one for each region. */
export function pathsIn(value: StateValue | undefined): string[] {
  if (typeof value !== 'object') return [value ?? ''];
  return Object.entries(value).flatMap(([key, inner]) => pathsIn(inner).map((path) => `${key}.${path}`));
}

export type Arrow = { from: ChartState; to: string; labels: string[] };

function labelOf({ event, guard }: ChartTransition, siblings: readonly ChartTransition[]): string {
  if (event !== 'done' && event !== 'always') return guard ? `${event} [${guard}]` : event;
  return guard ?? (siblings.some((other) => other.event === event && other.guard) ? 'else' : '');
}

/** One arrow for each pair of states, with a label for each way from the one to the other. */
export function arrowsOf(chart: ChartState): Arrow[] {
  return [chart, ...statesUnder(chart)].flatMap((from) => {
    const targets = new Set(from.transitions.flatMap(({ target }) => target ?? []));
    return [...targets].map((to) => {
      const labels = from.transitions
        .filter(({ target }) => target === to)
        .map((one) => labelOf(one, from.transitions));
      return { from, to, labels: [...new Set(labels)].filter(Boolean) };
    });
  });
}
