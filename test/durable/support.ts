import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { assign, createMachine } from 'xstate';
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

export const DAY_MS = 24 * 3600_000;
export const refusal = (code, message) => ({ name: 'DurableError', code, message: expect.stringMatching(message) });

export const APPROVAL = {
  id: 'approval',
  context: { seen: [] },
  output: ({ context }) => context.seen,
  initial: 'waiting',
  states: {
    waiting: { after: { [40 * DAY_MS]: 'expired' }, on: { APPROVE: 'approved' } },
    expired: {},
    approved: { type: 'final' },
  },
};
export const keep = assign({ seen: ({ context, event }) => [...context.seen, event.value] });
export const approval = createMachine({ ...APPROVAL, on: { KEEP: { actions: keep } } });

/** Takes the warnings of the process, for the rest of this test. */
export function watchWarnings() {
  const warnings = [];
  const spy = vi.spyOn(process, 'emitWarning').mockImplementation((warning) => void warnings.push(warning));
  onTestFinished(() => spy.mockRestore());
  return warnings;
}

/** What the compiler says of a user's program, and its exit code. */
export function compiled(path) {
  const flags = '--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --target es2023';
  const { status, stdout } = spawnSync('node_modules/.bin/tsc', [...flags.split(' '), path], { encoding: 'utf8' });
  return [stdout, status];
}
