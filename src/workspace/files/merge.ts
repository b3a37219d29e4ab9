import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FileChange } from '../../core/patch/change-set.ts';
import type { FileState } from '../../core/patch/operations.ts';
import { decode, encode } from '../../core/text/encoding.ts';
import type { Runner } from '../exec/runner.ts';
import { Git } from '../git/git.ts';
import { holds } from './files.ts';

/** Prints the merged text and a last word, or nothing on a conflict. */
const MERGE = 'cd "$1"; ! git merge-file -q ours base theirs || { cat ours; printf .; }';

/** Makes a change to a file that may have moved on since, by a three-way merge. Gives nothing on a conflict. */
export async function merged(
  runner: Runner,
  { before, after }: FileChange,
  state: FileState,
): Promise<FileState | undefined> {
  const mode = state && before?.mode === after?.mode ? state.mode : after?.mode;
  if (holds(state, before) || holds(state, after)) return after && { bytes: after.bytes, mode: mode ?? after.mode };
  const [base, theirs, ours] = [before, after, state].map((version) => (version ? decode(version.bytes) : undefined));
  if (!state || !base || !theirs || !ours) return undefined;
  const folder = mkdtempSync(join(runner.scratch, 'merge-'));
  try {
    // Git would take UTF-16 for binary, so it is given the texts.
    for (const [name, { text }] of Object.entries({ base, theirs, ours })) writeFileSync(join(folder, name), text);
    const output = await Git.outside(runner, MERGE, { args: [folder] });
    const saved = theirs.encoding === base.encoding && theirs.hasBom === base.hasBom ? ours : theirs;
    return output === ''
      ? undefined
      : { bytes: encode({ ...saved, text: output.slice(0, -1) }), mode: mode ?? state.mode };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
