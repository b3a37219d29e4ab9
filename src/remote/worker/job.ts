import { isUsualLitter } from '../../core/rules/litter.ts';
import { isNamedBy } from '../../core/rules/paths.ts';
import type { Secrets } from '../../core/rules/secrets.ts';
import { type Overrides, withDefaults } from '../../core/settings/settings.ts';
import { Tester } from '../../workspace/exec/tester.ts';
import { readState } from '../../workspace/files/files.ts';
import type { Git } from '../../workspace/git/git.ts';
import { uncommittedPaths } from '../../workspace/git/status.ts';
import { sandboxFor } from '../../workspace/sandbox/confinement.ts';
import type { Job, Reply } from '../temporal/protocol.ts';
import { install } from './dependencies.ts';
import type { Slot } from './slot.ts';

const MAX_NAMED_FILES = 1000;

/** How the worker's owner has it confine commands. A job can ask for more, and never for less. */
type Confinement = Pick<Overrides, 'sandbox' | 'sandboxReadable' | 'sandboxWritable'>;

async function changedFiles(git: Git, { writes }: Job, signal: AbortSignal): Promise<Reply['changed']> {
  const paths = (await uncommittedPaths(git, signal)).filter(
    (path) => !isUsualLitter(path) && !/(^|\/)venv\//.test(path),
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
