// Crash tests for a user's machine, along the paths of @xstate/graph.
import type { AnyMachineSnapshot, AnyStateMachine, EventObject } from 'xstate';
import { messageOf } from '../core/errors.ts';
import { Runtime } from '../persistence/runtime/runtime.ts';
import type { StoredTree } from '../persistence/runtime/tree.ts';
import { accepted, type InputOf, type SnapshotOf, type UserMachine } from './machine.ts';

/** A path of @xstate/graph. Its first step is the start. */
type Path = { steps: readonly { event: EventObject }[] };

/** `path` has the events of a path. `step` is the index of the one at which the crash came, or which failed even with none. */
type CrashDifference = { path: EventObject[]; step: number; message: string };

type CrashOptions<Machine extends UserMachine> = {
  input?: InputOf<Machine>;
  /** What is compared after each step, if not all that is stored. Use it to leave out times and random ids. */
  compare?: (snapshot: SnapshotOf<Machine>) => unknown;
};

type Crash = { step: number; when: 'before' | 'after' };

type Subject = { create: () => AnyStateMachine; input: unknown; compare?: (snapshot: AnyMachineSnapshot) => unknown };

/** Deadlines and stack traces differ from one try to the next, crash or no crash. */
function steadyParts(name: string, value: unknown): unknown {
  const isError = typeof value === 'object' && value !== null && '$durable' in value;
  if (name === 'timers' && Array.isArray(value) && value.every((timer) => timer?.event && 'dueAtMs' in timer))
    return value.map(({ dueAtMs: _, ...timer }) => JSON.stringify(timer)).sort();
  return isError ? { ...value, stack: undefined } : value;
}

/** Takes the events of a path on the real runtime, with no actor started and no clock, and gives the state after each. */
async function walk(
  { create, input, compare }: Subject,
  { steps }: Path,
  seen: unknown[],
  crash?: Crash,
): Promise<void> {
  let disk: string | undefined;
  const boot = async (): Promise<Runtime> => {
    const save = (tree: StoredTree): void => {
      disk = JSON.stringify(tree);
    };
    const next = new Runtime({
      machine: create(),
      input,
      stored: disk && JSON.parse(disk),
      save,
      isDry: true,
      onDue() {},
    });
    // One that has ended is only read.
    if (disk && next.snapshot.status !== 'active') next.stop();
    else {
      next.start();
      await next.stored();
    }
    return next;
  };
  let runtime: Runtime | undefined;
  const take = async (event: EventObject | undefined): Promise<Runtime> => {
    if (!runtime || !event) return boot();
    if (runtime.isOver) return runtime;
    const timer = runtime.timers.find(({ id }) => id === event.type);
    if (timer) runtime.fire(timer);
    else runtime.send(event);
    await runtime.stored();
    return runtime;
  };
  try {
    for (const [index, step] of steps.entries()) {
      const [event, before] = [index === 0 ? undefined : step.event, disk];
      runtime = await take(event);
      if (index === crash?.step) {
        runtime.stop();
        if (crash.when === 'before') disk = before;
        runtime = await boot();
        if (crash.when === 'before' && event) runtime = await take(event);
      }
      const state = compare ? compare(runtime.snapshot) : JSON.parse(disk ?? '{}');
      seen.push(JSON.parse(JSON.stringify(state, steadyParts) ?? 'null'));
    }
  } finally {
    runtime?.stop();
  }
}

function firstDifference(expected: unknown, actual: unknown, place: string): string | undefined {
  const [one, other] = [JSON.stringify(expected), JSON.stringify(actual)];
  if (one === other) return undefined;
  if (typeof expected !== 'object' || typeof actual !== 'object' || !expected || !actual)
    return `${place || 'the state'} is ${other ?? 'missing'} instead of ${one ?? 'missing'}`;
  return Object.keys({ ...expected, ...actual })
    .map((name) =>
      firstDifference(Reflect.get(expected, name), Reflect.get(actual, name), place ? `${place}.${name}` : name),
    )
    .find(Boolean);
}

async function differenceOn(subject: Subject, path: Path): Promise<{ step: number; message: string } | undefined> {
  const names = path.steps.map(({ event }, index) => (index === 0 ? 'the start' : event.type));
  const route = `On the path ${names.join(' → ')}`;
  const expected: unknown[] = [];
  try {
    await walk(subject, path, expected);
  } catch (error) {
    return {
      step: expected.length,
      message: `${route}, ${names[expected.length]} fails with no crash: ${messageOf(error)}`,
    };
  }
  for (const step of names.keys())
    for (const when of ['before', 'after'] as const) {
      const actual: unknown[] = [];
      const failure = await walk(subject, path, actual, { step, when }).then(() => undefined, messageOf);
      const differences = actual.map((state, index) => firstDifference(expected[index], state, ''));
      const at = differences.findIndex(Boolean);
      const what = at >= 0 ? `after ${names[at]}, ${differences[at]}.` : failure;
      if (what) return { step, message: `${route}, with a crash ${when} ${names[step]} is stored: ${what}` };
    }
  return undefined;
}

/**
 * Walks each path once undisturbed, and then with a crash just before and just after each step is stored. It gives the
 * paths on which the machine fares differently, so none is the good result. Pass a function that makes the machine, if
 * each restart is to get a new one.
 */
export async function testCrashes<Machine extends UserMachine>(
  machine: Machine | (() => Machine),
  paths: Iterable<Path>,
  { input, compare }: CrashOptions<Machine> = {},
): Promise<CrashDifference[]> {
  const create = (): AnyStateMachine => accepted(typeof machine === 'function' ? machine() : machine);
  create();
  const differences: CrashDifference[] = [];
  for (const path of paths) {
    const difference = await differenceOn({ create, input, compare: compare as Subject['compare'] }, path);
    if (difference) differences.push({ path: path.steps.map(({ event }) => event), ...difference });
  }
  return differences;
}
