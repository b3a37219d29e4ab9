import pLimit from 'p-limit';
import type { InspectionEvent } from 'xstate';
import { runMachine } from '../../../machines/run.ts';
import type { RunEvent } from '../../../machines/run-context.ts';
import type { Policy, Reason } from '../../../machines/shared/vocabulary.ts';
import type { Listener } from '../../actors/shared/scope.ts';
import { AgenticFlowError, messageOf } from '../../core/errors.ts';
import type { Environment } from '../../core/rules/secrets.ts';
import type { Overrides } from '../../core/settings/settings.ts';
import { Retriever } from '../../llm/retrieval/retriever.ts';
import { type Layout, TODO_PLAN } from '../../persistence/layout.ts';
import { changesTasks, type LoggedEvent } from '../../persistence/run/events.ts';
import { isPauseAsked, progressOf } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Goal } from '../../persistence/run/tables/run.ts';
import { runDurably } from '../../persistence/runtime/effects.ts';
import type { Views } from '../../persistence/views/views.ts';
import { Dispatcher } from '../../remote/dispatcher.ts';
import { REFS } from '../../remote/temporal/protocol.ts';
import { Homes } from '../../workspace/copy/homes.ts';
import { awakeMs } from '../../workspace/exec/awake.ts';
import { Access } from '../../workspace/files/access.ts';
import { BranchHistory } from '../../workspace/git/history.ts';
import { PlanSource } from '../../workspace/plan-source.ts';
import { WorkspacePool } from '../../workspace/pool.ts';
import { type Status, statusOf } from '../queries/status.ts';
import { type RunSummary, summarize } from '../queries/summary/summary.ts';
import { classifierFor } from '../sessions/classify.ts';
import { CONTEXTS, effectsIn, policyOf, type Scope } from './effects.ts';
import { notify } from './notify.ts';
import type { Services } from './services.ts';
import { restoringStateFolder } from './state-folder.ts';
import { removeWorktree } from './worktree.ts';

/** One call of `run` or `resume`. */
export type Session = {
  layout: Layout;
  env: Environment;
  /** The caller's own settings, which override all others. */
  flags: Overrides;
  config: Overrides;
  only: string | undefined;
  signal: AbortSignal | undefined;
  onEvent: (event: LoggedEvent) => void;
  listener?: Listener;
  inspect?: (event: InspectionEvent) => void;
  /** Told how the run stands, just before the machines start and whenever its tasks change. */
  onStart?: (summary: RunSummary) => void;
  /** What the plan of a new run was drafted for. */
  goal?: Goal;
  /** Set if the pull request has resumed the run. It sends the notifications, and the plan's file may be some other plan by now. */
  isForPullRequest?: boolean;
};

/** What a person says to a run from outside. */
export type ControlCommand = Extract<RunEvent, { type: 'DECIDE' | 'SAY' | 'FOLLOW_UP' }>;

type Execution = {
  store: Store;
  views: Views;
  services: Services;
  /** With `hold`, that event and any others in the inbox are dealt with, and no task is started. */
  opening: 'run.started' | 'run.resumed' | { hold: ControlCommand | undefined };
  warnings: string[];
  /** A reason to stop before any task starts. */
  pause?: Reason;
};

/** No ref on the workers' remote outlasts its process. Workspaces do, until the run is completed. */
async function releaseResources(scope: Scope): Promise<void> {
  const { store, workspaces, workers, secrets, layout, tester } = scope;
  workspaces.close();
  scope.retriever.close();
  if (progressOf(store.journal).rest === 'completed') await new Homes(layout.root, tester.runner.env).remove();
  const trouble = await workers?.close();
  const message = secrets.mask(
    `Refs may be left under ${REFS}/ on the remote (${trouble}). The next run here deletes them.`,
  );
  if (trouble) store.journal.commit(() => store.journal.log({ type: 'warning', message }));
}

/** The stop is logged last, so that a notification which a crash has cut off is known to be due. */
export async function stop(store: Store, services: Services, notifies = true): Promise<Status> {
  const { journal } = store;
  const isOver = progressOf(journal).rest === 'completed';
  const kept = isOver ? await removeWorktree(services.layout, store, services.tester.runner) : [];
  const status = statusOf(store, false);
  const warnings =
    notifies && status.state !== 'interrupted'
      ? await notify(status, { ...services, runner: services.tester.runner })
      : [];
  journal.commit(() => {
    for (const message of [...kept, ...warnings]) journal.log({ type: 'warning', message });
    journal.log({ type: 'run.stopped', state: status.state, reason: progressOf(journal).reason });
  });
  return kept.length + warnings.length > 0 ? statusOf(store, false) : status;
}

