import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInspector } from '@statelyai/inspect';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  assign,
  createActor,
  createMachine,
  emit,
  fromCallback,
  fromObservable,
  fromPromise,
  fromTransition,
  raise,
  sendTo,
  setup,
  spawnChild,
  stopChild,
} from 'xstate';
import {
  createDurableActor,
  deleteInstance,
  idempotencyKey,
  listInstances,
  sendEvent,
} from '../../src/durable/index.ts';
import { Database } from '../../src/persistence/database.ts';
import { scratchFolder, until } from '../support/project.ts';
import {
  APPROVAL,
  approval,
  compiled,
  DAY_MS,
  instance,
  keep,
  never,
  reaches,
  refusal,
  watchWarnings,
} from './support.ts';

function travel(ms) {
  vi.setSystemTime(Date.now() + ms);
  onTestFinished(() => vi.useRealTimers());
}

describe('timers', () => {
  test('keep their deadline, however far off, and fire on resuming once it has passed', async () => {
    const { open, file } = instance();
    await (await open(approval)).stop();
    const [{ dueAtMs }] = await listInstances({ file });
    travel(39 * DAY_MS);
    const early = await open(approval);
    await early.send({ type: 'OTHER' });
    expect(await listInstances({ file })).toMatchObject([{ value: 'waiting', dueAtMs, isHeld: true }]);
    await early.stop();
    travel(DAY_MS);
    await reaches(await open(approval), 'expired');
  });

  test.each([
    [39, 'approved'],
    [41, 'expired'],
  ])('an answer that is posted on day %i, while no process runs, leaves it %s', async (day, value) => {
    const { open, address } = instance();
    await (await open(approval)).stop();
    travel(day * DAY_MS);
    await sendEvent(address, { type: 'APPROVE' });
    travel(10 * DAY_MS);
    expect((await reaches(await open(approval), value)).value).toBe(value);
  });
});

describe('an actor', () => {
  const invoking = (src, more) =>
    createMachine({
      id: 'host',
      context: {},
      initial: 'working',
      states: {
        working: {
          invoke: { id: 'it', src, onDone: 'done', ...more },
          on: { AGAIN: { target: 'working', reenter: true }, DONE: 'done' },
        },
        failed: {},
        done: { type: 'final' },
      },
    });

  test('has one key across restarts, and another for each start and each instance', async () => {
    const [{ open, address }, keys, signals] = [instance(), [], []];
    const machine = invoking(
      fromPromise(({ self, signal }) => keys.push(idempotencyKey(self)) && signals.push(signal) && never()),
    );
    const visit = async (...events) => {
      const actor = await open(machine);
      for (const type of ['NOTHING', ...events]) await actor.send({ type });
      await actor.stop();
    };
    await visit();
    await visit('AGAIN');
    await deleteInstance(address);
    await visit();
    expect([keys.map((key) => keys.indexOf(key)), signals.every(({ aborted }) => aborted)]).toEqual([
      [0, 0, 2, 3],
      true,
    ]);
  });

  test.each([
    ['rejects', fromPromise(() => Promise.reject(new Error('no')))],
    ['throws at once', fromPromise(() => JSON.parse('no'))],
    ['is a callback that throws', fromCallback(() => JSON.parse('no'))],
    ['is a machine whose own actor rejects', createMachine({ invoke: { src: fromPromise(() => JSON.parse('no')) } })],
  ])('that %s is met by onError, or else fails the instance for good', async (_, logic) => {
    await reaches(await instance().open(invoking(logic, { onError: 'failed' })), 'failed');
    const { open, file } = instance();
    for (const _ of [1, 2]) await expect((await open(invoking(logic))).result).rejects.toThrow(/no/);
    expect(await listInstances({ file })).toMatchObject([{ status: 'error', isHeld: false }]);
  });

  test('that is a callback gets what was sent before it started, is cleaned up, and starts again', async () => {
    const [{ open }, log] = [instance(), []];
    const listener = fromCallback(({ receive }) => {
      log.push('started');
      receive(({ type }) => log.push(type));
      return () => log.push('cleaned');
    });
    const machine = createMachine({
      invoke: { id: 'it', src: listener },
      entry: sendTo('it', { type: 'HELLO' }),
      exit: () => log.push('exit'),
    });
    for (const _ of [1, 2]) await (await open(machine)).stop();
    expect(log).toEqual(['started', 'HELLO', 'cleaned', 'started', 'cleaned']);
  });

  test('that is a reducer or an observable keeps its state, and its place in the system', async () => {
    const { open } = instance();
    const ticks = fromObservable(() => ({ subscribe: ({ next }) => next('tick') ?? { unsubscribe() {} } }));
    const machine = createMachine({
      invoke: [
        { id: 'count', systemId: 'counter', src: fromTransition((count) => count + 1, 0) },
        { id: 'ticks', src: ticks },
      ],
      on: { ADD: { actions: sendTo(({ system }) => system.get('counter'), { type: 'ADD' }) } },
    });
    const first = await open(machine);
    await first.send({ type: 'ADD' });
    await first.stop();
    const actor = await open(machine);
    await actor.send({ type: 'ADD' });
    expect(Object.values(actor.getSnapshot().children).map((child) => child.getSnapshot().context)).toEqual([
      2,
      'tick',
    ]);
  });

  test('that has finished is not started again, although its state goes on', async () => {
    const [{ open }, work] = [instance(), vi.fn(async () => 'result')];
    const machine = createMachine({ invoke: { id: 'it', src: fromPromise(work) } });
    const first = await open(machine);
    await until(() => first.getSnapshot().children.it.getSnapshot().status === 'done');
    await first.stop();
    const second = await open(machine);
    await second.send({ type: 'NOTHING' });
    expect([work.mock.calls.length, second.getSnapshot().children.it.getSnapshot().output]).toEqual([1, 'result']);
  });

  test('that is always done at once does not keep an event out', async () => {
    const actor = await instance().open(
      invoking(
        fromPromise(async () => {}),
        { onDone: { target: 'working', reenter: true } },
      ),
    );
    setTimeout(() => actor.send({ type: 'DONE' }), 20);
    await actor.result;
    expect(actor.getSnapshot().value).toBe('done');
  });
});

