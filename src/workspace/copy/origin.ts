// The checkout that a workspace is a copy of, and how commands are made to take the copy for it.
import { resolve } from 'node:path';
import type { Environment } from '../../core/rules/secrets.ts';
import type { Tester } from '../exec/tester.ts';
import { type Git, topOf } from '../git/git.ts';
import type { Repository } from '../git/repository.ts';
import { relocatedEnvironment } from './relocate.ts';

export type Origin = {
  /** The checkout's tester and repository. */
  tester: Tester;
  git: Git | undefined;
  /** The user's own project, which is not the checkout if the run has a worktree. */
  project: string;
  plan: string;
  oversized: ReadonlySet<string>;
};

/** `top` is the top of the copy, and `root` the project's folder in it. */
export type Copy = { top: string; root: string; scratch: string; job: number; repository: Repository | undefined };

/** The top of the repository that the user's own project is in. */
export const projectTopOf = ({ project, git }: Origin): string =>
  resolve(project, (git?.prefix ?? '').replace(/[^/]+/g, '..'));

/** The variables that differ for what runs in a copy. */
export function environmentFor(origin: Origin, { top, root, job }: Copy, paths: ReadonlySet<string>): Environment {
  const { runner, sandbox } = origin.tester;
  const moved = sandbox
    ? {}
    : relocatedEnvironment(runner.env, { from: projectTopOf(origin), to: top }, { root, paths });
  return { ...moved, AGENTIC_FLOW_JOB: String(job) };
}

/** In the sandbox, the copy is mounted at the project's own path. */
export function testerFor(origin: Origin, copy: Copy, paths: ReadonlySet<string>): Tester {
  const [{ tester, git, project }, { top, root, scratch, repository }] = [origin, copy];
  const place = { root, scratch, env: environmentFor(origin, copy, paths) };
  if (!tester.sandbox) return tester.at(place, undefined);
  const tops = { top, seenAt: projectTopOf(origin), checkout: git ? topOf(git) : project };
  const sandbox = tester.sandbox.showing({ ...tops, borrowed: repository?.borrowed }, project, scratch);
  return tester.at({ ...place, seenAt: project }, sandbox);
}
