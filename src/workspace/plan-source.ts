import { basename, dirname, resolve } from 'node:path';
import { Schedule } from '../core/plan/schedule.ts';
import type { Store } from '../persistence/run/store.ts';
import type { RunRecord } from '../persistence/run/tables/run.ts';
import type { Runner } from './exec/runner.ts';
import { readState } from './files/files.ts';
import { statAt } from './files/places.ts';
import { Git } from './git/git.ts';
import { positionOf, statusOf } from './git/status.ts';

/** A plan's text, and when it first differed from the one that the run had. */
export type PlanRevision = { bytes: Buffer; savedAtMs: number };

/** Beside a worktree the user may switch branches, and the file in their checkout is then some other plan. Says so, if it is. */
export async function absenceOf(
  { homeBranch, source, overrides }: RunRecord,
  atHome: Runner,
): Promise<string | undefined> {
  const git = homeBranch === null || !overrides.worktree ? undefined : await Git.find(atHome);
  if (!git || (await positionOf(git)).branch === homeBranch) return undefined;
  const isTracked = !source.startsWith('/') && (await statusOf(git, [source])).tracked.has(source);
  return isTracked ? `Your checkout has left ${homeBranch}, which has the run's ${source}` : undefined;
}

/** The plan's file while a process runs it, and the schedule that comes of it. */
export class PlanSource {
  readonly #store: Store;
  readonly #path: string;
  readonly #takesEdits: boolean;
  /** The text that has last been dealt with, whether it was taken or refused. */
  #known: Buffer | undefined;
  #stamp = '';
  #savedAtMs: number | undefined;
  #schedule: Schedule | undefined;

  constructor(root: string, store: Store, takesEdits = true) {
    this.#takesEdits = takesEdits;
    this.#store = store;
    this.#path = resolve(root, store.run.get().source);
  }

  /** The file's text and its age, if that is new. A file that is gone has nothing new to say. */
  pendingRevision(): (PlanRevision & { ageMs: number }) | undefined {
    const stats = statAt(this.#path);
    const stamp = `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
    if (!this.#takesEdits || !stats || stamp === this.#stamp) return undefined;
    const file = readState(dirname(this.#path), basename(this.#path));
    if (file !== null && file !== 'other' && !file.bytes.equals(this.#known ?? this.#store.run.planBytes())) {
      this.#savedAtMs ??= stats.ctimeMs;
      return { bytes: file.bytes, savedAtMs: this.#savedAtMs, ageMs: Date.now() - stats.ctimeMs };
    }
    this.#stamp = stamp;
    return undefined;
  }

  markRead(bytes: Buffer): void {
    this.#known = bytes;
    this.#savedAtMs = undefined;
  }

  schedule(): Schedule {
    this.#schedule ??= new Schedule(this.#store.tasks.all().map(({ spec }) => spec));
    return this.#schedule;
  }

  forgetSchedule(): void {
    this.#schedule = undefined;
  }
}