/** Gives the machines their actors, and runs them until they rest or are interrupted. */
export async function executeRun(
  { layout, env, signal, listener, inspect, onEvent, onStart, isForPullRequest }: Session,
  { store, views, services, opening, warnings, pause }: Execution,
): Promise<Status> {
  const { journal } = store;
  const { root, settings, git, model, agent, secrets } = services;
  const run = store.run.get();
  const ofClassifier: string[] = [];
  const earlierMs = settings.timeLimit === undefined ? 0 : store.clock.workedMs();
  const startedMs = awakeMs();
  const access = await Access.of({
    root,
    plan: run.source,
    git,
    notSecrets: settings.notSecrets,
    envFile: settings.envFile,
  });
  const policy: Policy = {
    ...policyOf(settings),
    isJudgeDelegated: !services.reviewModel.isConnected,
    shouldCommit: settings.commit && git !== undefined,
    shouldTick: settings.tick || run.source === TODO_PLAN,
    isControlOnly: typeof opening === 'object',
  };
  const scope: Scope = {
    ...services,
    store,
    run,
    listener,
    policy,
    workspaces: new WorkspacePool(signal),
    branchHistory: new BranchHistory(),
    landInTurn: pLimit(1),
    dispatcher: new Dispatcher(store, secrets, policy.maxOutageMs),
    workedMs: () => earlierMs + awakeMs() - startedMs,
    source: new PlanSource(layout.root, store, !isForPullRequest),
    classifier: classifierFor(layout.root, settings, { env, onWarning: (message) => ofClassifier.push(message) }),
    warnedOf: new Set(),
    access,
    retriever: new Retriever({ root, store, git, access }),
  };
  const restoration = restoringStateFolder(layout, store, views, effectsIn(scope));
  const stopClock = store.clock.start();

  try {
    let known = 0;
    const showTasks = (): void => {
      known = store.tasks.size();
      onStart?.(summarize(store, true));
    };
    showTasks();
    journal.listen((event) => changesTasks(event, known) && showTasks());
    journal.listen((event) => views.follow(event));
    journal.listen(onEvent);
    views.watch();
    journal.commit(() => {
      store.dispatches.clear();
      if (typeof opening === 'object') {
        journal.log({ type: 'run.controlOnly' });
        for (const message of warnings) journal.log({ type: 'warning', message });
        journal.post({ type: 'CONTROL_ONLY' });
        if (opening.hold) journal.post(opening.hold);
        return;
      }
      journal.log({
        type: opening,
        runId: run.id,
        plan: run.source,
        model: agent?.name ?? model.name,
        tasks: store.tasks.size(),
      });
      for (const message of [...warnings, ...(settings.step ? ofClassifier : [])])
        journal.log({ type: 'warning', message });
      if (opening === 'run.resumed') journal.post({ type: 'RESUME' });
      // A pause that was asked for while the engine was down must not be undone by its resuming.
      if (progressOf(journal).rest === undefined && isPauseAsked(journal)) journal.post({ type: 'WIND_DOWN' });
      if (pause) journal.post({ type: 'PAUSE', reason: pause });
    });
    await runDurably({
      machine: runMachine,
      input: { policy },
      ambient: { policy },
      journal,
      effects: restoration.effects,
      contexts: CONTEXTS,
      inspect,
      signal,
    });
    views.flush();
    await releaseResources(scope);
    return await stop(store, services, typeof opening !== 'object' && !isForPullRequest);
  } catch (error) {
    await releaseResources(scope).catch(() => {});
    const cause = secrets.mask(messageOf(error));
    throw new AgenticFlowError(
      'STEP_FAILED',
      `The run stopped at a step that could not be carried out: ${cause}. Nothing is lost. Mend that, and "agentic-flow resume" goes on from the same step.`,
      { cause: error },
    );
  } finally {
    stopClock();
    restoration.stop();
    views.stop();
  }
}
