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
import { messageOf } from '../core/errors/error.ts';
import { DurableError } from '../persistence/runtime/errors.ts';
import { decodeIn } from '../persistence/runtime/json.ts';
import { Runtime } from '../persistence/runtime/runtime.ts';
import type { StoredTree } from '../persistence/runtime/tree.ts';
import type { Claim } from '../persistence/stores/instance-store.ts';
import type { InstanceFile } from './file.ts';
import { Listeners, tell } from './listeners.ts';
import { fitted, type Migration, settle } from './migrate.ts';
import { shapeOf } from './shape.ts';

const MAX_SNAPSHOT_CHARS = 16_000_000;
/** Steps that take no time would otherwise keep timers, signals and other instances waiting. */
const YIELD_EVERY_MS = 10;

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

export function assertEvent(event: EventObject): void {
  if (typeof event?.type !== 'string') throw new DurableError('BAD_USAGE', 'An event is an object with a "type".');
}

/** One instance, while this process holds it. It takes one event at a time, and stores each before the next. */
export class Instance {
  readonly id: string;
  readonly listeners: Listeners;
  readonly #file: InstanceFile;
  readonly #runtime: Runtime;
  readonly #emitted: EventObject[] = [];
  readonly #consumed: number[] = [];
  readonly #isMigrated: boolean;
  #unsavedShape: ReturnType<typeof shapeOf> | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #yieldedAtMs = Number.NEGATIVE_INFINITY;
  /** How many calls are waiting, each of which would be told of a failure. */
  #callers = 0;
  /** The type of the posted event whose step is being taken. */
  #taking: string | undefined;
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
    this.#runtime = new Runtime({
      machine,
      input,
      stored:
        snapshot && shape
          ? fitted(machine, { id, tree: JSON.parse(snapshot), shape: JSON.parse(shape) }, migrate)
          : undefined,
      save: (tree) => this.#save(tree),
      onStored: (stored) => this.#announce(stored),
      onDue: () => this.#wake(),
      pace: (go) => this.#pace(go),
      onActor: (actor, key) => KEYS.set(actor, `${nonce}-${key}`),
      inspect: (event) => tell(() => observer.next?.(event)),
    });
    this.listeners = new Listeners(id);
  }

  /** Resolves once the first step is stored. Its actors start a moment later, so that a subscriber misses nothing. */
  async start(): Promise<void> {
    const runtime = this.#runtime;
    runtime.actor.on('*', (event) => this.#emitted.push(event));
    this.#unlisten = this.#file.listen(this.id, () => this.#wake());
    runtime.start();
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
    void runtime.ended.then((failure) => this.#end(failure, failure !== undefined && this.#callers > 0));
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
    const [runtime, nowMs] = [this.#runtime, Date.now()];
    while (!runtime.isOver) {
      const [[timer], posted] = [runtime.timers, this.#file.store.firstPosted(this.id)];
      if (timer && timer.dueAtMs <= Math.min(posted?.atMs ?? nowMs, Date.now())) runtime.fire(timer);
      else if (posted) {
        const mail = { event: JSON.parse(posted.json) };
        decodeIn(mail)(() => undefined);
        this.#consumed.push(posted.seq);
        this.#taking = mail.event.type;
        runtime.send(mail.event);
      } else return;
      await runtime.stored();
    }
  }

  #save(tree: StoredTree): void {
    const snapshot = JSON.stringify(tree);
    if (snapshot.length > MAX_SNAPSHOT_CHARS)
      throw new DurableError(
        'NOT_DURABLE',
        `The state of "${this.id}" has ${snapshot.length} characters as JSON, and the limit is ${MAX_SNAPSHOT_CHARS}.`,
      );
    this.#file.store.save(this.id, {
      status: tree.status,
      snapshot,
      consumed: this.#consumed.splice(0),
      shape: this.#unsavedShape,
    });
    [this.#unsavedShape, this.#taking] = [undefined, undefined];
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
    if (performance.now() - this.#yieldedAtMs < YIELD_EVERY_MS) proceed();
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
    if (failure) this.listeners.end({ error: this.#explained(failure.error) }, isTold);
    else this.listeners.end(status === 'done' ? { output } : status === 'error' ? { error } : 'stopped', isTold);
  }

  /** Nobody here has sent a posted event, so the error has to name it. */
  #explained(cause: unknown): unknown {
    if (this.#taking === undefined) return cause;
    const message = `"${this.id}" could not take the event ${this.#taking}, which goes on waiting: ${messageOf(cause)}`;
    return new DurableError('STEP_FAILED', message, { cause });
  }
}
