import { expect, test } from 'vitest';
import { range } from '../support/replies.ts';
import { SCENARIOS } from '../support/scenario.ts';
import { withFault } from './faults.ts';

const SLICES = 6;

/**
 * Moves a fault forward one write at a time. `strike` makes it happen, and then the run must end as an undisturbed one.
 * It is told how files come back from a power cut, which alternates however the writes are sampled.
 * A run may be over a few writes early, since the number of git's folders that it syncs depends on its commits' ids.
 * `every` thins the writes out, unless WHOLE_SWEEP is set.
 */
export function sweep(name, strike, { jobs = 'one job', every = 1 } = {}) {
  const { scenario, outcomeOf } = SCENARIOS[jobs];
  const gap = process.env.WHOLE_SWEEP ? 1 : every;
  test.each(range(SLICES).filter((slice) => slice % Math.min(gap, SLICES) === 0))(
    `${name}, with ${jobs}, sixth %i`,
    async (slice) => {
      const clean = scenario();
      const { writes } = await withFault({}, () => clean.run());
      const expected = await outcomeOf(clean);
      expect(expected.status.tasks.map(({ attempts }) => attempts)).toEqual([2, 1]);
      expect(['log.txt', 'index.txt'].map((path) => clean.git('show', `HEAD:${path}`))).toEqual([
        'start\nsecond try',
        '0.txt',
      ]);
      expect(clean.eventsOf('ruling').at(-1)).toMatchObject({ task: 2, kind: 'granted' });
      expect(writes.length).toBeGreaterThan(100);

      const stride = Math.max(gap, SLICES);
      for (const at of range(writes.length).filter((number) => number % stride === slice - 1)) {
        const project = scenario();
        await strike(project, at, (Math.floor(at / stride) + slice) % 2 === 0 ? 'empty' : 'old');
        await project.run();
        expect(await outcomeOf(project), `write ${at} of ${writes.length}, a ${writes[at - 1]}`).toEqual(expected);
      }
    },
    600_000,
  );
}
