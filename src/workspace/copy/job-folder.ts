// Where one job's workspace lies. It is kept from process to process, but only as a cache.
import fs from 'node:fs';
import { basename, join } from 'node:path';
import { isWithin } from '../../core/rules/paths.ts';
import { entriesOf } from '../files/listing.ts';
import { statAt } from '../files/places.ts';
import type { Summary } from './dependencies.ts';
import { Manifest } from './manifest.ts';
import { Mirror, type MirrorOptions } from './mirror.ts';
import { type Origin, type Pristine, projectTopOf, topAsSeen } from './origin.ts';
import { COPY, MOUNT, Overlay, UPPER } from './overlay.ts';

/** Fewer files than this are copied sooner than an overlay is mounted. */
const WORTH_SHARING = 1000;

export class JobFolder {
  readonly path: string;
  /** The top of the copy. */
  readonly top: string;
  readonly mirror: Mirror;
  readonly #origin: Origin;
  readonly #manifestFile: string;
  #overlay: Overlay | undefined;
  #isOpen = false;

  constructor(origin: Origin, job: number, rules: Pick<MirrorOptions, 'leavesOut' | 'isSource'>) {
    const name = basename(projectTopOf(origin));
    this.#origin = origin;
    this.path = join(origin.home, `job-${job}`);
    this.top = join(this.path, MOUNT, COPY, name);
    this.#manifestFile = join(this.path, 'manifest');
    this.mirror = new Mirror({
      ...rules,
      from: origin.top,
      to: this.top,
      seenAt: topAsSeen(origin, this.top),
      copier: origin.copier,
      dependencies: origin.dependencies,
    });
  }

  /** What goes before the arguments of a command that is to see the copy. */
  readonly entry = (cwd: string): string[] => this.#overlay?.entry(cwd) ?? [];

  /** Takes over the copy that was kept, without all that has been written in it. Failing that, it starts empty. */
  async open(packages: Promise<Summary>, signal: AbortSignal): Promise<void> {
    if (this.#isOpen) return;
    const { jobs, pristine } = this.#origin;
    const kept = Manifest.read(this.#manifestFile);
    // With one job there is nothing to share, and a real copy is truer to the checkout.
    const isOverlay = kept ? statAt(join(this.path, UPPER)) : jobs > 1 && (await packages).files >= WORTH_SHARING;
    const lower = isOverlay ? await pristine(packages) : undefined;
    const fresh = new Manifest(this.#keyOn(lower), { source: lower?.manifest.digests.source });
    if (!(kept?.key === fresh.key && (await this.#reuse(kept, lower, signal))))
      await this.#start(fresh, lower, [], signal);
    this.#isOpen = true;
  }

  save(): void {
    if (this.mirror.manifest.isWorthSaving) this.mirror.manifest.save(this.#manifestFile);
  }

  close(): void {
    this.#overlay?.close();
    this.#overlay = undefined;
  }

  #keyOn(lower: Pristine | undefined): string {
    return JSON.stringify([this.#origin.top, topAsSeen(this.#origin, this.top), lower?.manifest.key]);
  }

  async #reuse(kept: Manifest, lower: Pristine | undefined, signal: AbortSignal): Promise<boolean> {
    try {
      await this.#start(kept, lower, [this.#manifestFile, lower ? join(this.path, UPPER) : this.top], signal);
      await this.#origin.inTurn(() => this.mirror.revert(signal));
      return true;
    } catch {
      signal.throwIfAborted();
      return false;
    }
  }

  /** Clears away all but the paths that are to `stay`, and mounts the overlay if there is to be one. */
  async #start(manifest: Manifest, lower: Pristine | undefined, stay: string[], signal: AbortSignal): Promise<void> {
    const { homes, home, tester } = this.#origin;
    const othersIn = (folder: string): string[] =>
      entriesOf(folder).flatMap((entry) => {
        const path = join(folder, entry.name);
        if (entry.isSymbolicLink() || !stay.some((one) => isWithin(one, path))) return path;
        return stay.includes(path) ? [] : othersIn(path);
      });
    this.close();
    homes.discard(home, othersIn(this.path));
    fs.mkdirSync(this.path, { recursive: true });
    if (lower) this.#overlay = await Overlay.mount(tester.runner, this.path, lower.layer, signal);
    this.mirror.manifest = Object.assign(manifest, { lower: lower?.manifest });
    this.mirror.upper = lower && join(this.path, UPPER, COPY, basename(this.top));
  }
}
