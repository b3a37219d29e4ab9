// The trial of a machine's copy of XState, on copies that are broken on purpose. Real versions are in the system tests.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { createMachine, fromPromise } from 'xstate';
import { testCrashes } from '../../src/durable/index.ts';
import { Runtime } from '../../src/persistence/runtime/runtime.ts';
import { instance, never, refusal } from './support.ts';

const require = createRequire(import.meta.url);
const DIST = dirname(require.resolve('xstate'));

/** A copy that Node's loader does not know, as in a bundle, with one passage of its code replaced. */
function copyWith(passage, replacement) {
  const [loaded, sources] = [new Map(), []];
  const load = (name) => {
    const path = require.resolve(name, { paths: [DIST] });
    if (!loaded.has(path)) {
      loaded.set(path, {});
      sources.push(readFileSync(path, 'utf8'));
      new Function('exports', 'require', sources.at(-1).replaceAll(passage, replacement))(loaded.get(path), load);
    }
    return loaded.get(path);
  };
  const copy = load(require.resolve('xstate'));
  expect(sources.join('')).toContain(passage);
  return copy;
}

test('the engine runs on an exact version', () => {
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(dependencies.xstate).toBe(require('xstate/package.json').version);
});

test('a sound copy is accepted, although its version is unknown', async () => {
  const copy = copyWith('class StateMachine', 'class StateMachine');
  const actor = await instance().open(copy.createMachine({ initial: 'a', states: { a: { type: 'final' } } }));
  expect(actor.getSnapshot().status).toBe('done');
});

test('so is a machine of a subclass', async () => {
  class Named extends createMachine({}).constructor {
    constructor(id) {
      super({ id: id.toUpperCase() });
    }
  }
  expect((await instance().open(new Named('a'))).getSnapshot().machine.id).toBe('A');
});

test.each([
  [
    'starts a promise that is held back',
    'this.logic.start(',
    '(Object.hasOwn(this.logic, "config") ? this.logic : Object.getPrototypeOf(this.logic)).start(',
  ],
  ['does not announce its actors', "'@xstate.actor'", "'@xstate.made'"],
  ['keeps its timers to itself', 'system.scheduler.schedule(', 'system.getSnapshot('],
  ['forgets a history', 'historyValue: revivedHistoryValue', 'historyValue: {}'],
  ['hides the parent of an actor', 'this._parent = parent', 'this._owner = parent'],
])('a copy that %s is refused, wherever its machine is used', async (_, passage, replacement) => {
  const machine = copyWith(passage, replacement).createMachine({ id: 'theirs' });
  const refused = refusal('NOT_DURABLE', /"theirs" comes from an unknown version of XState.*">=5\.19\.3 <6"/);
  const { open, file } = instance();
  await expect(open(machine)).rejects.toMatchObject(refused);
  await expect(open(createMachine({ invoke: { src: machine } }))).rejects.toMatchObject(refused);
  await expect(testCrashes(machine, [])).rejects.toMatchObject(refused);
  expect(() => new Runtime({ machine })).toThrow(/unknown version/);
  expect(existsSync(file)).toBe(false);
});

test.each([[undefined], ['order'], [{ initial: 'a', states: { a: {} } }], [fromPromise(never)]])(
  'what is no machine is refused: %#',
  (value) => expect(instance().open(value)).rejects.toMatchObject(refusal('BAD_USAGE', /createMachine/)),
);
