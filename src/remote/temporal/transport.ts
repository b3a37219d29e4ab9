import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { AgenticFlowError } from '../../core/errors.ts';
import type { FileState } from '../../core/patch/operations.ts';
import { statAt } from '../../workspace/files/places.ts';
import { type Git, GitError, nulEnded, topOf } from '../../workspace/git/git.ts';
import { REFS } from './protocol.ts';

const SWEEP_MS = 10_000;

/** A commit for the journey alone: nothing in it varies, it is on no branch, and no hook hears of it. */
export const IN_TRANSIT = `git() { env git --literal-pathspecs -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 -c maintenance.auto=false "$@"; }
  export GIT_AUTHOR_NAME=agentic-flow GIT_AUTHOR_EMAIL= GIT_AUTHOR_DATE='@0 +0000'
  export GIT_COMMITTER_NAME=agentic-flow GIT_COMMITTER_EMAIL= GIT_COMMITTER_DATE='@0 +0000'
  push() { git push -q --no-follow-tags --no-signed --recurse-submodules=no "$@"; }
  fetch() { git fetch -q --no-tags --no-recurse-submodules --refmap= "$@"; }
`;

const PACK = `${IN_TRANSIT} cd "$GIT_WORK_TREE"
  git() { env git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.splitIndex=false -c core.sparseCheckout=false "$@"; }
  git read-tree "\${1:---empty}"
  git update-index -z --add --remove --replace --stdin
  tree=$(git write-tree); echo "$tree"
  git commit-tree --no-gpg-sign -m 'A tree under test' \${1:+-p "$1"} "$tree"`;

export const digestOf = (...parts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);

/** A commit, and files of the project that differ from it. */
export type Tree = { head: string | null; files: ReadonlyMap<string, FileState> };

/** A remote's URL as it is, or a path made absolute. */
export const located = (from: string, url: string): string => (/^[^/]*:/.test(url) ? url : resolve(from, url));

/** Carries trees to workers through a git remote, under refs that only this checkout uses. */
export class Transport {
  readonly url: string;
  readonly refs: string;
  readonly #git: Git;
  readonly #pushes = new Map<string, Promise<unknown>>();
  #finished: string[] = [];

  private constructor(git: Git, url: string, project: string) {
    this.url = url;
    this.refs = `${REFS}/${digestOf(hostname(), project)}`;
    this.#git = git;
  }

  /** `remote` is the name of one, or a URL. `project` is the user's own folder, also if the run works in a worktree. */
  static async through(git: Git, remote: string, project: string): Promise<Transport> {
    const named = await git.text('git remote get-url --push -- "$1" 2>/dev/null || :', { args: [remote] });
    if (named)
      return new Transport(git, located(resolve(project, relative(git.runner.root, topOf(git))), named), project);
    const url = located(project, remote);
    if (remote.includes(':') || (remote.includes('/') && statAt(url))) return new Transport(git, url, project);
    throw new AgenticFlowError(
      'GIT_NOT_READY',
      `Workers get the code through a git remote, and there is none named ${remote}. Add one with "git remote add NAME URL", or pass --remote.`,
    );
  }

  /** Makes a commit of a tree, touching neither the checkout nor its index. */
  async pack({ head, files }: Tree, signal: AbortSignal): Promise<{ tree: string; commit: string }> {
    const git = this.#git;
    const scratch = fs.mkdtempSync(join(git.runner.scratch, 'tree-'));
    try {
      const top = join(scratch, 'top');
      fs.mkdirSync(top);
      for (const [path, state] of files) {
        if (!state) continue;
        fs.mkdirSync(dirname(join(top, git.prefix, path)), { recursive: true });
        fs.writeFileSync(join(top, git.prefix, path), state.bytes, { mode: state.mode | 0o600 });
      }
      const env = { GIT_DIR: git.folder, GIT_WORK_TREE: top, GIT_INDEX_FILE: join(scratch, 'index') };
      const input = nulEnded([...files.keys()].map((path) => git.prefix + path));
      const [tree = '', commit = ''] = (
        await git.text(PACK, { args: [head ?? ''], input, env, signal, writes: true })
      ).split('\n');
      return { tree, commit };
    } finally {
      fs.rmSync(scratch, { recursive: true, force: true });
    }
  }

  /** Pushes once, however many ask. The refs of finished jobs are deleted on the same journey. */
  send(ref: string, commit: string, signal: AbortSignal): Promise<unknown> {
    const known = this.#pushes.get(ref);
    if (known) return known;
    const deletions = this.#finished.splice(0).flatMap((old) => (old === ref ? [] : `:${old}`));
    const push = this.#git.text(`${IN_TRANSIT} push -- "$@"`, {
      args: [this.url, `+${commit}:${ref}`, ...deletions],
      signal,
    });
    this.#pushes.set(ref, push);
    push.catch(() => this.#pushes.delete(ref));
    return push;
  }

  release(ref: string): void {
    if (this.#pushes.delete(ref)) this.#finished.push(ref);
  }

  /** The text that a worker has left at a ref, or nothing if that is gone. */
  async collect(ref: string, signal: AbortSignal): Promise<string | undefined> {
    const script = `${IN_TRANSIT} found=$(git ls-remote -- "$1" "$2"); [ -n "$found" ] || exit 0
      fetch --no-write-fetch-head -- "$1" "$2"; git cat-file blob "\${found%%[!0-9a-f]*}:reply.json"`;
    return (await this.#git.text(script, { args: [this.url, ref], signal })) || undefined;
  }

  /** Deletes all of this checkout's refs from the remote, also those that a crash has left. Gives why it could not. */
  async sweep(): Promise<string | undefined> {
    await Promise.allSettled(this.#pushes.values());
    const script = `${IN_TRANSIT} found=$(git ls-remote -- "$1" "$2/*")
      [ -z "$found" ] || push -- "$1" $(echo "$found" | sed 's/^[0-9a-f]*./:/')`;
    try {
      await this.#git.text(script, { args: [this.url, this.refs], signal: AbortSignal.timeout(SWEEP_MS) });
      return undefined;
    } catch (error) {
      return error instanceof GitError ? error.message : 'it did not answer';
    }
  }
}
