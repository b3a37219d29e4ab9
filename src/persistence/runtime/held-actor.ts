import type { AnyActorLogic, AnyActorScope, EventObject, Snapshot } from 'xstate';
import { type AnyActor, override } from './tree.ts';

const STOP = { type: 'xstate.stop' };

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
