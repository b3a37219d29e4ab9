// Resuming one instance in a file of ten thousand, against one in a file of ten.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { assign, createMachine } from 'xstate';
import { createDurableActor, sendEvent } from '../dist/src/durable/index.js';
import { inScratch, medians, report, timeMs } from './measure.mjs';

const machine = createMachine({
  id: 'order',
  context: { pokes: 0 },
  initial: 'waiting',
  states: {
    waiting: {
      after: { 86400000: 'expired' },
      on: { POKE: { actions: assign({ pokes: ({ context }) => context.pokes + 1 }) } },
    },
    expired: { type: 'final' },
  },
});

/** All are held at once, and each is left with a timer and a waiting event. */
async function fill(file, count) {
  const actors = [];
  for (let index = 0; index < count; index++)
    actors.push(await createDurableActor(machine, { file, id: `order-${index}` }));
  const last = actors.pop();
  for (const { id, stop } of actors) {
    await stop();
    await sendEvent({ file, id }, { type: 'POKE' });
  }
  await last.stop();
}

const resuming = (file, count) => () =>
  timeMs(async () => {
    const actor = await createDurableActor(machine, { file, id: `order-${Math.floor(Math.random() * count)}` });
    await actor.send({ type: 'POKE' });
    await actor.stop();
  });

export default () =>
  inScratch(async (folder) => {
    const [few, many] = [join(folder, 'few.db'), join(folder, 'many.db')];
    await fill(few, 10);
    await fill(many, 10_000);
    const ms = await medians(101, { few: resuming(few, 10), many: resuming(many, 10_000) });
    const detail = `${ms.many.toFixed(1)} and ${ms.few.toFixed(1)} ms; the file has ${(statSync(many).size / 1e6).toFixed(1)} MB`;
    report('resuming one of 10,000 instances, against one of 10', ms.many / ms.few, { atMost: 2 }, detail);
  });
