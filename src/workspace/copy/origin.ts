// The checkout that a workspace is a copy of, and how commands are made to take the copy for it.
import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { isWithin } from '../../core/rules/paths.ts';
import type { Environment } from '../../core/rules/secrets.ts';
import type { Runner } from '../exec/runner.ts';
import type { Tester } from '../exec/tester.ts';
import { entriesOf } from '../files/listing.ts';
import { isInstalled, statAt } from '../files/places.ts';
import { Git, topOf } from '../git/git.ts';
import type { Repository } from '../git/repository.ts';
import { pathDependenciesOf } from '../sandbox/tools.ts';
import { relocatedEnvironment } from './relocate.ts';

export type Origin = {
  /** The checkout's tester and repository. */
  tester: Tester;
  git: Git | undefined;
  /** The user's own project, which is not the checkout if the run has a worktree. */
  project: string;
  plan: string;
  oversized: ReadonlySet<string>;
  isSecret: (path: string) => boolean;
};

/** `top` is the top of the copy, and `root` the project's folder in it. */
export type Copy = {
  top: string;
  root: string;
  scratch: string;
  job: number;
  repository: Repository | undefined;
  secretsFiles: () => readonly string[];
};

/** The top of the repository that the user's own project is in. */
export const projectTopOf = ({ project, git }: Origin): string =>
  resolve(project, (git?.prefix ?? '').replace(/[^/]+/g, '..'));

/** Where commands see the copy at `top`. Only the full sandbox can show it at the project's own path. */
export const topAsSeen = (origin: Origin, top: string): string =>
  origin.tester.sandbox?.level === 'full' ? projectTopOf(origin) : top;

/** A path in the checkout or the project, as commands in the copy at `top` see it. Any other stays as it is. */
export function asSeen(origin: Origin, top: string, path: string): string {
  const own = [...(origin.git ? [topOf(origin.git)] : []), projectTopOf(origin)].find((one) => isWithin(path, one));
  return own === undefined ? path : topAsSeen(origin, top) + path.slice(own.length);
}

/** The variables that differ for what runs in a copy. */
export function environmentFor(origin: Origin, { top, root, job }: Copy, paths: ReadonlySet<string>): Environment {
  const moved =
    topAsSeen(origin, top) !== top
      ? {}
      : relocatedEnvironment(origin.tester.runner.env, { from: projectTopOf(origin), to: top }, { root, paths });
  return { ...moved, AGENTIC_FLOW_JOB: String(job) };
}

export function testerFor(origin: Origin, copy: Copy, paths: ReadonlySet<string>): Tester {
  const [{ tester }, { top, root, scratch, job, repository, secretsFiles }] = [origin, copy];
  const seenAt = topAsSeen(origin, top);
  const cwd = join(seenAt, relative(top, root));
  const place = { root, scratch, seenAt: cwd, env: environmentFor(origin, copy, paths) };
  if (!tester.sandbox) return tester.at(place, undefined);
  const inCopy = tester.sandbox.spec.view.guarded.map((path) => asSeen(origin, top, path));
  const guarded = [...inCopy.filter((path) => path.startsWith(`${seenAt}/`)), join(seenAt, '.git')];
  return tester.at(
    place,
    tester.sandbox.showing({ files: top, seenAt, cwd, job, guarded, borrowed: repository?.borrowed, secretsFiles }),
  );
}

/** Where the copy is not mounted, links beside it stand for the packages that the project names as `../shared`. */
export function linkPathDependencies(origin: Origin, { top, scratch }: Copy): void {
  if (topAsSeen(origin, top) !== top) return;
  const own = projectTopOf(origin);
  const packages = origin.tester.sandbox?.spec.pathDependencies ?? pathDependenciesOf(own);
  for (const path of packages.toSorted()) {
    const link = join(top, relative(own, path));
    if (!isWithin(dirname(link), scratch) || statAt(link)) continue;
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(path, link);
  }
}

export const MAX_COPIED_GIB = 2;

const SIZES = 'cd "$1"; xargs -0 -n 200 du -sk -- 2>/dev/null || :';

/** The folders and files that git does not track, from the repository's top. Outside git, that is all at the top. */
export async function untrackedEntries(runner: Runner, git: Git | undefined, signal?: AbortSignal): Promise<string[]> {
  const entries = git
    ? await git.entries('git -C "$1" ls-files -z --others --directory', { args: [topOf(git)], signal })
    : entriesOf(runner.root).map(({ name }) => name);
  return entries.map((path) => path.replace(/\/$/, '')).filter((path) => !/(^|\/)\.agentic(\/|$)/.test(path));
}

/** Those of them that are too large to copy, such as a data set. Dependencies are needed whatever their size. */
export async function oversizedAmong(
  entries: readonly string[],
  top: string,
  runner: Runner,
  signal?: AbortSignal,
): Promise<Set<string>> {
  const input = entries.filter((path) => !isInstalled(join(top, path))).join('\0');
  const sizes = input === '' ? '' : await Git.outside(runner, SIZES, { args: [top], input, signal });
  return new Set(
    [...sizes.matchAll(/^(\d+)\t(.*)$/gm)].flatMap(([, kib, path = '']) =>
      Number(kib) > MAX_COPIED_GIB * 2 ** 20 ? path : [],
    ),
  );
}
