import { basename, dirname, resolve } from 'node:path';
import type { Store } from '../../persistence/store.ts';
import { Schedule } from '../../plan/schedule.ts';
import { readState } from '../../workspace/files.ts';
import { look } from '../../workspace/places.ts';

/** The plan's file while a process runs it, and the schedule that comes of it. */
export class Source {
  readonly #store: Store;
  readonly #path: string;
  /** The text that has last been dealt with, whether it was taken or refused. */
  #known: Buffer | undefined;
  #stamp = '';
  #schedule: Schedule | undefined;

  constructor(root: string, store: Store) {
    this.#store = store;
    this.#path = resolve(root, store.run.get().source);
  }

  /** The file's text and its age, if that is new. A file that is gone has nothing new to say. */
  news(): { bytes: Buffer; ageMs: number } | undefined {
    const stats = look(this.#path);
    const stamp = `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
    if (!stats || stamp === this.#stamp) return undefined;
    const file = readState(dirname(this.#path), basename(this.#path));
    if (file !== null && file !== 'other' && !this.knows(file.bytes))
      return { bytes: file.bytes, ageMs: Date.now() - stats.ctimeMs };
    this.#stamp = stamp;
    return undefined;
  }

  knows = (bytes: Buffer): boolean => bytes.equals(this.#known ?? this.#store.run.planBytes());

  learn(bytes: Buffer): void {
    this.#known = bytes;
  }

  schedule(): Schedule {
    this.#schedule ??= new Schedule(this.#store.tasks.all().map(({ spec }) => spec));
    return this.#schedule;
  }

  forgetSchedule(): void {
    this.#schedule = undefined;
  }
}
