// XState's persisted snapshot, as it is stored: with each machine's tags, and without what each process brings along.
import { type AnyActorRef, isMachineSnapshot, type StateValue } from 'xstate';

/** An effect's has no `value`. */
export type StoredSnapshot = {
  value?: StateValue;
  tags?: string[];
  context?: object;
  children?: Record<string, { src: string; snapshot: StoredSnapshot }>;
};

function mapMachines(
  snapshot: StoredSnapshot,
  path: readonly string[],
  change: (machine: StoredSnapshot, path: readonly string[]) => StoredSnapshot,
): StoredSnapshot {
  if (snapshot.value === undefined) return snapshot;
  const children = Object.entries(snapshot.children ?? {}).map(([id, child]) => [
    id,
    { ...child, snapshot: mapMachines(child.snapshot, [...path, id], change) },
  ]);
  return { ...change(snapshot, path), children: Object.fromEntries(children) };
}

export const toStored = (actor: AnyActorRef, ambient: object): StoredSnapshot =>
  mapMachines(actor.getPersistedSnapshot() as StoredSnapshot, [], (machine, path) => {
    const live: unknown = path.reduce((parent, id) => parent.children[id].getSnapshot(), actor.getSnapshot());
    const context = Object.entries(machine.context ?? {}).filter(([name]) => !(name in ambient));
    return { ...machine, tags: isMachineSnapshot(live) ? [...live.tags] : [], context: Object.fromEntries(context) };
  });

export const fromStored = (snapshot: StoredSnapshot, ambient: object): StoredSnapshot =>
  mapMachines(snapshot, [], (machine) => ({ ...machine, context: { ...machine.context, ...ambient } }));
