import { test } from 'vitest';
import { expectToSurvive } from '../durable/kills.ts';
import { MACHINES } from '../durable/machines.mjs';

const KILLS = Math.ceil(Number(process.env.STORM_KILLS ?? 50) / 5);

test.each(Object.keys(MACHINES))('%s ends as it does under plain XState', { timeout: 3000 * KILLS + 60_000 }, (name) =>
  expectToSurvive('test/durable/host.mjs', name, KILLS),
);
