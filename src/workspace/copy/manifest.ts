// What a mirror knows of its files. It is kept between processes, so that nothing is copied twice.
import fs from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { deserialize, serialize } from 'node:v8';
import { childOf } from './tree.ts';

/** The stamps of a file on each side, when it was last copied. */
export type Entry = { source: string; copy: string } | 'folder';
type Entries = Map<string, Entry>;
type Digests = Readonly<{ source?: string; copy?: string }>;

/** Fewer changed entries than this are copied again sooner than a large manifest is written. */
const WORTH_SAVING = 1000;

const NONE: ReadonlyMap<string, Entry> = new Map();

export const split = (path: string): [folder: string, name: string] => {
  const slash = path.lastIndexOf('/');
  return [path.slice(0, Math.max(0, slash)), path.slice(slash + 1)];
};

/** A stored one may be out of date: a file that has been written since has another stamp, and is copied again. */
export class Manifest {
  /** The manifest of an overlay's lower layer, which stands for the folders that this one lacks. */
  lower: Manifest | undefined;
  /** What the copy was made for. A kept one is of use only for the same. */
  key: string;
  /** The digests of the packages on each side, when their entries were known to be true. */
  digests: Digests;
  /** A stored folder stays JSON until it is needed, which most never are. */
  readonly #folders: Map<string, Entries | string>;
  #savedDigests: Digests | undefined;
  #unsaved = 0;

  constructor(key = '', digests: Digests = {}, folders = new Map<string, Entries | string>()) {
    [this.key, this.digests, this.#folders] = [key, digests, folders];
  }

  /** Gives nothing for a file that is missing, half written or from another version of Node. */
  static read(file: string): Manifest | undefined {
    try {
      const [key, digests, folders] = deserialize(fs.readFileSync(file));
      const manifest = new Manifest(key, digests, folders);
      manifest.#savedDigests = digests;
      return manifest;
    } catch {
      return undefined;
    }
  }

  /** Whether storing it would spare a later process much. */
  get isWorthSaving(): boolean {
    return this.#unsaved >= WORTH_SAVING || !isDeepStrictEqual(this.digests, this.#savedDigests);
  }

  save(file: string): void {
    for (const [folder, entries] of this.#folders)
      if (typeof entries !== 'string') this.#folders.set(folder, JSON.stringify([...entries]));
    fs.writeFileSync(file, serialize([this.key, this.digests, this.#folders]));
    [this.#unsaved, this.#savedDigests] = [0, this.digests];
  }

  in(folder: string): ReadonlyMap<string, Entry> {
    return this.#own(folder) ?? this.lower?.in(folder) ?? NONE;
  }

  at(path: string): Entry | undefined {
    const [folder, name] = split(path);
    return this.in(folder).get(name);
  }

  set(path: string, entry: Entry | undefined): void {
    const [folder, name] = split(path);
    const before = this.in(folder).get(name);
    if (before === entry) return;
    if (before === 'folder') this.empty(path);
    const entries = this.#own(folder) ?? new Map(this.in(folder));
    if (entry) entries.set(name, entry);
    else entries.delete(name);
    this.#folders.set(folder, entries);
    this.#unsaved++;
  }

  empty(folder: string): void {
    for (const [name, entry] of this.in(folder)) if (entry === 'folder') this.empty(childOf(folder, name));
    this.#folders.set(folder, new Map());
  }

  /** The files, other than those in the `skipped` folders. */
  files(skipped: ReadonlySet<string>, folder = ''): string[] {
    return [...this.in(folder)].flatMap(([name, entry]) => {
      const path = childOf(folder, name);
      return entry !== 'folder' ? path : skipped.has(path) ? [] : this.files(skipped, path);
    });
  }

  #own(folder: string): Entries | undefined {
    const stored = this.#folders.get(folder);
    if (typeof stored !== 'string') return stored;
    const entries: Entries = new Map(JSON.parse(stored));
    this.#folders.set(folder, entries);
    return entries;
  }
}
