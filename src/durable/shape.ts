// What a stored instance depends on in its machine: the states, transitions and actors, but none of the code.
import { createHash } from 'node:crypto';
import type { AnyActorLogic, AnyStateMachine, AnyStateNode } from 'xstate';
import { list } from '../core/text/wording.ts';
import { DurableError } from '../persistence/runtime/errors.ts';
import { assertSupported, isMachine } from '../persistence/runtime/xstate.ts';

/** `facts` are sentences in order, and `invoked` the ids of the actors that states invoke. */
export type Shape = { machine: string; version: string | null; facts: string[]; invoked: string[] };

const statesOf = (node: AnyStateNode): AnyStateNode[] => [node, ...Object.values(node.states).flatMap(statesOf)];

/** The logic behind a name. XState names one that a state invokes inline after its place. */
export function logicOf(machine: AnyStateMachine, src: string): AnyActorLogic | undefined {
  if (!src.startsWith('xstate.invoke.')) return machine.implementations.actors[src] as AnyActorLogic | undefined;
  const state = statesOf(machine.root).find(({ invoke }) => invoke.some((one) => one.src === src));
  return [state?.config.invoke].flat()[state?.invoke.findIndex((one) => one.src === src) ?? 0]?.src as
    | AnyActorLogic
    | undefined;
}

function machinesUnder(machine: AnyStateMachine, found = new Set<AnyStateMachine>()): Set<AnyStateMachine> {
  assertSupported(machine);
  found.add(machine);
  const invoked = statesOf(machine.root).flatMap((state) =>
    state.invoke.map(({ src }) => ({ state, src: String(src) })),
  );
  for (const { state, src } of invoked)
    if (!logicOf(machine, src))
      throw new DurableError(
        'NOT_DURABLE',
        `${state.id} invokes "${src}", which setup() does not know, and would wait for ever.`,
      );
  for (const src of [...Object.keys(machine.implementations.actors), ...invoked.map((one) => one.src)]) {
    const logic = logicOf(machine, src);
    if (logic && isMachine(logic) && !found.has(logic)) machinesUnder(logic, found);
  }
  return found;
}

function factsOf({ id, type, history, config, invoke, always = [], transitions }: AnyStateNode): string[] {
  const initial = typeof config.initial === 'object' ? config.initial.target : config.initial;
  return [
    `${id} is ${type === 'atomic' ? 'an' : 'a'} ${history ? `${history} ` : ''}${type} state`,
    ...(initial ? [`${id} starts in ${initial}`] : []),
    ...invoke.map((one) => `${id} invokes ${one.src} as ${one.id}`),
    ...[...always, ...[...transitions.values()].flat()].map(({ eventType, target }) => {
      const when = eventType ? `on ${eventType}` : 'always';
      return target ? `${id} goes to ${target.map((state) => state.id).join(' and ')} ${when}` : `${id} acts ${when}`;
    }),
  ];
}

type KnownShape = Shape & { json: string; digest: string };

const SHAPES = new WeakMap<AnyStateMachine, KnownShape>();

/** It covers the child machines too. */
export function shapeOf(machine: AnyStateMachine): KnownShape {
  const known = SHAPES.get(machine);
  if (known) return known;
  const states = [...machinesUnder(machine)].flatMap(({ root }) => statesOf(root));
  const shape: Shape = {
    machine: machine.id,
    version: machine.version ?? null,
    facts: [...new Set(states.flatMap(factsOf))].sort(),
    invoked: [...new Set(states.flatMap(({ invoke }) => invoke.map(({ id }) => id)))].sort(),
  };
  const json = JSON.stringify(shape);
  const result = { ...shape, json, digest: createHash('sha256').update(json).digest('base64url').slice(0, 22) };
  SHAPES.set(machine, result);
  return result;
}

/** What differs, in a sentence or two. */
export function differencesOf(old: Shape, now: Shape): string {
  const only = (one: Shape, other: Shape): string =>
    list(
      one.facts.filter((fact) => !other.facts.includes(fact)),
      3,
    );
  if (old.machine !== now.machine) return `It was "${old.machine}", and is "${now.machine}".`;
  const [gone, added] = [only(old, now), only(now, old)];
  const versions =
    old.version !== now.version && `Its version was ${old.version ?? 'unset'}, and is ${now.version ?? 'unset'}.`;
  return [versions, gone && `Gone: ${gone}.`, added && `New: ${added}.`].filter(Boolean).join(' ');
}
