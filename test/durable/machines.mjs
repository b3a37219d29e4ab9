// Machines of the kinds that people write. `work(name, answer)` makes a promise actor that takes a little time.
import {
  assign,
  cancel,
  enqueueActions,
  fromCallback,
  raise,
  sendParent,
  sendTo,
  setup,
  spawnChild,
  stopChild,
} from 'xstate';

const noting = (what) => assign({ log: ({ context, event }) => [...context.log, what(event)] });
const logged = { context: { log: [] }, output: ({ context }) => context.log };

/** A saga: the last booking fails, and the others are undone in reverse. */
const trip = (work) => {
  const step = (src, item, target, onError) => ({
    invoke: { src, input: item, onDone: { target, actions: noting(({ output }) => output) }, onError },
  });
  const book = work('book', (item) => {
    if (item === 'car') throw new RangeError('no car left');
    return `booked ${item}`;
  });
  return setup({ actors: { book, undo: work('undo', (item) => `undid ${item}`) } }).createMachine({
    id: 'trip',
    context: { log: [], error: null },
    output: ({ context: { log, error } }) => [...log, error instanceof RangeError, error.message],
    initial: 'flight',
    states: {
      flight: step('book', 'flight', 'hotel'),
      hotel: step('book', 'hotel', 'car'),
      car: step('book', 'car', 'over', {
        target: 'undoingHotel',
        actions: assign({ error: ({ event }) => event.error }),
      }),
      undoingHotel: step('undo', 'hotel', 'undoingFlight'),
      undoingFlight: step('undo', 'flight', 'over'),
      over: { type: 'final' },
    },
  });
};

/** An inline actor, retried with a growing delay inside a child machine. */
const fetching = (work) => {
  const request = work('request', (tries) => {
    if (tries < 3) throw new Error('503');
    return `page after ${tries}`;
  });
  const retrier = setup({ delays: { backoff: ({ context }) => context.tries * 25 } }).createMachine({
    id: 'retrier',
    context: { tries: 0 },
    output: ({ context }) => context.page,
    initial: 'loading',
    states: {
      loading: {
        invoke: {
          src: request,
          input: ({ context }) => context.tries,
          onDone: { target: 'loaded', actions: assign({ page: ({ event }) => event.output }) },
          onError: { target: 'waiting', actions: assign({ tries: ({ context }) => context.tries + 1 }) },
        },
      },
      waiting: { after: { backoff: 'loading' } },
      loaded: { type: 'final' },
    },
  });
  return setup({ actors: { retrier } }).createMachine({
    id: 'fetching',
    ...logged,
    initial: 'fetching',
    states: {
      fetching: {
        invoke: {
          src: 'retrier',
          onSnapshot: { actions: noting(({ snapshot }) => snapshot.value) },
          onDone: { target: 'over', actions: noting(({ output }) => output) },
        },
        after: { 3600000: 'over' },
      },
      over: { type: 'final' },
    },
  });
};

/** Parallel regions, which a person interrupts, and which go on from their deep history. */
const checkout = (work) => {
  const region = (name) => ({
    initial: 'first',
    states: {
      first: { invoke: { src: 'check', input: `${name} 1`, onDone: 'second' } },
      second: { on: { [`FINISH_${name}`]: 'third' } },
      third: {
        invoke: {
          src: 'check',
          input: `${name} 2`,
          onDone: { target: 'done', actions: noting(({ output }) => output) },
        },
      },
      done: { type: 'final' },
    },
  });
  return setup({ actors: { check: work('check', (what) => what) } }).createMachine({
    id: 'checkout',
    ...logged,
    initial: 'open',
    states: {
      open: {
        type: 'parallel',
        on: { LEAVE: { target: 'away', actions: noting(() => 'left') } },
        onDone: 'over',
        states: { paying: region('PAYING'), shipping: region('SHIPPING'), last: { type: 'history', history: 'deep' } },
      },
      away: { after: { 80: 'open.last' } },
      over: { type: 'final' },
    },
  });
};
checkout.answer = ({ value, context }) => {
  if (value.open?.shipping !== 'second') return undefined;
  if (value.open.paying === 'second') return context.log.length === 0 ? 'LEAVE' : 'FINISH_PAYING';
  return value.open.paying === 'done' ? 'FINISH_SHIPPING' : undefined;
};

/** Children that are spawned with no id, one after another, and that know their parent. */
const batch = (work) => {
  const worker = setup({ actors: { square: work('square', (n) => n * n) } }).createMachine({
    id: 'worker',
    context: ({ input }) => input,
    initial: 'working',
    states: {
      working: {
        invoke: {
          src: 'square',
          input: ({ context }) => context.n,
          onDone: {
            target: 'ready',
            actions: [assign({ n: ({ event }) => event.output }), sendParent({ type: 'READY' })],
          },
        },
      },
      ready: {
        on: {
          REPORT: {
            actions: sendTo(
              ({ context }) => context.boss,
              ({ context }) => ({ type: 'RESULT', n: context.n }),
            ),
          },
        },
      },
    },
  });
  const hire = assign({
    workers: ({ context, spawn, self }) => [
      ...context.workers,
      spawn('worker', { input: { n: context.workers.length + 1, boss: self } }),
    ],
  });
  const collect = enqueueActions(({ context, enqueue }) => {
    for (const [index, one] of context.workers.entries())
      enqueue.sendTo(one, { type: 'REPORT' }, { delay: 20 + index * 15 });
  });
  return setup({ actors: { worker } }).createMachine({
    id: 'batch',
    context: { log: [], workers: [] },
    output: ({ context }) => context.log,
    initial: 'hiring',
    states: {
      hiring: {
        entry: hire,
        on: { READY: [{ guard: ({ context }) => context.workers.length < 4, actions: hire }, 'collecting'] },
      },
      collecting: {
        entry: collect,
        always: { guard: ({ context }) => context.log.length === 4, target: 'over' },
        on: {
          RESULT: {
            actions: [noting(({ n }) => n), stopChild(({ context }) => context.workers[context.log.length - 1])],
          },
        },
      },
      over: { type: 'final' },
    },
  });
};

/** A callback actor feeds in bids, each of which puts off a delayed event. */
const auction = (work) => {
  const bidder = fromCallback(({ input, sendBack }) => {
    const timer = setTimeout(() => sendBack({ type: 'BID', amount: input }), 30);
    return () => clearTimeout(timer);
  });
  const closeIn = (delay) => [cancel('close'), raise({ type: 'CLOSE' }, { id: 'close', delay })];
  return setup({ actors: { bidder, bill: work('bill', (amount) => `billed ${amount}`) } }).createMachine({
    id: 'auction',
    ...logged,
    initial: 'bidding',
    states: {
      bidding: {
        entry: closeIn(({ context }) => (context.log.length < 4 ? 3_600_000 : 60)),
        invoke: { src: 'bidder', input: ({ context }) => 10 * (context.log.length + 1) },
        on: {
          BID: {
            guard: ({ context }) => context.log.length < 4,
            target: 'bidding',
            reenter: true,
            actions: noting(({ amount }) => amount),
          },
          CLOSE: 'billing',
        },
      },
      billing: {
        entry: [1, 2].map((share) => spawnChild('bill', { input: ({ context }) => (context.log.at(-1) ?? 0) / share })),
        always: { guard: ({ context }) => context.log.length === 6, target: 'over' },
        on: { 'xstate.done.actor.*': { actions: noting(() => 'billed') } },
      },
      over: { type: 'final' },
    },
  });
};

export const MACHINES = { trip, fetching, checkout, batch, auction };
