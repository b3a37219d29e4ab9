import { existsSync, rmSync } from 'node:fs';
import type { InspectionEvent } from 'xstate';
import { keptReading } from '../../actors/run/revise.ts';
import type { Listener } from '../../actors/shared/scope.ts';
import { AgenticFlowError, badUsage } from '../../core/errors.ts';
import { wordingOf } from '../../core/plan/compare.ts';
import type { Plan } from '../../core/plan/plan.ts';
import type { Environment } from '../../core/rules/secrets.ts';
import { type Overrides, parseOverrides } from '../../core/settings/settings.ts';
import { type Layout, TODO_PLAN } from '../../persistence/layout.ts';
import type { LoggedEvent } from '../../persistence/run/events.ts';
import { progressOf } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import { lastSourceOf } from '../../persistence/views/meta.ts';
import { Views } from '../../persistence/views/views.ts';
import { restore } from '../../workspace/checkout.ts';
import { Homes } from '../../workspace/copy/homes.ts';
import { findWorktree } from '../../workspace/git/branch.ts';
import { isOnBranch, stepOf } from '../../workspace/git/commit.ts';
import { readConfig, type TrustOptions } from '../project/config.ts';
import { defaultSource, parsePlan, planSourceOf, readPlanFile } from '../project/plan.ts';
import { explained, hasRun, isWatched, layoutFor, noRun, type ProjectOptions } from '../project/project.ts';
import { stoppable } from '../project/stop.ts';
import type { Status } from '../queries/status.ts';
import { createRun, type NewRun, newRunId, type Proposal, propose } from './begin.ts';
import { executeRun, type Session } from './execute.ts';
import { rebuildStore } from './rebuild.ts';
import { cleanUp, withLockedRun } from './recover.ts';
import { resumeStored } from './resume.ts';
import { buildServicesWithoutModel } from './services.ts';
import { archive } from './state-folder.ts';
import { removeWorktree } from './worktree.ts';

export type ResumeRequest = ProjectOptions &
  TrustOptions &
  Pick<Session, 'onStart' | 'goal' | 'isForPullRequest'> & {
    settings?: Overrides;
    only?: string;
    env?: Environment;
    signal?: AbortSignal;
    onEvent?: (event: LoggedEvent) => void;
    listener?: Listener;
    inspect?: (event: InspectionEvent) => void;
  };

export type RunRequest = ResumeRequest & {
  plan?: string;
  restart?: boolean;
  /** What a new run is to warn of. */
  warnings?: string[];
  /** It may ask to be shown the plan in another reading. */
  approve?: (proposal: Proposal) => Promise<boolean | { reading: string }>;
};

function sessionOf(request: ResumeRequest): Session {
  const layout = layoutFor(request);
  const { env = process.env, signal, onEvent = () => {}, onStart, goal, isForPullRequest } = request;
  return {
    layout,
    env,
    signal,
    only: request.only,
    onEvent,
    onStart,
    goal,
    isForPullRequest,
    listener: request.listener,
    inspect: request.inspect,
    flags: parseOverrides(request.settings ?? {}, 'Settings'),
    config: readConfig(layout, request),
  };
}

/** Takes back what an earlier run's open attempts left in the project, unless it has landed, and gives a warning for what it could not. */
async function closeEarlierRun({ layout, env }: Session, store: Store, next: NewRun): Promise<string[]> {
  const run = store.run.get();
  const { git, tester } = next.services;
  const isThere = !run.overrides.worktree || (git && findWorktree(git, run.overrides.branch ?? ''));
  if (!isThere) return [];
  const checkout = {
    ...(run.overrides.worktree ? await buildServicesWithoutModel(layout, { ...run, env }) : next.services),
    store,
  };
  const warnings = await cleanUp(layout, checkout);
  for (const { commitId, ...key } of store.attempts.open())
    if (checkout.git && commitId && (await isOnBranch(checkout.git, commitId, stepOf({ run }, key))))
      await restore(checkout, key, 'after', commitId);
  return [...warnings, ...(await removeWorktree(layout, store, tester.runner))];
}

async function begin(session: Session, earlier: Store | undefined, next: NewRun): Promise<Status> {
  const warnings = [
    ...next.plan.doubts,
    ...next.warnings,
    ...(earlier ? await closeEarlierRun(session, earlier, next) : []),
  ];
  await new Homes(session.layout.root, session.env).remove();
  const { id: archiveName = newRunId(), source, goal: lastGoal } = earlier?.run.get() ?? {};
  const goal = session.goal ?? (source === next.source ? lastGoal : undefined);
  earlier?.db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  earlier?.db.close();
  archive(session.layout, archiveName, next.source);
  const { store, services } = await createRun({ ...session, goal }, next);
  try {
    const views = new Views(session.layout, store, services.secrets);
    views.repair({ isPlanNew: true });
    return await executeRun(session, { store, views, services, opening: 'run.started', warnings });
  } finally {
    store.db.close();
  }
}

/** A finished plan that has been added to is still the same plan. One that has lost half its tasks is another. */
function sharesTasks(store: Store, plan: Plan): boolean {
  const known = new Set(store.tasks.all().flatMap(({ spec }) => (spec.isFollowUp ? [] : wordingOf(spec))));
  return plan.tasks.filter((task) => known.has(wordingOf(task))).length * 2 > known.size;
}

