// Compiled against the built package. Each expected error is one that a user should get.
import { createDurableActor, type DurableActor, idempotencyKey, sendEvent, testCrashes } from 'agentic-flow/durable';
import { type AnyStateMachine, fromPromise, type InspectionEvent, type SnapshotFrom, setup } from 'xstate';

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
  inspect: (event: InspectionEvent) => event.type,
  migrate: ({ value, context }) => ({ value, context: { cents: context.euros * 100 } }),
});
(await actor.result).receipt satisfies string;
actor.getSnapshot().value satisfies 'waiting';
actor.getSnapshot() satisfies SnapshotFrom<typeof machine>;
actor satisfies DurableActor<typeof machine>;
actor.subscribe(({ context }) => context.cents satisfies number);
actor.on('paid', ({ cents }) => cents satisfies number);
await actor.send({ type: 'APPROVE', by: 'me' });
await createDurableActor(machine, { ...at, inspect: (event) => event.rootId satisfies string });
const loose = await createDurableActor(machine as AnyStateMachine, { ...at, input: 1, inspect: ({ type }) => type });
await loose.send({ type: 'ANYTHING', with: (await loose.result).anything });
loose.on('anything', ({ type }) => type);
await sendEvent(at, { type: 'ANYTHING', with: 1 });
await testCrashes(machine, [], { input: { cents: 1 }, compare: ({ context }) => context.cents });

// @ts-expect-error: no machine
await createDurableActor(machine.config, at);
// @ts-expect-error: an event that it does not emit
actor.on('shipped', () => {});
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
