import type { AttemptKey } from '../../../machines/vocabulary.ts';
import type { Whereabouts } from '../../temporal/client.ts';
import { oneLine } from '../../text/printable.ts';
import { duration } from '../../text/wording.ts';
import type { Scope } from '../scope.ts';

/** Shows where one command stands, and asks for a pause if it has waited for `outageTimeout` with no command moving. */
export class Vigil {
  readonly #scope: Scope;
  readonly #task: number;
  readonly #command: string;
  readonly #pulse: { atMs: number };
  readonly #startedMs = Date.now();
  #shown = '';
  #hasGivenUp = false;

  /** `pulse` is when any of the run's commands was last seen with a worker. */
  constructor(scope: Scope, { task }: AttemptKey, command: string, pulse: { atMs: number }) {
    this.#scope = scope;
    this.#task = task;
    this.#command = scope.secrets.mask(command);
    this.#pulse = pulse;
  }

  report(now: Whereabouts): void {
    const { store, secrets, settings } = this.#scope;
    const words = oneLine(secrets.mask('worker' in now ? now.worker : now.trouble), 500);
    if ('worker' in now) this.#pulse.atMs = Date.now();
    const patienceMs = settings.outageTimeout * 1000;
    const untilMs = Math.ceil(Math.max(this.#pulse.atMs, this.#startedMs) + patienceMs);
    if (Date.now() > untilMs) this.giveUp(`${words}. It has waited for ${duration(patienceMs)}`);
    // The same trouble may come with a new time or port in its details.
    const gist = words.replace(/ \(.*/, '');
    if (gist === this.#shown) return;
    this.#shown = gist;
    const [key, command] = [this.#task, this.#command];
    const task = store.taskNumberOf(key);
    store.journal.commit(() => {
      if ('worker' in now) {
        store.dispatches.set({ task: key, command, worker: words, trouble: null, untilMs: null });
        store.journal.log({ type: 'command.started', task, command, worker: words });
      } else {
        store.dispatches.set({ task: key, command, worker: null, trouble: words, untilMs });
        store.journal.log({ type: 'command.waiting', task, command, message: words, untilMs });
      }
    });
  }

  /** The run comes to rest with this step still to be taken, so no attempt pays for it. */
  giveUp(trouble: string): void {
    const { store, secrets } = this.#scope;
    if (this.#hasGivenUp) return;
    this.#hasGivenUp = true;
    const message = `\`${oneLine(this.#command, 60)}\` cannot be run, as ${oneLine(secrets.mask(trouble), 600)}. Mend that and resume, or resume with --temporal off.`;
    store.journal.commit(() => store.journal.post({ type: 'PAUSE', reason: { code: 'WORKERS_UNAVAILABLE', message } }));
  }

  end(): void {
    const { store } = this.#scope;
    if (this.#shown !== '') store.journal.commit(() => store.dispatches.remove(this.#task));
  }
}
