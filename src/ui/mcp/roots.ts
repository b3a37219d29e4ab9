// Which project a server works in if it was started outside one.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isWithin } from '../../core/rules/paths.ts';
import { isInRepository } from '../../engine/project/config.ts';
import { type Layout, layoutOf, STATE_FOLDER } from '../../persistence/layout.ts';
import { realPath } from '../../workspace/files/places.ts';

/** Editors start servers in the home folder or in `/`, and a home folder may be a repository. */
const holdsHome = (folder: string): boolean => folder === '/' || isWithin(realPath('/', homedir()) ?? '', folder);

export const isProject = (folder: string): boolean =>
  !holdsHome(folder) &&
  (isInRepository(folder) || [STATE_FOLDER, 'plan.md'].some((name) => existsSync(join(folder, name))));

function folderAt(uri: string): string[] {
  try {
    const folder = realpathSync(fileURLToPath(uri));
    return statSync(folder).isDirectory() && !holdsHome(folder) ? [folder] : [];
  } catch {
    return [];
  }
}

/** The first root that is a project, or else the first that is a folder on this machine. */
export function projectAmong(roots: readonly { uri: string }[]): Layout | undefined {
  const folders = roots.flatMap(({ uri }) => folderAt(uri));
  const folder = folders.find(isProject) ?? folders[0];
  return folder === undefined ? undefined : layoutOf(folder);
}
