import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readFile } from '../../actors/sub-agent/tools/read.ts';
import { definitionsOf } from '../../actors/sub-agent/tools/tool.ts';
import { AgenticFlowError, messageOf } from '../../core/errors.ts';
import { failuresIn, isGreen, knownBy, namesOf } from '../../core/gate/check-result.ts';
import { shortNames } from '../../core/gate/ratchet.ts';
import { plainKindOf } from '../../core/pull-request/origin.ts';
import { describeRun } from '../../core/results/describe.ts';
import { passesOf } from '../../core/results/results.ts';
import { couldNotRun } from '../../core/rules/commands.ts';
import type { Secrets } from '../../core/rules/secrets.ts';
import { hasAgent, type Overrides, type Settings, withDefaults } from '../../core/settings/settings.ts';
import { count, duration } from '../../core/text/wording.ts';
import { repositoryOf } from '../../forge/connect.ts';
import type { Agent } from '../../llm/acp/agent.ts';
import { chooseAgent } from '../../llm/acp/choose.ts';
import { troubleOf } from '../../llm/acp/trouble.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import { type Connection, connect } from '../../llm/providers/connect.ts';
import { Database } from '../../persistence/database.ts';
import type { Layout } from '../../persistence/layout.ts';
import { isLocked } from '../../persistence/lock.ts';
import { lastSourceOf } from '../../persistence/views/meta.ts';
import { Runner } from '../../workspace/exec/runner.ts';
import { Tester } from '../../workspace/exec/tester.ts';
import { secretsOf } from '../../workspace/files/secrets-files.ts';
import { Git, GitError } from '../../workspace/git/git.ts';
import { hasCommitHooks } from '../../workspace/git/hooks.ts';
import { describeWithheld } from '../../workspace/sandbox/advice.ts';
import { type Confined, sandboxFor } from '../../workspace/sandbox/confinement.ts';
import type { Sandbox } from '../../workspace/sandbox/sandbox.ts';
import { assertCanCommit } from '../lifecycle/services.ts';
import { chosenSettings } from '../project/config.ts';
import { commandsOf } from '../project/plan.ts';
import { layoutFor, type ProjectOptions } from '../project/project.ts';
import { accessFor, assertRights } from '../pull-request/access.ts';
import { checkPlan } from './check.ts';
import { describeKept, Trial, tryHooks } from './doctor-workspace.ts';

const MODEL_PATIENCE_SECONDS = 60;
const SIGNER_PATIENCE_SECONDS = 20;
const NEVER = new AbortController().signal;

/** A `problem` would keep a run from starting or from getting anywhere. With a `warning`, it would promise less. */
export type Finding = {
  name: 'sqlite' | 'git' | 'forge' | 'sandbox' | 'disk' | 'tests' | 'hooks' | 'key' | 'model' | 'agent';
  status: 'ok' | 'warning' | 'problem';
  message: string;
  remedy: string | null;
};

const ok = (name: Finding['name'], message: string): Finding => ({ name, status: 'ok', message, remedy: null });

/** The engine's own errors already say how to mend what they name. */
function problemOf(name: Finding['name'], error: unknown): Finding {
  if (!(error instanceof AgenticFlowError)) throw error;
  return { name, status: 'problem', message: error.message, remedy: null };
}

function examineSqlite(): Finding {
  try {
    new Database(':memory:', 'write').close();
    return ok('sqlite', `A database opens on Node ${process.versions.node}.`);
  } catch (error) {
    return problemOf('sqlite', error);
  }
}

/** A signer that asks for a passphrase would get none at night, and gets none here. The commit is made outside the repository. */
async function examineSigner(git: Git): Promise<Finding | undefined> {
  const signal = AbortSignal.timeout(SIGNER_PATIENCE_SECONDS * 1000);
  const script = 'git commit-tree -S -m "A trial" "$(tree_of "")"';
  try {
    await git.text(script, { env: { GIT_OBJECT_DIRECTORY: git.runner.scratch }, signal });
    return undefined;
  } catch (error) {
    if (!(error instanceof GitError || signal.aborted)) throw error;
    const cause = signal.aborted ? `the signer did not answer in ${SIGNER_PATIENCE_SECONDS} s` : messageOf(error);
    const remedy = 'Unlock the key for as long as the run takes, or switch commit.gpgSign off here.';
    return { name: 'git', status: 'problem', message: `Git cannot sign a commit: ${cause}`, remedy };
  }
}

