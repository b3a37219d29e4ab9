import { closeSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { isLockFile } from '../../core/gate/setups.ts';
import { oneLine } from '../../core/text/printable.ts';
import type { Checkout } from '../../workspace/checkout.ts';
import type { Access } from '../../workspace/files/access.ts';
import { listTrackedFiles } from '../../workspace/files/listing.ts';
import { statAt } from '../../workspace/files/places.ts';
import { recentChanges } from '../../workspace/git/history.ts';
import { INDEXED_BYTES, SearchIndex, type SearchResult } from './search-index.ts';

const MAX_INDEXED_FILES = 100_000;
const FILES_BETWEEN_BREAKS = 100;
const SHOWN_SUBJECTS = 6;
const GENERATED = /\.(min\.\w+|map|svg|snap)$|(^|\/)(node_modules|vendor)\//;

const buffer = Buffer.alloc(INDEXED_BYTES);

function headOfFile(path: string): Uint8Array | undefined {
  try {
    if (!statAt(path)?.isFile()) return undefined;
    const descriptor = openSync(path, 'r');
    const length = readSync(descriptor, buffer);
    closeSync(descriptor);
    return buffer.subarray(0, length);
  } catch {
    return undefined;
  }
}

/** Finds a project's files for its tasks. It reads the project once, and after that only what tasks have changed. */
export class Retriever {
  readonly #project: Checkout & { access: Access };
  readonly #searchIndex = new SearchIndex();
  /** By path: the number of the task that last changed it. */
  readonly #changedBy = new Map<string, number>();
  readonly #seen = new Set<string>();
  readonly #closing = new AbortController();
  #sinceMs = 0;
  #indexed: Promise<void> | undefined;
  #history: ReturnType<typeof recentChanges> | undefined;

  constructor(project: Checkout & { access: Access }) {
    this.#project = project;
  }

  /** Begins to build the index, for a time when the engine would only wait. */
  prepare(): void {
    this.#indexed ??= this.#indexAll();
    // A failure is for `find` to report.
    this.#indexed.catch(() => {});
  }

  /** Breaks off what `prepare` has begun. */
  close(): void {
    this.#closing.abort();
  }

  async find(...query: Parameters<SearchIndex['find']>): Promise<(SearchResult & { changedBy: number | undefined })[]> {
    this.prepare();
    await this.#indexed;
    this.#indexChanged();
    return this.#searchIndex
      .find(...query)
      .map((result) => ({ ...result, changedBy: this.#changedBy.get(result.path) }));
  }

  /** The subjects of the latest commits before the run, which show the repository's style. */
  async recentSubjects(): Promise<string[]> {
    const subjects = (await this.#changes())
      .slice(-SHOWN_SUBJECTS * 4)
      .map(({ message }) => oneLine(message.trim().split('\n')[0] ?? '', 100));
    return subjects.filter((subject) => subject !== '' && !subject.startsWith('Merge ')).slice(-SHOWN_SUBJECTS);
  }

  #changes(): ReturnType<typeof recentChanges> {
    const { store, git } = this.#project;
    this.#history ??= git ? recentChanges(git, store.run.get().id) : Promise.resolve([]);
    return this.#history;
  }

  #index(path: string): void {
    const { root, access } = this.#project;
    if (!access.isHidden(path) && !isLockFile(path) && !GENERATED.test(path))
      this.#searchIndex.set(path, headOfFile(join(root, path)));
  }

  async #indexAll(): Promise<void> {
    const [{ root, git }, { signal }] = [this.#project, this.#closing];
    const [paths, changes] = await Promise.all([listTrackedFiles(root, git, signal), this.#changes()]);
    for (const change of changes) this.#searchIndex.noteChange(change);
    for (const [count, path] of paths.slice(0, MAX_INDEXED_FILES).entries()) {
      if (count % FILES_BETWEEN_BREAKS === FILES_BETWEEN_BREAKS - 1) await yieldToOthers(undefined, { signal });
      this.#index(path);
    }
  }

  #indexChanged(): void {
    const { attempts, edits, tasks } = this.#project.store;
    const changed = new Set<string>();
    for (const { endedAtMs, ...key } of attempts.passedSince(this.#sinceMs)) {
      this.#sinceMs = endedAtMs;
      if (this.#seen.size === this.#seen.add(`${key.task}/${key.attempt}`).size) continue;
      const [{ number, title }, paths] = [tasks.get(key.task), edits.pathsOf(key)];
      this.#searchIndex.noteChange({ message: title, paths });
      for (const path of paths) {
        changed.add(path);
        this.#changedBy.set(path, number);
      }
    }
    for (const path of changed) this.#index(path);
  }
}