describe('what cannot be made durable is refused by name', () => {
  const circle = { inner: {} };
  circle.inner.outer = circle;

  test.each([
    [new Date(), ' is an instance of Date'],
    [{ by: new Map() }, '.by is an instance of Map'],
    [[() => {}], '[0] is a function'],
    [1n, ' is a bigint'],
    [Number.NaN, ' is NaN'],
    [circle, '.inner.outer is a circular reference'],
    [createActor(approval), ' is an actor from outside'],
  ])('value %# in the context, and the instance stays as it was', async (value, words) => {
    const { open, address } = instance();
    const actor = await open(approval);
    await expect(actor.send({ type: 'KEEP', value })).rejects.toThrow(`In approval, context.seen[0]${words}`);
    await expect(actor.result).rejects.toMatchObject({ code: 'NOT_DURABLE' });
    await expect(sendEvent(address, { type: 'KEEP', value })).rejects.toThrow(`event.value${words}`);
    expect((await open(approval)).getSnapshot().context).toEqual({ seen: [] });
  });

  const work = vi.fn(never);
  const logic = fromPromise(work);
  test.each([
    [{ entry: spawnChild(fromPromise(work), { id: 'mine' }) }, /m\/mine is an inline actor/],
    [{ context: ({ spawn }) => ({ ref: spawn(fromPromise(work)) }) }, /m\/inline:1 is an inline actor/],
    [{ initial: 'a', states: { a: {}, b: { invoke: { src: 'nope' } } } }, /m\.b invokes "nope"/],
    [{ entry: spawnChild('nope', { id: 'kid' }) }, /"kid"/],
    [
      { entry: [spawnChild('logic', { id: 'twin' }), spawnChild('logic', { id: 'twin' })] },
      /Two running actors are called m\/twin/,
    ],
    [
      { invoke: { id: 'it', src: 'logic', input: { when: new Date() } } },
      /In m\/it, input\.when is an instance of Date/,
    ],
    [{ entry: raise({ type: 'LATER', run() {} }, { delay: 1 }) }, /delayed\.event\.run is a function/],
  ])('%#: nothing starts, and nothing is stored', async (config, message) => {
    const { open, file } = instance();
    await expect(open(setup({ actors: { logic } }).createMachine({ id: 'm', ...config }))).rejects.toMatchObject(
      refusal('NOT_DURABLE', message),
    );
    expect([work.mock.calls, await listInstances({ file })]).toEqual([[], []]);
  });
});

