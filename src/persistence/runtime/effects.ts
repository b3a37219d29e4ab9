// How the product's own machines use the runtime: their effects write rows with each step, and they rest with no process.
import {
  type AnyActorLogic,
  type AnyActorRef,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  type EventObject,
  fromPromise,
  type InspectionEvent,
  isMachineSnapshot,
  type PromiseActorLogic,
} from 'xstate';
import type { Journal } from './journal.ts';
import { assertRestorable, type ContextSchemas } from './restorable.ts';
import { Runtime } from './runtime.ts';
import type { StoredTree } from './tree.ts';
import { isMachine, pathOf } from './xstate.ts';

const INBOX_POLL_MS = 200;
const INBOX_FRESH_MS = 5;

/** What the runtime lends to an effect. */
export type Step = {
  /** Aborts when the run is interrupted, or when the machine no longer wants the result. */
  signal: AbortSignal;
  /** Defers a write to the transaction that stores the effect's result, so that neither is ever there without the other. */
  record(write: () => void): void;
};

export type Effect<Logic> =
  Logic extends PromiseActorLogic<infer Output, infer Input>
    ? (input: Input, step: Step) => Output | Promise<Output>
    : never;

/** An actor for each of the effects that a machine declares. */
export type EffectsOf<Declared> = { [Name in keyof Declared]: Effect<Declared[Name]> };

type AnyEffect = (input: never, step: Step) => unknown;

/** By actor name, for a machine and all machines below it. */
export type Effects = Record<string, AnyEffect>;

/** Makes effects of actors that all take the same first argument. */
export const boundTo = <Scope>(
  scope: Scope,
  actors: Record<string, (scope: Scope, input: never, step: Step) => unknown>,
): Effects =>
  Object.fromEntries(
    Object.entries(actors).map(([name, actor]) => [name, (input: never, step: Step) => actor(scope, input, step)]),
  );

type DurableOptions<Event extends EventObject> = {
  machine: AnyStateMachine;
  /** Used only if the journal has no snapshot yet. */
  input: unknown;
  /** Fields of the machines' contexts that are never stored. A restored machine gets these. */
  ambient?: object;
  journal: Journal<Event>;
  effects: Effects;
  contexts: ContextSchemas;
  signal?: AbortSignal;
  /** Sees XState's inspection events. */
  inspect?: (event: InspectionEvent) => void;
};

/** A new one each time: a shared promise would keep all who ever waited for it in memory. */
const never = (): Promise<never> => new Promise(() => {});

/**
 * Runs a machine from its stored snapshot until it is done or in a state tagged `resting`, and gives that snapshot. If
 * `signal` aborts first, it gives nothing. It rejects if an effect throws or the store fails. In those cases the machine
 * is told nothing and nothing more is stored, so what is left is exactly what a crash would leave.
 *
 * An effect's rows are stored in one transaction with the state that its result leads to.
 */
export function runDurably<Event extends EventObject>(
  options: DurableOptions<Event>,
): Promise<AnyMachineSnapshot | undefined> {
  return new EffectRunner(options).run();
}

class EffectRunner<Event extends EventObject> {
  readonly #options: DurableOptions<Event>;
  readonly #runtime: Runtime;
  readonly #inFlight = new Map<Promise<unknown>, AbortController>();
  readonly #recorded = new WeakMap<object, (() => void)[]>();
  readonly #unsaved: (() => void)[] = [];
  #hasPosted = false;
  #inboxReadAtMs = 0;
  #rest: AnyMachineSnapshot | undefined;

