// All that the runtime does to XState beyond its documented interface. Semver covers none of it, so the engine's own
// version is exact, and each copy that a machine comes from is tried out on first use.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import {
  type Actor,
  type ActorOptions,
  type AnyActorLogic,
  type AnyActorRef,
  type AnyActorScope,
  type AnyStateMachine,
  createActor,
  type EventObject,
  fromPromise,
  type InspectionEvent,
  type Snapshot,
} from 'xstate';
import { DurableError } from './errors.ts';

const SUPPORTED = '>=5.19.3 <6';
const STOP = { type: 'xstate.stop' };

export type AnyActor = Actor<AnyActorLogic> & { options: { syncSnapshot?: boolean } };

/** A user's machine may come from another copy of XState, so its class says nothing. */
export const isMachine = (logic: object): logic is AnyStateMachine => 'idMap' in logic;

export const parentOf = (actor: AnyActorRef): AnyActor | undefined => actor._parent as AnyActor | undefined;

/** An actor's place in the tree, which stays the same from one process to the next. */
export function pathOf(actor: AnyActorRef): string {
  const parent = parentOf(actor);
  return parent ? `${pathOf(parent)}/${actor.id}` : actor.id;
}

/** Only for an actor that XState is just making, as its parent then files it under this id. */
export function rename(actor: AnyActor, id: string): void {
  actor.id = id;
}

/** Gives one actor a logic that differs from its own in some methods. */
export function override(actor: AnyActor, methods: Partial<AnyActorLogic>): void {
  actor.logic = Object.assign(Object.create(actor.logic), methods);
}

/** The root of a tree whose timers all go to `scheduler`. XState sets none before the root is started. */
export function createRoot(
  machine: AnyStateMachine,
  scheduler: AnyActor['system']['scheduler'],
  options: ActorOptions<AnyStateMachine>,
): AnyActor {
  const actor = createActor(machine, options);
  actor.system.scheduler = scheduler;
  return actor;
}

type Hooks = {
  /** Called when XState would have started it. */
  onStart: (held: HeldActor) => void;
  onError: (error: unknown) => void;
};

/**
 * XState starts a promise, a callback or an observable in the middle of a transition. This holds one back until `release`,
 * and keeps what is sent to it meanwhile.
 */
export class HeldActor {
  readonly #actor: AnyActor;
  readonly #logic: AnyActorLogic;
  #scope: AnyActorScope | undefined;
  /** Unset once it has been released. */
  #early: EventObject[] | undefined = [];
  #failure: { error: unknown } | undefined;

  constructor(actor: AnyActor, { onStart, onError }: Hooks) {
    [this.#actor, this.#logic] = [actor, actor.logic];
    override(actor, {
      start: (_, scope) => {
        this.#scope = scope;
        onStart(this);
      },
      transition: (snapshot, event, scope) => {
        try {
          const next = this.#transition(snapshot, event, scope);
          if (next.status === 'error') onError(next.error);
          return next;
        } catch (error) {
          onError(error);
          throw error;
        }
      },
    });
  }

  get isActive(): boolean {
    return this.#actor.getSnapshot().status === 'active';
  }

  release(): void {
    const early = this.#early;
    if (!early || !this.#scope || !this.isActive) return;
    this.#early = undefined;
    try {
      this.#logic.start?.(this.#actor.getSnapshot(), this.#scope);
    } catch (error) {
      // Only what a transition throws reaches the parent's `onError`.
      this.#failure = { error };
      this.#actor.send({ type: 'xstate.error' });
      return;
    }
    for (const event of early) this.#actor.send(event);
  }

  /** XState leaves the children of a machine that has thrown running. */
  halt(): void {
    if (!this.#early && this.#scope && this.isActive)
      this.#logic.transition(this.#actor.getSnapshot(), STOP, this.#scope);
  }

  #transition(snapshot: Snapshot<unknown>, event: EventObject, scope: AnyActorScope): Snapshot<unknown> {
    if (this.#failure) throw this.#failure.error;
    if (!this.#early) return this.#logic.transition(snapshot, event, scope);
    if (event.type === STOP.type) return { ...snapshot, status: 'stopped', output: undefined, error: undefined };
    this.#early.push(event);
    return snapshot;
  }
}

/** The class of machines, which stands for its copy of XState. */
type Copy = new (config: object) => AnyStateMachine;

const SOUND_COPIES = new WeakSet<object>();

/** Restores a small machine of that copy, and has it start a child, which that copy makes too. */
function passesTrial(Machine: Copy): boolean {
  const seen = { held: 0, started: 0, timers: 0 };
  const child = new Machine({ invoke: { src: fromPromise(async () => seen.started++) }, after: { 1: {} } });
  const machine = new Machine({
    id: 'trial',
    initial: 'away',
    states: {
      away: { on: { BACK: 'home.last' } },
      home: { initial: 'a', states: { a: {}, b: { invoke: { src: child } }, last: { type: 'history' } } },
    },
  });
  const historyValue = { 'trial.home.last': [{ id: 'trial.home.b' }] };
  const snapshot = { status: 'active', value: 'away', context: {}, children: {}, historyValue };
  const inspect = (event: InspectionEvent): void => {
    const actor = event.actorRef as AnyActor;
    if (event.type === '@xstate.actor' && parentOf(actor) && !isMachine(actor.logic))
      new HeldActor(actor, { onStart: () => seen.held++, onError() {} });
  };
  const scheduler = { schedule: () => seen.timers++, cancel() {}, cancelAll() {} };
  const root = createRoot(machine, scheduler, { snapshot: snapshot as unknown as Snapshot<unknown>, inspect });
  root.subscribe({ error() {} });
  root.start().send({ type: 'BACK' });
  root.stop();
  return seen.held === 1 && seen.started === 0 && seen.timers === 1;
}

/** A machine carries no version. But Node loads XState as CommonJS, so its package can be found, unless it was bundled. */
function packageOf(copy: { name: string }): string | undefined {
  const require = createRequire(import.meta.url);
  for (const [file, module] of Object.entries(require.cache)) {
    // Reading the descriptor runs no getter of some other package.
    if (Object.getOwnPropertyDescriptor(Object(module?.exports), copy.name)?.value !== copy) continue;
    try {
      const folder = join(file, '../..');
      const { name, version } = require(join(folder, 'package.json'));
      if (name === 'xstate') return `XState ${version} in ${folder}`;
    } catch {
      // This module has only passed the class on.
    }
  }
  return undefined;
}

/** Refuses a machine whose copy of XState would lose a timer or a history, or start an actor before its step is stored. */
export function assertSupported(machine: AnyStateMachine): void {
  // XState 4 has no root, and 6 has dropped the mark. A machine that was spread into a wrapper keeps both.
  const original = machine.root?.machine ?? machine;
  const copy = original.constructor;
  if (SOUND_COPIES.has(copy)) return;
  let cause: unknown;
  try {
    // `provide` gives XState's own class, also for a subclass.
    if (machine.root && '__xstatenode' in machine && passesTrial(original.provide({}).constructor as Copy)) {
      SOUND_COPIES.add(copy);
      return;
    }
  } catch (error) {
    cause = error;
  }
  const found = packageOf(copy) ?? 'an unknown version of XState';
  throw new DurableError(
    'NOT_DURABLE',
    `The machine "${machine.id}" comes from ${found}, which cannot be run durably. Install xstate@"${SUPPORTED}".`,
    { cause },
  );
}
