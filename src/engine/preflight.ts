import { AgenticFlowError } from '../errors/error.ts';
import { type Connection, connect } from '../models/connect.ts';
import type { Layout } from '../persistence/layout.ts';
import type { RunRecord } from '../persistence/tables/run.ts';
import { type Environment, Secrets } from '../rules/secrets.ts';
import { type Choices, type Settings, withDefaults } from '../settings/settings.ts';
import { Git, GitError } from '../workspace/git/git.ts';
import { operationUnderWay, positionOf } from '../workspace/git/status.ts';
import { Runner } from '../workspace/runner.ts';

/** What a run needs from the outside world. Gathering it checks it, and changes nothing. */
export type Equipment = {
  settings: Settings;
  secrets: Secrets;
  model: Connection;
  runner: Runner;
  git: Git | undefined;
  branch: string | null;
};

const notReady = (message: string): AgenticFlowError => new AgenticFlowError('GIT_NOT_READY', message);

async function assertCanCommit(git: Git): Promise<void> {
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

async function equipWith(layout: Layout, settings: Settings, secrets: Secrets, model: Connection): Promise<Equipment> {
  const runner = new Runner(layout, secrets, settings.passEnv);
  const git = await Git.find(runner);
  if (git && settings.commit) await assertCanCommit(git);
  return { settings, secrets, model, runner, git, branch: git ? (await positionOf(git)).branch : null };
}

export async function equip(layout: Layout, choices: Choices, env: Environment): Promise<Equipment> {
  const [settings, secrets] = [withDefaults(choices), new Secrets(env)];
  return equipWith(layout, settings, secrets, connect(layout.root, settings, env, secrets));
}

/** For work that asks no model, and so needs no key. */
export function equipWithoutModel(layout: Layout, choices: Choices, env: Environment): Promise<Equipment> {
  const unreachable = (): never => {
    throw new Error('No model is connected');
  };
  const model = {
    name: choices.model ?? '',
    baseUrl: undefined,
    ask: unreachable,
    costUsd: unreachable,
    contextTokens: unreachable,
  };
  return equipWith(layout, withDefaults(choices), new Secrets(env), model);
}

/** A run goes on only on its own branch, unless that has been renamed. */
export async function assertSameBranch(run: RunRecord, { git, branch }: Equipment): Promise<void> {
  if (!git || branch === run.branch || run.branch === null) return;
  if ((await git.text('git for-each-ref "refs/heads/$1"', { args: [run.branch] })) === '' && branch !== null) return;
  throw new AgenticFlowError(
    'GIT_NOT_READY',
    `The run works on the branch ${run.branch}, but ${branch ?? 'a detached HEAD'} is checked out. Go back with "git switch ${run.branch}", or begin again here with "agentic-flow run --restart".`,
  );
}
