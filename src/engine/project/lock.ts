import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { AgenticFlowError } from '../../core/errors.ts';
import { damageBehind } from '../../persistence/damage.ts';
import type { Layout } from '../../persistence/layout.ts';
import { takeLock } from '../../persistence/lock.ts';
import { readText } from '../../workspace/files/files.ts';
import { foldersAbove, statAt } from '../../workspace/files/places.ts';
import { explained, makeStateFolder } from './project.ts';

/** `git clean -fdx` removes the lock in `.agentic/`, so there is a second one in the repository's own folder. */
function lockInRepository({ root }: Layout): string[] {
  const top = [root, ...foldersAbove(root.slice(1)).map((folder) => `/${folder}`)].find((folder) =>
    statAt(join(folder, '.git')),
  );
  const folder = top && resolve(top, /^gitdir: (.*)/.exec(readText(top, '.git') ?? '')?.[1] ?? '.git');
  const name = `agentic-flow-${createHash('sha256')
    .update(relative(top ?? '', root))
    .digest('hex')
    .slice(0, 8)}.db`;
  try {
    fs.accessSync(join(folder ?? '', 'HEAD'), fs.constants.W_OK);
    return folder ? [join(folder, name)] : [];
  } catch {
    return [];
  }
}

/** Makes this process the only one that changes the project's run, and gives the function that ends that. */
export function lockProject(layout: Layout): () => void {
  makeStateFolder(layout, layout.scratch);
  const releases: (() => void)[] = [];
  const release = (): void => {
    for (const free of releases) free();
  };
  const isTaken = (path: string): boolean => {
    const free = takeLock(path);
    return free !== undefined && releases.push(free) > 0;
  };
  try {
    if ([...lockInRepository(layout), layout.lock].every(isTaken)) return release;
  } catch (error) {
    release();
    throw error;
  }
  release();
  throw new AgenticFlowError(
    'RUN_IS_LIVE',
    'Another process is already running a plan in this folder. "agentic-flow status" shows how far it is.',
  );
}

/** Does `work` under the lock that `hold` takes. If a store proves damaged, `onDamage` takes over, still under the lock. */
export async function underLock<Result>(
  hold: () => () => void,
  work: () => Promise<Result>,
  onDamage: (damage: string) => Promise<Result>,
): Promise<Result> {
  let release: (() => void) | undefined;
  try {
    release = hold();
    return await work().catch((error: unknown) => {
      const damage = damageBehind(error);
      if (damage === undefined) throw error;
      return onDamage(damage);
    });
  } catch (error) {
    throw explained(error);
  } finally {
    release?.();
  }
}
