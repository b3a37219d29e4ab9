// No event from outside keeps those behind it waiting, and none is lost in silence.
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { assign, createMachine, emit, fromCallback, fromPromise, fromTransition, sendTo } from 'xstate';
import { deleteInstance, idempotencyKey, listInstances, sendEvent } from '../../src/durable/index.ts';
import { Database } from '../../src/persistence/database.ts';
import { InstanceStore } from '../../src/persistence/stores/instance-store.ts';
import { APPROVAL, approval, instance, keep, never, reaches, refusal, watchWarnings } from './support.ts';

const bug = () => JSON.parse('bug');
const kept = (value) => ({ type: 'KEEP', value });

const MALFORMED = [
  null,
  'APPROVE',
  7,
  [{ type: 'APPROVE' }],
  {},
  { type: 7 },
  { type: '' },
  { type: '*' },
  { type: 'order.*' },
  { type: 'xstate.stop' },
  { type: 'xstate.init' },
  { type: 'xstate.error.actor.it' },
  { type: 'xstate.done.actor.it' },
  { type: 'xstate.after.3456000000.approval.waiting' },
].map((event) => [event]);

/** Has a good event wait on each side of whatever `post` leaves, and gives what became of that. */
async function between(machine, post) {
  const [{ open, address }, warnings] = [instance(), watchWarnings()];
  await (await open(machine)).stop();
  await sendEvent(address, kept(1));
  await post(address);
  for (const event of [kept(2), { type: 'APPROVE' }]) await sendEvent(address, event);
  expect(await (await open(machine)).result).toEqual([1, 2]);
  expect(warnings).toMatchObject([refusal('STEP_FAILED', /"one" could not take .* set it aside/)]);
  const [{ setAside }] = await listInstances(address);
  return setAside;
}

const writing =
  (json) =>
  ({ file, id }) => {
    const db = new Database(file, 'write');
    db.run('INSERT INTO inbox (instance, atMs, json) VALUES (?, 5, ?)', id, json);
    db.close();
  };

describe('a malformed event', () => {
  test.each([...MALFORMED, [undefined]])('%j is refused by sendEvent and by send', async (event) => {
    const { open, address } = instance();
    const actor = await open(approval);
    await expect(sendEvent(address, event)).rejects.toMatchObject({ code: 'BAD_USAGE' });
    await expect(actor.send(event)).rejects.toMatchObject({ code: 'BAD_USAGE' });
    await actor.send({ type: 'APPROVE' });
    expect(await listInstances(address)).toMatchObject([{ status: 'done', setAside: [] }]);
  });

  test('whose type JSON would leave out is refused', async () => {
    const event = Object.defineProperty({}, 'type', { value: 'APPROVE' });
    await expect(sendEvent(instance().address, event)).rejects.toMatchObject({ code: 'BAD_USAGE' });
  });

  test.each(MALFORMED)('%j that is in the file already is set aside', async (event) => {
    expect(await between(approval, writing(JSON.stringify(event)))).toEqual([
      { event, sentAtMs: 5, reason: expect.stringMatching(/"type"|cannot be sent/) },
    ]);
  });

  test.each(['{"type":', '', '{"$durable":"object"}'])('that cannot be read is kept as its text: %j', async (json) => {
    expect(await between(approval, writing(json))).toMatchObject([{ event: json }]);
  });
});

test("XState's routing event is not taken for an internal one", async () => {
  const { open, address } = instance();
  const actor = await open(createMachine({ initial: 'a', states: { a: {}, b: { id: 'b', route: {} } } }));
  await sendEvent(address, { type: 'xstate.route', to: '#b' });
  expect((await reaches(actor, 'b')).value).toBe('b');
});

