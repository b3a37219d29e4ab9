import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { essenceOf, isLockFile, setupsOfClone } from '../../core/gate/setups.ts';
import { describeRun } from '../../core/results/describe.ts';
import { isUsualArtifact } from '../../core/rules/artifacts.ts';
import { isNamedBy } from '../../core/rules/paths.ts';
import type { Secrets } from '../../core/rules/secrets.ts';
import { type Overrides, withDefaults } from '../../core/settings/settings.ts';
import type { CommandResult } from '../../workspace/exec/runner.ts';
import { Tester } from '../../workspace/exec/tester.ts';
import { readState, readText } from '../../workspace/files/files.ts';
import type { Git } from '../../workspace/git/git.ts';
import { uncommittedPaths } from '../../workspace/git/status.ts';
import { sandboxFor } from '../../workspace/sandbox/confinement.ts';
import type { Job, Reply } from '../temporal/protocol.ts';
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
async function install(slot: Slot, git: Git, tester: Tester, job: Job, signal: AbortSignal): Promise<string[]> {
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

const MAX_NAMED_FILES = 1000;

/** How the worker's owner has it confine commands. A job can ask for more, and never for less. */
type Confinement = Pick<Overrides, 'sandbox' | 'sandboxReadable' | 'sandboxWritable'>;

async function changedFiles(git: Git, { writes }: Job, signal: AbortSignal): Promise<Reply['changed']> {
  const paths = (await uncommittedPaths(git, signal)).filter(
    (path) => !isUsualArtifact(path) && !/(^|\/)venv\//.test(path),
  );
  const wanted = paths.flatMap((path) => {
    const state = isNamedBy(writes, path) ? readState(git.runner.root, path) : 'other';
    if (state === 'other') return [];
    return { path, file: state && { base64: state.bytes.toString('base64'), isProgram: (state.mode & 0o100) !== 0 } };
  });
  const others = paths.filter((path) => !isNamedBy(writes, path));
  return [...wanted, ...others.slice(0, MAX_NAMED_FILES).map((path) => ({ path }))];
}

/** Runs a job's command on its tree, just as the coordinator would have. */
export async function runJob(
  slot: Slot,
  job: Job,
  { own, secrets }: { own: Confinement; secrets: Secrets },
  signal: AbortSignal,
): Promise<Omit<Reply, 'worker'>> {
  const { needsSandbox, network, hosts, ...asked } = job.settings;
  if (needsSandbox && own.sandbox === 'off') throw new Error('the run needs the sandbox, which is switched off here.');
  const settings = withDefaults({
    ...asked,
    network: network && (hosts ?? true),
    ...own,
    ...(needsSandbox && { sandbox: 'on' }),
  });
  const git = await slot.checkOut(job, signal);
  const sandbox = await sandboxFor({ runner: git.runner, git, secrets }, settings);
  const tester = new Tester(git.runner, sandbox, settings, secrets);
  const failures = await install(slot, git, tester, job, signal);
  const result =
    job.kind === 'test'
      ? await tester.test(job.command, signal)
      : { ...(await tester.setUp(job.command, signal)), results: null };
  return { ...result, output: [result.output, ...failures].join('\n'), changed: await changedFiles(git, job, signal) };
}
