import { setImmediate } from 'node:timers';
import { format } from 'node:util';
import { type AnyMachineSnapshot, type EventObject, type Observer, type Subscription, toObserver } from 'xstate';
import { DurableError } from '../persistence/runtime/errors.ts';

type Ending = { output: unknown } | { error: unknown } | 'stopped';

/** As in XState, a listener that throws is an uncaught error, and does not disturb the machine. */
export function tell(listener: () => void): void {
  try {
    listener();
  } catch (error) {
    setImmediate(() => {
      throw error;
    });
  }
}

function tellEnding(observer: Observer<AnyMachineSnapshot>, ending: Ending): void {
  tell(() => (ending !== 'stopped' && 'error' in ending ? observer.error?.(ending.error) : observer.complete?.()));
}

/** All who want to hear of one instance: its subscribers, the handlers of what it emits, and whoever awaits its result. */
export class Listeners {
  readonly #id: string;
  readonly #result: Promise<unknown>;
  readonly #observers = new Set<Observer<AnyMachineSnapshot>>();
  readonly #handlers = new Set<{ type: string; handler: (event: EventObject) => void }>();
  #settle = { resolve: (_: unknown): void => {}, reject: (_: unknown): void => {} };
  #isResultWanted = false;
  #ending: Ending | undefined;

  constructor(id: string) {
    this.#id = id;
    this.#result = new Promise((resolve, reject) => {
      this.#settle = { resolve, reject };
    });
    // One instance's failure must not end a process that holds many.
    this.#result.catch(() => {});
  }

  get result(): Promise<unknown> {
    this.#isResultWanted = true;
    return this.#result;
  }

  get hasHandlers(): boolean {
    return this.#handlers.size > 0;
  }

  readonly subscribe = (
    listener: Observer<AnyMachineSnapshot> | ((snapshot: AnyMachineSnapshot) => void),
  ): Subscription => {
    const observer = toObserver(listener);
    if (this.#ending) tellEnding(observer, this.#ending);
    else this.#observers.add(observer);
    return { unsubscribe: () => void this.#observers.delete(observer) };
  };

  readonly on = (type: string, handler: (event: EventObject) => void): Subscription => {
    const entry = { type, handler };
    this.#handlers.add(entry);
    return { unsubscribe: () => void this.#handlers.delete(entry) };
  };

  announce(snapshot: AnyMachineSnapshot): void {
    if (snapshot.status !== 'error') for (const observer of this.#observers) tell(() => observer.next?.(snapshot));
  }

  emit(events: readonly EventObject[]): void {
    for (const event of events)
      for (const { type, handler } of this.#handlers)
        if (type === '*' || type === event.type) tell(() => handler(event));
  }

  /** A failure that no caller `isTold` of, and that nobody listens for, becomes a warning of the process. */
  end(ending: Ending, isTold: boolean): void {
    this.#ending = ending;
    if (ending === 'stopped')
      this.#settle.reject(new DurableError('NOT_RUNNING', `"${this.#id}" was stopped before its end.`));
    else if ('output' in ending) this.#settle.resolve(ending.output);
    else {
      this.#settle.reject(ending.error);
      if (!isTold && ![...this.#observers].some(({ error }) => error))
        setImmediate(
          () => this.#isResultWanted || process.emitWarning(`"${this.#id}" has failed: ${format(ending.error)}`),
        );
    }
    for (const observer of this.#observers) tellEnding(observer, ending);
    this.#observers.clear();
  }
}