async function examineGit(runner: Runner, settings: Settings): Promise<{ finding: Finding; git?: Git }> {
  let git: Git | undefined;
  try {
    git = await Git.find(runner);
    if (git && settings.commit) await assertCanCommit(git);
  } catch (error) {
    return { git, finding: problemOf('git', error) };
  }
  const ofSigner = git?.signsCommits && settings.commit && (await examineSigner(git));
  if (ofSigner) return { git, finding: ofSigner };
  if (git)
    return {
      git,
      finding: ok('git', `Git ${git.version.join('.')} ${settings.commit ? 'can commit here' : 'works here'}.`),
    };
  const message = 'This folder is not in a git repository, so nothing would be committed.';
  return { finding: { name: 'git', status: 'warning', message, remedy: 'Run "git init", and commit what is there.' } };
}

/** Whoever has not asked for pull requests is told only if origin is plainly a forge, and then with a warning. */
async function* examineForge(layout: Layout, git: Git, settings: Settings): AsyncGenerator<Finding> {
  const [isAsked, repository] = [settings.pr || settings.forge !== undefined, await repositoryOf(git)];
  if (!isAsked && !(repository && plainKindOf(repository.site))) return;
  try {
    const access = await accessFor(layout, settings, process.env, NEVER);
    await assertRights(access);
    yield ok('forge', `The token may push to ${access.name}, and read its pull requests and checks.`);
  } catch (error) {
    const problem = problemOf('forge', error);
    yield isAsked ? problem : { ...problem, status: 'warning', remedy: 'That matters only for pull requests.' };
  }
}

const SANDBOXES = {
  full: 'confines commands fully.',
  partial: "keeps commands from your files. It leaves the network open, so tests lack the project's secrets files.",
};

async function examineSandbox(
  confined: Confined,
  settings: Settings,
): Promise<{ finding: Finding; sandbox?: Sandbox }> {
  try {
    const sandbox = await sandboxFor(confined, settings);
    if (sandbox) return { sandbox, finding: ok('sandbox', `${sandbox.spec.backend.name} ${SANDBOXES[sandbox.level]}`) };
    const message = 'There is no sandbox, as it is switched off.';
    return { finding: { name: 'sandbox', status: 'warning', message, remedy: 'Pass --sandbox auto.' } };
  } catch (error) {
    return { finding: problemOf('sandbox', error) };
  }
}

async function examineCommand(
  tester: Tester,
  sandbox: Sandbox | undefined,
  command: string,
  { knownFailures }: Settings,
): Promise<Finding> {
  const run = await tester.test(command, NEVER);
  const isKnown = knownBy(knownFailures);
  const judged = run.results
    ? `with ${count(passesOf(run.results), 'test')}`
    : 'and is judged by its exit code, as it names no tests';
  if (isGreen(run, isKnown)) return ok('tests', `\`${command}\` passes in ${duration(run.durationMs)}, ${judged}.`);
  const failing = namesOf(failuresIn(run, isKnown));
  const message =
    failing.length > 0 ? `\`${command}\` fails in ${shortNames(failing)}.` : describeRun({ ...run, command });
  if (run.exitCode === null)
    return {
      name: 'tests',
      status: 'problem',
      message,
      remedy: 'See that it ends by itself, or raise --test-timeout.',
    };
  if (couldNotRun(run.exitCode))
    return {
      name: 'tests',
      status: 'problem',
      message,
      remedy: "Install what it needs, or give the project's test command with --test.",
    };
  const inSandbox = sandbox ? ` ${describeWithheld(sandbox, [], run.output)}` : '';
  const remedy = `Unless the plan is to mend it, a run excuses a few named failures and pauses for more. Mend it, or name its failures in "knownFailures".${inSandbox}`;
  return { name: 'tests', status: 'warning', message, remedy };
}

async function* examineTests(
  layout: Layout,
  plan: string | undefined,
  tester: Tester,
  trial: Trial,
  settings: Settings,
): AsyncGenerator<Finding> {
  const hasPlan =
    plan !== undefined || [lastSourceOf(layout), 'plan.md'].some((path) => path && existsSync(join(layout.root, path)));
  try {
    const { suite, checks, quickTest } =
      hasPlan && !settings.test ? await checkPlan({ cwd: layout.root, plan }) : commandsOf(layout, settings, []);
    const remedy = 'Give one with --test, or with a "Test:" line in the plan, unless a task will set one up.';
    if (suite.length === 0) yield { name: 'tests', status: 'warning', message: 'No test command was found.', remedy };
    if (isLocked(layout.lock))
      yield { name: 'tests', status: 'warning', message: 'They were not run, as a run is live here.', remedy: null };
    else
      for (const command of [...(quickTest ? [quickTest] : []), ...suite, ...checks])
        yield await examineCommand(
          settings.workspace === 'in-place' ? tester : (await trial.workspace()).tester,
          tester.sandbox,
          command,
          settings,
        );
  } catch (error) {
    yield problemOf('tests', error);
  }
}

