// `.agentic/` as a whole: moved to the archive, or written again once it has been removed.
import fs, { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { type Layout, STATE_FOLDER, VIEW, VIEW_FOLDERS } from '../../persistence/layout.ts';
import { takeLock } from '../../persistence/lock.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Effects } from '../../persistence/runtime/effects.ts';
import { keepOwnNotes } from '../../persistence/views/notes-file.ts';
import type { Views } from '../../persistence/views/views.ts';
import { makeStateFolder } from '../project/project.ts';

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

const LOOK_MS = 1000;

/** `git clean -fdx` removes `.agentic/` from under a live run, which still has its store open, and so writes it all again. */
export function restoringStateFolder(
  layout: Layout,
  store: Store,
  views: Views,
  effects: Effects,
): { effects: Effects; stop: () => void } {
  let release: (() => void) | undefined;
  const restoreFolder = (): void => {
    if (existsSync(layout.database)) return;
    makeStateFolder(layout, layout.scratch);
    release = takeLock(layout.lock) ?? release;
    store.db.writeAnew(layout.database);
    views.repair({ isPlanNew: true });
  };
  // A timer has nobody to report to. If a fault lasts, the next step meets it too.
  const timer = setInterval(
    () =>
      void Promise.resolve()
        .then(restoreFolder)
        .catch(() => {}),
    LOOK_MS,
  );
  const guarded = Object.entries(effects).map(([name, effect]): [string, Effects[string]] => [
    name,
    async (input, step) => {
      restoreFolder();
      const output = await effect(input, step);
      restoreFolder();
      return output;
    },
  ]);
  return {
    effects: Object.fromEntries(guarded),
    stop() {
      clearInterval(timer);
      release?.();
    },
  };
}
