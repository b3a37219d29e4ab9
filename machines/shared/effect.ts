import { fromPromise, type PromiseActorLogic } from 'xstate';
import type { Failure, Reason } from './vocabulary.ts';

/**
 * Declares an effect by what it takes and gives. The runtime supplies the actor of the same name from src/actors/.
 *
 * Every outcome that a machine should decide on is in the output. An effect that throws ends the process at that step,
 * like a crash, which is why no machine has an `onError`.
 */
export function effect<Input, Output = void>(): PromiseActorLogic<Output, Input> {
  return fromPromise<Output, Input>(() => Promise.reject(new Error('This effect was given no actor')));
}

/** A guard on the kind of outcome that an effect gave. Its name is what a chart shows on the arrow. */
export function outcomeIs(kind: string): (args: { event: { output: { kind: string } } }) => boolean {
  const guard = ({ event }: { event: { output: { kind: string } } }): boolean => event.output.kind === kind;
  return Object.defineProperty(guard, 'name', { value: kind });
}

/** Names a guard or an action that is given what an effect or a child machine has returned. */
export const withOutput = <Type extends string>(type: Type) =>
  ({ type, params: <Output>({ event }: { event: { output: Output } }): Output => event.output }) as const;

/** A guard on the ending of a child machine. */
export const succeeded = ({ event }: { event: { output: { failure: Failure | null } } }): boolean =>
  event.output.failure === null;

export const detailOf = (outcome: { kind: string; detail?: string }): string => outcome.detail ?? '';

export function reasonOf(outcome: { kind: string; reason?: Reason }): Reason {
  if (!outcome.reason) throw new Error(`An outcome of kind ${outcome.kind} has no reason`);
  return outcome.reason;
}
