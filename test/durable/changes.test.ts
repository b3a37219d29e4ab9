// A machine that has changed under a stored instance.
import { expect, test } from 'vitest';
import { createMachine, fromPromise, setup } from 'xstate';
import { idempotencyKey, listInstances } from '../../src/durable/index.ts';
import { instance, never, reaches } from './support.ts';

function shop() {
  const calls = [];
  const work = (name) => fromPromise(({ self, input }) => calls.push([name, input, idempotencyKey(self)]) && never());
  const order = (states, { actors, ...more } = {}) =>
    setup({ actors: { charge: work('charge'), audit: work('audit'), ...actors } }).createMachine({
      id: 'order',
      context: { cents: 5 },
      initial: Object.keys(states)[0],
      states: { ...states, over: { type: 'final' } },
      ...more,
    });
  return { ...instance(), calls, order };
}

const CHARGING = { invoke: { src: 'charge', onDone: 'over' }, after: { 60000: 'over' }, on: { END: 'over' } };

test.each([
  ['a renamed state', { paying: CHARGING }, {}, /Gone: .*order\.charging.*New: .*order\.paying/],
  ['another delay', { charging: { ...CHARGING, after: { 5: 'over' } } }, {}, /xstate\.after\.5/],
  ['another actor', { charging: { ...CHARGING, invoke: { src: 'audit', onDone: 'over' } } }, {}, /invokes audit/],
  ['another id', { charging: CHARGING }, { id: 'refund' }, /was "order", and is "refund"/],
  ['a version, and no migration', { charging: CHARGING }, { version: '2' }, /version was unset, and is 2/],
])('%s is refused, and the old machine still goes on', async (_, states, more, message) => {
  const { open, order } = shop();
  await (await open(order({ charging: CHARGING }))).stop();
  const migrate = more.version ? undefined : (state) => state;
  await expect(open(order(states, more), { migrate })).rejects.toMatchObject({
    code: 'MACHINE_CHANGED',
    message: expect.stringMatching(message),
  });
  const again = await open(order({ charging: { ...CHARGING, description: 'Words and code may change.', entry() {} } }));
  expect(again.getSnapshot().value).toBe('charging');
});

test('a migration keeps the key and the deadline of what goes on, starts what is new, and runs once', async () => {
  const { open, order, calls, file } = shop();
  await (await open(order({ charging: CHARGING }, { version: '1' }))).stop();
  const [{ dueAtMs }] = await listInstances({ file });
  const audit = { src: 'audit', input: ({ context }) => context.euros };
  const next = order({ paying: { ...CHARGING, invoke: [audit, CHARGING.invoke] } }, { version: '2' });
  const versions = [];
  const migrate = ({ context }, version) =>
    versions.push(version) && { value: 'paying', context: { euros: context.cents / 100 } };
  for (const _ of [1, 2]) await (await open(next, { migrate })).stop();
  const [charge, ...later] = calls;
  expect([versions, later]).toEqual([['1'], [1, 2].flatMap(() => [['audit', 0.05, later[0][2]], charge])]);
  expect(await listInstances({ file })).toMatchObject([{ version: '2', value: 'paying', dueAtMs }]);
});

test('a migration reaches child machines, and sets the timers of the states that it leads to', async () => {
  const { open, order } = shop();
  const parent = (states, version) =>
    order(
      { waiting: { invoke: { id: 'kid', src: 'kid', onDone: 'over' } } },
      { version, actors: { kid: createMachine({ id: 'kid', initial: 'a', states }) } },
    );
  await (await open(parent({ a: {} }))).stop();
  const next = parent({ a: {}, b: { after: { 1: 'c' } }, c: { type: 'final' } }, '2');
  const migrate = (state) => ({ ...state, children: { kid: { ...state.children.kid, value: 'b' } } });
  expect((await reaches(await open(next, { migrate }), 'over')).status).toBe('done');
});

test.each([
  [(state) => state, /migration failed.*charging/],
  [(state) => ({ ...state, value: 'over' }), /cannot end order/],
  [async (state) => state, /must return \{ value, context \}/],
  [(state) => ({ ...state, value: { nested: 'end' } }), /cannot end order\.nested/],
  [() => JSON.parse('bug'), /migration failed.*JSON/],
  [() => ({ value: 'paying', context: { at: new Date() } }), /context\.at is an instance of Date/],
])('a bad migration is refused, and changes nothing: %s', async (migrate, message) => {
  const { open, order, file } = shop();
  await (await open(order({ charging: CHARGING }))).stop();
  const before = await listInstances({ file });
  await expect(
    open(
      order(
        { paying: CHARGING, nested: { initial: 'end', states: { end: { type: 'final' } }, onDone: 'over' } },
        { version: '2' },
      ),
      { migrate },
    ),
  ).rejects.toThrow(message);
  expect(await listInstances({ file })).toEqual(before);
});

test('a state that a migration leads to takes its always', async () => {
  const { open, order } = shop();
  await (await open(order({ charging: CHARGING }))).stop();
  const next = order({ charging: { always: 'over' } }, { version: '2' });
  expect((await open(next, { migrate: (state) => state })).getSnapshot().value).toBe('over');
});

test('an instance that has ended still gives its result', async () => {
  const { open, order } = shop();
  await (await open(order({ charging: CHARGING }, { output: 'paid' }))).send({ type: 'END' });
  expect(await (await open(order({ paying: CHARGING }))).result).toBe('paid');
});
