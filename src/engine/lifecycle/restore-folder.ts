import { existsSync } from 'node:fs';
import type { Layout } from '../../persistence/layout.ts';
import { takeLock } from '../../persistence/lock.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Effects } from '../../persistence/runtime/effects.ts';
import type { Views } from '../../persistence/views/views.ts';
import { makeStateFolder } from '../project/project.ts';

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
