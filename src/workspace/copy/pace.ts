// Work on many files goes in steps, between which signals and other jobs get their turn.
import { setImmediate as yieldToOthers } from 'node:timers/promises';

const BUSY_MS = 20;

/** It yields at each file: a path to report, or else nothing. */
export type Walk = Generator<string | undefined>;

/** Takes a walk to its end, or until it has reported the `most` paths that are wanted. */
export async function pace(walk: Walk, signal: AbortSignal, most = Infinity): Promise<string[]> {
  const found: string[] = [];
  let breakAtMs = performance.now() + BUSY_MS;
  for (const path of walk) {
    if (path !== undefined && found.push(path) >= most) break;
    if (performance.now() < breakAtMs) continue;
    await yieldToOthers(undefined, { signal });
    breakAtMs = performance.now() + BUSY_MS;
  }
  return found;
}
