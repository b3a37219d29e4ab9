import { resolve } from 'node:path';
import { AgenticFlowError, badSettings } from '../../core/errors.ts';
import { type Environment, Secrets } from '../../core/rules/secrets.ts';
import { type Overrides, type Settings, withDefaults, withModel } from '../../core/settings/settings.ts';
import type { Agent } from '../../llm/acp/agent.ts';
import { chooseAgent } from '../../llm/acp/choose.ts';
import { type Connection, connect } from '../../llm/providers/connect.ts';
import { credentialsOf } from '../../llm/providers/endpoint.ts';
import { NO_TOKENS } from '../../llm/providers/model.ts';
import type { Layout } from '../../persistence/layout.ts';
import { progressOf } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { RunRecord } from '../../persistence/run/tables/run.ts';
import { findTarget } from '../../remote/temporal/target.ts';
import { Transport } from '../../remote/temporal/transport.ts';
import { Workers } from '../../remote/temporal/workers.ts';
import { Runner } from '../../workspace/exec/runner.ts';
import { Tester } from '../../workspace/exec/tester.ts';
import { secretsOf } from '../../workspace/files/secrets-files.ts';
import { branchWith, isOnBranch, stepOf } from '../../workspace/git/commit.ts';
import { Git, GitError } from '../../workspace/git/git.ts';
import { BranchHistory } from '../../workspace/git/history.ts';
import { operationUnderWay, positionOf } from '../../workspace/git/status.ts';
import { sandboxFor } from '../../workspace/sandbox/confinement.ts';
import { assertOwnRecord } from '../project/config.ts';
import { assertWebhook } from './notify.ts';
import { workingFolderOf } from './worktree.ts';

/** What a run needs from the outside world. Gathering it checks it, and changes nothing. */
export type Services = {
  settings: Settings;
  secrets: Secrets;
  model: Connection;
  retryModels: Connection[];
  reviewModel: Connection;
  agent: Agent | undefined;
  workers: Workers | undefined;
  layout: Layout;
  /** Where the tasks are done: the project, or the run's worktree. */
  root: string;
  tester: Tester;
  git: Git | undefined;
  branch: string | null;
};

const notReady = (message: string): AgenticFlowError => new AgenticFlowError('GIT_NOT_READY', message);

export async function assertCanCommit(git: Git): Promise<void> {
  if (!git.isAtLeast(2, 36)) {
    throw notReady(
      `Git ${git.version.join('.')} cannot make a commit that survives a power cut. Install 2.36 or later, or pass --no-commit.`,
    );
  }
  const operation = operationUnderWay(git);
  if (operation) throw notReady(`The repository is in the middle of ${operation}. Finish or abort it first.`);
  await git.text('git var GIT_AUTHOR_IDENT; git var GIT_COMMITTER_IDENT').catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    throw notReady(
      'Git does not know who is committing. Set user.name and user.email with "git config", or pass --no-commit.',
    );
  });
}

/** What services are built from: the settings, the environment, and the plan's file. `sandbox` is what a run has had, and is to keep. */
type Order = {
  overrides: Overrides;
  env: Environment;
  source: string;
  sandbox?: RunRecord['sandbox'];
  signal?: AbortSignal;
};

async function buildServicesWith(
  layout: Layout,
  { overrides, env, source, sandbox: earlier, signal }: Order,
  connectTo: (settings: Settings) => Connection,
  credentials: Environment = {},
): Promise<Services> {
  assertOwnRecord(layout, layout.database, overrides);
  const settings = withDefaults(overrides);
  const model = connectTo(settings);
  const another = (name: string): Connection =>
    connectTo(withModel({ ...settings, model: model.name || undefined }, name));
  const retryModels = settings.retryModels.map(another);
  const reviewModel = settings.reviewModel ? another(settings.reviewModel) : model;
  const found = await Git.find(new Runner(layout, new Secrets(env), settings.passEnv));
  const secrets = await secretsOf(layout.root, env, found, settings, credentials);
  const root = await workingFolderOf(layout, found, overrides, source, signal);
  const runner = new Runner({ ...layout, root }, secrets, settings.passEnv);
  const git = root === layout.root ? found?.through(runner) : await Git.find(runner);
  if (git && settings.commit) await assertCanCommit(git);
  const sandbox = await sandboxFor(
    { runner, git, secrets, project: layout.root, plan: resolve(layout.root, source) },
    settings,
  );
  if (earlier === 'full' && sandbox?.level === 'partial')
    throw new AgenticFlowError(
      'NO_SANDBOX',
      'This run has had the full sandbox, and bubblewrap no longer works here. "agentic-flow doctor --sandbox on" says why. To go on with the partial one, resume with --sandbox auto.',
    );
  const tester = new Tester(runner, sandbox, settings, secrets);
  return {
    settings,
    secrets,
    model,
    retryModels,
    reviewModel,
    agent: undefined,
    workers: undefined,
    layout,
    root,
    tester,
    git,
    branch: git ? (await positionOf(git)).branch : null,
  };
}

