// The folders of installed packages. They are most of a project's files and seldom change, so they are checked all at once.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { CACHE_FOLDERS, isCacheFolder } from '../../core/rules/artifacts.ts';
import type { Environment } from '../../core/rules/secrets.ts';
import { runInGroup } from '../exec/process-group.ts';
import { entriesOf } from '../files/listing.ts';
import { isInstalled } from '../files/places.ts';
import { type Git, nulEnded } from '../git/git.ts';
import { split } from './manifest.ts';
import { namesIn } from './tree.ts';

/** Those that git ignores, from the top. No task can land a file in one. */
export async function dependencyFoldersOf(
  top: string,
  git: Git | undefined,
  signal: AbortSignal,
): Promise<Set<string>> {
  const usual = CACHE_FOLDERS.map((name) => `--exclude=${name}/`);
  const script = 'cd "$1"; shift; git ls-files -z --others --ignored --exclude-standard --directory "$@"';
  const ignored = git
    ? await git.entries(script, { args: [top, ...usual], signal })
    : entriesOf(top).flatMap((entry) =>
        entry.isDirectory() && CACHE_FOLDERS.includes(entry.name) ? `${entry.name}/` : [],
      );
  const folders = ignored.flatMap((path) => (path.endsWith('/') ? path.slice(0, -1) : []));
  return new Set(folders.filter((path) => isInstalled(join(top, path)) && !/(^|\/)\.agentic\//.test(path)));
}

const TIMEOUT_MS = 10 * 60_000;
/** This takes half the time that Node does, and leaves the engine free. */
const LIST =
  process.platform === 'darwin'
    ? `/usr/bin/find "$@" -exec /usr/bin/stat -f "%i %z %Fc %N" {} +`
    : `find "$@" -printf "%i %s %C@ %p\\n"`;

/** `digest` changes with any write to the packages. It is unset where they cannot be listed that way. */
export type Summary = { digest: string | undefined; files: number };

/** A package is any entry of a dependency folder but a cache, which tools write all the time. */
export class Dependencies {
  readonly folders: ReadonlySet<string>;
  readonly #env: Environment;
  readonly #signal: AbortSignal;
  readonly #summaries = new Map<string, Promise<Summary>>();

  constructor(folders: ReadonlySet<string>, env: Environment, signal: AbortSignal) {
    [this.folders, this.#env, this.#signal] = [folders, env, signal];
  }

  isPackage(path: string): boolean {
    const [folder, name] = split(path);
    return this.folders.has(folder) && !isCacheFolder(name);
  }

  isInPackage(path: string): boolean {
    return this.isPackage(path) || (path.includes('/') && this.isInPackage(split(path)[0]));
  }

  /** Sums up the packages in the checkout or the copy at `top`. Jobs that ask meanwhile get the same answer. */
  summarize(top: string): Promise<Summary> {
    const summary = this.#summaries.get(top) ?? this.#summarize(top).finally(() => this.#summaries.delete(top));
    this.#summaries.set(top, summary);
    return summary;
  }

  async #summarize(top: string): Promise<Summary> {
    const packages = [...this.folders]
      .flatMap((folder) => namesIn(join(top, folder)).map((name) => `${folder}/${name}`))
      .flatMap((path) => (this.isPackage(path) ? `./${path}` : []));
    if (packages.length === 0) return { digest: '', files: 0 };
    const hash = createHash('sha1');
    let files = 0;
    const exitCode = await runInGroup({
      script: `xargs -0 sh -c 'cd "$0" && ${LIST}' "$1"`,
      args: [top],
      input: nulEnded(packages),
      cwd: '/',
      env: this.#env,
      timeoutMs: TIMEOUT_MS,
      signal: this.#signal,
      onOutput(chunk) {
        hash.update(chunk);
        files += chunk.toString('latin1').split('\n').length - 1;
      },
    }).catch(() => null);
    return { digest: exitCode === 0 ? hash.digest('hex') : undefined, files };
  }
}
