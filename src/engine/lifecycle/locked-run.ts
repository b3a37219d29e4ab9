import { statSync } from 'node:fs';
import { runMachine } from '../../../machines/run.ts';
import { damaged } from '../../persistence/damage.ts';
import type { Layout } from '../../persistence/layout.ts';
import type { Store } from '../../persistence/run/store.ts';
import { assertRestorable } from '../../persistence/runtime/restorable.ts';
import { isAheadOf } from '../../persistence/views/status-file.ts';
import { readStatusText } from '../../persistence/views/views.ts';
import { lockProject } from '../project/lock.ts';
import { openRun } from '../project/project.ts';
import { underLock } from '../project/under-lock.ts';
import { CONTEXTS } from './effects.ts';

/** A larger store is not read from end to end first. Damage in it is met, and dealt with, when the run gets there. */
const CHECKED_BYTES = 4 * 1024 * 1024;

function assertSound(layout: Layout, store: Store): void {
  if (statSync(layout.database).size <= CHECKED_BYTES) {
    const verdict = store.db.get<{ quick_check: string }>('PRAGMA quick_check(1)')?.quick_check;
    if (verdict !== 'ok') throw damaged("it fails SQLite's check");
  }
  if (isAheadOf(store, readStatusText(layout))) throw damaged('it is older than status.md');
  const snapshot = store.journal.snapshot();
  if (snapshot !== undefined) assertRestorable(runMachine, snapshot, CONTEXTS);
}

/** Holds the project, and lends `work` its run, if it has one. */
export function withLockedRun<Result>(
  layout: Layout,
  work: (store: Store | undefined) => Promise<Result>,
  onDamage: (damage: string) => Promise<Result>,
): Promise<Result> {
  const attempt = async (): Promise<Result> => {
    const store = openRun(layout, 'write');
    try {
      if (store) assertSound(layout, store);
      return await work(store);
    } finally {
      store?.db.close();
    }
  };
  return underLock(() => lockProject(layout), attempt, onDamage);
}