  constructor(options: DurableOptions<Event>) {
    this.#options = options;
    const { machine, input, ambient, journal, contexts } = options;
    const stored = journal.snapshot();
    if (stored !== undefined) assertRestorable(machine, stored, contexts);
    this.#runtime = new Runtime({
      machine: this.#provideEffects(machine),
      input,
      ambient,
      stored: stored as StoredTree | undefined,
      save: (tree) => this.#save(tree),
      onStored: (snapshot) => this.#restIfDue(snapshot),
      inspect: (event) => this.#observe(event),
    });
  }

  async run(): Promise<AnyMachineSnapshot | undefined> {
    const { signal } = this.#options;
    if (signal?.aborted) return undefined;
    const interrupt = (): void => this.#runtime.stop();
    signal?.addEventListener('abort', interrupt);
    const poll = setInterval(() => this.#readInbox(), INBOX_POLL_MS);
    this.#runtime.start();
    this.#readInbox();

    const ending = await this.#runtime.ended;
    clearInterval(poll);
    signal?.removeEventListener('abort', interrupt);
    await Promise.allSettled(this.#inFlight.keys());
    if (ending) throw ending.error;
    return this.#rest;
  }

  #provideEffects(machine: AnyStateMachine): AnyStateMachine {
    const actors = Object.entries(machine.implementations.actors).map(([name, logic]): [string, AnyActorLogic] => {
      const effect = this.#options.effects[name];
      if (effect)
        return [name, fromPromise(({ input, self, signal }) => this.#perform(effect, input as never, self, signal))];
      if (isMachine(logic)) return [name, this.#provideEffects(logic)];
      throw new Error(`The machine ${machine.id} needs an effect named ${name}`);
    });
    return machine.provide({ actors: Object.fromEntries(actors) });
  }

  async #perform(effect: AnyEffect, input: never, self: object, unwanted: AbortSignal): Promise<unknown> {
    // An effect that was cancelled, such as a test run, must have ended before the next one touches the same files.
    for (const [work, { signal }] of this.#inFlight) if (signal.aborted) await Promise.allSettled([work]);
    if (unwanted.aborted) return never();

    const controller = new AbortController();
    const writes: (() => void)[] = [];
    unwanted.addEventListener('abort', () => controller.abort());
    const step: Step = {
      get signal() {
        return controller.signal;
      },
      record: (write) => writes.push(write),
    };
    const work = (async () => effect(input, step))();
    this.#inFlight.set(work, controller);
    try {
      const output = await work;
      this.#recorded.set(self, writes);
      // What a person has said during a step comes before the next one. A run of quick steps need not look each time.
      if (performance.now() - this.#inboxReadAtMs > INBOX_FRESH_MS) this.#readInbox();
      return this.#runtime.isOver ? never() : output;
    } catch (error) {
      if (!controller.signal.aborted) this.#runtime.stop({ error });
      return never();
    } finally {
      this.#inFlight.delete(work);
    }
  }

  #observe(event: InspectionEvent): void {
    this.#options.inspect?.(event);
    if (event.type !== '@xstate.snapshot') return;
    const { snapshot } = event;
    if (isMachineSnapshot(snapshot)) {
      const actor = pathOf(event.actorRef as AnyActorRef);
      const state = snapshot.status === 'stopped' ? null : snapshot.value;
      this.#unsaved.push(() => this.#options.journal.log({ type: 'state', actor, state }));
    } else if (snapshot.status === 'done') {
      // XState reports an effect's end after what it caused. In the log it comes first.
      this.#unsaved.unshift(...(this.#recorded.get(event.actorRef) ?? []));
    }
  }

  #readInbox(): void {
    const { journal } = this.#options;
    this.#inboxReadAtMs = performance.now();
    try {
      for (const { seq, event } of this.#runtime.isOver ? [] : journal.inbox()) {
        this.#unsaved.push(() => journal.consume(seq));
        this.#runtime.send(event);
      }
    } catch (error) {
      this.#runtime.stop({ error });
    }
  }

  #save(tree: StoredTree): void {
    const { journal } = this.#options;
    const [writes, { posted }] = [this.#unsaved.splice(0), journal];
    journal.commit(() => {
      for (const write of writes) write();
      journal.saveSnapshot(tree);
    });
    this.#hasPosted = journal.posted > posted;
  }

  #restIfDue(snapshot: AnyMachineSnapshot): void {
    // What a step has itself posted comes before the next step, and before any rest.
    if (this.#hasPosted) this.#readInbox();
    const isAtRest = snapshot.status === 'done' || (snapshot.hasTag('resting') && !this.#runtime.isDirty);
    if (!isAtRest || this.#runtime.isOver) return;
    this.#rest = snapshot;
    this.#runtime.stop();
  }
}
