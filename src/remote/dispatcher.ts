import type { WorkersEvent } from '../../machines/workers.ts';
import type { Secrets } from '../core/rules/secrets.ts';
import { oneLine } from '../core/text/printable.ts';
import type { Store } from '../persistence/run/store.ts';
import type { Whereabouts } from './temporal/client.ts';

type Sent = { task: number; command: string };

/** Shows where the run's commands stand among the workers, and tells the `workers` machine when none of them moves. */
export class Dispatcher {
  readonly #store: Store;
  readonly #secrets: Secrets;
  readonly #patienceMs: number;
  /** By task. `gist` is the trouble without its details, in which a time or a port may differ from one report to the next. */
  readonly #shown = new Map<number, { gist: string; trouble: string | null }>();
  #awaySinceMs: number | undefined;

  constructor(store: Store, secrets: Secrets, patienceMs: number) {
    this.#store = store;
    this.#secrets = secrets;
    this.#patienceMs = patienceMs;
  }

  report({ task: key, command }: Sent, now: Whereabouts): void {
    const { journal, dispatches } = this.#store;
    const words = oneLine(this.#secrets.mask('worker' in now ? now.worker : now.trouble), 500);
    const gist = words.replace(/ \(.*/, '');
    if (gist === this.#shown.get(key)?.gist) return;
    this.#shown.set(key, { gist, trouble: 'worker' in now ? null : this.#sentence(command, words) });
    const [task, untilMs] = [
      this.#store.taskNumberOf(key),
      Math.ceil((this.#awaySinceMs ?? Date.now()) + this.#patienceMs),
    ];
    journal.commit(() => {
      if ('worker' in now) {
        dispatches.set({ task: key, command, worker: words, trouble: null, untilMs: null });
        journal.log({ type: 'command.started', task, command, worker: words });
      } else {
        dispatches.set({ task: key, command, worker: null, trouble: words, untilMs });
        journal.log({ type: 'command.waiting', task, command, message: words, untilMs });
      }
      this.#tellMachine();
    });
  }

  end({ task }: Sent): void {
    if (!this.#shown.delete(task)) return;
    this.#store.journal.commit(() => {
      this.#store.dispatches.remove(task);
      this.#tellMachine();
    });
  }

  lose({ command }: Sent, trouble: string): void {
    const { journal } = this.#store;
    const words = this.#sentence(command, oneLine(this.#secrets.mask(trouble), 600));
    journal.commit(() => journal.post<WorkersEvent>({ type: 'WORKERS.LOST', trouble: words }));
  }

  #sentence(command: string, trouble: string): string {
    return `\`${oneLine(command, 60)}\` cannot be run, as ${trouble}`;
  }

  #tellMachine(): void {
    const troubles = [...this.#shown.values()].map(({ trouble }) => trouble);
    const trouble = troubles.includes(null) ? null : troubles.at(-1);
    if (trouble) this.#store.journal.post<WorkersEvent>({ type: 'WORKERS.AWAY', trouble });
    else if (this.#awaySinceMs !== undefined) this.#store.journal.post<WorkersEvent>({ type: 'WORKERS.BACK' });
    this.#awaySinceMs = trouble ? (this.#awaySinceMs ?? Date.now()) : undefined;
  }
}