describe('an event whose step fails', () => {
  const taking = (BAD, more) => createMachine({ ...APPROVAL, on: { KEEP: { actions: keep }, BAD }, ...more });
  const passedOn = (src) => taking({ actions: [keep, sendTo('it', { type: 'BAD' })] }, { invoke: { id: 'it', src } });

  test.each([
    ['a guard throws', taking({ guard: bug }), /JSON/],
    ['an action throws', taking({ actions: [keep, bug] }), /JSON/],
    ['an action throws no error', taking({ actions: () => (function* () {})().throw(undefined) }), /undefined/],
    ['a child machine throws', passedOn(createMachine({ on: { BAD: { actions: bug } } })), /JSON/],
    ['a reducer throws', passedOn(fromTransition(bug, 0)), /JSON/],
    ['its receiver does not exist', taking({ actions: sendTo('nobody', { type: 'BAD' }) }), /nobody/],
    ['a missing field makes NaN', taking({ actions: assign({ sum: ({ event }) => 1 + event.n }) }), /sum is NaN/],
    ['the state grows too large', taking({ actions: assign({ text: () => 'x'.repeat(16e6) }) }), /limit/],
  ])('as %s is set aside, and leaves no trace in the state', async (_, machine, reason) => {
    const event = { type: 'BAD', value: [new TypeError('kept'), undefined] };
    expect(await between(machine, (address) => sendEvent(address, event))).toEqual([
      { event, sentAtMs: expect.any(Number), reason: expect.stringMatching(reason) },
    ]);
  });

  test('is like a crash for the actors and timers, and nothing for the listeners', async () => {
    const [{ open, address }, starts, heard] = [instance(), [], []];
    watchWarnings();
    const src = fromPromise(({ self, signal }) => starts.push({ key: idempotencyKey(self), signal }) && never());
    const actions = [emit({ type: 'lost' }), assign({ at: () => new Date() })];
    const actor = await open(taking({ actions }, { invoke: { src }, exit: emit({ type: 'left' }) }));
    actor.on('*', ({ type }) => heard.push(type));
    actor.subscribe({ error: () => heard.push('error'), complete: () => heard.push('complete') });
    const [{ dueAtMs }] = await listInstances(address);
    await actor.send(kept(1));
    await sendEvent(address, { type: 'BAD' });
    await actor.send(kept(2));
    expect(starts.map(({ key, signal }) => [key, signal.aborted])).toEqual([
      [starts[0].key, true],
      [starts[0].key, false],
    ]);
    expect(await listInstances(address)).toMatchObject([{ dueAtMs, isHeld: true }]);
    await actor.send({ type: 'APPROVE' });
    expect([await actor.result, heard]).toEqual([
      [1, 2],
      ['left', 'complete'],
    ]);
  });

  test('is forgotten with its instance', async () => {
    const [{ open, address }, machine] = [instance(), taking({ guard: bug })];
    watchWarnings();
    const actor = await open(machine);
    await sendEvent(address, { type: 'BAD' });
    await actor.send({ type: 'APPROVE' });
    await deleteInstance(address);
    await open(machine);
    expect(await listInstances(address)).toMatchObject([{ setAside: [] }]);
  });
});

describe('a good event is not blamed', () => {
  test.each([0, 1, 2, 3, 4, 5, 6])(
    'for the fault of an actor that comes %i microtasks after it was sent',
    async (ticks) => {
      const { open, address } = instance();
      let answer = () => {};
      const src = fromCallback(({ sendBack }) => {
        answer = () => sendBack({ type: 'ANSWER' });
      });
      const machine = createMachine({
        ...APPROVAL,
        invoke: { src },
        on: { KEEP: { actions: keep }, ANSWER: { actions: bug } },
      });
      const actor = await open(machine);
      await actor.send(kept(1));
      const sent = sendEvent(address, kept(2));
      for (let tick = 0; tick < ticks; tick++) await undefined;
      answer();
      await sent;
      await expect(actor.result).rejects.toThrow(SyntaxError);
      const again = await open(machine);
      await again.send({ type: 'APPROVE' });
      expect([await again.result, await listInstances(address)]).toMatchObject([[1, 2], [{ setAside: [] }]]);
    },
  );

  test('for the fault of an actor that the step before it has asked for', async () => {
    const { open, address } = instance();
    // With this clock it is never time to yield, so an actor starts as soon as it may.
    const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
    onTestFinished(() => clock.mockRestore());
    let answer = () => {};
    const asker = fromCallback(({ sendBack }) => {
      answer = () => sendBack({ type: 'ANSWER' });
    });
    const faulty = fromCallback(({ sendBack }) => sendBack({ type: 'BUG' }));
    const states = {
      a: { invoke: { src: asker }, on: { ANSWER: 'b' } },
      b: { invoke: { src: faulty }, on: { BUG: { actions: bug } } },
    };
    const actor = await open(createMachine({ initial: 'a', states }));
    await actor.send(kept(1));
    const sent = sendEvent(address, kept(2));
    answer();
    await sent;
    await expect(actor.result).rejects.toThrow(SyntaxError);
    expect(await listInstances(address)).toMatchObject([{ setAside: [] }]);
  });

  test('for a store that fails', async () => {
    const { open, address } = instance();
    const actor = await open(approval);
    const save = vi.spyOn(InstanceStore.prototype, 'save').mockImplementationOnce(() => {
      throw new Error('disk full');
    });
    onTestFinished(() => save.mockRestore());
    await sendEvent(address, kept(1));
    await expect(actor.result).rejects.toThrow('disk full');
    const again = await open(approval);
    await again.send({ type: 'APPROVE' });
    expect([await again.result, await listInstances(address)]).toMatchObject([[1], [{ setAside: [] }]]);
  });
});
