// Large copies are left to `cp`, which can run on every core, and clones where the file system can.
import { statfsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Environment } from '../../core/rules/secrets.ts';
import { diskSize } from '../../core/text/wording.ts';
import { runInGroup } from '../exec/process-group.ts';
import type { Homes } from './homes.ts';
import { childOf, type File, type Size, type Tree } from './tree.ts';

/** A process is worth starting for this many files or bytes. It is given up to about twenty times as much. */
const LEAST: Size = { files: 100, bytes: 4 * 2 ** 20 };
const BATCH_WEIGHT = 20;
const MAX_PROCESSES = 8;
const TIMEOUT_MS = 60 * 60_000;
const PROGRESS_MS = 1000;
const PROGRESS_STEP_PERCENT = 10;

const CP = process.platform === 'darwin' ? '/bin/cp -RPp -c' : 'cp -RP --preserve=mode,timestamps --reflink=auto';
const COPY = `to=$2; mkdir -p "$to" && cd "$1" && shift 2 && exec ${CP} -- "$@" "$to"`;

export type Progress = Size & { percent: number };

/** The entries of one folder that the copy lacks. `source` is that folder in the original. */
export type Missing = { folder: string; source: string; entries: [string, File | Tree][] };
type Batch = Missing & Size;

/** `onCopied` is told of each part that has arrived in `to`. */
type Order = { to: string; onCopied: (part: Missing) => Promise<void>; signal: AbortSignal };

const weightOf = ({ files, bytes }: Size): number => files / LEAST.files + bytes / LEAST.bytes;
const totalOf = (sizes: readonly Size[]): Size =>
  sizes.reduce((sum, one) => ({ files: sum.files + one.files, bytes: sum.bytes + one.bytes }), { files: 0, bytes: 0 });

function batchesOf({ folder, source, entries }: Missing): Batch[] {
  const [own, below]: [Batch[], Batch[][]] = [[], []];
  for (const [name, entry] of entries) {
    if ('entries' in entry && (name === '.git' || !entry.isPlain || weightOf(entry) > BATCH_WEIGHT)) {
      below.push(batchesOf({ folder: childOf(folder, name), source: entry.source, entries: [...entry.entries] }));
    } else if (entry.isPlain) {
      const last = own.at(-1);
      const batch = last && weightOf(last) < BATCH_WEIGHT ? last : { folder, source, entries: [], files: 0, bytes: 0 };
      if (batch !== last) own.push(batch);
      Object.assign(batch, totalOf([batch, entry])).entries.push([name, entry]);
    }
  }
  return [...own.filter((batch) => weightOf(batch) >= 1), ...below.flat()];
}

function freeBytesIn(folder: string): number {
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize;
}

export class NoRoom extends Error {}

/** Makes one large copy at a time, so that each knows how much room is left. */
export class Copier {
  readonly #env: Environment;
  readonly #homes: Homes;
  readonly #onProgress: (progress: Progress) => void;
  readonly #inTurn = pLimit(1);

  constructor(env: Environment, homes: Homes, onProgress: (progress: Progress) => void = () => {}) {
    [this.#env, this.#homes, this.#onProgress] = [env, homes, onProgress];
  }

  /** What is small, or what `cp` fails at, is left to the caller. */
  async copy(missing: readonly Missing[], order: Order): Promise<void> {
    const batches = missing.flatMap(batchesOf);
    const total = totalOf(missing.flatMap(({ entries }) => entries.map(([, entry]) => entry)));
    if (batches.length > 0) await this.#inTurn(() => this.#copyAll(batches, total, order));
  }

  async #copyAll(batches: readonly Batch[], total: Size, { to, onCopied, signal }: Order): Promise<void> {
    // An earlier copy may still be giving up its room.
    if (total.bytes > freeBytesIn(to)) await this.#homes.remove([], TIMEOUT_MS, signal);
    const [copied, weight, freeBytes]: [Batch[], number, number] = [[], weightOf(totalOf(batches)), freeBytesIn(to)];
    let shown = { percent: 0, atMs: performance.now() };
    const copy = async (batch: Batch): Promise<void> => {
      if (!(await this.#run(batch, to, signal))) return;
      copied.push(batch);
      await onCopied(batch);
      const percent = Math.floor(100 * (weightOf(totalOf(copied)) / weight));
      const isDue = percent >= shown.percent + PROGRESS_STEP_PERCENT && performance.now() >= shown.atMs + PROGRESS_MS;
      if (!isDue || percent >= 100) return;
      shown = { percent, atMs: performance.now() };
      this.#onProgress({ ...total, percent });
    };

    // Clones need next to no room, and one batch shows whether these are clones.
    const trial = batches.slice(0, total.bytes > freeBytes ? 1 : 0);
    await Promise.all(trial.map(copy));
    if (trial.some(({ bytes }) => copied.length === 0 || freeBytes - freeBytesIn(to) > bytes / 2))
      throw new NoRoom(
        `a copy of the project needs ${diskSize(total.bytes)} in ${to}, where ${diskSize(freeBytes)} is free`,
      );
    await pLimit(Math.min(availableParallelism() + 1, MAX_PROCESSES)).map(batches.slice(trial.length), copy);
    if (shown.percent > 0) this.#onProgress({ ...total, percent: 100 });
  }

  async #run({ folder, source, entries }: Batch, to: string, signal: AbortSignal): Promise<boolean> {
    const args = [source, join(to, folder), ...entries.map(([name]) => name)];
    const command = { script: COPY, args, cwd: '/', env: this.#env, timeoutMs: TIMEOUT_MS, signal };
    return (await runInGroup({ ...command, onOutput: () => {} })) === 0;
  }
}
