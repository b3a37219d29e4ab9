import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers';
import {
  type AnyActorRef,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  type EventObject,
  type InspectionEvent,
  type Observer,
  toObserver,
} from 'xstate';
import { messageOf } from '../core/errors.ts';
import { DurableError } from '../persistence/runtime/errors.ts';
import { Runtime, type RuntimeOptions } from '../persistence/runtime/runtime.ts';
import type { StoredTree } from '../persistence/runtime/tree.ts';
import type { Claim, Posted } from '../persistence/stores/instance-store.ts';
import { asSent, assertEvent, eventFrom } from './events.ts';
import type { InstanceFile } from './file.ts';
import { Listeners, tell } from './listeners.ts';
import { fitted, type Migration, settle } from './migrate.ts';
import { shapeOf } from './shape.ts';

const MAX_SNAPSHOT_CHARS = 16_000_000;
/** Steps that take no time would otherwise keep timers, signals and other instances waiting. */
const YIELD_EVERY_MS = 10;
/** A crash during an event's step may be chance. So many in a row are the event's doing. */
const MAX_TRIES = 3;

export type InstanceOptions = {
  id: string;
  input?: unknown;
  migrate?: Migration;
  inspect?: Observer<InspectionEvent> | ((event: InspectionEvent) => void);
};

const KEYS = new WeakMap<object, string>();

/**
 * Names one start of one actor, which passes its `self`. It is the same when the actor runs again after a crash, and no
 * other start has it. Under XState's own `createActor` it is random, so the machine still runs there.
 */
export function idempotencyKey(self: Pick<AnyActorRef, 'sessionId'>): string {
  const key = KEYS.get(self) ?? randomUUID();
  KEYS.set(self, key);
  return key;
}

/** One instance, while this process holds it. It takes one event at a time, and stores each before the next. */
export class Instance {
  readonly id: string;
  readonly listeners: Listeners;
  readonly #file: InstanceFile;
  readonly #options: Omit<RuntimeOptions, 'stored'>;
  readonly #emitted: EventObject[] = [];
  readonly #isMigrated: boolean;
  #runtime: Runtime;
  #unsavedShape: ReturnType<typeof shapeOf> | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #yieldedAtMs = Number.NEGATIVE_INFINITY;
  /** How many calls are waiting, each of which would be told of a failure. */
  #callers = 0;
  /** The posted event whose step is being taken, until that step is handed to the store. */
  #taking: Posted | undefined;
  /** Set while no actor may start, as its doings would be taken for those of a posted event. */
  #isDelivering = false;
  #unlisten = (): void => {};

  /** Once this has returned, it is for the instance to release `claim` and to close `file`. */
  constructor(
    machine: AnyStateMachine,
    { id, input, migrate, inspect }: InstanceOptions,
    file: InstanceFile,
    claim: Claim,
  ) {
    [this.id, this.#file, this.#unsavedShape] = [id, file, shapeOf(machine)];
    const { nonce, snapshot, shape } = claim;
    this.#isMigrated = shape !== null && shape !== shapeOf(machine).json;
    const observer = toObserver(inspect);
    this.#options = {
      machine,
      input,
      save: (tree) => this.#save(tree),
      onStored: (stored) => this.#announce(stored),
      onDue: () => this.#wake(),
      pace: (go) => this.#pace(go),
      onActor: (actor, key) => KEYS.set(actor, `${nonce}-${key}`),
      inspect: (event) => tell(() => observer.next?.(event)),
    };
    const stored =
      snapshot && shape
        ? fitted(machine, { id, tree: JSON.parse(snapshot), shape: JSON.parse(shape) }, migrate)
        : undefined;
    this.#runtime = new Runtime({ ...this.#options, stored });
    this.listeners = new Listeners(id);
  }

  /** Resolves once the first step is stored. Its actors start a moment later, so that a subscriber misses nothing. */
  async start(): Promise<void> {
    const runtime = this.#runtime;
    this.#unlisten = this.#file.listen(this.id, () => this.#wake());
    this.#run();
    if (this.#isMigrated) settle(runtime.actor);
    this.#queue = runtime.stored().catch(() => {});
    // The runtime has asked for its microtask first, so by this one the step is stored, or has failed.
    await undefined;
    if (runtime.isOver) {
      const failure = await runtime.ended;
      this.#end(failure, failure !== undefined);
      if (failure) throw failure.error;
      return;
    }
    this.#awaitEnd(runtime);
    this.#wake();
  }

  /** For an instance that has ended in an earlier process, and that nobody has to hold. */
  recall(): void {
    this.#runtime.stop();
    this.#end(undefined, true);
  }

  readonly getSnapshot = (): AnyMachineSnapshot => this.#runtime.snapshot;

  readonly send = async (event: EventObject): Promise<void> => {
    assertEvent(event);
    this.#callers++;
    await this.#enqueue(async () => {
      await this.#catchUp();
      if (this.#runtime.isOver)
        throw (
          (await this.#runtime.ended)?.error ??
          new DurableError('NOT_RUNNING', `"${this.id}" has ended or was stopped, so ${event.type} was not sent.`)
        );
      this.#runtime.send(event);
      await this.#runtime.stored();
    }).finally(() => this.#callers--);
  };

  readonly stop = (): Promise<void> =>
    this.#enqueue(async () => {
      await this.#runtime.stored().catch(() => {});
      this.#runtime.stop();
      await this.#runtime.ended;
    });

