// The checkout that a workspace is a copy of, and how commands are made to take the copy for it.
import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import type { LimitFunction } from 'p-limit';
import { isWithin } from '../../core/rules/paths.ts';
import type { Environment } from '../../core/rules/secrets.ts';
import type { Entry } from '../exec/runner.ts';
import type { Tester } from '../exec/tester.ts';
import { statAt } from '../files/places.ts';
import { type Git, topOf } from '../git/git.ts';
import type { Repository } from '../git/repository.ts';
import { pathDependenciesOf } from '../sandbox/tools.ts';
import type { Copier } from './copier.ts';
import type { Dependencies, Summary } from './dependencies.ts';
import type { Homes } from './homes.ts';
import type { Manifest } from './manifest.ts';
import { relocatedEnvironment } from './relocate.ts';

export type Origin = {
  /** The checkout's tester and repository. */
  tester: Tester;
  git: Git | undefined;
  /** The user's own project, which is not the checkout if the run has a worktree. */
  project: string;
  plan: string;
  isSecret: (path: string) => boolean;
  /** How many workspaces there may be. */
  jobs: number;
  /** The top of the checkout. Paths in `oversized` and `dependencies` are from there. */
  top: string;
  oversized: ReadonlySet<string>;
  dependencies: Dependencies;
  /** The folder that the workspaces are in. */
  home: string;
  homes: Homes;
  copier: Copier;
  /** Kept copies are checked one at a time, so that the first job need not wait for all. */
  inTurn: LimitFunction;
  /** Gives the lower layer for overlays. The first call makes it. */
  pristine: (packages: Promise<Summary>) => Promise<Pristine | undefined>;
};

/** The `key` of its manifest is new whenever its files have changed, so that no upper layer is used on another lower one. */
export type Pristine = { layer: string; manifest: Manifest };

/** `top` is the top of the copy, and `root` the project's folder in it. */
export type Copy = {
  top: string;
  root: string;
  scratch: string;
  job: number;
  entry: Entry;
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
  const [{ tester }, { top, root, scratch, job, entry, repository, secretsFiles }] = [origin, copy];
  const seenAt = topAsSeen(origin, top);
  const cwd = join(seenAt, relative(top, root));
  const place = { root, scratch, entry, seenAt: cwd, env: environmentFor(origin, copy, paths) };
  if (!tester.sandbox) return tester.at(place, undefined);
  const inCopy = tester.sandbox.spec.view.guarded.map((path) => asSeen(origin, top, path));
  const guarded = [...inCopy.filter((path) => path.startsWith(`${seenAt}/`)), join(seenAt, '.git')];
  return tester.at(
    place,
    tester.sandbox.showing({
      files: top,
      seenAt,
      cwd,
      job,
      entry,
      guarded,
      borrowed: repository?.borrowed,
      secretsFiles,
    }),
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
