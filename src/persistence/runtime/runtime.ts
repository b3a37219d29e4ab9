import type { AnyActorRef, AnyMachineSnapshot, AnyStateMachine, EventObject, InspectionEvent, Snapshot } from 'xstate';
import { DurableError } from './errors.ts';
import { type Timer, Timers } from './timers.ts';
import { assertNoneMissing, type StoredTree, Tree } from './tree.ts';
import { type AnyActor, assertSupported, createRoot, HeldActor, isMachine, override, parentOf } from './xstate.ts';

/** A timeout does not count while the computer sleeps, and cannot last a month, so the clock is read again this often. */
const LONGEST_TIMEOUT_MS = 10_000;

export type RuntimeOptions = {
  machine: AnyStateMachine;
  /** Used only if nothing is `stored`. */
  input: unknown;
  /** The runtime takes it over, and changes it. */
  stored: StoredTree | undefined;
  /** Fields of the machines' contexts that are never stored. A restored machine gets these. */
  ambient?: object;
  /** Stores a step, or throws. */
  save: (tree: StoredTree) => void;
  /** Called after each step is stored, and before its actors start. */
  onStored?: (snapshot: AnyMachineSnapshot) => void;
  /** Called when the first timer is due. The default fires it. */
  onDue?: () => void;
  /** May put off the start of a stored step's actors. */
  pace?: (go: () => void) => void;
  /** Told of each actor's key: a number that stays with it across crashes, and that no other actor of the tree ever has. */
  onActor?: (actor: AnyActorRef, key: number) => void;
  /** Set if no promise, callback or observable is to start at all. */
  isDry?: boolean;
  inspect?: (event: InspectionEvent) => void;
};

/** Nothing, if the machine has ended or was stopped. */
type Ending = { error: unknown } | undefined;

type Waiter = { resolve: () => void; reject: (error: unknown) => void };

/**
 * Runs any machine so that it can be killed at any instant. After each step, the whole tree of actors is stored with its
 * timers, and only then do the actors start that the step has asked for. If a guard or an action throws and nothing handles that, or
 * the step cannot be stored, the runtime ends, and what is left is exactly what a crash would leave.
 */
export class Runtime {
  readonly ended: Promise<Ending>;
  readonly actor: AnyActor;
  /** As it was last stored. */
  snapshot: AnyMachineSnapshot;
  isOver = false;
  /** What `ended` gives, for those who cannot wait. */
  failure: Ending;
  /** Set while a step is still to be stored. */
  isDirty = false;
  readonly #options: RuntimeOptions;
  readonly #tree: Tree;
  readonly #timers = new Timers();
  readonly #running = new Set<HeldActor>();
  #held: HeldActor[] = [];
  #waiters: Waiter[] = [];
  #timeout: NodeJS.Timeout | undefined;
  /** What promises, callbacks and observables have failed with in this step. */
  #actorErrors: unknown[] = [];
  #isRestoring: boolean;
  #settle: (ending: Ending) => void = () => {};

