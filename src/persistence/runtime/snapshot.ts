// A tree of actors as it is stored. It is XState's persisted snapshot, with the tags, keys and timers that that lacks.
import type { AnyActorRef, AnyStateMachine, EventObject, StateValue } from 'xstate';

/** Only a machine's has a `value`. */
export type StoredSnapshot = {
  status: string;
  value?: StateValue;
  tags?: string[];
  context?: object;
  historyValue?: Record<string, { id: string }[]>;
  output?: unknown;
  error?: unknown;
  children?: Record<string, StoredChild>;
};

export type StoredChild = {
  src: string;
  snapshot: StoredSnapshot;
  /** A number that no other actor of the tree has or had. The root's is 0. */
  key?: number;
  systemId?: string;
  syncSnapshot?: boolean;
  /** Never stored. A migration sets it for an actor that is to start afresh. */
  inputFrom?: (parent: AnyActorRef) => unknown;
};

/** `source` and `target` are keys of actors. */
export type StoredTimer = { source: number; target: number; id?: string; event: EventObject; dueAtMs: number };

export type StoredTree = StoredSnapshot & { lastKey?: number; timers?: StoredTimer[] };

/** A user's machine may come from another copy of XState, so its class says nothing. */
export const isMachine = (logic: object): logic is AnyStateMachine => 'root' in logic;
