// Brings a stored instance to a machine that has changed, or says why it cannot.
import {
  type AnyActorRef,
  type AnyStateMachine,
  type AnyStateNode,
  getStateNodes,
  isMachineSnapshot,
  type MachineContext,
  type StateValue,
} from 'xstate';
import { messageOf } from '../core/errors.ts';
import { DurableError } from '../persistence/runtime/errors.ts';
import type { StoredTimer } from '../persistence/runtime/timers.ts';
import type { StoredChild, StoredSnapshot, StoredTree } from '../persistence/runtime/tree.ts';
import { isMachine } from '../persistence/runtime/xstate.ts';
import { differencesOf, logicOf, type Shape, shapeOf } from './shape.ts';

/** Where a machine stands. `children` has its child machines, by their ids. */
type StoredState<Context = MachineContext> = {
  value: StateValue;
  context: Context;
  children?: Record<string, StoredState>;
};

/** `version` is that of the machine which stored the state. A child that is left out stays as it is. */
export type Migration<Context = MachineContext> = (
  state: StoredState,
  version: string | undefined,
) => StoredState<Context>;

const INIT = { type: 'xstate.init' };
const AFTER = 'xstate.after.';

function stateOf({ value = {}, context = {}, children = {} }: StoredSnapshot): StoredState {
  const machines = Object.entries(children).filter(([, { snapshot }]) => snapshot.value !== undefined);
  return {
    value,
    context,
    children: Object.fromEntries(machines.map(([id, { snapshot }]) => [id, stateOf(snapshot)])),
  };
}

/** XState restores what does not fit without complaint, and then waits for ever. */
function assertFits(machine: AnyStateMachine, { value = {}, children = {} }: StoredSnapshot): void {
  machine.resolveState({ value, context: {} });
  for (const { src, snapshot, inputFrom } of Object.values(children)) {
    const logic = logicOf(machine, src);
    if (!logic) throw new Error(`${machine.id} no longer has the actor "${src}"`);
    if (inputFrom) continue;
    if (isMachine(logic) !== (snapshot.value !== undefined)) throw new Error(`"${src}" is another kind of actor now`);
    if (isMachine(logic)) assertFits(logic, snapshot);
  }
}

/** An invoked actor goes on if an active state invokes its logic, under whatever id. The others end, and new ones start. */
function childrenFor(
  states: readonly AnyStateNode[],
  context: object,
  stored: StoredSnapshot,
  old: Shape,
): [id: string, oldId: string, StoredChild][] {
  const all = Object.entries(stored.children ?? {});
  const left = new Map(all.filter(([id]) => old.invoked.includes(id)));
  const invokes = states.flatMap(({ invoke }) => invoke);
  const invoked = invokes.map(({ id, src, input, systemId, onSnapshot }): [string, string, StoredChild] => {
    const isFree = (other: string): boolean => other === id || !invokes.some((one) => one.id === other);
    const [oldId = id, child] = [...left].find(([other, one]) => one.src === src && isFree(other)) ?? [];
    if (child) left.delete(oldId);
    const inputFrom = (self: AnyActorRef): unknown =>
      typeof input === 'function' ? input({ context, event: INIT, self }) : input;
    const fresh = { src: String(src), snapshot: { status: 'active' }, inputFrom };
    return [id, oldId, { ...(child ?? fresh), systemId, syncSnapshot: onSnapshot !== undefined }];
  });
  const spawned = all.filter(([id]) => !old.invoked.includes(id));
  return [...spawned.map(([id, child]): [string, string, StoredChild] => [id, id, child]), ...invoked];
}

