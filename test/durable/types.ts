// Compiled against the built package. Each expected error is one that a user should get.
import { createDurableActor, idempotencyKey, sendEvent, testCrashes } from 'agentic-flow/durable';
import { fromPromise, setup } from 'xstate';

const machine = setup({
  types: {} as {
    context: { cents: number };
    input: { cents: number };
    output: { receipt: string };
    events: { type: 'APPROVE'; by: string };
    emitted: { type: 'paid'; cents: number };
  },
  actors: { charge: fromPromise(async ({ self }) => idempotencyKey(self)) },
}).createMachine({
  context: ({ input }) => input,
  output: { receipt: '' },
  initial: 'waiting',
  states: { waiting: {} },
});
const at = { file: 'orders.db', id: 'one' };

const actor = await createDurableActor(machine, {
  ...at,
  input: { cents: 1 },
  migrate: ({ value, context }) => ({ value, context: { cents: context.euros * 100 } }),
});
(await actor.result).receipt satisfies string;
actor.getSnapshot().value satisfies 'waiting';
actor.subscribe(({ context }) => context.cents satisfies number);
actor.on('paid', ({ cents }) => cents satisfies number);
await actor.send({ type: 'APPROVE', by: 'me' });
await sendEvent(at, { type: 'ANYTHING', with: 1 });
await testCrashes(machine, [], { input: { cents: 1 }, compare: ({ context }) => context.cents });

// @ts-expect-error: the wrong input
await createDurableActor(machine, { ...at, input: { cents: '1' } });
// @ts-expect-error: a migration to the wrong context
await createDurableActor(machine, { ...at, migrate: ({ value }) => ({ value, context: {} }) });
// @ts-expect-error: an unknown event
await actor.send({ type: 'REJECT' });
// @ts-expect-error: an incomplete event
await sendEvent<typeof machine>(at, { type: 'APPROVE' });
// @ts-expect-error: an unknown field of the output
(await actor.result).total;