  constructor(options: RuntimeOptions) {
    const { machine, input, stored, ambient = {} } = options;
    assertSupported(machine);
    this.#options = options;
    this.ended = new Promise((resolve) => {
      this.#settle = resolve;
    });
    this.#isRestoring = stored !== undefined;
    this.#tree = new Tree(ambient, stored);
    this.actor = createRoot(machine, this.#timers, {
      id: machine.id,
      input,
      snapshot: stored as Snapshot<unknown> | undefined,
      inspect: (event) => this.#observe(event),
    });
    this.#timers.restore(stored?.timers ?? [], this.#tree.relink());
    this.snapshot = this.actor.getSnapshot();
  }

  get timers(): readonly Timer[] {
    return this.#timers.all;
  }

  start(): void {
    this.actor.subscribe({ error: () => this.#markDirty() });
    this.actor.start();
    this.#isRestoring = false;
  }

  send(event: EventObject): void {
    this.#markDirty();
    this.actor.send(event);
  }

  fire(timer: Timer): void {
    this.#markDirty();
    this.#timers.remove(timer);
    timer.target.send(timer.event);
  }

  /** Resolves once all that has happened so far is stored, and its actors have started. */
  stored(): Promise<void> {
    if (this.isOver) return Promise.reject(new DurableError('NOT_RUNNING', 'The actor is no longer running.'));
    return this.isDirty ? new Promise((resolve, reject) => this.#waiters.push({ resolve, reject })) : Promise.resolve();
  }

  /** Stores nothing more, runs no action, and tells each running actor to stop. */
  stop(ending?: Ending): void {
    if (this.isOver) return;
    [this.isOver, this.failure] = [true, ending];
    clearTimeout(this.#timeout);
    this.#settle(ending);
    const error = ending ? ending.error : new DurableError('NOT_RUNNING', 'The actor was stopped.');
    for (const { reject } of this.#waiters.splice(0)) reject(error);
    this.actor.stop();
    for (const held of this.#running) held.halt();
  }

  #observe(event: InspectionEvent): void {
    const actor = event.actorRef as AnyActor;
    if (event.type === '@xstate.actor') this.#adopt(actor);
    if (this.isOver) return;
    this.#options.inspect?.(event);
    if (event.type !== '@xstate.snapshot') return;
    this.#tree.noteStarted(actor);
    this.#markDirty();
  }

  #adopt(actor: AnyActor): void {
    const key = this.#tree.adopt(actor);
    this.#options.onActor?.(actor, key);
    if (!isMachine(actor.logic) && actor.logic.start)
      new HeldActor(actor, {
        onStart: (held) => this.#held.push(held),
        onError: (error) => this.#actorErrors.push(error),
      });
    const parent = parentOf(actor);
    if (!this.#isRestoring || !parent || !actor.options.syncSnapshot) return;
    // A restored child announces its snapshot again, which its parent has had.
    const { logic } = parent;
    override(parent, {
      transition: (snapshot, event, scope) =>
        this.#isRestoring && event.type === `xstate.snapshot.${actor.id}`
          ? snapshot
          : logic.transition(snapshot, event, scope),
    });
  }

  /** Mailboxes drain synchronously, so by the next microtask the whole tree has settled, and one save covers it. */
  #markDirty(): void {
    if (!this.isDirty) void Promise.resolve().then(() => this.commit());
    this.isDirty = true;
  }

  /** Ends the step now, so that whatever happens next is a step of its own. */
  commit(): void {
    if (!this.isDirty) return;
    const { save, onStored, pace = (go) => go(), isDry } = this.#options;
    this.isDirty = false;
    if (this.isOver) return;
    try {
      assertNoneMissing(this.actor);
      // An actor's error that nothing handles is the machine's own ending. Any other is a fault in its code.
      const [{ status, error }, ofActors] = [this.actor.getSnapshot(), this.#actorErrors.splice(0)];
      if (status === 'error' && !ofActors.includes(error)) throw error;
      save({ ...this.#tree.store(this.actor), timers: this.#timers.store(this.#tree.linkTo) });
    } catch (error) {
      this.stop({ error });
      return;
    }
    const waiters = this.#waiters.splice(0);
    this.snapshot = this.actor.getSnapshot();
    onStored?.(this.snapshot);
    if (this.snapshot.status !== 'active') this.stop();
    // If more has happened already, that may no longer want these actors.
    const ready = this.isDirty ? [] : this.#held.splice(0);
    for (const held of this.#running) if (!held.isActive) this.#running.delete(held);
    this.#waitForTimer();
    pace(() => {
      for (const held of isDry ? [] : ready) {
        if (this.isOver) break;
        this.#running.add(held);
        held.release();
      }
      for (const { resolve } of waiters) resolve();
    });
  }

  #waitForTimer(): void {
    clearTimeout(this.#timeout);
    const [first] = this.timers;
    if (!first || this.isOver) return;
    const { onDue = () => this.fire(first) } = this.#options;
    const leftMs = Math.max(0, Math.min(first.dueAtMs - Date.now(), LONGEST_TIMEOUT_MS));
    this.#timeout = setTimeout(() => (first.dueAtMs <= Date.now() ? onDue() : this.#waitForTimer()), leftMs);
  }
}
