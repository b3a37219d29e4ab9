import {
  type AnyActorLogic,
  type AnyActorRef,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  createActor,
  type EventObject,
  fromPromise,
  type InspectionEvent,
  isMachineSnapshot,
  type PromiseActorLogic,
  type Snapshot,
  StateMachine,
} from 'xstate';
import type { Journal } from './journal.ts';
import { assertRestorable, type ContextSchemas } from './restorable.ts';
import { fromStored, toStored } from './snapshot.ts';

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

/** An actor's place in the tree, which stays the same from one process to the next. */
export const pathOf = (actor: AnyActorRef): string =>
  actor._parent ? `${pathOf(actor._parent)}/${actor.id}` : actor.id;

/**
 * Runs a machine from its stored snapshot until it is done or in a state tagged `resting`, and gives that snapshot. If
 * `signal` aborts first, it gives nothing. It rejects if an effect throws or the store fails. In those cases the machine
 * is told nothing and nothing more is stored, so what is left is exactly what a crash would leave.
 *
 * Two rules make it durable: no effect starts before the state that asks for it is on disk, and an effect's rows are
 * stored in one transaction with the state that its result leads to.
 */
export function runDurably<Event extends EventObject>(
  options: DurableOptions<Event>,
): Promise<AnyMachineSnapshot | undefined> {
  return new Runtime(options).run();
}

class Runtime<Event extends EventObject> {
  readonly #options: DurableOptions<Event>;
  readonly #actor: AnyActorRef;
  readonly #inFlight = new Map<Promise<unknown>, AbortController>();
  readonly #recorded = new WeakMap<object, (() => void)[]>();
  #unsaved: (() => void)[] = [];
  #saving: Promise<void> | undefined;
  #isOver = false;
  #inboxReadAtMs = 0;
  #settle: (outcome: { snapshot?: AnyMachineSnapshot } | { error: unknown }) => void = () => {};

  constructor(options: DurableOptions<Event>) {
    this.#options = options;
    const { machine, input, ambient = {}, journal, contexts } = options;
    const snapshot = journal.snapshot();
    if (snapshot !== undefined) assertRestorable(machine, snapshot, contexts);
    this.#actor = createActor(this.#provideEffects(machine), {
      id: machine.id,
      input,
      snapshot: (snapshot && fromStored(snapshot, ambient)) as Snapshot<unknown> | undefined,
      inspect: (event) => this.#observe(event),
    });
  }

  async run(): Promise<AnyMachineSnapshot | undefined> {
    const { signal } = this.#options;
    if (signal?.aborted) return undefined;
    const ended = new Promise<{ snapshot?: AnyMachineSnapshot } | { error: unknown }>((resolve) => {
      this.#settle = (outcome) => {
        this.#isOver = true;
        resolve(outcome);
      };
    });
    const interrupt = (): void => this.#settle({});
    signal?.addEventListener('abort', interrupt);
    const poll = setInterval(() => this.#readInbox(), INBOX_POLL_MS);
    this.#actor.subscribe({ error: (error) => this.#settle({ error }) });
    this.#actor.start();
    this.#readInbox();

    const outcome = await ended;
    clearInterval(poll);
    signal?.removeEventListener('abort', interrupt);
    for (const controller of this.#inFlight.values()) controller.abort();
    await Promise.allSettled(this.#inFlight.keys());
    if ('error' in outcome) throw outcome.error;
    return outcome.snapshot;
  }

  #provideEffects(machine: AnyStateMachine): AnyStateMachine {
    const actors = Object.entries(machine.implementations.actors).map(([name, logic]): [string, AnyActorLogic] => {
      const effect = this.#options.effects[name];
      if (effect)
        return [name, fromPromise(({ input, self, signal }) => this.#perform(effect, input as never, self, signal))];
      if (logic instanceof StateMachine) return [name, this.#provideEffects(logic)];
      throw new Error(`The machine ${machine.id} needs an effect named ${name}`);
    });
    return machine.provide({ actors: Object.fromEntries(actors) });
  }

  async #perform(effect: AnyEffect, input: never, self: object, unwanted: AbortSignal): Promise<unknown> {
    // XState starts an actor before it tells anyone of the new state, so the effect waits here for the store.
    await this.#save();
    // An effect that was cancelled, such as a test run, must have ended before the next one touches the same files.
    for (const [work, { signal }] of this.#inFlight) if (signal.aborted) await Promise.allSettled([work]);
    if (this.#isOver || unwanted.aborted) return never();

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
      return this.#isOver ? never() : output;
    } catch (error) {
      if (!controller.signal.aborted) this.#settle({ error });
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
    void this.#save();
  }

  #readInbox(): void {
    const { journal } = this.#options;
    this.#inboxReadAtMs = performance.now();
    try {
      for (const { seq, event } of this.#isOver ? [] : journal.inbox()) {
        this.#unsaved.push(() => journal.consume(seq));
        this.#actor.send(event);
      }
    } catch (error) {
      this.#settle({ error });
    }
  }

  /** Mailboxes drain synchronously, so by the next microtask the whole tree has settled, and one save covers it. */
  #save(): Promise<void> {
    this.#saving ??= Promise.resolve().then(() => {
      this.#saving = undefined;
      if (this.#isOver) return;
      const { journal } = this.#options;
      const [writes, { posted }] = [this.#unsaved, journal];
      this.#unsaved = [];
      try {
        journal.commit(() => {
          for (const write of writes) write();
          journal.saveSnapshot(toStored(this.#actor, this.#options.ambient ?? {}));
        });
      } catch (error) {
        return this.#settle({ error });
      }
      // What a step has itself posted comes before the next step, and before any rest.
      if (journal.posted > posted) this.#readInbox();
      if (this.#unsaved.length > 0) return this.#save();
      const snapshot: AnyMachineSnapshot = this.#actor.getSnapshot();
      if (snapshot.status === 'done' || snapshot.hasTag('resting')) this.#settle({ snapshot });
    });
    return this.#saving;
  }
}
