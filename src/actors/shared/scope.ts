import type { AttemptKey, Policy } from '../../../machines/shared/vocabulary.ts';
import type { Secrets } from '../../core/rules/secrets.ts';
import type { Settings } from '../../core/settings/settings.ts';
import type { Agent } from '../../llm/acp/agent.ts';
import type { Connection } from '../../llm/providers/connect.ts';
import type { Librarian } from '../../llm/retrieval/librarian.ts';
import type { Layout } from '../../persistence/layout.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { RunRecord } from '../../persistence/run/tables/run.ts';
import type { Effect, Step } from '../../persistence/runtime/runtime.ts';
import type { Dispatcher } from '../../remote/dispatcher.ts';
import type { Workers } from '../../remote/temporal/workers.ts';
import type { Checkout } from '../../workspace/checkout.ts';
import type { Tester } from '../../workspace/exec/tester.ts';
import type { Access } from '../../workspace/files/access.ts';
import type { BranchHistory } from '../../workspace/git/branch-history.ts';
import type { Source } from '../../workspace/plan-source.ts';
import type { Placed, WorkspacePool } from '../../workspace/pool.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Classifier } from '../classifier/classifier.ts';
import type { Listener } from '../stages/hearing.ts';

/** Everything that the actors of one run work with. */
export type Scope = Checkout & {
  run: RunRecord;
  settings: Settings;
  policy: Policy;
  model: Connection;
  /** The models for a task's second attempt, its third, and so on. The last one stays. */
  retryModels: Connection[];
  reviewModel: Connection;
  /** Makes the attempts in the model's place, if there is one. */
  agent: Agent | undefined;
  /** The user's own project, with the plan and `.agentic/`. */
  layout: Layout;
  /** How long processes have been at work on the run, this one included. */
  workedMs: () => number;
  source: Source;
  branchHistory: BranchHistory;
  workspaces: WorkspacePool;
  librarian: Librarian;
  tester: Tester;
  /** Set if commands run on other machines. */
  workers: Workers | undefined;
  dispatcher: Dispatcher;
  /** The files and commands that the user has been told of. */
  warnedOf: Set<string>;
  access: Access;
  secrets: Secrets;
  classifier: Classifier;
  /** Unset if nobody can type to this process. */
  listener: Listener | undefined;
};

export type Site<Kind extends Workspace = Workspace> = Placed<Scope, Kind>;

/** Carries out one of a machine's effects. It may run again after a crash, so it must be safe to repeat. */
export type Actor<Logic> = (scope: Scope, ...args: Parameters<Effect<Logic>>) => ReturnType<Effect<Logic>>;

export type SiteActor<Logic> = (site: Site, ...args: Parameters<Effect<Logic>>) => ReturnType<Effect<Logic>>;

/** Has an actor work in its attempt's workspace. */
export const inWorkspace =
  <Input extends AttemptKey, Output>(actor: (site: Site, input: Input, step: Step) => Output | Promise<Output>) =>
  async (scope: Scope, input: Input, step: Step): Promise<Output> =>
    actor(await scope.workspaces.enter(scope, input, step.signal), input, step);

/** How events name an attempt: by the task's number in the plan, which is what people know it by. */
export const inAttempt = (store: Store, { task, attempt }: AttemptKey): AttemptKey => ({
  task: store.tasks.get(task).number,
  attempt,
});
