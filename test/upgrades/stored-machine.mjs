// A user's machine with one of each thing that an instance stores. Fixtures hold instances of it, so it never changes.
import { assign, createMachine, fromPromise, sendTo, setup } from 'xstate';

const clerk = createMachine({
  id: 'clerk',
  context: ({ input }) => input,
  on: { ASK: { actions: sendTo(({ context }) => context.boss, { type: 'ANSWER' }) } },
});

export const storedMachine = (charge) =>
  setup({ actors: { clerk, charge: fromPromise(charge) } }).createMachine({
    id: 'stored',
    version: '1',
    context: ({ spawn, self }) => ({
      clerk: spawn('clerk', { input: { boss: self } }),
      kept: [new TypeError('kept'), undefined, { $durable: 1 }],
    }),
    output: ({ context }) => context.kept,
    type: 'parallel',
    states: {
      paying: {
        initial: 'charging',
        states: {
          charging: {
            invoke: {
              src: 'charge',
              onDone: {
                target: 'paid',
                actions: assign({ kept: ({ context, event }) => [...context.kept, event.output] }),
              },
            },
          },
          paid: { type: 'final' },
        },
      },
      asking: {
        initial: 'idle',
        states: {
          idle: { on: { POSTED: 'waiting' } },
          waiting: { entry: sendTo(({ context }) => context.clerk, { type: 'ASK' }), on: { ANSWER: 'answered' } },
          answered: { type: 'final' },
        },
      },
      cooling: { initial: 'warm', states: { warm: { after: { 500: 'cool' } }, cool: { type: 'final' } } },
    },
  });
