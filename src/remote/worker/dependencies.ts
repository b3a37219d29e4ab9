import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { essenceOf, isLockFile, setupsOfClone } from '../../core/gate/setups.ts';
import { describeRun } from '../../core/results/describe.ts';
import type { CommandResult } from '../../workspace/exec/runner.ts';
import type { Tester } from '../../workspace/exec/tester.ts';
import { readText } from '../../workspace/files/files.ts';
import type { Git } from '../../workspace/git/git.ts';
import type { Job } from '../temporal/protocol.ts';
import { digestOf } from '../temporal/transport.ts';
import type { Slot } from './slot.ts';

const STAMP = 'installed';
const OF_THE_MACHINE =
  /\b(ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ECONN\w+|ENOSPC|E40[13]|E5\d\d)\b|could(n't| not) (resolve host|connect)|name resolution|dial tcp|no space left/i;

const isWorkersFault = ({ exitCode, output }: CommandResult): boolean =>
  exitCode === null || (exitCode !== 0 && (exitCode === 127 || OF_THE_MACHINE.test(output)));

/**
 * Runs set-up if the slot's dependencies are not those of the job's tree; a job that is itself set-up does its own part.
 * A failure may be the tree's, as when installing also builds it. The command then runs all the same, and this says so.
 */
export async function install(slot: Slot, git: Git, tester: Tester, job: Job, signal: AbortSignal): Promise<string[]> {
  const read = (path: string): string | undefined => readText(git.runner.root, path);
  const paths = await git.entries('git ls-files -z', { signal });
  const setups = setupsOfClone(paths, job.manifests, job.settings.setup, read);
  const stamp = digestOf(
    job.prefix,
    setups.map(({ command, manifests }) => [command, manifests.map((path) => essenceOf(path, read(path)))]),
    paths.filter(isLockFile).map(read),
  );
  const isWarm = readText(slot.folder, STAMP) === stamp;
  if (isWarm && job.kind === 'test') return [];
  rmSync(join(slot.folder, STAMP), { force: true });
  const due = isWarm ? [] : setups.filter(({ command }) => job.kind === 'test' || command !== job.command);
  const failures: string[] = [];
  for (const { command } of due) {
    const run = await tester.setUp(command, signal);
    if (isWorkersFault(run) && job.kind === 'test') throw new Error(`set-up: ${describeRun({ ...run, command })}`);
    if (run.exitCode !== 0)
      failures.push(`Before this, set-up on the worker went wrong: ${describeRun({ ...run, command })}`);
  }
  if (due.length > 0) await slot.keepInstalled(signal);
  if (job.kind === 'test' && failures.length === 0) writeFileSync(join(slot.folder, STAMP), stamp);
  return failures;
}