async function assertWorkable({ settings, git, model, retryModels, reviewModel, agent }: Services): Promise<void> {
  if (settings.jobs > 1 && !(git && settings.commit))
    throw badSettings('More than one job needs git commits, through which the tasks come together. Pass --jobs 1.');
  if (settings.jobs > 1 && settings.step)
    throw badSettings('--step takes one task at a time. Pass --jobs 1, or --no-step.');
  if (agent && !git)
    throw badSettings('An outside agent needs a git repository, by which its changes are found. Run "git init".');
  if (settings.workspace === 'in-place' && settings.temporal !== 'off')
    throw badSettings('Workers test in clones of their own, so --temporal cannot go with --workspace in-place.');
  assertWebhook(settings.notifyUrl, settings.allowInsecureHttp);
  const asked = [...(agent ? [] : [model, ...retryModels]), reviewModel].filter(({ isConnected }) => isConnected);
  for (const { name, costUsd } of settings.budgetUsd === undefined ? [] : asked)
    if ((await costUsd(NO_TOKENS)) === null)
      throw badSettings(
        `The price of ${name} is unknown, so --budget-usd cannot be kept. Use --budget-tokens, or give its price in the setting "prices".`,
      );
}

/** Neither the server nor the remote is asked anything yet: a run waits for them if they are away. */
async function workersFor({ settings, git, layout }: Services, env: Environment): Promise<Workers | undefined> {
  if (settings.temporal === 'off') return undefined;
  const target = await findTarget('coordinator', settings, env);
  if (!git || !settings.commit) throw badSettings('--temporal needs git commits, as workers get the code through git.');
  if (settings.remote === undefined)
    throw badSettings('--temporal pushes unfinished work to a git remote, for the workers. Name one with --remote.');
  return new Workers(target, await Transport.through(git, settings.remote, layout.root));
}

/** What a run's record says of the services that it last ran with. */
export const factsOf = ({
  git,
  settings,
  tester,
  root,
  layout,
}: Services): Pick<RunRecord, 'isCommitting' | 'sandbox' | 'worktree'> => ({
  isCommitting: git !== undefined && settings.commit,
  sandbox: tester.sandbox?.level ?? 'off',
  worktree: root === layout.root ? null : root,
});

/** Stands in for a model that nothing will ask, and that therefore needs no key. */
function unconnected({ model: name = '' }: Settings): Connection {
  const unreachable = (): never => {
    throw new Error('No model is connected');
  };
  return {
    name,
    baseUrl: undefined,
    isConnected: false,
    ask: unreachable,
    costUsd: unreachable,
    contextTokens: unreachable,
  };
}

export async function buildServices(layout: Layout, order: Order): Promise<Services> {
  const { overrides, env } = order;
  const agent = chooseAgent(layout.root, overrides, env);
  const { review, reviewModel } = withDefaults(overrides);
  // Beside an agent, a model is only the reviewer or the judge. The agent can be the judge too, so one with no key will do then.
  const connectTo = (settings: Settings): Connection => {
    const isJudge = settings.model === (reviewModel ?? overrides.model);
    if (!agent || (isJudge && (review !== 'off' || reviewModel))) return connect(layout.root, settings, env);
    try {
      return isJudge && settings.model ? connect(layout.root, settings, env) : unconnected(settings);
    } catch (error) {
      if (error instanceof AgenticFlowError) return unconnected(settings);
      throw error;
    }
  };
  const services = await buildServicesWith(layout, order, connectTo, credentialsOf(layout.root, overrides, env));
  await assertWorkable({ ...services, agent });
  return { ...services, agent, workers: await workersFor(services, env) };
}

/** For work that asks no model and no agent. */
export const buildServicesWithoutModel = (layout: Layout, order: Order): Promise<Services> =>
  buildServicesWith(layout, order, unconnected);

/** A run goes on only on its own branch, unless that has been renamed. A completed run's is wherever its commits are. */
export async function assertOwnBranch(store: Store, { root, git, branch }: Services): Promise<void> {
  const run = store.run.get();
  if (!git) return;
  if (progressOf(store.journal).rest === 'completed') {
    const last = store.attempts.committed().at(-1);
    if (!last || (await isOnBranch(git, last.commitId, stepOf({ run }, last)))) return;
    // A commit that has only been reworded or squashed here may be on a backup branch too.
    const isDropped = (await new BranchHistory().droppedTasks({ root, store, git })).length > 0;
    const other = isDropped ? await branchWith(git, stepOf({ run }, last)) : '';
    if (other !== '')
      throw notReady(
        `The run's commits are on the branch ${other}, and not here. Go on there after "git switch ${other}", or begin again here with "agentic-flow run --restart".`,
      );
  }
  if (branch === run.branch || run.branch === null) return;
  if ((await git.text('git for-each-ref "refs/heads/$1"', { args: [run.branch] })) === '' && branch !== null) return;
  throw new AgenticFlowError(
    'GIT_NOT_READY',
    `The run works on the branch ${run.branch}, but ${branch ?? 'a detached HEAD'} is checked out. Go back with "git switch ${run.branch}", or begin again here with "agentic-flow run --restart".`,
  );
}
