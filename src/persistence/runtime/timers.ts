import type { AnyActorRef, EventObject } from 'xstate';
import { encode, type Linker } from './json.ts';
import { pathOf } from './xstate.ts';

export type Timer = { source: AnyActorRef; target: AnyActorRef; id?: string; event: EventObject; dueAtMs: number };

/** `source` and `target` are keys of actors. */
export type StoredTimer = { source: number; target: number; id?: string; event: EventObject; dueAtMs: number };

/** Takes the place of XState's scheduler. It keeps deadlines and not delays, and leaves the waiting to the runtime. */
export class Timers {
  /** By deadline, and then in the order in which they were set. */
  #all: Timer[] = [];

  get all(): readonly Timer[] {
    return this.#all;
  }

  schedule(source: AnyActorRef, target: AnyActorRef, event: EventObject, delayMs: number, id?: string): void {
    if (delayMs !== Number.POSITIVE_INFINITY)
      this.#add({ source, target, event, id, dueAtMs: Date.now() + (delayMs || 0) });
  }

  cancel(source: AnyActorRef, id: string): void {
    this.#all = this.#all.filter((timer) => timer.source !== source || timer.id !== id);
  }

  cancelAll(source: AnyActorRef): void {
    this.#all = this.#all.filter((timer) => timer.source !== source);
  }

  remove(timer: Timer): void {
    this.#all = this.#all.filter((one) => one !== timer);
  }

  store(link: Linker): StoredTimer[] | undefined {
    if (this.#all.length === 0) return undefined;
    return this.#all.map(({ source, target, id, event, dueAtMs }) => {
      const json = encode({ event, target }, 'delayed', () => pathOf(source), link);
      return { source: link(source)?.key ?? 0, target: link(target)?.key ?? 0, id, event: json.event, dueAtMs };
    });
  }

  /** A timer whose actor has ended is dropped. */
  restore(stored: readonly StoredTimer[], actors: ReadonlyMap<number, AnyActorRef>): void {
    for (const timer of stored) {
      const [source, target] = [actors.get(timer.source), actors.get(timer.target)];
      if (source && target) this.#add({ ...timer, source, target });
    }
  }

  #add(timer: Timer): void {
    this.#all.splice(this.#all.findLastIndex(({ dueAtMs }) => dueAtMs <= timer.dueAtMs) + 1, 0, timer);
  }
}
