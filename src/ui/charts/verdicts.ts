import type { AnyStateMachine } from 'xstate';
import { type ChartTransition, chartOf, statesUnder, transitionsFrom } from '../../engine/queries/chart.ts';

/** `barred` names the guard that stands in the way. `open` may still depend on what an effect gives. */
type GuardResult = { barred: string } | { open: string[] };

/** Undefined if the guard judges an effect's outcome, which is not there yet. */
function holds(
  machine: AnyStateMachine,
  { guard, isOfContext }: ChartTransition,
  context: unknown,
): boolean | undefined {
  if (guard === undefined) return true;
  const test = isOfContext ? machine.implementations.guards[guard] : undefined;
  // A guard that is made with `and` or `stateIn` needs more than a context.
  return typeof test === 'function' && !('check' in test)
    ? test({ context, event: { type: '' } }, undefined)
    : undefined;
}

/** What a machine's guards say of each way from one state to another, for a context. The first that holds is taken. */
export function verdictsOn(machine: AnyStateMachine, from: string, to: string, context: unknown): GuardResult[] {
  const chart = chartOf(machine);
  const ways = statesUnder(chart).flatMap((state) => (state.path === from ? transitionsFrom(chart, state) : []));
  return ways.flatMap((way, index): GuardResult[] => {
    if (way.target !== to) return [];
    const earlier = ways.slice(0, index).filter(({ event }) => event === way.event);
    const winner = earlier.find((other) => holds(machine, other, context) === true);
    if (holds(machine, way, context) === false) return [{ barred: `${way.guard} is false` }];
    if (winner) return [{ barred: `${winner.guard} is true, and comes first` }];
    return [
      { open: [...earlier, way].flatMap((one) => (holds(machine, one, context) === undefined && one.guard) || []) },
    ];
  });
}
