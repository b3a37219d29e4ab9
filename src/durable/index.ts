// `agentic-flow/durable`: any XState machine, kept in a SQLite file. See docs/durable.md.
import { existsSync } from 'node:fs';
import type { AnyStateMachine, Observer, StateValue, Subscription } from 'xstate';
import { DurableError } from '../persistence/runtime/errors.ts';
import { noInstance } from '../persistence/stores/instance-store.ts';
import { asSent, jsonOf } from './events.ts';
import { InstanceFile } from './file.ts';
import { Instance, type InstanceOptions } from './instance.ts';
import {
  accepted,
  type EmittedOf,
  type EventOf,
  type InputOf,
  type InspectorOf,
  type OutputOf,
  type SnapshotOf,
  type UserMachine,
} from './machine.ts';
import type { Migration } from './migrate.ts';

export { DurableError } from '../persistence/runtime/errors.ts';
export { testCrashes } from './crashes.ts';
export { idempotencyKey } from './instance.ts';

const MAX_ID_CHARS = 1000;

/** One instance in one file. */
type Address = { file: string; id: string };

export type DurableActorOptions<Machine extends UserMachine> = Address & {
  /** Used only if the instance is new. */
  input?: InputOf<Machine>;
  /** Called for an instance that a machine of another `version` has stored. */
  migrate?: Migration<SnapshotOf<Machine>['context']>;
  /** As for XState's `createActor`. It sees each step as it is taken, before it is stored. */
  inspect?: InspectorOf<Machine>;
};

export type DurableActor<Machine extends UserMachine> = {
  readonly id: string;
  /** The machine's output, also if it finished in an earlier process. It rejects if the machine fails or is stopped. */
  readonly result: Promise<OutputOf<Machine>>;
  /** Resolves once the state that the event leads to is stored. */
  send(event: EventOf<Machine>): Promise<void>;
  /** The state that was last stored. */
  getSnapshot(): SnapshotOf<Machine>;
  /** Hears of each state once it is stored. */
  subscribe(observer: Observer<SnapshotOf<Machine>> | ((snapshot: SnapshotOf<Machine>) => void)): Subscription;
  /** Hears of what the machine emits, once that step is stored. */
  on<Type extends EmittedOf<Machine>['type'] | '*'>(
    type: Type,
    handler: (event: EmittedOf<Machine> & (Type extends '*' ? unknown : { type: Type })) => void,
  ): Subscription;
  /** Lets go of the instance, which stays as it was last stored, for any process to resume. */
  stop(): Promise<void>;
};

export type InstanceSummary = {
  id: string;
  /** The id and the version of the machine that last stored it. */
  machine: string;
  version: string | null;
  status: 'active' | 'done' | 'error';
  value: StateValue;
  /** Whether a process is running it. */
  isHeld: boolean;
  /** When its first timer is due, in milliseconds since the epoch. */
  dueAtMs: number | null;
  /** The events from `sendEvent` that it could not take, oldest first. */
  setAside: { event: unknown; sentAtMs: number; reason: string }[];
};

function assertId(id: string): void {
  if (typeof id !== 'string' || id === '' || id.length > MAX_ID_CHARS || !id.isWellFormed())
    throw new DurableError('BAD_USAGE', `"id" must be a text of 1 to ${MAX_ID_CHARS} characters.`);
}

/** Starts the instance `id` of a machine, or resumes it if the file has it. This process holds it until it ends or is stopped. */
export async function createDurableActor<Machine extends UserMachine>(
  machine: Machine,
  options: DurableActorOptions<Machine>,
): Promise<DurableActor<Machine>> {
  const own = accepted(machine);
  assertId(options.id);
  const file = InstanceFile.open(options.file);
  let instance: Instance;
  let status: string | null | undefined;
  try {
    const claim = file.store.claim(options.id);
    status = claim.status;
    instance = new Instance(own, options as InstanceOptions, file, claim);
  } catch (error) {
    if (status !== undefined) file.store.release(options.id);
    file.close();
    throw error;
  }
  if (status === null || status === 'active') await instance.start();
  else instance.recall();
  const { id, send, getSnapshot, stop, listeners } = instance;
  const { subscribe, on } = listeners;
  const actor: unknown = {
    id,
    send,
    getSnapshot,
    subscribe,
    on,
    stop,
    get result() {
      return listeners.result;
    },
  };
  // The instance is written for any machine, and is running this one.
  return actor as DurableActor<Machine>;
}

function withInstance({ file, id }: Address, work: (open: InstanceFile) => void): void {
  assertId(id);
  if (!existsSync(file)) throw noInstance(id);
  InstanceFile.using(file, work);
}

/** Stores an event for an instance, from any process. Its holder takes it now, or else whoever resumes it. */
export async function sendEvent<Machine extends UserMachine = AnyStateMachine>(
  address: Address,
  event: EventOf<Machine>,
): Promise<void> {
  const json = jsonOf(event);
  withInstance(address, (open) => open.post(address.id, json));
}

/** All instances of a file, by id. */
export async function listInstances({ file }: { file: string }): Promise<InstanceSummary[]> {
  const rows = existsSync(file) ? InstanceFile.using(file, ({ store }) => store.list()) : [];
  return rows.map((row) => ({
    ...row,
    status: row.status as InstanceSummary['status'],
    value: JSON.parse(row.value),
    setAside: row.setAside.map(({ json, sentAtMs, reason }) => ({ event: asSent(json), sentAtMs, reason })),
  }));
}

/** Forgets an instance that nobody holds, so that its id can start afresh. */
export async function deleteInstance(address: Address): Promise<void> {
  withInstance(address, ({ store }) => store.delete(address.id));
}
