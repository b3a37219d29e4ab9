import fs from 'node:fs';
import { join, relative } from 'node:path';
import { type Layout, STATE_FOLDER, VIEW, VIEW_FOLDERS } from '../../persistence/layout.ts';
import { keepOwnNotes } from '../../persistence/views/notes-file.ts';

/**
 * Moves an earlier run's files to `.agentic/archive/NAME/`. The store must be closed. It goes last: if this is cut
 * short, the run is still there, and its views are written again.
 */
export function archive(layout: Layout, name: string, nextSource: string): void {
  const isPlanInUse = nextSource === join(STATE_FOLDER, VIEW.plan);
  const names = [
    ...VIEW_FOLDERS,
    VIEW.status,
    ...(isPlanInUse ? [] : [VIEW.plan]),
    VIEW.meta,
    'state.db-wal',
    'state.db',
  ];
  const present = names.filter((file) => fs.existsSync(join(layout.folder, file)));
  if (present.length === 0) return;
  const folder = join(layout.archive, name);
  fs.mkdirSync(folder, { recursive: true });
  if (fs.existsSync(join(layout.folder, VIEW.notes)))
    fs.cpSync(join(layout.folder, VIEW.notes), join(folder, VIEW.notes), { force: false });
  keepOwnNotes(layout);
  for (const file of present) {
    fs.rmSync(join(folder, file), { recursive: true, force: true });
    fs.renameSync(join(layout.folder, file), join(folder, file));
  }
  fs.rmSync(`${layout.database}-shm`, { force: true });
}

/**
 * Puts a damaged store in the archive, and gives the folder. The readable files are only copied: until a new store is in
 * place, they are all that there is to rebuild it from.
 */
export function archiveDamaged(layout: Layout, name: string): string {
  const folder = join(layout.archive, name);
  fs.mkdirSync(folder, { recursive: true });
  const isThere = (file: string): boolean => fs.existsSync(join(layout.folder, file));
  for (const file of [...VIEW_FOLDERS, VIEW.status, VIEW.plan, VIEW.meta].filter(isThere)) {
    fs.cpSync(join(layout.folder, file), join(folder, file), { recursive: true });
  }
  for (const file of ['state.db', 'state.db-wal', 'state.db-shm'].filter(isThere)) {
    fs.renameSync(join(layout.folder, file), join(folder, file));
  }
  return relative(layout.root, folder);
}
