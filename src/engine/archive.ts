import fs from 'node:fs';
import { join } from 'node:path';
import { type Layout, STATE_FOLDER, VIEW, VIEW_FOLDERS } from '../persistence/layout.ts';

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
  for (const file of present) {
    fs.rmSync(join(folder, file), { recursive: true, force: true });
    fs.renameSync(join(layout.folder, file), join(folder, file));
  }
  fs.rmSync(`${layout.database}-shm`, { force: true });
}