/** An `after` keeps its deadline if an active state has one with the same delay. Any other counts from now. */
function timersFor(
  machine: AnyStateMachine,
  states: readonly AnyStateNode[],
  context: object,
  key: number,
  timers: readonly StoredTimer[],
): StoredTimer[] {
  const isAfter = ({ source, id }: StoredTimer): boolean => source === key && id?.startsWith(AFTER) === true;
  const old = timers.filter(isAfter);
  const delays = new Map(
    states.flatMap(({ after }) => after.map(({ eventType, delay }) => [eventType, delay] as const)),
  );
  const wanted = [...delays].map(([type, delay]): StoredTimer => {
    const kept = old.find(({ id }) => id === type) ?? old.find(({ id }) => id?.startsWith(`${AFTER}${delay}.`));
    const named = typeof delay === 'string' ? machine.implementations.delays[delay] : delay;
    const delayMs = (): number =>
      Number(typeof named === 'function' ? named({ context, event: INIT } as never, undefined as never) : named);
    return { source: key, target: key, id: type, event: { type }, dueAtMs: kept?.dueAtMs ?? Date.now() + delayMs() };
  });
  return [...timers.filter((timer) => !isAfter(timer)), ...wanted];
}

function migrated(root: AnyStateMachine, tree: StoredTree, state: StoredState, old: Shape): StoredTree {
  let timers = tree.timers ?? [];
  const move = (machine: AnyStateMachine, stored: StoredSnapshot, key: number, to: StoredState): StoredSnapshot => {
    const context = to?.context;
    if (!context || to.value === undefined)
      throw new Error(`it must return { value, context } for ${machine.id}, at once`);
    const { value, status } = machine.resolveState({ value: to.value, context });
    const states = [...new Set(getStateNodes(machine.root, value))];
    if (stored.status !== 'active') return { ...stored, value, context };
    if (status !== 'active') throw new Error(`a migration cannot end ${machine.id}`);
    const isAwaited = ({ type, parent }: AnyStateNode): boolean =>
      type === 'final' &&
      parent?.transitions.get(`xstate.done.state.${parent.id}`)?.some(({ target, guard }) => target && !guard) === true;
    const final = states.find(isAwaited);
    if (final) throw new Error(`a migration cannot end ${final.parent?.id}`);
    timers = timersFor(machine, states, context, key, timers);
    const children = childrenFor(states, context, stored, old).map(([id, oldId, child]) => {
      const logic = logicOf(machine, child.src);
      if (!logic || !isMachine(logic) || child.snapshot.value === undefined) return [id, child];
      const next = to.children?.[oldId] ?? stateOf(child.snapshot);
      return [id, { ...child, snapshot: move(logic, child.snapshot, child.key ?? 0, next) }];
    });
    return { ...stored, value, context, children: Object.fromEntries(children) };
  };
  const snapshot = move(root, tree, 0, state);
  return { ...snapshot, timers };
}

type Stored = { id: string; tree: StoredTree; shape: Shape };

/** The stored tree, as `machine` can go on with it. Nothing is stored here. */
export function fitted(
  machine: AnyStateMachine,
  { id, tree, shape: old }: Stored,
  migrate: Migration | undefined,
): StoredTree {
  const now = shapeOf(machine);
  const differences = differencesOf(old, now);
  const refusal = (why: string, cause?: unknown): DurableError =>
    new DurableError('MACHINE_CHANGED', `The machine has changed since "${id}" was stored. ${why}`, { cause });
  const canMigrate = migrate !== undefined && now.version !== null && now.version !== old.version;
  // An instance that has ended only has to be read.
  const isHistory = tree.status !== 'active' && old.machine === now.machine;
  if (differences && !canMigrate && !isHistory)
    throw refusal(`${differences} Use the old machine, or give this one a new "version" and pass "migrate".`);
  try {
    const next = canMigrate ? migrated(machine, tree, migrate(stateOf(tree), old.version ?? undefined), old) : tree;
    assertFits(machine, next);
    return next;
  } catch (error) {
    throw refusal(`${canMigrate ? 'Its migration failed' : 'It no longer fits'}: ${messageOf(error)}`, error);
  }
}

/** Has each machine take any `always` that a migration has opened. XState hands this event to no transition. */
export function settle(actor: AnyActorRef): void {
  const snapshot = actor.getSnapshot();
  if (!isMachineSnapshot(snapshot) || snapshot.status !== 'active') return;
  actor.send(INIT);
  for (const child of Object.values<AnyActorRef>(actor.getSnapshot().children)) settle(child);
}
