import { getShortestPaths, getSimplePaths } from '@xstate/graph';
import { expect, test, vi } from 'vitest';
import { assign, createMachine, fromPromise } from 'xstate';
import { gateMachine } from '../../machines/gate.ts';
import { testCrashes } from '../../src/durable/index.ts';
import { MACHINES } from './machines.mjs';

const twoSteps = (first, second = {}) =>
  createMachine({
    id: 'm',
    context: {},
    initial: 'a',
    states: {
      a: { on: { ONE: { target: 'b', ...first } } },
      b: { after: { 60000: { target: 'c', ...second } } },
      c: { type: 'final' },
    },
  });
const PATHS = getSimplePaths(twoSteps({}));
const TO_THE_END = ['xstate.init', 'ONE', 'xstate.after.60000.m.b'].map((type) => ({ type }));

test.each(['checkout', 'auction'])('%s is the same on every path, and starts no actor', async (name) => {
  const work = vi.fn();
  const machine = MACHINES[name](() => fromPromise(work));
  const paths = getShortestPaths(machine, {
    serializeState: ({ value, historyValue }) => JSON.stringify([value, Object.keys(historyValue)]),
  });
  expect([paths.length > 1, await testCrashes(machine, paths), work.mock.calls]).toEqual([true, [], []]);
});

test("so is one of the product's own", async () => {
  const input = { task: 1, attempt: 1, hasChanges: true, needsEvidence: true, policy: {} };
  const outputs = [{ kind: 'passed' }, { kind: 'green' }, { kind: 'failed', detail: '' }];
  const events = ({ children }) =>
    Object.keys(children).flatMap((id) =>
      (id === 'listChecks' ? [{ commands: 1, checks: 2 }] : outputs).map((output) => ({
        type: `xstate.done.actor.${id}`,
        output,
      })),
    );
  const paths = getShortestPaths(gateMachine, { input, events });
  expect([paths.length > 10, await testCrashes(gateMachine, paths, { input })]).toEqual([true, []]);
});

test('state that is kept outside the context is reported, with the path and the crash', async () => {
  const create = () => {
    let isArmed = false;
    return twoSteps(
      {
        actions() {
          isArmed = true;
        },
      },
      { guard: () => isArmed },
    );
  };
  expect(await testCrashes(create, PATHS)).toEqual([
    {
      path: TO_THE_END,
      step: 1,
      message:
        'On the path the start → ONE → xstate.after.60000.m.b, with a crash after ONE is stored: after xstate.after.60000.m.b, status is "active" instead of "done".',
    },
  ]);
});

test('so is the class of an error, which a restart loses', async () => {
  class Declined extends Error {}
  const machine = twoSteps(
    { actions: assign({ error: () => new Declined() }) },
    { guard: ({ context }) => context.error instanceof Declined },
  );
  expect(await testCrashes(machine, PATHS)).toMatchObject([{ path: TO_THE_END, step: 1 }]);
});

test('so is context that is not JSON', async () => {
  const [{ step, message }] = await testCrashes(twoSteps({ actions: assign({ at: () => new Date() }) }), PATHS);
  expect([step, message]).toEqual([
    1,
    expect.stringMatching(/ONE fails with no crash: In m, context\.at is an instance of Date/),
  ]);
});

test('so is chance, unless it is left out of the comparison', async () => {
  const machine = twoSteps({ actions: assign({ id: () => Math.random() }) });
  expect((await testCrashes(machine, PATHS))[0].message).toMatch(/after ONE, context\.id is 0\.\d+ instead of/);
  expect(await testCrashes(machine, PATHS, { compare: ({ value }) => value })).toEqual([]);
});
