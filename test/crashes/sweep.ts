import { expect, test } from 'vitest';
import { range } from '../support/replies.ts';
import { SCENARIOS } from '../support/scenario.ts';
import { powerCutsDuring, withFault } from './faults.ts';

const SLICES = 6;

/**
 * Moves a fault forward one write at a time, after which the run must end as an undisturbed one. The fault is a power
 * cut, unless `strike` makes another in a run of its own. `recover` may disturb the recovery too. Both are told how files
 * come back from a power cut, which alternates however the writes are sampled.
 * `every` thins the writes out, unless WHOLE_SWEEP is set.
 */
export function sweep(name, { strike, recover, jobs = 'one job', every = 1 }) {
  const { scenario, outcomeOf } = SCENARIOS[jobs];
  const gap = process.env.WHOLE_SWEEP ? 1 : every;
  const stride = Math.max(gap, SLICES);
  test.each(range(SLICES).filter((slice) => slice % Math.min(gap, SLICES) === 0))(
    `${name}, with ${jobs}, sixth %i`,
    async (slice) => {
      const isDue = (at) => at % stride === slice - 1;
      const clean = scenario();
      const { writes, cuts } = await powerCutsDuring(
        clean,
        (at) => !strike && isDue(at),
        () => clean.run(),
      );
      const expected = await outcomeOf(clean);
      expect(expected.status.tasks.map(({ attempts }) => attempts)).toEqual([2, 1]);
      expect(['log.txt', 'index.txt'].map((path) => clean.git('show', `HEAD:${path}`))).toEqual([
        'start\nsecond try',
        '0.txt',
      ]);
      expect(clean.eventsOf('ruling').at(-1)).toMatchObject({ task: 2, kind: 'granted' });
      expect(writes.length).toBeGreaterThan(100);

      for (const at of range(writes.length).filter(isDue)) {
        const powerLoss = (Math.floor(at / stride) + slice) % 2 === 0 ? 'empty' : 'old';
        const project = strike ? scenario() : clean;
        await (strike ? strike(project, at, powerLoss) : cuts.get(at)(powerLoss));
        await recover?.(project, at, powerLoss);
        await project.run();
        expect(await outcomeOf(project), `write ${at} of ${writes.length}, a ${writes[at - 1]}`).toEqual(expected);
      }
    },
    600_000,
  );
}

/** Two jobs write at the same time, so that no copy could be of one instant. Their run is cut off instead. */
export const cutOff = (project, at, powerLoss) => withFault({ at, powerLoss }, () => project.run());
