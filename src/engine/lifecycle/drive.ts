import type { InspectionEvent } from 'xstate';
import { runMachine } from '../../../machines/run.ts';
import type { RunEvent } from '../../../machines/run-context.ts';
import type { Policy, Reason } from '../../../machines/shared/vocabulary.ts';
import type { Scope } from '../../actors/shared/scope.ts';
import type { Listener } from '../../actors/stages/hearing.ts';
import { AgenticFlowError, messageOf } from '../../core/errors/error.ts';
import type { Environment } from '../../core/rules/secrets.ts';
import type { Choices } from '../../core/settings/settings.ts';
import { Librarian } from '../../llm/retrieval/librarian.ts';
import { type Layout, TODO_PLAN } from '../../persistence/layout.ts';
import type { LoggedEvent } from '../../persistence/run/events.ts';
import { progressOf } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import { runDurably } from '../../persistence/runtime/runtime.ts';
import type { Views } from '../../persistence/views/views.ts';
import { Dispatcher } from '../../remote/dispatcher.ts';
import { REFS } from '../../remote/temporal/protocol.ts';
import { awakeMs } from '../../workspace/exec/awake.ts';
import { Access } from '../../workspace/files/access.ts';
import { BranchHistory } from '../../workspace/git/branch-history.ts';
import { Source } from '../../workspace/plan-source.ts';
import { WorkspacePool } from '../../workspace/pool.ts';
import { type Status, statusOf } from '../queries/status.ts';
import { classifierFor } from '../sessions/classify.ts';
import { CONTEXTS, effectsIn } from './effects.ts';
import { notify } from './notify.ts';
import { policyOf } from './policy.ts';
import type { Equipment } from './preflight.ts';
import { reviving } from './revive.ts';
import { leaveSite } from './site.ts';

/** One call of `run` or `resume`. */
export type Session = {
  layout: Layout;
  env: Environment;
  /** The caller's own choices, which override all others. */
  flags: Choices;
  config: Choices;
  only: string | undefined;
  signal: AbortSignal | undefined;
  onEvent: (event: LoggedEvent) => void;
  listener?: Listener;
  inspect?: (event: InspectionEvent) => void;
  /** Told of the tasks, and of the keys in their actors' names, just before the machines start and whenever they change. */
  onStart?: (status: Status, keys: number[]) => void;
};

/** What a person says to a run from outside. */
export type Word = Extract<RunEvent, { type: 'DECIDE' | 'SAY' | 'FOLLOW_UP' }>;

type Drive = {
  store: Store;
  views: Views;
  equipment: Equipment;
  /** With `hold`, that event and any others in the inbox are dealt with, and no task is started. */
  opening: 'run.started' | 'run.resumed' | { hold: Word | undefined };
  warnings: string[];
  /** A reason to stop before any task starts. */
  pause?: Reason;
};

/** No workspace, and no ref on the workers' remote, outlasts its process. Those of unfinished attempts are built again from the store. */
async function tidyUp(scope: Scope): Promise<void> {
  const { store, workspaces, workers, secrets } = scope;
  await workspaces.close(scope);
  const trouble = await workers?.close();
  const message = secrets.mask(
    `Refs may be left under ${REFS}/ on the remote (${trouble}). The next run here deletes them.`,
  );
  if (trouble) store.journal.commit(() => store.journal.log({ type: 'warning', message }));
}

/** The stop is logged last, so that a notification which a crash has cut off is known to be due. */
export async function stop(store: Store, notifying: Equipment | undefined): Promise<Status> {
  const { journal } = store;
  const isOver = notifying && progressOf(journal).rest === 'completed';
  const kept = isOver ? await leaveSite(notifying.layout, store, notifying.tester.runner) : [];
  const status = statusOf(store, false);
  const warnings = notifying && status.state !== 'interrupted' ? await notify(status, notifying) : [];
  journal.commit(() => {
    for (const message of [...kept, ...warnings]) journal.log({ type: 'warning', message });
    journal.log({ type: 'run.stopped', state: status.state, reason: progressOf(journal).reason });
  });
  return status;
}

/** Gives the machines their actors, and runs them until they rest or are interrupted. */
export async function drive(
  { layout, env, signal, listener, inspect, onEvent, onStart }: Session,
  { store, views, equipment, opening, warnings, pause }: Drive,
): Promise<Status> {
  const { journal } = store;
  const { root, settings, git, model, agent, secrets } = equipment;
  const run = store.run.get();
  const ofClassifier: string[] = [];
  const earlierMs = settings.timeLimit === undefined ? 0 : store.workedMs();
  const startedMs = awakeMs();
  const access = new Access(root, run.source, git);
  const policy: Policy = {
    ...policyOf(settings),
    shouldCommit: settings.commit && git !== undefined,
    shouldTick: settings.tick || run.source === TODO_PLAN,
    isHeld: typeof opening === 'object',
  };
  const scope: Scope = {
    ...equipment,
    store,
    run,
    listener,
    policy,
    workspaces: new WorkspacePool(),
    branchHistory: new BranchHistory(),
    dispatcher: new Dispatcher(store, secrets, policy.maxOutageMs),
    workedMs: () => earlierMs + awakeMs() - startedMs,
    source: new Source(layout.root, store),
    classifier: classifierFor(layout.root, settings, { env, onWarning: (message) => ofClassifier.push(message) }),
    warnedOf: new Set(),
    access,
    librarian: new Librarian({ root, store, git, access }),
  };
  const revival = reviving(layout, store, views, effectsIn(scope));

  try {
    const showTasks = (): void =>
      onStart?.(
        statusOf(store, true),
        store.tasks.summaries().map(({ key }) => key),
      );
    showTasks();
    journal.listen(({ type }) => (type === 'plan.revised' || type === 'task.added') && showTasks());
    journal.listen((event) => views.follow(event));
    journal.listen(onEvent);
    views.watch();
    journal.commit(() => {
      store.dispatches.clear();
      if (typeof opening === 'object') {
        journal.log({ type: 'run.held' });
        journal.post({ type: 'HOLD' });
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
      if (pause) journal.post({ type: 'PAUSE', reason: pause });
    });
    await runDurably({
      machine: runMachine,
      input: { policy },
      ambient: { policy },
      journal,
      effects: revival.effects,
      contexts: CONTEXTS,
      inspect,
      signal,
    });
    views.flush();
    await tidyUp(scope);
    return await stop(store, typeof opening === 'object' ? undefined : equipment);
  } catch (error) {
    await tidyUp(scope).catch(() => {});
    const cause = secrets.mask(messageOf(error));
    throw new AgenticFlowError(
      'STEP_FAILED',
      `The run stopped at a step that could not be carried out: ${cause}. Nothing is lost. Mend that, and "agentic-flow resume" goes on from the same step.`,
      { cause: error },
    );
  } finally {
    revival.stop();
    views.stop();
  }
}
