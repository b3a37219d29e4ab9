import type { LimitFunction } from 'p-limit';
import type { AttemptKey } from '../../../machines/shared/keys.ts';
import type { Policy } from '../../../machines/shared/vocabulary.ts';
import type { Secrets } from '../../core/rules/secrets.ts';
import type { Settings } from '../../core/settings/settings.ts';
import type { Agent } from '../../llm/acp/agent.ts';
import type { Classifier } from '../../llm/classifier/classifier.ts';
import type { Connection } from '../../llm/providers/connect.ts';
import type { Retriever } from '../../llm/retrieval/retriever.ts';
import type { Layout } from '../../persistence/layout.ts';
import { publicNumberOf } from '../../persistence/run/attempt-labels.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { RunRecord } from '../../persistence/run/tables/run.ts';
import type { Effect, Step } from '../../persistence/runtime/effects.ts';
import type { Dispatcher } from '../../remote/dispatcher.ts';
import type { Workers } from '../../remote/temporal/workers.ts';
import type { Checkout } from '../../workspace/checkout.ts';
import type { Tester } from '../../workspace/exec/tester.ts';
import type { Access } from '../../workspace/files/access.ts';
import type { BranchHistory } from '../../workspace/git/history.ts';
import type { PlanSource } from '../../workspace/plan-source.ts';
import type { InWorkspace, WorkspacePool } from '../../workspace/pool.ts';

// What actors work with, in parts. Each actor names the parts that it needs, and the engine supplies them.

export type StoreScope = { store: Store };

/** The run's record and settings, and the project's files. */
export type RunScope = Checkout & { run: RunRecord; settings: Settings; secrets: Secrets };

/** What it takes to enter a workspace and run a command there. */
export type CommandScope = RunScope & {
  /** The user's own project, with the plan and `.agentic/`. */
  layout: Layout;
  workspaces: WorkspacePool;
  tester: Tester;
  access: Access;
  /** Set if commands run on other machines. */
  workers: Workers | undefined;
  dispatcher: Dispatcher;
  /** The files and commands that the user has already been warned of. */
  warnedOf: Set<string>;
};

/** The same inside one workspace: `root`, `git`, `tester` and `access` are then the workspace's. */
export type WorkspaceScope = InWorkspace<CommandScope>;

export type Models = {
  model: Connection;
  /** The models for a task's second attempt, its third, and so on. The last one stays. */
  retryModels: Connection[];
  reviewModel: Connection;
};

export type Budget = {
  /** How long processes have been at work on the run, this one included. */
  workedMs: () => number;
};

/** `agent` makes the attempts in the model's place, if there is one. */
export type Delegation = { agent: Agent | undefined };
export type Retrieval = { retriever: Retriever };
export type Scheduling = {
  policy: Policy;
  source: PlanSource;
  branchHistory: BranchHistory;
  /** A person's decision does not wait in the merge queue, and so may land just when a task does. */
  landInTurn: LimitFunction;
};
/** Gives the next line that a person types, or null once there will be no more. */
export type Listener = (signal: AbortSignal) => Promise<string | null>;

/** `listener` is unset if nobody can type to this process. */
export type Steering = { classifier: Classifier; listener: Listener | undefined };

/** Carries out one of a machine's effects. It may run again after a crash, so it must be idempotent. */
export type Actor<Logic, Scope = StoreScope> = (
  scope: Scope,
  ...args: Parameters<Effect<Logic>>
) => ReturnType<Effect<Logic>>;

/** Has an actor work in its attempt's workspace. */
export const inWorkspace =
  <Scope extends CommandScope, Input extends AttemptKey, Output>(
    actor: (scope: InWorkspace<Scope>, input: Input, step: Step) => Output | Promise<Output>,
  ) =>
  async (scope: Scope, input: Input, step: Step): Promise<Output> =>
    actor(await scope.workspaces.enter(scope, input, step.signal), input, step);

/** How events name an attempt: by the numbers that people know it and its task by. */
export function inAttempt({ tasks, attempts }: Store, key: AttemptKey): AttemptKey {
  const stored = attempts.find(key);
  return { task: tasks.get(key.task).number, attempt: stored ? publicNumberOf(stored) : key.attempt };
}
