import { arrowsOf, type ChartState, statesUnder } from '../../engine/queries/chart.ts';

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
