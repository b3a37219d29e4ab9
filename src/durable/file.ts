import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { messageOf } from '../core/errors.ts';
import { damageBehind } from '../persistence/damage.ts';
import { DurableError } from '../persistence/runtime/errors.ts';
import { InstanceStore } from '../persistence/stores/instance-store.ts';

const POLL_MS = 100;

const OPEN = new Map<string, InstanceFile>();

/** Two names of one file must lead to the same locks. */
function realPathOf(file: string): string {
  const path = resolve(file);
  if (existsSync(path)) return realpathSync(path);
  mkdirSync(dirname(path), { recursive: true });
  return join(realpathSync(dirname(path)), basename(path));
}

/** A file of instances, which all its users in a process share: one connection, one lock and one poll. */
export class InstanceFile {
  readonly store: InstanceStore;
  readonly #path: string;
  /** For each instance that runs here, what has it look into its inbox. */
  readonly #listeners = new Map<string, () => void>();
  #users = 0;
  #poll: NodeJS.Timeout | undefined;

  private constructor(path: string) {
    this.#path = path;
    this.store = new InstanceStore(path);
  }

  /** Each call needs its own `close`. */
  static open(file: string): InstanceFile {
    if (typeof file !== 'string' || file === '' || file === ':memory:')
      throw new DurableError('BAD_USAGE', '"file" must be the path of a file.');
    try {
      const path = realPathOf(file);
      const open = OPEN.get(path) ?? new InstanceFile(path);
      OPEN.set(path, open);
      open.#users++;
      return open;
    } catch (error) {
      const cause = damageBehind(error) ?? messageOf(error);
      throw new DurableError('BAD_FILE', `${file} cannot be used for instances: ${cause}`, { cause: error });
    }
  }

  static using<Result>(file: string, work: (open: InstanceFile) => Result): Result {
    const open = InstanceFile.open(file);
    try {
      return work(open);
    } finally {
      open.close();
    }
  }

  /** Calls `listener` when events may be waiting for an instance, and keeps the process alive meanwhile. */
  listen(id: string, listener: () => void): () => void {
    this.#listeners.set(id, listener);
    this.#poll ??= setInterval(() => this.#look(), POLL_MS);
    return () => this.#listeners.delete(id);
  }

  post(id: string, json: string): void {
    this.store.post(id, json);
    this.#listeners.get(id)?.();
  }

  close(): void {
    if (--this.#users > 0) return;
    OPEN.delete(this.#path);
    clearInterval(this.#poll);
    this.store.close();
  }

  #look(): void {
    let ids: Iterable<string>;
    try {
      ids = this.store.newlyPostedTo();
    } catch {
      // Each instance meets the fault for itself, and has someone to report it to.
      ids = this.#listeners.keys();
    }
    for (const id of ids) this.#listeners.get(id)?.();
  }
}
