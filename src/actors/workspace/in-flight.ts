// A command that is cut off in place leaves its writes among the user's. A note tells a later process which were its own.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { AttemptKey } from '../../../machines/vocabulary.ts';
import type { Layout } from '../../persistence/layout.ts';
import { parseJson } from '../../text/json.ts';
import { readText } from '../../workspace/files.ts';
import type { Site } from '../scope.ts';

const FILE = 'in-flight.json';

/** `runs` is how many commands the attempt had stored by then. `uncommitted` is there if it may write any other file. */
const InFlight = z.object({
  task: z.int(),
  attempt: z.int(),
  runs: z.int(),
  uncommitted: z.array(z.string()).optional(),
  startedMs: z.number(),
  endedMs: z.number().optional(),
});
export type InFlight = z.infer<typeof InFlight>;

export async function whileNoted<Result>(
  { store, layout, workspace }: Site,
  { task, attempt }: AttemptKey,
  takesAll: boolean,
  work: () => Promise<Result>,
): Promise<Result> {
  if (!workspace.isInPlace) return work();
  const note: InFlight = {
    task,
    attempt,
    runs: store.testRuns.of({ task, attempt }).length,
    uncommitted: takesAll ? [...workspace.base.uncommitted] : undefined,
    startedMs: Date.now(),
  };
  writeFileSync(join(layout.scratch, FILE), JSON.stringify(note));
  return work().finally(() =>
    writeFileSync(join(layout.scratch, FILE), JSON.stringify({ ...note, endedMs: Date.now() })),
  );
}

export function readInFlight({ scratch }: Layout): InFlight | undefined {
  const note = parseJson(readText(scratch, FILE) ?? '', InFlight);
  return 'problem' in note ? undefined : note.value;
}
