// A command that is cut off in place leaves its writes among the user's. A note tells a later process which were its own.
import { z } from 'zod';
import type { AttemptKey } from '../../../../machines/shared/vocabulary.ts';
import { parseJson } from '../../../core/text/json.ts';
import type { Layout } from '../../../persistence/layout.ts';
import { readText, writeFile } from '../../../workspace/files/files.ts';
import type { WorkspaceScope } from '../scope.ts';

const FILE = 'in-flight.json';

/** `runs` is how many commands the attempt had stored by then. `uncommitted` is there if it may write any other file. */
const InFlight = z.object({
  task: z.int(),
  attempt: z.int(),
  runs: z.int(),
  uncommitted: z.array(z.string()).optional(),
  startedMs: z.number(),
});
export type InFlight = z.infer<typeof InFlight>;

export function noteInFlight(
  { store, layout, workspace }: WorkspaceScope,
  { task, attempt }: AttemptKey,
  takesAll: boolean,
): void {
  if (!workspace.isInPlace) return;
  const note: InFlight = {
    task,
    attempt,
    runs: store.testRuns.of({ task, attempt }).length,
    uncommitted: takesAll ? [...workspace.base.uncommitted] : undefined,
    startedMs: Date.now(),
  };
  writeFile(layout.scratch, FILE, { bytes: Buffer.from(JSON.stringify(note)), mode: 0o600 });
}

export function readInFlight({ scratch }: Layout): InFlight | undefined {
  const note = parseJson(readText(scratch, FILE) ?? '', InFlight);
  return 'problem' in note ? undefined : note.value;
}
