// One file of instances among several processes.
import { execFile } from 'node:child_process';
import { readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { deleteInstance, listInstances, sendEvent } from '../../src/durable/index.ts';
import { approval, instance, refusal } from '../durable/support.ts';
import { scratchFolder } from '../support/project.ts';

const inAnotherProcess = (code) =>
  promisify(execFile)(process.execPath, [
    '--input-type=module',
    '-e',
    `import * as durable from 'agentic-flow/durable'; import * as xstate from 'xstate'; ${code}`,
  ]);

test('one holds an instance, by whatever name of the file, and another lists it and sends to it', async () => {
  const { open, file, id } = instance();
  const actor = await open(approval);
  await expect(open(approval)).rejects.toMatchObject(refusal('INSTANCE_HELD', /this process/));
  await expect(deleteInstance({ file, id })).rejects.toMatchObject({ code: 'INSTANCE_HELD' });
  const link = join(scratchFolder(), 'link.db');
  symlinkSync(file, link);
  const { stdout } = await inAnotherProcess(`const at = ${JSON.stringify({ file: link, id })};
      const { code } = await durable.createDurableActor(xstate.createMachine({}), at).catch((error) => error);
      console.log(JSON.stringify([code, await durable.listInstances(at)]));
      await durable.sendEvent(at, { type: 'APPROVE' });`);
  expect(JSON.parse(stdout)).toMatchObject([
    'INSTANCE_HELD',
    [{ id, machine: 'approval', status: 'active', value: 'waiting', isHeld: true }],
  ]);
  expect([await actor.result, readdirSync(`${file}-locks`)]).toEqual([[], []]);
});

test('several that start at once make the file together, and only one gets the instance', async () => {
  const { address } = instance();
  const racer = `const at = ${JSON.stringify(address)};
      const machine = xstate.createMachine({ context: { n: 0 }, initial: 'a', states: { b: { type: 'final' },
        a: { always: { guard: ({ context }) => context.n === 3, target: 'b' }, on: { LOST: { actions: xstate.assign({ n: ({ context }) => context.n + 1 }) } } } } });
      await durable.createDurableActor(machine, at).then(({ result }) => result.then(() => console.log('won')), async ({ code }) => {
        while ((await durable.listInstances(at)).length === 0);
        await durable.sendEvent(at, { type: 'LOST' });
        console.log(code);
      });`;
  const results = await Promise.all([1, 2, 3, 4].map(() => inAnotherProcess(racer)));
  expect(results.map(({ stdout }) => stdout.trim()).sort()).toEqual([
    'INSTANCE_HELD',
    'INSTANCE_HELD',
    'INSTANCE_HELD',
    'won',
  ]);
});

test('one whose lock was removed, and whose instance was taken, stores nothing more', async () => {
  const { open, file, address } = instance();
  const actor = await open(createMachine({ id: 'm' }));
  rmSync(`${file}-locks`, { recursive: true });
  await inAnotherProcess(
    `await (await durable.createDurableActor(xstate.createMachine({ id: 'm' }), ${JSON.stringify(address)})).stop()`,
  );
  await expect(actor.send({ type: 'GO' })).rejects.toMatchObject(refusal('INSTANCE_HELD', /taken over/));
});

test.each([
  ['at the start', 'b', ''],
  ['after a send', 'a', "await actor.send({ type: 'GO' })"],
])('a failure %s that nobody listens for is a warning', async (_, initial, then) => {
  const { stderr } = await inAnotherProcess(`const src = xstate.fromPromise(() => Promise.reject(new Error('unheard')));
      const machine = xstate.createMachine({ initial: '${initial}', states: { a: { on: { GO: 'b' } }, b: { invoke: { src } } } });
      const actor = await durable.createDurableActor(machine, ${JSON.stringify(instance().address)}); ${then}`);
  expect(stderr).toContain('"one" has failed: Error: unheard');
});

test('an event that kills the process each time is set aside after three tries, and those behind it are taken', async () => {
  const { address } = instance();
  const holder = (then) =>
    inAnotherProcess(`const machine = xstate.createMachine({ initial: 'a', states: { b: { type: 'final' },
        a: { on: { BOMB: { actions: () => process.kill(process.pid, 'SIGKILL') }, GO: 'b' } } } });
      const actor = await durable.createDurableActor(machine, ${JSON.stringify(address)}); ${then}`);
  await holder('await actor.stop()');
  for (const type of ['BOMB', 'BOMB', 'GO']) await sendEvent(address, { type });
  const endings = [];
  while (endings.length < 7) endings.push(await holder('await actor.result').catch((error) => error));
  expect(endings.map(({ signal }) => signal)).toEqual([...Array(6).fill('SIGKILL'), undefined]);
  expect(endings[6].stderr).toMatch(/\[STEP_FAILED\].*"one" could not take the event BOMB.*begun 3 times/);
  expect(await listInstances(address)).toMatchObject([
    { status: 'done', setAside: [{ event: { type: 'BOMB' } }, { event: { type: 'BOMB' } }] },
  ]);
});
