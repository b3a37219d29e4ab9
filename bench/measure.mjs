import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function timeMs(work) {
  const startedMs = performance.now();
  await work();
  return performance.now() - startedMs;
}

export async function inScratch(work) {
  const folder = mkdtempSync(join(tmpdir(), 'agentic-flow-bench-'));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Takes the contenders in turn, round after round, so that a slow spell hits them alike. The first round only warms up. */
export async function medians(rounds, contenders) {
  const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    for (const [name, measure] of Object.entries(contenders)) samples[name].push(await measure());
  }
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values.slice(1))]));
}

export function report(what, value, { atLeast, atMost, unit = '×' }, detail = '') {
  const isMet = atLeast === undefined ? value <= atMost : value >= atLeast;
  const target = atLeast === undefined ? `≤ ${atMost}` : `≥ ${atLeast}`;
  const verdict = (atLeast ?? atMost) === undefined ? '' : `${(target + unit).padEnd(9)} ${isMet ? 'met' : 'MISSED'}`;
  console.log(`${what.padEnd(62)} ${(value.toFixed(2) + unit).padStart(10)}  ${verdict.padEnd(16)} ${detail}`);
}
