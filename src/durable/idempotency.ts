import { randomUUID } from 'node:crypto';
import type { AnyActorRef } from 'xstate';

const KEYS = new WeakMap<object, string>();

export const noteKey = (actor: object, key: string): void => void KEYS.set(actor, key);

/**
 * Names one start of one actor, which passes its `self`. It is the same when the actor runs again after a crash, and no
 * other start has it. Under XState's own `createActor` it is random, so the machine still runs there.
 */
export function idempotencyKey(self: Pick<AnyActorRef, 'sessionId'>): string {
  const key = KEYS.get(self) ?? randomUUID();
  KEYS.set(self, key);
  return key;
}
