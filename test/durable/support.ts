import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createDurableActor } from '../../src/durable/index.ts';
import { scratchFolder } from '../support/project.ts';

/** One instance in a file of its own. `open` starts or resumes it. */
export function instance() {
  const address = { file: join(scratchFolder(), 'data', 'instances.db'), id: 'one' };
  const open = async (machine, options) => {
    const actor = await createDurableActor(machine, { ...address, ...options });
    onTestFinished(actor.stop);
    return actor;
  };
  return { ...address, address, open };
}

export const reaches = (actor, value) =>
  new Promise((resolve) => {
    const look = (snapshot) => snapshot.matches(value) && resolve(snapshot);
    actor.subscribe(look);
    look(actor.getSnapshot());
  });

export const never = () => new Promise(() => {});
