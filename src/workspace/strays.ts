import { join } from 'node:path';
import type { Git } from './git/git.ts';
import { uncommittedPaths } from './git/status.ts';
import { listFiles } from './listing.ts';
import { look } from './places.ts';

/** Notices the files that change while the engine is not the one who writes them. Ignored files are passed over. */
export class Strays {
  readonly #root: string;
  readonly #git: Git | undefined;
  readonly #reported = new Set<string>();
  #stamps: Map<string, number> | undefined;

  constructor(root: string, git: Git | undefined) {
    this.#root = root;
    this.#git = git;
  }

  /** Does `work`, and gives the files that have changed since the work before it. No file is given twice. */
  async during<Result>(
    work: () => Promise<Result>,
    isOwn: (path: string) => boolean,
    signal: AbortSignal,
  ): Promise<[Result, string[]]> {
    const before = this.#stamps ?? (await this.#look(signal));
    const result = await work();
    this.#stamps = await this.#look(signal);
    const changed = [...this.#stamps]
      .flatMap(([path, stamp]) => (before.get(path) === stamp || this.#reported.has(path) ? [] : [path]))
      .filter((path) => !isOwn(path));
    for (const path of changed) this.#reported.add(path);
    return [result, changed];
  }

  async #look(signal: AbortSignal): Promise<Map<string, number>> {
    const paths = this.#git ? await uncommittedPaths(this.#git, signal) : await listFiles(this.#root, undefined);
    return new Map(paths.map((path) => [path, look(join(this.#root, path))?.mtimeMs ?? 0]));
  }
}
