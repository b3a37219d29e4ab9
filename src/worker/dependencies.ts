import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeRun } from '../actors/gate/run-trial.ts';
import { essenceOf, isLockFile, setupsOfClone } from '../gate/setups.ts';
import { digestOf } from '../temporal/courier.ts';
import type { Job } from '../temporal/protocol.ts';
import { readText } from '../workspace/files.ts';
import type { Git } from '../workspace/git/git.ts';
import type { Tester } from '../workspace/tester.ts';
import type { Slot } from './slot.ts';

const STAMP = 'installed';

/** Runs set-up if the slot's dependencies are not those of the job's tree. A job that is itself set-up is left to do its part. */
export async function install(slot: Slot, git: Git, tester: Tester, job: Job, signal: AbortSignal): Promise<void> {
  const read = (path: string): string | undefined => readText(git.runner.root, path);
  const paths = await git.entries('git ls-files -z', { signal });
  const setups = setupsOfClone(paths, job.manifests, job.settings.setup, read);
  const stamp = digestOf(
    job.prefix,
    setups.map(({ command, manifests }) => [command, manifests.map((path) => essenceOf(path, read(path)))]),
    paths.filter(isLockFile).map(read),
  );
  const isWarm = readText(slot.folder, STAMP) === stamp;
  if (isWarm && job.kind === 'test') return;
  rmSync(join(slot.folder, STAMP), { force: true });
  const due = isWarm ? [] : setups.filter(({ command }) => job.kind === 'test' || command !== job.command);
  for (const { command } of due) {
    const run = await tester.setUp(command, signal);
    // If the manifests are an attempt's, it is the job's own set-up that has the word on them.
    if (run.exitCode !== 0 && job.kind === 'test') throw new Error(`set-up: ${describeRun({ ...run, command })}`);
  }
  if (due.length > 0) await slot.reset(signal);
  if (job.kind === 'test') writeFileSync(join(slot.folder, STAMP), stamp);
}