  #run(): void {
    this.#runtime.actor.on('*', (event) => this.#emitted.push(event));
    this.#runtime.start();
  }

  #awaitEnd(runtime: Runtime): void {
    void runtime.ended.then((failure) => {
      if (runtime === this.#runtime) this.#end(failure, failure !== undefined && this.#callers > 0);
    });
  }

  #enqueue(work: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  #wake(): void {
    this.#enqueue(() => this.#catchUp()).catch((error: unknown) => this.#runtime.stop({ error }));
  }

  /** Posted events and due timers are taken in the order of their times, so an answer that came in time beats its timeout. */
  async #catchUp(): Promise<void> {
    const nowMs = Date.now();
    while (!this.#runtime.isOver) {
      const [[timer], posted] = [this.#runtime.timers, this.#file.store.firstPosted(this.id)];
      if (timer && timer.dueAtMs <= Math.min(posted?.atMs ?? nowMs, Date.now())) this.#runtime.fire(timer);
      else if (posted) await this.#deliver(posted);
      else return;
      if (this.#runtime.isDirty) await this.#runtime.stored();
    }
  }

  /** A posted event has a step to itself, so that it is never blamed for a fault of some actor or timer. */
  async #deliver(posted: Posted): Promise<void> {
    this.#isDelivering = true;
    try {
      this.#runtime.commit();
      const fault = this.#runtime.isOver ? undefined : this.#take(posted);
      if (fault) this.#setAside(posted, fault.error);
    } finally {
      [this.#isDelivering, this.#taking] = [false, undefined];
    }
    // By then the step's actors have started.
    await new Promise((resolve) => setImmediate(resolve));
  }

  /** Gives what is wrong with the event, if anything. A store that fails is not its fault. */
  #take(posted: Posted): { error: unknown } | undefined {
    if (posted.tries >= MAX_TRIES)
      return {
        error: `Its step was begun ${posted.tries} times and never stored, as when an action ends the process.`,
      };
    let event: EventObject;
    try {
      event = eventFrom(posted.json);
    } catch (error) {
      return { error };
    }
    this.#file.store.countTry(posted.seq);
    this.#taking = posted;
    this.#runtime.send(event);
    this.#runtime.commit();
    return this.#taking && this.#runtime.failure;
  }

  /** Nobody here has sent the event, so the process is warned. The instance goes on from its last step, as after a crash. */
  #setAside(posted: Posted, cause: unknown): void {
    const { store } = this.#file;
    store.setAside(this.id, posted, messageOf(cause));
    const { type }: { type?: unknown } = Object(asSent(posted.json));
    const what = typeof type === 'string' ? `the event ${type}` : 'an event';
    const message = `"${this.id}" could not take ${what}, and has set it aside (see listInstances): ${messageOf(cause)}`;
    process.emitWarning(new DurableError('STEP_FAILED', message, { cause }));
    if (!this.#runtime.isOver) return;
    this.#emitted.length = 0;
    this.#runtime = new Runtime({ ...this.#options, stored: JSON.parse(store.snapshotOf(this.id)) });
    this.#awaitEnd(this.#runtime);
    this.#run();
  }

  #save(tree: StoredTree): void {
    const snapshot = JSON.stringify(tree);
    if (snapshot.length > MAX_SNAPSHOT_CHARS)
      throw new DurableError(
        'NOT_DURABLE',
        `The state of "${this.id}" has ${snapshot.length} characters as JSON, and the limit is ${MAX_SNAPSHOT_CHARS}.`,
      );
    const consumed = this.#taking?.seq;
    this.#taking = undefined;
    this.#file.store.save(this.id, { status: tree.status, snapshot, consumed, shape: this.#unsavedShape });
    this.#unsavedShape = undefined;
  }

  #announce(snapshot: AnyMachineSnapshot): void {
    this.listeners.announce(snapshot);
    if (this.listeners.hasHandlers) this.listeners.emit(this.#emitted.splice(0));
  }

  /** What the first step has emitted waits here too, until there has been a chance to listen. */
  #pace(go: () => void): void {
    const emitted = this.#emitted.splice(0);
    const proceed = (): void => {
      this.listeners.emit(emitted);
      go();
    };
    if (!this.#isDelivering && performance.now() - this.#yieldedAtMs < YIELD_EVERY_MS) proceed();
    else
      setImmediate(() => {
        this.#yieldedAtMs = performance.now();
        proceed();
      });
  }

  #end(failure: { error: unknown } | undefined, isTold: boolean): void {
    const { status, output, error } = this.#runtime.snapshot;
    this.#unlisten();
    try {
      if (failure || status === 'active') this.#file.store.release(this.id);
    } catch {
      // The store is failing. The instance is free once this process has closed the file.
    }
    this.#file.close();
    if (failure) this.listeners.end(failure, isTold);
    else this.listeners.end(status === 'done' ? { output } : status === 'error' ? { error } : 'stopped', isTold);
  }
}