test('errors, and data that looks like a mark of ours, come back as they were', async () => {
  const { open, address } = instance();
  const error = Object.assign(new TypeError('no', { cause: new Error('why') }), { code: 7, socket: new Map() });
  const values = [
    { $durable: 'actor', key: 0 },
    { xstate$$type: 1, id: 'x' },
    JSON.parse('{"__proto__":{"a":1}}'),
    '\ud800\0',
    [undefined],
  ];
  await (await open(approval)).stop();
  for (const value of [error, ...values]) await sendEvent(address, { type: 'KEEP', value });
  await sendEvent(address, { type: 'APPROVE' });
  await (await open(approval)).result;
  const [revived, ...others] = await (await open(approval)).result;
  expect([revived instanceof TypeError, revived.stack, revived.code, revived.cause.message, others]).toEqual([
    true,
    error.stack,
    7,
    'why',
    values,
  ]);
});

test.each([
  ['the root', (actions) => ({ on: { KEEP: { actions } } })],
  [
    'a child',
    (actions) => ({
      invoke: { id: 'kid', src: createMachine({ on: { KEEP: { actions } } }) },
      on: { KEEP: { actions: [keep, sendTo('kid', { type: 'KEEP' })] } },
    }),
  ],
])(
  'an action of %s that throws stores nothing, so the instance goes on once the code is fixed',
  async (_, configWith) => {
    const { open, address } = instance();
    const warnings = watchWarnings();
    const actor = await open(createMachine({ ...APPROVAL, ...configWith(() => JSON.parse('bug')) }));
    await sendEvent(address, { type: 'KEEP', value: 1 });
    await expect(actor.send({ type: 'KEEP', value: 2 })).rejects.toThrow(SyntaxError);
    await expect(actor.result).rejects.toThrow(SyntaxError);
    expect(warnings).toMatchObject([
      {
        ...refusal('STEP_FAILED', /"one" could not take the event KEEP/),
        cause: expect.any(SyntaxError),
      },
    ]);
    const fixed = await open(createMachine({ ...APPROVAL, ...configWith(assign({ seen: [1] })) }));
    const [{ setAside }] = await listInstances(address);
    await sendEvent(address, setAside[0].event);
    await fixed.send({ type: 'APPROVE' });
    expect(await fixed.result).toEqual([1]);
  },
);

test('a child that has ended keeps its last snapshot for those who refer to it, and gives up its system id', async () => {
  const { open } = instance();
  const kid = createMachine({
    context: ({ input }) => input,
    initial: 'a',
    states: { a: { on: { END: 'b' } }, b: { type: 'final' } },
  });
  const hire = assign({
    refs: ({ context, spawn, event: { id } }) => [
      ...context.refs,
      spawn('kid', { id, systemId: 'current', input: { id } }),
    ],
  });
  const last = ({ context }) => context.refs.at(-1);
  const machine = setup({ actors: { kid } }).createMachine({
    context: { refs: [] },
    on: {
      HIRE: { actions: hire },
      FIRE: { actions: stopChild(last) },
      END: { actions: sendTo(last, { type: 'END' }) },
    },
  });
  const events = [
    { type: 'HIRE', id: '9' },
    { type: 'FIRE' },
    { type: 'HIRE', id: '8' },
    { type: 'END' },
    { type: 'HIRE', id: '7' },
  ];
  for (const event of events) {
    const actor = await open(machine);
    await actor.send(event);
    await actor.stop();
  }
  const snapshots = (await open(machine)).getSnapshot().context.refs.map((ref) => ref.getSnapshot());
  expect(snapshots.map((one) => [one.context.id, one.status, one.matches('a')])).toEqual([
    ['9', 'stopped', true],
    ['8', 'done', false],
    ['7', 'active', true],
  ]);
});

