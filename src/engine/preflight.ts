import { AgenticFlowError } from '../errors/error.ts';
import { type Connection, connect } from '../models/connect.ts';
import type { Layout } from '../persistence/layout.ts';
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

export async function equip(layout: Layout, choices: Choices, env: Environment): Promise<Equipment> {
  const settings = withDefaults(choices);
  const secrets = new Secrets(env);
  const model = connect(layout.root, settings, env, secrets);
  const runner = new Runner(layout, secrets, settings.passEnv);
  const git = await Git.find(runner);
  if (git && settings.commit) await assertCanCommit(git);
  return { settings, secrets, model, runner, git, branch: git ? (await positionOf(git)).branch : null };
}
