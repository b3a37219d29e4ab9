// The one way to pause. A machine that cannot go on sends PAUSE up the tree, and waits in its state `paused`. When a
// process resumes the run, RESUME comes down the tree, and the machine works out its next step from its context.
import { outcomeIs, reasonOf } from './effect.ts';
import type { Policy, Reason } from './vocabulary.ts';

/** With no `task`, all tasks stop. */
export type PauseEvent = { type: 'PAUSE'; reason: Reason; task?: number };

/** A process that only carries out a command such as `skip` sends CONTROL_ONLY, and working machines pause. */
export type WakeEvent = { type: 'RESUME' } | { type: 'CONTROL_ONLY' };

export const PAUSE_REQUESTED: Reason = { code: 'PAUSE_REQUESTED', message: 'A pause was asked for.' };

export const paused = <Target extends string>(description: string, target: Target) =>
  ({ description, tags: 'waitsForPerson', on: { RESUME: target } }) as const;

export const pauseIfBlocked = {
  guard: outcomeIs('blocked'),
  target: 'paused',
  actions: {
    type: 'pauseRun',
    params: ({ event }: { event: { output: { kind: string } } }): Reason => reasonOf(event.output),
  },
} as const;

export const isControlOnly = ({ context }: { context: { policy: Policy } }): boolean => context.policy.isControlOnly;

/** For a state that runs a child machine, and only passes these events on. */
export const relayingTo = (child: string) =>
  ({
    PAUSE: { actions: { type: 'pauseRun', params: ({ event }: { event: PauseEvent }): Reason => event.reason } },
    RESUME: { actions: { type: 'tellChild', params: child } },
    CONTROL_ONLY: { actions: { type: 'tellChild', params: child } },
  }) as const;
