import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { look } from '../places.ts';
import { type Copy, IGNORE_LITTER, NEW_REPOSITORY } from './copy.ts';
import type { Git } from './git.ts';

/** Bytes are taken as they are, and no hook or helper of the user's runs. */
const IN_LEDGER = `export GIT_DIR="$1/.git" GIT_WORK_TREE="$2"; cd "$2"
  git() { command git --literal-pathspecs -c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.autocrlf=false \\
    -c core.compression=0 -c core.ignoreStat=false "$@"; }
`;

const OPEN = `${NEW_REPOSITORY} new_repository "$1" "$3"
  echo '* -text -filter -ident -working-tree-encoding' >"$1/.git/info/attributes"
  ${IGNORE_LITTER}
  ${IN_LEDGER}
  git update-index -z --add --stdin
  git add -A`;

/** `path` is relative to the project. `was` is unset for a new file. */
export type Difference = { path: string; was?: { blob: string; mode: string } };

/**
 * Remembers how a copy stood, in a repository beside it that nobody else uses. So it does not matter what is committed,
 * stashed or deleted in the copy's own.
 */
export class Ledger {
  readonly #git: Git;
  readonly #args: [folder: string, top: string];

  private constructor(git: Git, { scratch, top }: Copy) {
    this.#git = git;
    this.#args = [join(scratch, 'ledger'), top];
  }

  static async open(git: Git, copy: Copy, signal: AbortSignal): Promise<Ledger> {
    const ledger = new Ledger(git, copy);
    const files = copy.tracked.filter((path) => look(join(copy.top, path))?.isDirectory() === false);
    const input = files.map((path) => `${path}\0`).join('');
    await git.text(OPEN, { args: [...ledger.#args, git.commonFolder], input, signal, writes: true });
    return ledger;
  }

  /** Whatever differs now, except new files that git ignores. In the engine's folder, those count too. */
  async differences(signal: AbortSignal): Promise<Difference[]> {
    const { prefix } = this.#git;
    mkdirSync(this.#args[1], { recursive: true });
    const script = `${IN_LEDGER} git update-index -q --refresh || :
      git diff-files -z --raw --no-abbrev; printf '\\0'
      git ls-files -z -o --exclude-standard; git ls-files -z -o -i --exclude-standard -- "$3.agentic"`;
    const entries = await this.#git.entries(script, { args: [...this.#args, prefix], signal });
    const divide = entries.indexOf('');
    const changed = entries.slice(0, divide).flatMap((entry, index) => {
      const [mode = '', , blob = ''] = entry.slice(1).split(' ');
      return index % 2 === 0 ? [{ path: this.#git.inProject(entries[index + 1] ?? ''), was: { blob, mode } }] : [];
    });
    return [...changed, ...entries.slice(divide + 1).map((path) => ({ path: this.#git.inProject(path) }))];
  }

  async bytesOf(blobs: readonly string[], signal: AbortSignal): Promise<Map<string, Buffer>> {
    const input = blobs.map((blob) => `${blob}\n`).join('');
    const output = await this.#git.bytes(`${IN_LEDGER} git cat-file '--batch=%(objectsize)'`, {
      args: this.#args,
      input,
      signal,
    });
    let at = 0;
    return new Map(
      blobs.map((blob) => {
        const start = output.indexOf('\n', at) + 1;
        const end = start + Number(output.toString('latin1', at, start));
        at = end + 1;
        return [blob, output.subarray(start, end)];
      }),
    );
  }
}
