import { applyHunks } from './apply.ts';
import { Misfit } from './hunk.ts';
import type { FileState } from './operations.ts';
import { parseDiff } from './parse.ts';
import { type FileChange, renderDiff } from './render.ts';

const hasSameBytes = (a: FileState, b: FileState): boolean => (a && b ? a.bytes.equals(b.bytes) : a === b);

/** Makes a change to a file that may have moved on since. Gives nothing if the same lines have changed there too. */
export function replay(change: FileChange, state: FileState): FileState | undefined {
  const { before, after } = change;
  const mode = state && before?.mode === after?.mode ? state.mode : after?.mode;
  if (hasSameBytes(state, before)) return after && { bytes: after.bytes, mode: mode ?? after.mode };
  if (hasSameBytes(state, after)) return state;
  if (!state || !before || !after) return undefined;
  try {
    const hunks = parseDiff(renderDiff([change]))[0]?.hunks ?? [];
    return hunks.length > 0 ? { ...state, bytes: applyHunks(state.bytes, hunks).bytes } : undefined;
  } catch (error) {
    if (error instanceof Misfit) return undefined;
    throw error;
  }
}
