import { setImmediate } from 'node:timers';
import {
  type AnyMachineSnapshot,
  type AnyStateMachine,
  type EventObject,
  type InspectionEvent,
  type Observer,
  type Subscription,
  toObserver,
} from 'xstate';
import { DurableError } from '../persistence/runtime/errors.ts';
import { decodeIn } from '../persistence/runtime/json.ts';
import { Runtime } from '../persistence/runtime/runtime.ts';
import type { StoredTree } from '../persistence/runtime/snapshot.ts';
import type { Claim } from '../persistence/stores/instance-store.ts';
import type { InstanceFile } from './file.ts';
import { noteKey } from './idempotency.ts';
import { fitted, type Migration } from './migrate.ts';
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

export function assertEvent(event: EventObject): void {
  if (typeof event?.type !== 'string') throw new DurableError('BAD_USAGE', 'An event is an object with a "type".');
}

/** As in XState, a listener that throws is an uncaught error, and does not disturb the machine. */
function tell(listener: () => void): void {
  try {
    listener();
  } catch (error) {
    setImmediate(() => {
      throw error;
    });
  }
}

/** One instance, while this process holds it. It takes one event at a time, and stores each before the next. */
export class Instance {
  readonly id: string;
  readonly result: Promise<unknown>;
  readonly #file: InstanceFile;
  readonly #runtime: Runtime;
  readonly #observers = new Set<Observer<AnyMachineSnapshot>>();
  readonly #handlers = new Set<{ type: string; handler: (event: EventObject) => void }>();
  readonly #emitted: EventObject[] = [];
  readonly #consumed: number[] = [];
  #unsavedShape: ReturnType<typeof shapeOf> | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #yieldedAtMs = Number.NEGATIVE_INFINITY;
  /** How many calls are waiting, each of which would be told of a failure. */
  #callers = 0;
  #unlisten = (): void => {};
  #ending: { error: unknown } | 'done' | undefined;
  #settle = { resolve: (_: unknown): void => {}, reject: (_: unknown): void => {} };

  /** Once this has returned, it is for the instance to release `claim` and to close `file`. */
  constructor(
    machine: AnyStateMachine,
    { id, input, migrate, inspect }: InstanceOptions,
    file: InstanceFile,
    claim: Claim,
  ) {
    [this.id, this.#file, this.#unsavedShape] = [id, file, shapeOf(machine)];
    const { nonce, snapshot, shape } = claim;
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
      onActor: (actor, key) => noteKey(actor, `${nonce}-${key}`),
      inspect: (event) => tell(() => observer.next?.(event)),
    });
    this.result = new Promise((resolve, reject) => {
      this.#settle = { resolve, reject };
    });
  }

  /** Resolves once the first step is stored. Its actors start a moment later, so that a subscriber misses nothing. */
  async start(): Promise<void> {
    const runtime = this.#runtime;
    runtime.actor.on('*', (event) => this.#emitted.push(event));
    this.#unlisten = this.#file.listen(this.id, () => this.#wake());
    runtime.start();
    this.#queue = runtime.stored().catch(() => {});
    // The runtime has asked for its microtask first, so by this one the step is stored, or has failed.
    await undefined;
    if (runtime.isOver) {
      const failure = await runtime.ended;
      this.#end(failure, true);
      if (failure) throw failure.error;
      return;
    }
    void runtime.ended.then((failure) => this.#end(failure, this.#callers > 0));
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

  readonly subscribe = (
    listener: Observer<AnyMachineSnapshot> | ((snapshot: AnyMachineSnapshot) => void),
  ): Subscription => {
    const observer = toObserver(listener);
    if (this.#ending) this.#tellEnding(observer);
    else this.#observers.add(observer);
    return { unsubscribe: () => void this.#observers.delete(observer) };
  };

  readonly on = (type: string, handler: (event: EventObject) => void): Subscription => {
    const entry = { type, handler };
    this.#handlers.add(entry);
    return { unsubscribe: () => void this.#handlers.delete(entry) };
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
    this.#unsavedShape = undefined;
  }

  #announce(snapshot: AnyMachineSnapshot): void {
    if (snapshot.status !== 'error') for (const observer of this.#observers) tell(() => observer.next?.(snapshot));
    for (const event of this.#emitted.splice(0))
      for (const { type, handler } of this.#handlers)
        if (type === '*' || type === event.type) tell(() => handler(event));
  }

  #pace(go: () => void): void {
    if (performance.now() - this.#yieldedAtMs < YIELD_EVERY_MS) go();
    else
      setImmediate(() => {
        this.#yieldedAtMs = performance.now();
        go();
      });
  }

  /** A failure that nobody `isTold` of is left as an unhandled rejection of `result`, so that it is never silent. */
  #end(failure: { error: unknown } | undefined, isTold: boolean): void {
    const { status, output, error } = this.#runtime.snapshot;
    const stopped = new DurableError('NOT_RUNNING', `"${this.id}" was stopped before its end.`);
    const isStopped = !failure && status === 'active';
    const isHeard = isTold || isStopped || [...this.#observers].some((observer) => observer.error);
    if (isHeard) this.result.catch(() => {});
    this.#ending = failure ?? (status === 'error' ? { error } : 'done');
    if (this.#ending !== 'done') this.#settle.reject(this.#ending.error);
    else if (isStopped) this.#settle.reject(stopped);
    else this.#settle.resolve(output);

    this.#unlisten();
    try {
      if (failure || status === 'active') this.#file.store.release(this.id);
    } catch {
      // The store is failing. The instance is free once this process has closed the file.
    }
    this.#file.close();
    for (const observer of this.#observers) this.#tellEnding(observer);
    this.#observers.clear();
  }

  #tellEnding(observer: Observer<AnyMachineSnapshot>): void {
    const ending = this.#ending;
    tell(() => (typeof ending === 'object' ? observer.error?.(ending.error) : observer.complete?.()));
  }
}