export function assertReplaceable(layout: Layout): void {
  if (isWatched(layout))
    throw new AgenticFlowError(
      'RUN_IS_LIVE',
      'The pull request of this folder\'s run is being watched. End that with "agentic-flow stop", or start the new run in another git worktree.',
    );
}

async function approved(session: Session, request: RunRequest, source: string): Promise<NewRun> {
  assertReplaceable(session.layout);
  if (source === TODO_PLAN) (await import('../sessions/todo-plan.ts')).writeTodoPlan(session.layout);
  const bytes = readPlanFile(session.layout, source);
  for (let asked = session.flags.reading ?? session.config.reading; ; ) {
    const plan = await parsePlan(source, bytes, { asked });
    const next = await propose(session, { source, bytes, plan }, request.restart === true);
    next.warnings.push(...(request.warnings ?? []));
    const answer = (await request.approve?.(next)) ?? true;
    if (answer === true) return next;
    if (answer === false) throw badUsage('Nothing was started.');
    asked = answer.reading;
  }
}

async function rebuildAndResume(session: Session, damage: string, source?: string): Promise<Status> {
  const { store, warning, pause } = await rebuildStore(session, damage, source);
  try {
    return await resumeStored(session, store, { warning, pause });
  } finally {
    store.db.close();
  }
}

export const unfinished = (last: string, source: string): AgenticFlowError =>
  new AgenticFlowError(
    'RUN_UNFINISHED',
    `The run of ${last} is not finished. Go on with "agentic-flow resume", or pass --restart to archive it and start ${source}.`,
  );

/** What `run` may come to. */
type Ways<Result> = {
  begin: (session: Session, earlier: Store | undefined, next: NewRun) => Promise<Result>;
  resume: (session: Session, store: Store) => Promise<Result>;
  rebuild: (session: Session, damage: string, source: string) => Promise<Result>;
};

async function route<Result>(request: RunRequest, { begin, resume, rebuild }: Ways<Result>): Promise<Result> {
  const session = sessionOf(request);
  const { layout } = session;
  const sourceAfter = (last?: string): string => planSourceOf(layout, request.plan ?? defaultSource(layout, last));
  // A first run is checked before the lock is taken, since that makes `.agentic/`, and a refusal should leave nothing.
  const first = hasRun(layout)
    ? undefined
    : await approved(session, request, sourceAfter()).catch((error: unknown) => Promise.reject(explained(error)));

  const withStore = async (store: Store | undefined): Promise<Result> => {
    if (!store) {
      // A start that was cut short may have left a store with no run in it, which is not worth archiving.
      rmSync(layout.database, { force: true });
      return begin(session, undefined, first ?? (await approved(session, request, sourceAfter())));
    }
    const last = store.run.get().source;
    const source = sourceAfter(last);
    const isCompleted = progressOf(store.journal).rest === 'completed';
    // Whatever is open on the todo list after a completed run is new work, even if it reads as it did.
    const isNewWork =
      isCompleted && source === TODO_PLAN && (await import('../sessions/todo-plan.ts')).hasOpenItems(layout);
    if (!request.restart && source === last && !isNewWork) {
      const bytes = isCompleted ? readPlanFile(layout, source) : undefined;
      if (
        !bytes ||
        (session.flags.reading === undefined && bytes.equals(store.run.planBytes())) ||
        sharesTasks(store, await parsePlan(source, bytes, { asked: session.flags.reading, ...keptReading(store) }))
      )
        return resume(session, store);
    } else if (!request.restart && !isCompleted) {
      if (source !== TODO_PLAN) readPlanFile(layout, source);
      throw unfinished(last, source);
    }
    return begin(session, store, await approved(session, request, source));
  };

  return withLockedRun(layout, withStore, async (damage) => {
    const last = lastSourceOf(layout);
    const source = sourceAfter(last);
    if (request.restart) return begin(session, undefined, await approved(session, request, source));
    if (last !== undefined && source !== last) throw unfinished(last, source);
    return rebuild(session, damage, source);
  });
}

export const runPlan = async (request: RunRequest): Promise<Status> =>
  stoppable(layoutFor(request), request.signal, (signal) =>
    route({ ...request, signal }, { begin, resume: resumeStored, rebuild: rebuildAndResume }),
  );

/** Asks for approval wherever `runPlan` would, and starts nothing. It gives the reading of the plan that was approved. */
export function approvePlan(request: RunRequest): Promise<string | undefined> {
  const nothing = async (): Promise<undefined> => undefined;
  return route(request, { begin: async (_, __, { plan }) => plan.reading, resume: nothing, rebuild: nothing });
}

export const resumeRun = async (request: ResumeRequest): Promise<Status> =>
  stoppable(layoutFor(request), request.signal, (signal) => resumeIn(sessionOf({ ...request, signal })));

async function resumeIn(session: Session): Promise<Status> {
  if (!hasRun(session.layout) && existsSync(session.layout.draft))
    throw new AgenticFlowError('NO_RUN', `${noRun().message} An unfinished draft goes on with "agentic-flow plan".`);
  if (!hasRun(session.layout)) throw noRun();
  const withStore = async (store: Store | undefined): Promise<Status> => {
    if (!store) throw noRun();
    return resumeStored(session, store);
  };
  return withLockedRun(session.layout, withStore, (damage) => rebuildAndResume(session, damage));
}
