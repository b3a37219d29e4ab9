// A chart as text for other tools: XState's JSON, and Mermaid.
import { arrowsOf, type ChartState, type ChartTransition, statesUnder } from '../../engine/queries/chart.ts';

type Config = Record<string, unknown>;

const compact = (config: Config): Config =>
  Object.fromEntries(
    Object.entries(config).filter(([, value]) => value && !(Array.isArray(value) && value.length === 0)),
  );

const named = (names: readonly string[]): Config[] => names.map((type) => ({ type }));

function transitionConfig(
  machine: string,
  { guard, isOfContext, target, reenters, actions, description }: ChartTransition,
): Config {
  return compact({
    target: target && `#${machine}.${target}`,
    guard: guard && (isOfContext ? guard : { type: guard }),
    actions: named(actions),
    reenter: reenters,
    description,
  });
}

function stateConfig(machine: string, state: ChartState): Config {
  const upon = (event: string): Config[] =>
    state.transitions.filter((one) => one.event === event).map((one) => transitionConfig(machine, one));
  const events = [...new Set(state.transitions.map(({ event }) => event))].filter(
    (event) => event !== 'done' && event !== 'always',
  );
  return compact({
    description: state.description,
    type: state.isFinal ? 'final' : state.isParallel && 'parallel',
    tags: state.tags,
    initial: state.initial?.split('.').at(-1),
    entry: named(state.entry),
    invoke: state.invoke && compact({ ...state.invoke, onDone: upon('done') }),
    always: upon('always'),
    on: events.length > 0 && Object.fromEntries(events.map((event) => [event, upon(event)])),
    states:
      state.states.length > 0 &&
      Object.fromEntries(state.states.map((inner) => [inner.name, stateConfig(machine, inner)])),
  });
}

/** What `createMachine` and Stately's editor take. Guards, actions and actors are there by name. */
export const configOf = (chart: ChartState): Config => ({ id: chart.name, ...stateConfig(chart.name, chart) });

const ANY_STATE = 'anyState';

const idOf = (path: string): string => path.replaceAll('.', '_') || ANY_STATE;

function linesOf({ initial, states }: ChartState): string[] {
  const inner = states.flatMap((state) => [
    `state "${state.name}" as ${idOf(state.path)}`,
    ...(state.states.length > 0 ? [`state ${idOf(state.path)} {`, ...linesOf(state), '}'] : []),
  ]);
  return [...inner, ...(initial ? [`[*] --> ${idOf(initial)}`] : [])].map((line) => `  ${line}`);
}

export function mermaidOf(chart: ChartState): string {
  const arrows = arrowsOf(chart);
  const lines = [
    ...(arrows.some(({ from }) => from === chart) ? [`state "any state" as ${ANY_STATE}`] : []),
    ...arrows.map(
      ({ from, to, labels }) =>
        `${idOf(from.path)} --> ${idOf(to)}${labels.length > 0 ? ` : ${labels.join(', ')}` : ''}`,
    ),
    ...statesUnder(chart).flatMap(({ isFinal, path }) => (isFinal ? [`${idOf(path)} --> [*]`] : [])),
  ];
  return ['stateDiagram-v2', ...linesOf(chart), ...lines.map((line) => `  ${line}`)].join('\n');
}
