// Replays a path on the real runtime and a real SQLite journal, with effects that the test settles.
import assert from 'node:assert/strict';
import { setImmediate as settled } from 'node:timers/promises';
import { vi } from 'vitest';
import { initialTransition, transition } from 'xstate';
import { CONTEXTS } from '../../src/engine/lifecycle/effects.ts';
import { Database } from '../../src/persistence/database.ts';
import { runDurably } from '../../src/persistence/runtime/effects.ts';
import { Journal, journalTables } from '../../src/persistence/runtime/journal.ts';
import { waitsOf } from './edges.ts';

const RESULT = 'xstate.done.actor.';
const json = (value) => JSON.parse(JSON.stringify(value));

class FailingJournal extends Journal {
  isCut = false;

  saveSnapshot(snapshot) {
    super.saveSnapshot(snapshot);
    if (this.isCut) throw new Error('The power is cut before the commit');
  }
}

/** One machine's store, and the processes that run it one after another. */
class Rig {
  db = new Database(':memory:', 'write');
  journal = new FailingJournal(this.db);
  /** The effects that have started and are not settled. */
  pending = new Set();
  faults = [];
  #process;

  constructor(machine, input, inspect) {
    this.db.exec(journalTables());
    const effects = Object.fromEntries(
      Object.keys(machine.implementations.actors).map((name) => [name, (...args) => this.#perform(name, ...args)]),
    );
    this.options = { machine, input, inspect, effects, journal: this.journal, contexts: CONTEXTS };
  }

  #perform(name, input, step) {
    const stored = Object.entries(this.journal.snapshot()?.children ?? {});
    const [id] =
      stored.find(
        ([, child]) => child.src === name && JSON.stringify(child.snapshot.input) === JSON.stringify(input),
      ) ?? [];
    if (id === undefined) this.faults.push(`${name} started before the state that asks for it was stored`);
    return new Promise((resolve, reject) => {
      const effect = { id, name, input };
      effect.settle = (output) => {
        this.pending.delete(effect);
        step.record(() => this.journal.log({ type: 'effect', id }));
        resolve(output);
      };
      step.signal.addEventListener('abort', () => this.pending.delete(effect) && reject(step.signal.reason));
      this.pending.add(effect);
    });
  }

  async start() {
    const interruption = new AbortController();
    const ended = runDurably({ ...this.options, signal: interruption.signal })
      .catch((error) => this.journal.isCut || this.faults.push(error))
      .finally(() => {
        this.#process = undefined;
      });
    this.#process = { interruption, ended };
    await settled();
  }

  async kill() {
    this.#process?.interruption.abort();
    await this.#process?.ended;
    this.journal.isCut = false;
  }

  async #changePolicy(policy) {
    const { isCut } = this.journal;
    await this.kill();
    this.journal.isCut = isCut;
    this.options.ambient = { policy };
  }

  async deliver(event) {
    if (event.type.startsWith(RESULT)) {
      [...this.pending].find(({ id }) => id === event.type.slice(RESULT.length)).settle(event.output);
    } else {
      if (event.policy) await this.#changePolicy(event.policy);
      this.journal.commit(() => this.journal.post(event));
      if (this.#process) vi.runOnlyPendingTimers();
      else await this.start();
    }
    await settled();
  }
}

const CRASHES = {
  async 'with the effect in flight'(rig, event, check) {
    await rig.kill();
    await rig.start();
    check();
    await rig.deliver(event);
  },
  async 'with the result not yet stored'(rig, event, check) {
    rig.journal.isCut = true;
    await rig.deliver(event);
    assert.equal(rig.pending.size, 0, 'an effect started although the store had failed');
    await rig.kill();
    await rig.start();
    // An event from outside is still in the inbox, and has been taken by now. An effect has to run again.
    if (!event.type.startsWith(RESULT)) return;
    check();
    await rig.deliver(event);
  },
};

/** Takes `events` from the start, each by `deliver`, and checks after each that what is stored and running is as the chart says. */
async function walk(rig, events, deliver) {
  let [expected] = initialTransition(rig.options.machine, rig.options.input);
  const check = () => {
    const { value, context } = rig.journal.snapshot();
    assert.deepEqual(rig.faults, []);
    const unstored = { policy: undefined };
    assert.deepEqual(
      { value, context },
      json({ value: expected.value, context: { ...expected.context, ...unstored } }),
    );
    const running = [...rig.pending].map(({ id, name, input }) => ({ id, name, input }));
    const byId = (a, b) => a.id.localeCompare(b.id);
    assert.deepEqual(json(running.sort(byId)), json(waitsOf(expected).sort(byId)));
  };

  try {
    if (expected.context.policy) rig.options.ambient = { policy: expected.context.policy };
    await rig.start();
    check();
    for (const [index, event] of events.entries()) {
      await deliver(index)(rig, event, check);
      [expected] = transition(rig.options.machine, expected, event);
      check();
    }
    const recorded = rig.journal.eventsAfter(0, 10_000).filter(({ type }) => type === 'effect');
    assert.deepEqual(
      recorded.map(({ id }) => RESULT + id),
      events.map(({ type }) => type).filter((type) => type.startsWith(RESULT)),
      "each effect's rows are stored once, in order",
    );
    assert.deepEqual(rig.journal.inbox(), []);
  } finally {
    await rig.kill();
    rig.db.close();
  }
}

/** Walks a path undisturbed, and then once with each kind of crash at its edge. */
export async function replay(machine, { input, path, edge }, inspect) {
  const undisturbed = (rig, event) => rig.deliver(event);
  for (const atEdge of [undisturbed, ...Object.values(CRASHES)])
    await walk(new Rig(machine, input, inspect), path, (index) => (index === edge ? atEdge : undisturbed));
}
