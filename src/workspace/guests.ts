// Outside agents and commit hooks use git themselves, so a workspace is readied for them, with its repository.

import fs from 'node:fs';
import { join } from 'node:path';
import type { FileVersion } from '../core/patch/change-set.ts';
import { isWithin } from '../core/rules/paths.ts';
import type { Environment } from '../core/rules/secrets.ts';
import { REMOVAL } from './copy/homes.ts';
import { asSeen, environmentFor } from './copy/origin.ts';
import type { Wrapper } from './exec/runner.ts';
import { Git } from './git/git.ts';
import type { HookPlace } from './git/hooks.ts';
import { positionOf } from './git/status.ts';
import { programsIn } from './sandbox/tools.ts';
import type { Workspace } from './workspace.ts';

export type AgentPlace = { root: string; scratch: string; env: Environment; wrapper?: Wrapper; hidden: string[] };

/** A fresh folder for the files that the engine shares with a hook or an agent. */
function exchangeOf({ copy }: Workspace): string {
  const folder = join(copy.scratch, 'exchange');
  fs.rmSync(folder, REMOVAL);
  fs.mkdirSync(folder);
  return folder;
}

/** An agent finds `files` on top of the base, and none of the secrets files that git does not track. */
export async function placeForAgent(
  workspace: Workspace,
  files: readonly FileVersion[],
  { programs, writable }: { programs: string[]; writable: string[] },
  signal: AbortSignal,
): Promise<AgentPlace> {
  const { origin, copy, base, tester } = workspace;
  const hidden = workspace.secretsFiles().filter((path) => !base.tracked.has(path));
  workspace.write([...files, ...hidden.map((path) => ({ path, after: null }))]);
  await copy.repository?.commitTheRest(signal);
  const scratch = exchangeOf(workspace);
  return {
    root: tester.runner.seenAt,
    scratch,
    env: environmentFor(origin, copy, base.tracked),
    wrapper: tester.sandbox?.confine({ kind: 'agent', programs, writable: [...writable, scratch] }),
    hidden,
  };
}

/** The hooks find the repository at `head`. */
export async function placeForHooks(
  workspace: Workspace,
  signal: AbortSignal,
  head = workspace.base.head,
): Promise<HookPlace> {
  const { origin, copy, tester, git: ownGit } = workspace;
  const { leftOut } = workspace.base;
  // An earlier hook may have left a stash or a lock, and the user may have installed another.
  copy.repository?.distrust();
  if (origin.git) await copy.repository?.follow({ ...(await positionOf(origin.git, signal)), head, leftOut }, signal);
  const git = await Git.find(tester.runner);
  if (!git || !ownGit) throw new Error('Only a repository has hooks');
  // `~` is another folder in the sandbox, and the checkout's own hooks cannot be read there.
  if (!isWithin(git.hooksFolder, copy.top))
    await git.text('git config core.hooksPath "$1"', { args: [asSeen(origin, copy.top, git.hooksFolder)], signal });
  const folder = exchangeOf(workspace);
  const use = { kind: 'hook', programs: programsIn(git.hooksFolder), writable: [folder] } as const;
  const { sandbox } = tester;
  const likeTests = sandbox?.keepsTestsOffline ? sandbox.confine({ ...use, isLikeTests: true }) : undefined;
  return { git, ownGit, folder, leftOut, wrapper: sandbox?.confine(use), likeTests };
}