async function examineModel(model: Connection): Promise<Finding> {
  const tools = definitionsOf([readFile]);
  const text = renderPrompt('doctor');
  const startedMs = Date.now();
  const answer = await model.ask({
    conversation: { opening: { role: 'opening', model: model.name, system: text, tools, text }, messages: [] },
    position: { task: 1, attempt: 1, turn: 0 },
    signal: NEVER,
  });
  const problem = (message: string, remedy: string | null): Finding => ({
    name: 'model',
    status: 'problem',
    message,
    remedy,
  });
  if (!('failure' in answer))
    return answer.calls.length > 0
      ? ok('model', `${model.name} answered with a tool call in ${duration(Date.now() - startedMs)}.`)
      : problem(
          `${model.name} answered, but called no tool.`,
          'Choose a model that can call tools, and see that its server lets it.',
        );
  if (answer.failure === 'blocked') return problem(answer.reason.message, null);
  if (answer.failure === 'contextFull')
    return problem(`${model.name} has too small a context.`, 'Choose another model.');
  return problem(
    `${model.baseUrl} is unavailable (${answer.message}).`,
    'Check --base-url and that the server is up, or try later.',
  );
}

/** A session is opened in an empty folder, and given no prompt. */
async function examineAgent(agent: Agent, scratch: string, secrets: Secrets): Promise<Finding> {
  const nothing = (): boolean => false;
  const ending = await agent.work({
    root: scratch,
    scratch,
    prompt: undefined,
    env: {},
    timeoutMs: MODEL_PATIENCE_SECONDS * 1000,
    signal: NEVER,
    observer: {
      stirred: nothing,
      said: nothing,
      used: nothing,
      ran: nothing,
      opened: nothing,
      warned: nothing,
      reported: nothing,
      permits: nothing,
    },
  });
  if (ending.kind !== 'failed') return ok('agent', `${agent.name} opens a session. No prompt was sent.`);
  const trouble = troubleOf(agent, { ...ending, error: secrets.mask(ending.error) }, Date.now());
  const message = trouble.kind === 'blocked' ? trouble.reason.message : `${agent.name} is at a usage limit.`;
  return { name: 'agent', status: 'problem', message, remedy: null };
}

/** Checks all that a run needs, one thing at a time. It runs the tests and makes one request, and stores nothing. */
export async function* examine(
  options: ProjectOptions & { plan?: string; settings: Overrides },
): AsyncGenerator<Finding> {
  const layout = layoutFor(options);
  const overrides = chosenSettings(layout, options.settings);
  const settings = withDefaults({ modelTimeout: MODEL_PATIENCE_SECONDS, ...overrides });
  const ofSqlite = examineSqlite();
  if (ofSqlite.status === 'problem') return yield ofSqlite;
  const secrets = await secretsOf(layout.root, process.env, undefined, settings);
  const scratch = mkdtempSync(join(tmpdir(), 'agentic-flow-doctor-'));
  try {
    const runner = new Runner({ root: layout.root, scratch }, secrets, settings.passEnv);
    const { git, finding: ofGit } = await examineGit(runner, settings);
    yield ofGit;
    yield ofSqlite;
    if (git) yield* examineForge(layout, git, settings);
    const { sandbox, finding: ofSandbox } = await examineSandbox({ runner, git, secrets }, settings);
    yield ofSandbox;
    const kept = await describeKept(runner);
    if (kept) yield ok('disk', kept);
    const tester = new Tester(runner, sandbox, settings, secrets);
    const trial = new Trial(tester, git, settings);
    try {
      if (ofSandbox.status !== 'problem') yield* examineTests(layout, options.plan, tester, trial, settings);
      // A live run would clear this workspace away, and may need the same ports.
      const mayTry =
        ofSandbox.status !== 'problem' && git && settings.commit && hasCommitHooks(git) && !isLocked(layout.lock);
      const ofHooks = mayTry && (await tryHooks(await trial.workspace(), settings));
      if (ofHooks) yield { name: 'hooks', remedy: null, ...ofHooks };
    } finally {
      await trial.close();
    }
    const agent = chooseAgent(layout.root, overrides, process.env);
    if (agent)
      yield settings.agentCommand
        ? ok('agent', `${agent.name} is not tried, as it would begin to work.`)
        : await examineAgent(agent, scratch, secrets);
  } catch (error) {
    yield problemOf('agent', error);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  if (hasAgent(settings) && settings.review === 'off') return;

  let model: Connection;
  try {
    model = connect(layout.root, settings, process.env);
  } catch (error) {
    return yield problemOf(error instanceof AgenticFlowError && error.code === 'NO_KEY' ? 'key' : 'model', error);
  }
  yield ok('key', model.keyVariable ? `${model.keyVariable} is set.` : `${model.name} is used without a key.`);
  yield await examineModel(model);
}
