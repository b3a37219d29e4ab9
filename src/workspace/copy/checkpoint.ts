import { createHash } from 'node:crypto';
import fs, { type Stats } from 'node:fs';
import { join } from 'node:path';
import { statAt } from '../files/places.ts';
import { REMOVAL } from './homes.ts';
import type { Mirror } from './mirror.ts';
import type { Walk } from './pace.ts';
import { stampOf } from './tree.ts';

const EMPTY_FOLDER = 'folder';

const markOf = (stats: Stats | undefined): string => (stats?.isDirectory() ? EMPTY_FOLDER : stampOf(stats));

function copy(source: string, target: string): void {
  const stats = statAt(source);
  if (statAt(target)) fs.rmSync(target, REMOVAL);
  if (stats?.isDirectory()) fs.mkdirSync(target, { recursive: true });
  else if (stats?.isFile() || stats?.isSymbolicLink())
    fs.cpSync(source, target, { verbatimSymlinks: true, mode: fs.constants.COPYFILE_FICLONE });
  if (stats?.isFile()) fs.utimesSync(target, new Date(), stats.mtimeMs / 1000);
}

/**
 * What a mirror held, where it differed from its original, at a moment that it can be rolled back to. A build folder
 * has to go back whole: a mix of two states is one that its tools have never made, and cannot mend.
 */
export class Checkpoint {
  readonly #mirror: Mirror;
  readonly #top: string;
  readonly #folder: string;
  /** By path: how it stood in the mirror. */
  readonly #marks = new Map<string, string>();

  constructor(mirror: Mirror, top: string, folder: string) {
    this.#mirror = mirror;
    this.#top = top;
    this.#folder = folder;
  }

  *save(differences: readonly string[]): Walk {
    const paths = new Set(differences);
    yield* this.forget([...this.#marks.keys()].filter((path) => !paths.has(path)));
    for (const path of paths) yield this.#update(path, () => copy(join(this.#top, path), this.#copyOf(path)));
  }

  /** Reports the paths that it changes. */
  *rollBack(differences: readonly string[]): Walk {
    yield* this.#mirror.restoreEach(differences.filter((path) => !this.#marks.has(path)));
    for (const path of this.#marks.keys())
      yield this.#update(path, () => {
        this.#mirror.makeRoomFor(path);
        copy(this.#copyOf(path), join(this.#top, path));
      });
  }

  /** The original's own version of these is to count again. */
  *forget(paths: readonly string[] = [...this.#marks.keys()]): Walk {
    for (const path of paths) {
      if (this.#marks.delete(path)) fs.rmSync(this.#copyOf(path), REMOVAL);
      yield;
    }
  }

  /** The copies lie side by side, so that none is ever written through a link among them. */
  #copyOf(path: string): string {
    return join(this.#folder, createHash('sha256').update(path).digest('hex'));
  }

  /** Gives the path, unless it stands as it is marked already. */
  #update(path: string, reconcile: () => void): string | undefined {
    const now = (): string => markOf(statAt(join(this.#top, path)));
    if (this.#marks.get(path) === now()) return undefined;
    reconcile();
    this.#marks.set(path, now());
    return path;
  }
}
