import { expect } from 'vitest';
import { withFault } from './faults.ts';
import { sweep } from './sweep.ts';

/** Recovery makes about this many writes before the run is past the step that it repeats. */
const RECOVERY_WRITES = 37;

sweep('a power cut at every write, and another during recovery, changes nothing', async (project, at, first) => {
  const second = first === 'old' ? 'empty' : 'old';
  const { writes, error } = await withFault({ at, powerLoss: first }, () => project.run());
  expect(error !== undefined).toBe(writes.length === at);
  await withFault({ at: 1 + ((at * 7) % RECOVERY_WRITES), powerLoss: second }, () => project.run());
});
