// All that the runtime does to XState beyond its documented interface. Semver covers none of it.
import {
  type Actor,
  type ActorOptions,
  type AnyActorLogic,
  type AnyActorRef,
  type AnyActorScope,
  type AnyStateMachine,
  createActor,
  type EventObject,
  type Snapshot,
} from 'xstate';

const STOP = { type: 'xstate.stop' };

export type AnyActor = Actor<AnyActorLogic> & { options: { syncSnapshot?: boolean } };

/** A user's machine may come from another copy of XState, so its class says nothing. */
export const isMachine = (logic: object): logic is AnyStateMachine => 'root' in logic;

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
