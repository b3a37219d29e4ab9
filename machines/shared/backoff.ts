// The one way to back off: each wait is twice the last, unless the other side has said how long to wait.
import { z } from 'zod';
import { effect } from './effect.ts';
import type { AttemptKey } from './keys.ts';
import { pauseIfBlocked } from './pause.ts';
import type { Reason } from './vocabulary.ts';

/** A side that keeps naming tiny waits is believed `trustedTries` times in a row, and then backed off from as well. */
type Pace = { firstMs: number; longestMs: number; trustedTries: number };

export function waitMsAfter(tries: number, namedMs: number | null, { firstMs, longestMs, trustedTries }: Pace): number {
  const doubledMs = Math.min(firstMs * 2 ** tries, longestMs);
  return Math.max(namedMs ?? doubledMs, tries < trustedTries ? 0 : doubledMs);
}

/** `lostMs` counts against `outageTimeout`. `wait` is the one that is due or under way. */
export const Outage = z.strictObject({
  tries: z.int(),
  lostMs: z.number(),
  wait: z.strictObject({ deadlineMs: z.number(), message: z.string() }).nullable(),
});
export type Outage = z.infer<typeof Outage>;

export const NO_OUTAGE: Outage = { tries: 0, lostMs: 0, wait: null };

type Wait = AttemptKey & NonNullable<Outage['wait']>;

/** A wait is `blocked` when a person asks for a pause. */
export type Waited = { kind: 'over' } | { kind: 'blocked'; reason: Reason };

export const waitOut = effect<Wait, Waited>();

export const waiting = <Target extends string>(target: Target) =>
  ({
    description:
      'Waits for a stored deadline, so that a restart or a pause neither skips the wait nor begins it again.',
    tags: 'waitsForProvider',
    invoke: {
      id: 'waitOut',
      src: 'waitOut',
      input: ({ context: { task, attempt, outage } }: { context: AttemptKey & { outage: Outage } }): Wait => ({
        task,
        attempt,
        ...(outage.wait ?? { deadlineMs: 0, message: '' }),
      }),
      onDone: [pauseIfBlocked, { target, actions: 'endWait' }],
    },
  }) as const;
