// A user's machine, from any supported copy of XState. The types of two copies never fit each other, even if they are one
// patch apart, so these read all that they need from the machine's own methods.
import type { AnyStateMachine } from 'xstate';
import { DurableError } from '../persistence/runtime/errors.ts';
import { isMachine } from '../persistence/runtime/xstate.ts';
import { shapeOf } from './shape.ts';

export type UserMachine = {
  root: object;
  transition(snapshot: never, event: never, scope: never): { context: unknown };
  getInitialSnapshot(scope: never, input?: never): unknown;
};

type ScopeOf<Machine extends UserMachine> = Parameters<Machine['transition']>[2];

export type SnapshotOf<Machine extends UserMachine> = ReturnType<Machine['transition']>;
export type EventOf<Machine extends UserMachine> = Parameters<Machine['transition']>[1];
export type InputOf<Machine extends UserMachine> = Parameters<Machine['getInitialSnapshot']>[1];
export type OutputOf<Machine extends UserMachine> = Extract<
  SnapshotOf<Machine>,
  { status: 'done'; output: unknown }
>['output'];
export type EmittedOf<Machine extends UserMachine> =
  ScopeOf<Machine> extends { emit: (event: infer Emitted extends { type: string }) => void } ? Emitted : never;
export type InspectorOf<Machine extends UserMachine> =
  ScopeOf<Machine> extends { system: { inspect: (inspector: infer Inspector) => unknown } } ? Inspector : never;

/** Refuses what is no machine, or one that could not be resumed, before any file is touched. */
export function accepted(machine: unknown): AnyStateMachine {
  if (typeof machine !== 'object' || machine === null || !isMachine(machine))
    throw new DurableError('BAD_USAGE', 'A machine is what createMachine() of XState returns.');
  shapeOf(machine);
  return machine;
}
