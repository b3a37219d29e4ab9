import { assign, sendParent, setup } from 'xstate';
import { z } from 'zod';
import type { Waited } from './shared/backoff.ts';
import { effect } from './shared/effect.ts';
import { paused, pauseIfBlocked, type WakeEvent } from './shared/pause.ts';
import type { Policy, Reason, WithPolicy } from './shared/vocabulary.ts';

/** Commands say how they fare. They are `AWAY` while some wait and none is at work, and `LOST` if waiting cannot help. */
export type WorkersEvent = { type: 'WORKERS.AWAY' | 'WORKERS.LOST'; trouble: string } | { type: 'WORKERS.BACK' };

export const workersEffects = { waitAwake: effect<{ waitMs: number }, Waited>() };

export const WorkersContext = z.strictObject({ trouble: z.string() });
type Context = WithPolicy<typeof WorkersContext>;

const giveUp = {
  type: 'pauseRun',
  params: ({ context }: { context: Context }): Reason => ({
    code: 'WORKERS_UNAVAILABLE',
    message: `${context.trouble}. Mend that and resume, or resume with --temporal off.`,
  }),
} as const;

export const workersMachine = setup({
  types: {} as { context: Context; input: { policy: Policy }; events: WorkersEvent | WakeEvent },
  actors: workersEffects,
  actions: {
    noteTrouble: assign(({ event }) => ('trouble' in event ? { trouble: event.trouble } : {})),
    pauseRun: sendParent((_, reason: Reason) => ({ type: 'PAUSE', reason })),
  },
}).createMachine({
  id: 'workers',
  description: 'Commands that go to workers are waited for, at no cost in attempts, but not for ever.',
  context: ({ input }) => ({ ...input, trouble: '' }),
  on: { 'WORKERS.LOST': { target: '.paused', actions: ['noteTrouble', giveUp] } },
  initial: 'available',
  states: {
    available: {
      description: 'No command is waiting, or one is at work.',
      on: { 'WORKERS.AWAY': { target: 'waitingForWorkers', actions: 'noteTrouble' } },
    },
    waitingForWorkers: {
      description: 'The server, the remote or every worker is away. The run waits for "outageTimeout".',
      on: {
        'WORKERS.AWAY': { actions: 'noteTrouble' },
        'WORKERS.BACK': 'available',
        RESUME: 'available',
        CONTROL_ONLY: 'available',
      },
      invoke: {
        id: 'waitAwake',
        src: 'waitAwake',
        input: ({ context }) => ({ waitMs: context.policy.maxOutageMs }),
        onDone: [pauseIfBlocked, { target: 'paused', actions: giveUp }],
      },
    },
    paused: paused('The commands are still to be run, once a person has brought the workers back.', 'available'),
  },
});
