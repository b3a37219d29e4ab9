// Whether a pull request could be opened, found out before anything is paid for.
import { type Environment, Secrets } from '../../core/rules/secrets.ts';
import type { Settings } from '../../core/settings/settings.ts';
import { oneLine } from '../../core/text/printable.ts';
import { type Connection, connect, notReady } from '../../forge/connect.ts';
import { ForgeError } from '../../forge/forge.ts';
import type { Layout } from '../../persistence/layout.ts';
import { Runner } from '../../workspace/exec/runner.ts';
import { secretsOf } from '../../workspace/files/secrets-files.ts';
import { tipOf } from '../../workspace/git/branch.ts';
import { Git, GitError } from '../../workspace/git/git.ts';
import { isContainedIn } from '../../workspace/git/merge.ts';

export type Access = Connection & { git: Git; secrets: Secrets };

export async function accessFor(
  layout: Layout,
  settings: Settings,
  env: Environment,
  signal: AbortSignal,
): Promise<Access> {
  const git = await Git.find(new Runner(layout, new Secrets(env), settings.passEnv));
  if (!git || !settings.commit) throw notReady('A pull request needs git commits.');
  const connection = await connect(git, settings, env, signal);
  const secrets = await secretsOf(layout.root, env, git, settings, { FORGE_TOKEN: connection.token });
  return { ...connection, git, secrets };
}

/** Does `work`, and makes any failure of the forge or of git a refusal to start. */
export async function orRefuse<Result>({ name, secrets }: Access, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof ForgeError || error instanceof GitError)) throw error;
    const isDenied = error instanceof ForgeError && !error.mayPass && [401, 403, 404].includes(error.status ?? 0);
    const advice = isDenied
      ? ` See that the token is valid, and may write to the code, issues and pull requests of ${name}.`
      : '';
    const cause = error instanceof GitError ? `Git cannot push to origin: ${error.message}` : error.message;
    throw notReady(secrets.mask(`${cause.replace(/\.$/, '')}.${advice}`));
  }
}

/** Tries each right that can be tried without a write. */
export const assertRights = (access: Access): Promise<void> =>
  orRefuse(access, async () => {
    const { forge, origin, name } = access;
    const { defaultBranch, isReadOnly } = await forge.repository();
    if (isReadOnly) throw notReady(`The token may read ${name}, but not write to it.`);
    const [tip] = await origin.tipsOf(defaultBranch);
    if (!tip)
      throw notReady(`Origin has no branch ${defaultBranch} yet, so there is nothing to merge into. Push it first.`);
    const result = await origin.push(tip, 'agentic/trial', '--dry-run');
    if (typeof result === 'object') throw new GitError(oneLine(result.refusal, 300));
    await forge.assertReadable();
    await forge.checks(tip);
  });

/** Refuses a new branch whose name has other work on origin. */
export const assertFree = (access: Access, branch: string | undefined): Promise<void> =>
  orRefuse(access, async () => {
    const { git, origin } = access;
    const [remote] = branch && !(await tipOf(git, branch)) ? await origin.tipsOf(branch) : [];
    if (remote && !(await isContainedIn(git, remote, 'HEAD')))
      throw notReady(`Origin has a branch ${branch} already, with other work. Name a new --branch.`);
  });
