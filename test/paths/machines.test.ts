// Finds every machine in machines/, and tests each edge of its graph. A machine needs a model of the same name in
// ./models: its inputs, sample outputs for its effects, the events that may come from outside, and its invariants.
import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { StateMachine } from 'xstate';
import { alone } from './alone.ts';
import { Coverage, nameOf } from './coverage.ts';
import { pathsOf } from './edges.ts';
import { replay } from './replay.ts';
import { tracer } from './trace.ts';

const MAX_STATES = 20;

const files = readdirSync('machines', { recursive: true }).filter((file) => file.endsWith('.ts'));
const modules = await Promise.all(files.map((file) => import(/* @vite-ignore */ `../../machines/${file}`)));
const machines = new Set(modules.flatMap(Object.values).filter((value) => value instanceof StateMachine));

const label = ({ type, output }) => type.replace('xstate.done.actor.', '') + (output?.kind ? `:${output.kind}` : '');
const titleOf = ({ path }) => path.map(label).join(' → ');

/** The paths whose edges take a transition that no earlier edge does, and the first from each input. */
function firstForEachTransition(paths) {
  const taken = new Set();
  return paths.filter(({ input, trace, edge }) => {
    const count = taken.size;
    taken.add(input);
    for (const { _transitions = [] } of trace[edge].microsteps) for (const one of _transitions) taken.add(nameOf(one));
    return taken.size > count;
  });
}

const table = [['machine', 'states', 'transitions', 'paths', 'crashed']];

// The runtime's only timer is its look into the inbox.
beforeAll(() => vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] }));
afterAll(() => vi.useRealTimers());
afterAll(() =>
  process.stdout.write(
    `\n${table
      .map((row) =>
        row
          .map((cell) => String(cell).padEnd(13))
          .join('')
          .trimEnd(),
      )
      .join('\n')}\n\n`,
  ),
);

for (const whole of machines) {
  const { default: model } = await import(`./models/${whole.id}.ts`);
  const machine = alone(whole);
  const paths = model.inputs.flatMap((input) => {
    const traceOf = tracer(machine, input);
    return pathsOf(machine, model, input).map((one) => ({ input, ...one, trace: traceOf(one.path) }));
  });
  const crashed = firstForEachTransition(paths);
  const coverage = new Coverage(machine);

  describe(machine.id, () => {
    test.each(Object.entries(model.invariants))('%s', (_, holds) => {
      const broken = paths.find(({ trace }) => !trace.every((step, index) => holds(step, trace.slice(0, index))));
      expect(broken && titleOf(broken)).toBeUndefined();
    });

    test.each(crashed.map((one) => [titleOf(one), one]))('crashes change nothing in %s', (_, one) =>
      replay(machine, one, coverage.inspect),
    );

    test('it has few enough states to be read at a glance', () => {
      expect(coverage.states.length).toBeLessThanOrEqual(MAX_STATES);
    });

    test('every state and transition is covered', () => {
      table.push([
        machine.id,
        coverage.share(coverage.states),
        coverage.share(coverage.transitions),
        paths.length,
        crashed.length,
      ]);
      expect(coverage.missing()).toEqual([]);
    });
  });
}
