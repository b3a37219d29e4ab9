import pLimit from 'p-limit';
import { topOf } from '../git/git.ts';
import { Copier, type Progress } from './copier.ts';
import { Dependencies, dependencyFoldersOf } from './dependencies.ts';
import { Homes } from './homes.ts';
import type { Origin, Pristine } from './origin.ts';
import { oversizedAmong, untrackedEntries } from './oversized.ts';
import { openPristine } from './pristine.ts';

type Order = Pick<Origin, 'tester' | 'git' | 'project' | 'plan' | 'isSecret' | 'jobs'> & {
  /** Set for the workspaces of a run, which a later process takes over. */
  isKept: boolean;
  onProgress?: (progress: Progress) => void;
};

/** Readies what all workspaces share. `signal` ends the work that is done for several of them. */
export async function openOrigin({ isKept, onProgress, ...order }: Order, signal: AbortSignal): Promise<Origin> {
  const { tester, git, project } = order;
  const { runner, sandbox } = tester;
  const [top, homes] = [git ? topOf(git) : runner.root, new Homes(project, runner.env)];
  const [oversized, folders] = await Promise.all([
    untrackedEntries(runner, git, signal).then((entries) => oversizedAmong(entries, top, runner, signal)),
    dependencyFoldersOf(top, git, signal),
  ]);
  let pristine: Promise<Pristine | undefined> | undefined;
  const origin: Origin = {
    ...order,
    top,
    oversized,
    homes,
    home: homes[isKept ? 'ofRun' : 'make'](top, sandbox?.level === 'partial'),
    dependencies: new Dependencies(folders, runner.env, signal),
    copier: new Copier(runner.env, homes, onProgress),
    inTurn: pLimit(1),
    pristine(packages) {
      pristine ??= openPristine(origin, packages, signal);
      return pristine;
    },
  };
  return origin;
}
