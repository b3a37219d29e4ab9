// The durable runtime, on a machine that is none of the product's.
import { expect, test } from 'vitest';
import { assign, fromPromise, setup } from 'xstate';
import { z } from 'zod';
import { Database } from '../../src/persistence/database.ts';
import { runDurably } from '../../src/persistence/runtime/effects.ts';
import { Journal, journalTables } from '../../src/persistence/runtime/journal.ts';

const order = setup({ actors: { charge: fromPromise(() => {}), ship: fromPromise(() => {}) } }).createMachine({
  id: 'order',
  context: ({ input }) => ({ receipt: '', ...input }),
  on: { CANCEL: '.shipping' },
  initial: 'charging',
  states: {
    charging: {
      invoke: {
        id: 'charge',
        src: 'charge',
        onDone: { target: 'approving', actions: assign({ receipt: ({ event }) => event.output }) },
      },
    },
    approving: { tags: 'resting', on: { APPROVE: 'shipping' } },
    shipping: { invoke: { id: 'ship', src: 'ship', input: ({ context }) => context, onDone: 'shipped' } },
    shipped: { type: 'final' },
  },
});

function stored() {
  const db = new Database(':memory:', 'write');
  db.exec(journalTables());
  const journal = new Journal(db);
  const contexts = { order: z.strictObject({ receipt: z.string() }) };
  return {
    journal,
    post: (type) => journal.commit(() => journal.post({ type })),
    logged: () => journal.eventsAfter(0, 100).flatMap(({ type }) => (type === 'state' ? [] : type)),
    run: (effects, options) =>
      runDurably({
        machine: order,
        journal,
        contexts,
        effects: { charge: () => 'paid', ship() {}, ...effects },
        ...options,
      }),
  };
}

test('an effect starts only once the state that asks for it is stored', async () => {
  const { journal, run } = stored();
  const { context } = await run({ charge: () => `in ${journal.snapshot().value}` });
  expect(context.receipt).toBe('in charging');
});

test('a machine rests with no process, goes on when an event comes, and repeats no finished effect', async () => {
  const { run, post } = stored();
  const calls = [];
  const effects = { charge: () => `receipt ${calls.push('charge')}`, ship: ({ receipt }) => calls.push(receipt) };
  expect([(await run(effects)).value, (await run(effects)).value]).toEqual(['approving', 'approving']);
  post('APPROVE');
  expect([(await run(effects)).status, calls]).toEqual(['done', ['charge', 'receipt 1']]);
});

test('an effect that throws leaves none of its rows, and runs again', async () => {
  const { journal, run, logged } = stored();
  const charging = (ending) => (_, step) => {
    step.record(() => journal.log({ type: 'charged' }));
    return ending();
  };
  await expect(run({ charge: charging(() => Promise.reject(new Error('Declined'))) })).rejects.toThrow('Declined');
  expect([logged(), journal.snapshot().value]).toEqual([[], 'charging']);
  await run({ charge: charging(() => 'paid') });
  expect([logged(), journal.snapshot().value]).toEqual([['charged'], 'approving']);
});

test('an effect that is no longer wanted has ended before the next begins', async () => {
  const { run, post } = stored();
  const seen = [];
  const charge = async (_, { signal }) => {
    post('CANCEL');
    await new Promise((aborted) => signal.addEventListener('abort', aborted));
    await new Promise((later) => setTimeout(later, 20));
    seen.push('tidied up');
  };
  await run({ charge, ship: () => seen.push('shipped') });
  expect(seen).toEqual(['tidied up', 'shipped']);
});

test('an interruption gives nothing, and stores nothing more', async () => {
  const { journal, run } = stored();
  const interruption = new AbortController();
  expect(await run({ charge: () => interruption.abort() }, { signal: interruption.signal })).toBeUndefined();
  expect(journal.snapshot().value).toBe('charging');
});

test('ambient fields are never stored, and each process brings its own', async () => {
  const { journal, run, post } = stored();
  await run({}, { input: { carrier: 'post' }, ambient: { carrier: 'post' } });
  expect(journal.snapshot().context).toEqual({ receipt: 'paid' });
  post('APPROVE');
  expect((await run({}, { ambient: { carrier: 'courier' } })).context.carrier).toBe('courier');
});

test.each([
  ['an unknown state', { value: 'refunding' }, /refunding/],
  ['a context of another shape', { context: { receipt: 1 } }, /receipt/],
  ['no child for a state that waits for one', { value: 'shipping' }, /waits for ship/],
])('a snapshot with %s is refused, and never waited on', async (_, change, cause) => {
  const { journal, run } = stored();
  await run();
  journal.saveSnapshot({ ...journal.snapshot(), ...change });
  expect(() => run()).toThrow(cause);
});
