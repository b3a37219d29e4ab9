import { pullRequestMachine } from '../../../machines/pull-request.ts';
import { pullRequestActors } from '../../actors/pull-request/actors.ts';
import type { PullRequestScope } from '../../actors/pull-request/scope.ts';
import { tasksByFeedback } from '../../actors/pull-request/tasks.ts';
import { AgenticFlowError, messageOf } from '../../core/errors.ts';
import { override, parseOverrides, withDefaults } from '../../core/settings/settings.ts';
import { notReady } from '../../forge/connect.ts';
import type { Layout } from '../../persistence/layout.ts';
import { takeLock } from '../../persistence/lock.ts';
import type { Store } from '../../persistence/run/store.ts';
import { boundTo, runDurably } from '../../persistence/runtime/effects.ts';
import { statAt } from '../../workspace/files/places.ts';
import { CONTEXTS } from '../lifecycle/effects.ts';
import { notify } from '../lifecycle/notify.ts';
import { type ResumeRequest, resumeRun } from '../lifecycle/run.ts';
import { buildServicesWithoutModel } from '../lifecycle/services.ts';
import { assertOwnRecord, readConfig } from '../project/config.ts';
import { lockProject } from '../project/lock.ts';
import { explained, hasRun, isRunLive, layoutFor, noRun, openRun } from '../project/project.ts';
import { stoppable } from '../project/stop.ts';
import { reportParts } from '../queries/report.ts';
import { type Status, statusOf } from '../queries/status.ts';
import { accessFor } from './access.ts';

type Request = ResumeRequest & { watch?: boolean };

/** `isSettled` is unset if the pull request, or a task that it has added, waits for a person. */
export type Outcome = { status: Status; isSettled: boolean };

async function scopeOf(layout: Layout, store: Store, request: Request, signal: AbortSignal): Promise<PullRequestScope> {
  const { env = process.env } = request;
  const { overrides, isCommitting } = store.run.get();
  assertOwnRecord(layout, layout.database, { ...overrides, pr: true });
  if (!isCommitting) throw notReady('The run has made no commits, so there is nothing to push.');
  const [flags, forge] = [parseOverrides(request.settings ?? {}, 'Settings'), store.pullRequest.find()?.forge];
  const settings = withDefaults(
    [overrides, forge ? { forge } : {}, flags].reduce(override, readConfig(layout, request)),
  );
  const access = await accessFor(layout, settings, env, signal);
  const { secrets, git } = access;
  return {
    ...access,
    store,
    settings,
    report: () => reportParts(request),
    async holdingRun(work) {
      const release = lockProject(layout);
      const open = async () => ({ ...(await buildServicesWithoutModel(layout, { ...store.run.get(), env })), store });
      await work(open).finally(release);
    },
    // One task that fails is to hold up no other.
    resume: (unwanted) =>
      resumeRun({
        ...request,
        signal: unwanted,
        isForPullRequest: true,
        settings: { ...flags, branch: undefined, keepGoing: true },
      }),
    notify: () => notify(statusOf(store, isRunLive(layout)), { settings, secrets, layout, runner: git.runner }),
  };
}

async function lookAfter(layout: Layout, store: Store, request: Request, signal: AbortSignal): Promise<Outcome> {
  const scope = await scopeOf(layout, store, request, signal);
  const { journal } = store.pullRequest;
  const policy = { isWatching: request.watch === true, maxOutageMs: scope.settings.outageTimeout * 1000 };
  const file = statAt(layout.database)?.ino;
  journal.listen((event) => {
    if (statAt(layout.database)?.ino !== file) throw new Error('.agentic/state.db has been removed or replaced');
    if (event.type !== 'state') request.onEvent?.(event);
  });
  if (journal.snapshot() !== undefined && store.pullRequest.find()?.opened?.state !== 'merged')
    journal.commit(() => journal.post({ type: 'RESUME' }));
  await runDurably({
    machine: pullRequestMachine,
    input: { policy },
    ambient: { policy },
    journal,
    effects: boundTo(scope, pullRequestActors),
    contexts: CONTEXTS,
    inspect: request.inspect,
    signal,
  }).catch((error: unknown) => {
    if (error instanceof AgenticFlowError) throw error;
    const message = `The pull request stopped at a step that could not be carried out: ${scope.secrets.mask(messageOf(error))}. Mend that, and "agentic-flow pr" goes on.`;
    throw new AgenticFlowError('STEP_FAILED', message, { cause: error });
  });
  const { problem, opened } = store.pullRequest.find() ?? {};
  const status = statusOf(store, isRunLive(layout));
  const isFixing = opened?.state === 'open' && tasksByFeedback(store).size > 0 && status.state !== 'completed';
  return { status, isSettled: !problem && !isFixing };
}

/** Pushes the run's commits, opens or updates its pull request, and deals with the feedback: once, or until it is over. */
export async function lookAfterPullRequest(request: Request): Promise<Outcome> {
  const layout = layoutFor(request);
  if (!hasRun(layout)) throw noRun();
  const release = takeLock(layout.pullRequestLock);
  if (!release)
    throw new AgenticFlowError(
      'RUN_IS_LIVE',
      'Another process looks after the pull request. "agentic-flow stop" ends that.',
    );
  let store: Store | undefined;
  try {
    const opened = openRun(layout, 'write');
    store = opened;
    if (!opened) throw noRun();
    return await stoppable(layout, request.signal, (signal) => lookAfter(layout, opened, request, signal));
  } catch (error) {
    throw explained(error);
  } finally {
    store?.db.close();
    release();
  }
}