test('what the first step emits is heard', async () => {
  const actor = await instance().open(createMachine({ entry: emit({ type: 'hello' }) }));
  expect(await new Promise((resolve) => actor.on('*', resolve))).toEqual({ type: 'hello' });
});

test('subscribers, handlers and senders hear of each state in turn, once it is stored', async () => {
  const [{ open, file }, heard] = [instance(), []];
  const go = (target) => ({ on: { GO: { target, actions: emit({ type: 'went' }) } } });
  const actor = await open(createMachine({ initial: 'a', states: { a: go('b'), b: go('c'), c: { type: 'final' } } }));
  const db = new Database(file, 'read');
  const hear = (what) => heard.push(`${what} ${db.get("SELECT snapshot ->> 'value' AS value FROM instances").value}`);
  actor.subscribe({ next: ({ value }) => hear(value), complete: () => hear('complete') });
  actor.on('went', () => hear('went'));
  await Promise.all([actor.send({ type: 'GO' }).then(() => hear('sent')), actor.send({ type: 'GO' }), actor.result]);
  db.close();
  expect([heard.filter((one) => !one.startsWith('sent')), heard.includes('sent a')]).toEqual([
    ['b b', 'went b', 'c c', 'went c', 'complete c'],
    false,
  ]);
  await expect(actor.send({ type: 'GO' })).rejects.toMatchObject(refusal('NOT_RUNNING', /GO was not sent/));
});

test("Stately's inspector is told of the machine and its steps", async () => {
  const got = [];
  const { inspect } = createInspector({ send: (event) => got.push(event) });
  await (await instance().open(approval, { inspect })).send({ type: 'APPROVE' });
  await until(() => got.some(({ snapshot }) => snapshot?.value === 'approved'));
  expect(got[0]).toMatchObject({ type: '@xstate.actor', definition: expect.stringContaining('expired') });
});

test('it loads no package but XState and SQLite', () => {
  const [seen, packages] = [new Set(), new Set()];
  const visit = (path) => {
    if (seen.has(path)) return;
    seen.add(path);
    for (const [, name] of readFileSync(path, 'utf8').matchAll(/(?:from |require\()['"]([^'"\s]+)['"]/g))
      if (name.startsWith('.')) visit(join(path, '..', name));
      else if (!name.startsWith('node:')) packages.add(name);
  };
  visit('dist/src/durable/index.js');
  expect([...packages].sort()).toEqual(['better-sqlite3', 'xstate']);
});

test('the types follow from the machine', () => expect(compiled('test/durable/types.ts')).toEqual(['', 0]));

describe('bad input', () => {
  test.each([
    ['text', (file) => writeFileSync(file, 'Some notes. '.repeat(100))],
    ['empty', (file) => writeFileSync(file, '')],
    [
      "another program's",
      (file) =>
        new Database(file, 'write').exec('CREATE TABLE a (b); PRAGMA user_version = 1; PRAGMA journal_mode = DELETE'),
    ],
  ])('a file that is %s is named, and left alone', async (_, make) => {
    const file = join(scratchFolder(), 'mine.db');
    make(file);
    const before = readFileSync(file);
    await expect(createDurableActor(approval, { file, id: 'a' })).rejects.toMatchObject(
      refusal('BAD_FILE', /mine\.db cannot be used/),
    );
    expect(readFileSync(file)).toEqual(before);
  });

  test('an unknown instance, an ended one, a bad id and a bad event', async () => {
    const { open, file, address } = instance();
    const codeOf = (promise) => promise.catch(({ code }) => code);
    const early = await codeOf(sendEvent(address, { type: 'A' }));
    const actor = await open(approval);
    const codes = [
      sendEvent({ file, id: 'other' }, { type: 'A' }),
      open(approval, { id: '' }),
      actor.send('APPROVE'),
    ].map(codeOf);
    await actor.send({ type: 'APPROVE' });
    expect([early, ...(await Promise.all(codes)), await codeOf(sendEvent(address, { type: 'A' }))]).toEqual([
      'NO_INSTANCE',
      'NO_INSTANCE',
      'BAD_USAGE',
      'BAD_USAGE',
      'NOT_RUNNING',
    ]);
  });
});
