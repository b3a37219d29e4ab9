// Real processes, killed at seeded moments until their machine has ended.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import fc from 'fast-check';
import { expect } from 'vitest';
import { scratchFolder } from '../support/project.ts';

const SEED = Number(process.env.STORM_SEED ?? 1);

async function host(args, killAfterMs) {
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  const lines = [];
  createInterface({ input: child.stdout }).on('line', (line) => {
    if (lines.push(JSON.parse(line)) === 1 && killAfterMs !== undefined)
      setTimeout(() => child.kill('SIGKILL'), killAfterMs);
  });
  const [code] = await once(child, 'close');
  expect(code ?? 0).toBe(0);
  return lines;
}

/** The output, and the work that an outside service would have done if it went by the keys. */
const outcomeOf = (lines) => ({
  output: lines.findLast((line) => 'output' in line)?.output,
  work: [...new Set(lines.flatMap(({ key, work }) => (key ? `${work}|${key}` : [])))]
    .map((one) => one.split('|')[0])
    .sort(),
  unasked: lines.filter(({ isAskedFor }) => isAskedFor === false),
});

/** `program` is host.mjs, or a copy of it beside another XState. */
export async function expectToSurvive(program, name, kills) {
  const expected = outcomeOf(await host([program, name]));
  expect(expected.output.length).toBeGreaterThan(2);
  const moments = fc.sample(fc.noBias(fc.integer({ min: 0, max: 120 })), { seed: SEED, numRuns: kills });
  while (moments.length > 0) {
    const [args, lines] = [[program, name, join(scratchFolder(), 'instances.db')], []];
    while (!lines.some((line) => 'output' in line)) lines.push(...(await host(args, moments.shift())));
    expect(outcomeOf(lines)).toEqual(expected);
  }
}
