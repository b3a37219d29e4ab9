import { join, posix, resolve } from 'node:path';
import { AgenticFlowError } from '../../core/errors.ts';
import type { Environment } from '../../core/rules/secrets.ts';
import { oneLine } from '../../core/text/printable.ts';
import { runInGroup } from '../exec/process-group.ts';
import type { Entry, Runner } from '../exec/runner.ts';
import { realPath, statAt } from '../files/places.ts';

const TIMEOUT_MS = 10 * 60_000;

/**
 * Git syncs neither objects nor refs unless it is told to, and a path is only ever a path. `tree_of` lets the empty tree
 * stand in for the commit before the first. Git is reached through `env`: in macOS's `sh`, a `command` that fails ends the
 * script even before a `||`.
 */
const PRELUDE = `set -e
git() { env git --literal-pathspecs -c core.fsync=committed,reference -c core.fsyncMethod=fsync "$@"; }
tree_of() { [ -n "$1" ] && echo "$1" || git hash-object -t tree /dev/null; }
`;

/** Goes before a script whose git is to start nothing else. */
export const NO_HOOKS = `git() { env git -c core.hooksPath=/dev/null -c gc.auto=0 -c maintenance.auto=false "$@"; }
`;

/** Git has refused, and says why. */
export class GitError extends Error {}

type GitOptions = {
  args?: readonly string[];
  input?: string;
  env?: Environment;
  signal?: AbortSignal;
  writes?: boolean;
};

/**
 * Runs a short `sh` script of git commands. Several commands share a script because a process started from Node costs
 * more than most of them do. Anything variable goes in as an argument or on standard input, never into the script.
 */
async function runScript(
  runner: Runner,
  script: string,
  { args = [], input, env, signal, writes }: GitOptions,
): Promise<Buffer> {
  const output: Buffer[] = [];
  let errors = '';
  const entry = runner.entry?.(runner.root) ?? [];
  const exitCode = await runInGroup({
    ...(entry.length === 0
      ? { script: PRELUDE + script, args }
      : { script: 'exec "$@"', args: [...entry, '/bin/sh', '-c', PRELUDE + script, 'sh', ...args] }),
    cwd: runner.root,
    env: { ...runner.env, GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', LANGUAGE: 'en', ...env },
    timeoutMs: TIMEOUT_MS,
    signal,
    input,
    mark: writes ? join(runner.scratch, 'git') : undefined,
    onOutput: (chunk) => output.push(chunk),
    onErrors: (chunk) => {
      errors = (errors + chunk.toString()).slice(0, 2000);
    },
  });
  if (exitCode !== 0) throw new GitError(exitCode === null ? 'git did not finish in 10 minutes' : oneLine(errors, 500));
  return Buffer.concat(output);
}

/** The repository that the project is in. Paths given to it and taken from it are relative to the project. */
export class Git {
  readonly runner: Runner;
  /** The project's path inside the repository, ending in `/`, or nothing if it is the top. */
  readonly prefix: string;
  readonly folder: string;
  readonly commonFolder: string;
  readonly hooksFolder: string;
  readonly version: number[];
  readonly signsCommits: boolean;
  readonly #facts: string[];

  private constructor(runner: Runner, facts: string[]) {
    const [version = '', prefix = '', folder = '', commonFolder = '', hooks = '', signs = ''] = facts;
    this.runner = runner;
    this.prefix = prefix;
    this.signsCommits = signs === 'true';
    this.folder = resolve(runner.root, folder);
    this.commonFolder = resolve(runner.root, commonFolder);
    this.hooksFolder = realPath(runner.root, hooks) ?? resolve(runner.root, hooks);
    this.version = version.match(/\d+/g)?.map(Number) ?? [];
    this.#facts = [version, prefix, this.folder, this.commonFolder, this.hooksFolder, signs];
  }

  /** Gives nothing outside a repository, and in a folder that the repository above it ignores. */
  static async find(runner: Runner): Promise<Git | undefined> {
    const parts = runner.root.split('/');
    const top = parts
      .map((_, index) => parts.slice(0, parts.length - index).join('/'))
      .find((folder) => statAt(`${folder}/.git`));
    if (top === undefined) return undefined;
    const script = `[ "$1" = "$2" ] || ! env git check-ignore -q . || exit 0
      git version; git rev-parse --show-prefix --git-dir --git-common-dir --git-path hooks
      git config --type=bool commit.gpgSign || :`;
    try {
      const facts = (await runScript(runner, script, { args: [top, runner.root] })).toString();
      return facts === '' ? undefined : new Git(runner, facts.split('\n'));
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      if (top !== runner.root && error.message.includes('not a git repository')) return undefined;
      throw new AgenticFlowError(
        'GIT_NOT_READY',
        `The project is in a git repository, but git fails there: ${error.message}`,
      );
    }
  }

  /** Runs a script where there may be no repository yet. */
  static async outside(runner: Runner, script: string, options: GitOptions): Promise<string> {
    return (await runScript(runner, script, options)).toString().replace(/\n$/, '');
  }

  /** The same repository, with its commands and hooks run by another runner. */
  through(runner: Runner): Git {
    return new Git(runner, this.#facts);
  }

  /** The same repository, with its index and its filters, but with a copy of its files at `top`. */
  over(top: string, scratch: string, entry: Entry): Git {
    const env = { GIT_DIR: this.folder, GIT_WORK_TREE: top, GIT_CONFIG_PARAMETERS: "'core.fsmonitor=false'" };
    return this.through(this.runner.at({ root: resolve(top, this.prefix), scratch, env, entry }));
  }

  /** A path that git gives from the repository's top, as it is from the project. */
  inProject(path: string): string {
    return this.prefix === '' ? path : posix.relative(`/${this.prefix}`, `/${path}`);
  }

  isAtLeast(major: number, minor: number): boolean {
    const [ownMajor = 0, ownMinor = 0] = this.version;
    return ownMajor > major || (ownMajor === major && ownMinor >= minor);
  }

  bytes(script: string, options: GitOptions = {}): Promise<Buffer> {
    return runScript(this.runner, script, options);
  }

  async text(script: string, options: GitOptions = {}): Promise<string> {
    return (await this.bytes(script, options)).toString().replace(/\n$/, '');
  }

  /** For a script that prints entries ending in NUL. */
  async entries(script: string, options: GitOptions = {}): Promise<string[]> {
    return (await this.bytes(script, options)).toString().split('\0').slice(0, -1);
  }
}

export const topOf = ({ runner, prefix }: Git): string => resolve(runner.root, prefix.replace(/[^/]+/g, '..'));

/** Paths as git takes them with `-z --stdin`. */
export const nulEnded = (paths: Iterable<string>): string => Array.from(paths, (path) => `${path}\0`).join('');
