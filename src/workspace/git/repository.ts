import fs, { type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { withoutCredentials } from '../../core/rules/secrets.ts';
import { REMOVAL } from '../copy/homes.ts';
import { stampOf } from '../copy/tree.ts';
import type { Entry } from '../exec/runner.ts';
import { entriesOf } from '../files/listing.ts';
import { statAt } from '../files/places.ts';
import { LEAVE_OUT } from './commit.ts';
import type { Git } from './git.ts';
import { nulEnded } from './git.ts';
import type { Position } from './status.ts';

/** The folders in which git-crypt and transcrypt keep their keys. They look for them in each worktree's own git folder. */
const NAMES = ['git-crypt', 'crypt'];

/** Where the checkout's filters have their keys. */
export const filterKeysOf = ({ folder, commonFolder }: Git): string[] =>
  NAMES.flatMap((name) => [join(folder, name), join(commonFolder, name)].find((path) => statAt(path)) ?? []);

const COPIED = ['hooks', 'info', 'shallow'];
/** These describe the user's own checkout, or would let a command act as the user at their remotes. */
const LEFT_OUT =
  /^(core\.(repositoryformatversion|bare|worktree|fsmonitor|splitindex|sparsecheckout.*)$|(extensions|index|remote|branch|include|includeif|credential|http|url)\.)/;

/** Tools read these to learn where the project lives, and git to learn that a partial clone may lack objects. */
const OF_A_REMOTE = /^remote\..+\.(url|fetch|promisor|partialclonefilter)$/;
const NO_PUSH = '/dev/null/a-workspace-does-not-push';

const INSIDE = `cd "$1"; git() { env git -c core.hooksPath=/dev/null -c core.fsync=none -c core.fsmonitor=false -c gc.auto=0 -c maintenance.auto=false "$@"; }
`;

const MAKE = `GIT_DEFAULT_REF_FORMAT=files git init -q --template= --object-format="$(git rev-parse --show-object-format)" "$1"
  git for-each-ref --format='%(objectname) %(refname)' refs/heads refs/tags refs/remotes >"$1/.git/packed-refs"
  git config --show-scope --list -z`;

const COMMIT_THE_REST = `${INSIDE} git add -A --ignore-errors -- . ':!*node_modules/*' 2>/dev/null || :
  git -c user.name=agentic-flow -c user.email= commit -q --no-gpg-sign -m 'Work that was not committed when the task began' || :`;

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

/** Over SSH the user's name is no secret, and is part of the address. Elsewhere it may be a token, as may the query. */
const withoutLogin = (url: string): string =>
  url.replace(
    /([a-z][\w+.-]*):\/\/(?:([^/]*)@)?([^?#]*).*/is,
    (_, scheme: string, login: string | undefined, rest: string) => {
      const user = login && /ssh/i.test(scheme) ? `${login.split(':')[0]}@` : '';
      return `${scheme}://${user}${rest}`;
    },
  );

/** What a workspace gets for an entry of the user's configuration, which is a key, a newline and a value. */
function entriesFor(entry: string): string[] {
  const [key = ''] = entry.split('\n');
  if (LEFT_OUT.test(key) && !OF_A_REMOTE.test(key)) return [];
  if (!key.endsWith('url')) return [entry];
  const url = `${key}\n${withoutLogin(entry.slice(key.length + 1))}`;
  return key.startsWith('remote.') ? [url, `${key.replace(/url$/, 'pushurl')}\n${NO_PUSH}`] : [url];
}

/** No hook needs these, and their commands may hold a password in any form. */
const PERSONAL = /^(alias|sendemail|imap|difftool|mergetool|pager|browser|guitool)\./;

/**
 * Of a list in which each entry follows its scope: the repository's, and the user's without credentials. Which files of
 * the user's are included may depend on the checkout's path, branch or remotes, and a sandbox shows none of them.
 */
const usersOwn = (listed: readonly string[]): string[] =>
  listed.filter((entry, index) => {
    const scope = index % 2 === 1 ? listed[index - 1] : undefined;
    const line = entry.replace('\n', '=');
    return (
      scope === 'local' ||
      scope === 'worktree' ||
      (scope === 'global' && !PERSONAL.test(entry) && withoutCredentials(line) === line)
    );
  });

function configLineOf(entry: string): string {
  const [, section, group, name, value] = /^([^.]+)\.(?:([^\n]*)\.)?([^.\n]+)(?:\n(.*))?$/s.exec(entry) ?? [];
  const heading = group === undefined ? section : `${section} ${quoted(group)}`;
  return `[${heading}]\n\t${name}${value === undefined ? '' : ` = ${quoted(value)}`}\n`;
}

/** What is checked out. The paths that a sparse checkout has `leftOut` are from the project. */
type CheckedOut = Position & { leftOut: ReadonlySet<string> };

/**
 * A workspace's own repository. It has the history, configuration and hooks of the user's, and borrows its objects, but
 * no commit, branch, stash or hook that is made in it reaches theirs.
 */
export class Repository {
  /** A mount at the project's path hides the user's objects, so it also shows them in this folder. */
  readonly borrowed: { source: string; at: string };
  readonly #origin: Git;
  readonly #top: string;
  /** How its configuration stood when it was made. */
  #stamp: string | undefined;
  #position: CheckedOut | undefined;

  constructor(origin: Git, top: string, scratch: string, entry: Entry) {
    this.#origin = origin.through(origin.runner.at({ root: origin.runner.root, scratch, entry }));
    this.#top = top;
    this.borrowed = { source: join(origin.commonFolder, 'objects'), at: join(scratch, 'objects') };
  }

  /** Puts HEAD and the index where the checkout's HEAD is. */
  async follow(position: CheckedOut, signal: AbortSignal): Promise<void> {
    const { head, branch, leftOut } = position;
    if (this.#stamp !== this.#stampNow) await this.#make(signal);
    if (this.#position?.head === head && this.#position.branch === branch) return;
    if (branch !== null && head !== null) this.#write(`refs/heads/${branch}`, `${head}\n`);
    this.#write('HEAD', branch === null ? `${head}\n` : `ref: refs/heads/${branch}\n`);
    const script = `${INSIDE} rm -f .git/index.lock; git read-tree --reset "$2"; ${LEAVE_OUT}; git update-index -q --refresh || :`;
    const input = nulEnded([...leftOut].map((path) => join(this.#origin.prefix, path)));
    if (head !== null) await this.#origin.text(script, { args: [this.#top, head], input, signal });
    this.#position = position;
  }

  /** Commits what is uncommitted, so that an agent which tidies up loses none of it. */
  async commitTheRest(signal: AbortSignal): Promise<void> {
    await this.#repair(signal);
    this.distrust();
    await this.#origin.text(COMMIT_THE_REST, { args: [this.#top], signal });
  }

  async skip(paths: readonly string[], signal: AbortSignal): Promise<void> {
    await this.#repair(signal);
    const script = `${INSIDE} shift; for path do git update-index --skip-worktree -- "$path" 2>/dev/null || :; done`;
    await this.#origin.text(script, { args: [this.#top, ...paths], signal });
  }

  /** Has it made anew before its next use. */
  distrust(): void {
    this.#stamp = undefined;
  }

  /** Hooks and agents can write in there, and without mounts so can tests. The engine's git must not run what they have configured. */
  get #stampNow(): string {
    const at = (path: string): Stats | undefined => statAt(join(this.#top, '.git', path));
    return [at('')?.ino, stampOf(at('config')), stampOf(at('commondir'))].join();
  }

  async #repair(signal: AbortSignal): Promise<void> {
    if (this.#position) await this.follow(this.#position, signal);
  }

  async #make(signal: AbortSignal): Promise<void> {
    const folder = join(this.#top, '.git');
    fs.rmSync(folder, REMOVAL);
    const entries = await this.#origin.entries(MAKE, { args: [this.#top], signal });
    fs.appendFileSync(join(folder, 'config'), usersOwn(entries).flatMap(entriesFor).map(configLineOf).join(''));
    fs.mkdirSync(this.borrowed.at, { recursive: true });
    this.#write('objects/info/alternates', `${this.borrowed.source}\n${this.borrowed.at}\n`);
    const copied = [...COPIED.map((name) => join(this.#origin.commonFolder, name)), ...filterKeysOf(this.#origin)];
    for (const source of copied) copyAll(source, join(folder, basename(source)));
    [this.#stamp, this.#position] = [this.#stampNow, undefined];
  }

  #write(path: string, text: string): void {
    const file = join(this.#top, '.git', path);
    if (!statAt(dirname(file))) fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
  }
}

/** A hook that is a link to one of the project's scripts stays one, and so leads to the workspace's. */
function copyAll(source: string, target: string): void {
  const stats = fs.statSync(source, { throwIfNoEntry: false });
  if (stats?.isFile()) fs.copyFileSync(source, target);
  if (!stats?.isDirectory()) return;
  fs.mkdirSync(target);
  for (const entry of entriesOf(source).filter(({ name }) => !/\.sample$|^sparse-checkout$/.test(name))) {
    const [from, to] = [join(source, entry.name), join(target, entry.name)];
    if (entry.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from), to);
    if (entry.isSymbolicLink() && fs.existsSync(to)) continue;
    fs.rmSync(to, { force: true });
    copyAll(from, to);
  }
}
